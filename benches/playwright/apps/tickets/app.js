// A single-page app with no framework. It rebuilds every row on each change, and never reads a write's response body.

const [form, filter, summary, rows] = ["form", "[type=search]", "[role=status]", "tbody"].map((selector) =>
  document.querySelector(selector),
);
let tickets = await (await fetch("tickets.json")).json();
let view = "All";

function renderRows() {
  const visibleTickets = tickets.filter(
    ({ subject, isClosed }) =>
      subject.toLowerCase().includes(filter.value.toLowerCase()) &&
      (view === "All" || isClosed === (view === "Resolved")),
  );
  summary.textContent = `${visibleTickets.length} of ${tickets.length} tickets`;
  rows.innerHTML = visibleTickets
    .map(
      ({ id, subject, priority, isClosed }) =>
        `<tr data-id="${id}" class="${isClosed ? "closed" : ""}"><td>${id}<td class="subject">${subject}<td>${priority}` +
        `<td>${isClosed ? "Closed" : "Open"}<td><button>${isClosed ? "Reopen" : "Close"}</button> <button>Delete</button>`,
    )
    .join("");
}

async function saveTickets(newTickets) {
  const response = await fetch("api/tickets", { method: "PUT", body: JSON.stringify(newTickets) });
  if (response.ok) tickets = newTickets;
  renderRows();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  saveTickets([{ id: 100 + tickets.length, isClosed: false, ...Object.fromEntries(new FormData(form)) }, ...tickets]);
  form.reset();
});
rows.addEventListener("click", ({ target }) => {
  if (target.localName !== "button") return;
  const id = Number(target.closest("tr").dataset.id);
  const toggleTicket = (ticket) => (ticket.id === id ? { ...ticket, isClosed: !ticket.isClosed } : ticket);
  saveTickets(
    target.textContent === "Delete" ? tickets.filter((ticket) => ticket.id !== id) : tickets.map(toggleTicket),
  );
});
document.querySelector("nav").addEventListener("click", ({ target, currentTarget }) => {
  view = target.textContent;
  for (const button of currentTarget.children) button.ariaPressed = String(button === target);
  renderRows();
});
filter.addEventListener("input", renderRows);
renderRows();

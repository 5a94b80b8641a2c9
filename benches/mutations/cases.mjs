// The mutations of each app: breaks that a test should fail on, and harmless changes.

/**
 * @typedef {import("./proxy.mjs").Mutation & { kind: string, name: string, isCovered?: boolean }} Case
 * `isCovered` is false for a break outside both the flow's assertions and tdscript's documented rules.
 */

/** Runs `code` when an element whose text starts with `label` is clicked. @type {(label: string, code: string) => string} */
const handleClick = (label, code) =>
  `addEventListener("click", (event) => {
    const target = event.target.closest("a, button");
    if (target?.textContent.trim().startsWith("${label}")) { ${code} }
  }, true);`;
/** @type {(code: string) => string} */
const handleLoad = (code) => `addEventListener("DOMContentLoaded", () => { ${code} });`;
/** @type {(html: string) => string} */
const prependHtml = (html) => `document.body.insertAdjacentHTML("afterbegin", \`${html}\`);`;
const SHOW_ERROR = prependHtml("<p role=alert>Error: Failed to save</p>");

/** @type {(label: string) => Case} */
const disableHandler = (label) => ({
  kind: "Dead handler",
  name: `${label} does nothing`,
  script: handleClick(label, "event.preventDefault(); event.stopImmediatePropagation();"),
});
/** @type {(label: string, delay?: number) => Case} */
const failBackgroundSave = (label, delay = 0) => ({
  kind: "500 or network error",
  name: `${label} updates the page, and its request returns 500 after ${delay} ms`,
  script: handleClick(label, `fetch("/probe?status=500&delay=${delay}", { method: "POST" });`),
});
/** @type {(label: string) => Case} */
const throwAfterClick = (label) => ({
  kind: "Uncaught exception",
  name: `${label} throws`,
  script: handleClick(label, "queueMicrotask(() => analytics.track());"),
});
/** @type {(label: string, delay: number) => Case} */
const showErrorAfterTimer = (label, delay) => ({
  kind: "Late error",
  name: `${label} shows an error after a ${delay} ms timer`,
  script: handleClick(label, `setTimeout(() => { ${SHOW_ERROR} }, ${delay});`),
});
/** @type {(label: string, delay: number) => Case} */
const showErrorAfterRequest = (label, delay) => ({
  kind: "Late error",
  name: `${label} shows an error after a ${delay} ms request`,
  script: handleClick(label, `fetch("/probe?status=409&delay=${delay}").then(() => { ${SHOW_ERROR} });`),
});
/** @type {(kind: string, name: string, pattern: string | RegExp, replacement: string) => Case} */
const replaceSource = (kind, name, pattern, replacement) => ({ kind, name, replace: [pattern, replacement] });

const [DOUBLED, NUMBER, ROW, SERVER] = [
  "Doubled request or effect",
  "Wrong number or value",
  "Missing or reordered row",
  "500 or network error",
];

/** @type {Record<string, Case[]>} */
export const breaks = {
  shop: [
    ...["Sign in", "Add to cart", "Remove", "Place order", "Sign out"].map(disableHandler),
    ...["Add to cart", "Remove", "Place order"].map((label) => failBackgroundSave(label)),
    failBackgroundSave("Sign out", 800),
    ...["Add to cart", "Place order"].map(throwAfterClick),
    ...[300, 900, 1500].map((delay) => showErrorAfterTimer("Sign out", delay)),
    showErrorAfterTimer("Place order", 300),
    showErrorAfterRequest("Place order", 1200),
    { ...showErrorAfterTimer("Sign out", 4000), isCovered: false },
    { kind: SERVER, name: "the script returns 500", request: /shop\.js/, status: 500 },
    replaceSource(DOUBLED, "adds each product twice", "?? 0) + 1", "?? 0) + 2"),
    replaceSource(DOUBLED, "places the order twice", /shop\.orders\.unshift\(.*/, "$& $&"),
    replaceSource(NUMBER, "the total is a cent too high", "(getCartTotal())", "(getCartTotal() + 0.01)"),
    replaceSource(NUMBER, "the item count has a leading 1", "getItemCount()} items", "getItemCount() + 10} items"),
    replaceSource(NUMBER, "the item count is negative", "getItemCount()} items", "-getItemCount()} items"),
    replaceSource(
      NUMBER,
      "ignores the delivery option",
      "address, delivery, status: ",
      'address, delivery: "Standard", status: ',
    ),
    replaceSource(
      ROW,
      "removes the wrong row",
      "delete shop.cart[name]",
      "delete shop.cart[getCartProducts()[0].name]",
    ),
    replaceSource(ROW, "appends the new order", "orders.unshift", "orders.push"),
    replaceSource(ROW, "drops the oldest order", "of shop.orders)", "of shop.orders.slice(0, 2))"),
    {
      kind: "Invisible result",
      name: "the confirmation is transparent",
      script: handleLoad(prependHtml("<style>.notice { opacity: 0 }</style>")),
    },
  ],
  todomvc: [
    ...["Active", "All", "Clear completed"].map(disableHandler),
    replaceSource("Dead handler", "the checkbox does nothing", "that.toggleComplete(item.id, item.completed);", ""),
    failBackgroundSave("Active"),
    failBackgroundSave("Clear completed", 300),
    throwAfterClick("Clear completed"),
    replaceSource(
      "Uncaught exception",
      "saving rejects",
      "that.view.render('clearNewTodo');",
      "$& Promise.reject(new Error('quota'));",
    ),
    ...[600, 1800].map((delay) => showErrorAfterTimer("Clear completed", delay)),
    showErrorAfterRequest("Clear completed", 700),
    replaceSource(DOUBLED, "adds each item twice", "that.addItem(title);", "$& $&"),
    replaceSource(
      NUMBER,
      "counts completed items",
      "'updateElementCount', todos.active",
      "'updateElementCount', todos.total",
    ),
    replaceSource(NUMBER, "the count has a leading 1", "'<strong>' + activeTodos", "'<strong>1' + activeTodos"),
    replaceSource(ROW, "lists the newest first", "view = view + template", "view = template + view"),
    replaceSource(ROW, "omits the last item", "l = data.length; i < l", "l = data.length - 1; i < l"),
    replaceSource(ROW, "the filter is inverted", "read({ completed: false }", "read({ completed: true }"),
    replaceSource(ROW, "clears every item", /read\(\{ completed: true \}(, function \(data\) \{\s+data)/, "read({}$1"),
  ],
  gitea: [
    ...["Close", "Comment", "Star"].map(disableHandler),
    { kind: SERVER, name: "signing in returns 500", request: /POST \/user\/login/, status: 500 },
    { kind: SERVER, name: "closing returns 500", request: /POST .*issues\/status/, status: 500 },
    { kind: SERVER, name: "commenting returns 502", request: /POST .*comments$/, status: 502 },
    { kind: SERVER, name: "starring loses the connection", request: /POST .*action\/star/, disconnect: true },
    failBackgroundSave("Star", 400),
    throwAfterClick("Star"),
    ...[700, 1500].map((delay) => showErrorAfterTimer("Star", delay)),
    showErrorAfterRequest("Star", 1000),
    { kind: DOUBLED, name: "posts the comment twice", request: /POST .*comments$/, duplicate: true },
    {
      kind: DOUBLED,
      name: "posts the star twice, with no visible effect",
      request: /POST .*action\/star/,
      duplicate: true,
      isCovered: false,
    },
    replaceSource(NUMBER, "the open count has a leading 1", /3 Open/g, "13 Open"),
    replaceSource(NUMBER, "the closed count stays 0", /1 Closed/g, "0 Closed"),
    { kind: ROW, name: "omits an issue", script: handleLoad(`document.querySelector("#issue-list > div")?.remove();`) },
    replaceSource(ROW, "reorders the issues", />(Slow search)<(.*?)>(Crash on start)</s, ">$3<$2>$1<"),
  ],
};

/** @type {(name: string, mutation: import("./proxy.mjs").Mutation) => Case} */
const createHarmlessCase = (name, mutation) => ({ kind: "Harmless", name, ...mutation });
/** @type {(name: string, code: string) => Case} */
const runOnLoad = (name, code) => createHarmlessCase(name, { script: handleLoad(code) });

const slowServer = createHarmlessCase("every response takes 150 ms", { request: /./, delay: 150 });
const banner = runOnLoad("a new banner", prependHtml("<p>Maintenance is planned for Sunday.</p>"));
const polling = runOnLoad("polls in the background", `setInterval(() => fetch("/probe?delay=100"), 250);`);
const longPoll = runOnLoad("holds a long poll open", `fetch("/probe?delay=600000");`);
const clock = runOnLoad(
  "shows a clock",
  `${prependHtml("<p id=clock></p>")} setInterval(() => clock.textContent = new Date().toTimeString(), 200);`,
);

/** @type {Record<string, Case[]>} */
export const harmlessChanges = {
  shop: [
    slowServer,
    banner,
    polling,
    longPoll,
    clock,
    replaceSource("Harmless", "renames its classes", /class="(panel|hint|title)/g, 'class="v2-$1'),
    runOnLoad(
      "fades each view in",
      prependHtml("<style>main > * { animation: fade .3s } @keyframes fade { from { opacity: 0 } }</style>"),
    ),
    createHarmlessCase("an optional request returns 404", {
      script: handleClick("Place order", `fetch("/probe?status=404");`),
    }),
    createHarmlessCase("a request to another site returns 500", {
      script: handleClick("Place order", "fetch(`http://localhost:` + location.port + `/probe?status=500`);"),
    }),
    createHarmlessCase("aborts a request", {
      script: handleClick("Remove", `fetch("/probe?delay=5000", { signal: AbortSignal.timeout(50) }).catch(() => {});`),
    }),
  ],
  todomvc: [
    slowServer,
    polling,
    clock,
    runOnLoad(
      "has an endless spinner",
      prependHtml(
        "<style>@keyframes spin { to { rotate: 1turn } }</style><p style='width: 1em; animation: spin 1s infinite'>/</p>",
      ),
    ),
    createHarmlessCase("logs to console.error", {
      script: handleClick("Active", `console.error("deprecated route");`),
    }),
    replaceSource(
      "Harmless",
      "wraps each label",
      "<label>{{title}}</label>",
      "<div><label><span>{{title}}</span></label></div>",
    ),
    replaceSource(
      "Harmless",
      "filters after a 250 ms debounce",
      "this._updateFilterState(page);",
      "setTimeout(() => { $& }, page ? 250 : 0);",
    ),
  ],
  gitea: [
    slowServer,
    banner,
    polling,
    longPoll,
    createHarmlessCase("commenting takes 1.5 s", { request: /POST .*comments$/, delay: 1500 }),
  ],
};

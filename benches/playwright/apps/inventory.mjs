// A form above a table of any size, whose rows react to the pointer and to the form.
import { assertHidden, assertVisible, check, click, clickInRow, fill, select } from "../flows.mjs";

const ELEMENTS_PER_ROW = 10;

/** @param {unknown} _ @param {number} index */
const renderRow = (_, index) =>
  `<tr><td><input type="checkbox" aria-label="Mark part ${index}"><td><a href="#${index}">Part ${index}-A</a>
  <td>Aisle ${index % 17}<td><span class="stock">${index % 40} left</span><td><button>Reserve</button>`;

/** @param {number} elementCount */
export const buildPage = (elementCount) => `<!doctype html><title>Inventory</title>
<style>
  body { font: 14px sans-serif; margin: 24px }
  label { margin-right: 16px }
  td { padding: 4px 12px; border-bottom: 1px solid #ddd }
  tr:hover td { background: #eef }
  tr:nth-child(even) .stock { color: #555 }
  input:focus { outline: 2px solid royalblue }
</style>
<h1>Inventory</h1>
<form onsubmit="message.textContent = 'Order for ' + customer.value + ' saved'; return false">
  <label>Customer <input id="customer"></label><label>Quantity <input></label>
  <label>Warehouse <select><option>North<option>South<option>East</select></label>
  <label><input type="checkbox">Urgent</label><label><input type="checkbox">Insured</label><button>Save order</button>
</form>
<p id="message">No order</p>
<table>${Array.from({ length: elementCount / ELEMENTS_PER_ROW }, renderRow).join("")}</table>
<script>
  document.querySelector("table").onclick = ({ target }) => {
    if (target.localName !== "button") return;
    const row = target.closest("tr");
    row.querySelector(".stock").textContent = "Reserved";
    message.textContent = row.cells[1].textContent.trim() + " is reserved";
  };
</script>`;

/** @param {string} customer @param {string} warehouse @param {string} option @param {number[]} rowIndices */
const placeOrder = (customer, warehouse, option, [first, second]) => [
  fill("Customer", customer),
  fill("Quantity", `${first}`),
  select("Warehouse", warehouse),
  check(option),
  click("button", "Save order"),
  assertVisible(`Order for ${customer} saved`),
  assertHidden("No order"),
  clickInRow(`Part ${first}-A`, "Reserve"),
  assertVisible(`Part ${first}-A is reserved`),
  check(`Mark part ${second}`),
  clickInRow(`Part ${second}-A`, "Reserve"),
  assertVisible(`Part ${second}-A is reserved`),
  fill("Customer", ""),
  assertHidden("Error"),
];

/** 18 actions and 10 assertions. */
export const steps = [
  ...placeOrder("Acme", "South", "Urgent", [3, 8]),
  ...placeOrder("Globex", "East", "Insured", [61, 74]),
];

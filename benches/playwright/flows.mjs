// The same steps for both tools. Each step is its tdscript line and its Playwright line.

const getByRole = (kind, name) =>
  `page.getByRole(${JSON.stringify(kind)}, { name: ${JSON.stringify(name)}, exact: true })`;
const getButtonInRow = (kind, text, button) =>
  `page.getByRole("${kind}").filter({ hasText: "${text}" }).getByRole("button", { name: "${button}" })`;
export const click = (kind, name) => [`find("${name} ${kind}").click();`, `await ${getByRole(kind, name)}.click();`];
export const fill = (label, text) => [
  `find("${label} field").fill("${text}");`,
  `await page.getByLabel(/^${label}:?\\s*$/).fill("${text}");`,
];
export const assertVisible = (text) => [
  `assert("'${text}' is visible");`,
  `await expect(page.getByText("${text}").first()).toBeVisible();`,
];
export const assertHidden = (text) => [
  `assert("'${text}' is not visible");`,
  `await expect(page.getByText("${text}")).toBeHidden();`,
];
export const select = (label, option) => [
  `find("${label} dropdown").select("${option}");`,
  `await page.getByLabel("${label}").selectOption("${option}");`,
];
export const check = (label) => [
  `find("${label} checkbox").check();`,
  `await page.getByLabel("${label}", { exact: true }).check();`,
];
export const clickInRow = (text, button) => [
  `find("${button} button in the row for ${text}").click();`,
  `await ${getButtonInRow("row", text, button)}.click();`,
];
const add = (product) => [
  `find("Add to cart button in the card for ${product}").click();`,
  `await ${getButtonInRow("listitem", product, "Add to cart")}.click();`,
];
const openCart = [`find("Cart link").click();`, `await page.getByRole("link", { name: "Cart" }).click();`];

/** 20 actions and 5 assertions. */
export const shop = [
  fill("Email", "ada@example.com"),
  fill("Password", "open sesame"),
  click("button", "Sign in"),
  [
    `assert("the heading says 'Products'");`,
    `await expect(page.getByRole("heading", { level: 1 })).toHaveText("Products");`,
  ],
  add("Blue T-shirt"),
  add("Coffee mug"),
  add("Canvas bag"),
  fill("Search", "cap"),
  add("Baseball cap"),
  fill("Search", "red"),
  add("Red T-shirt"),
  openCart,
  assertVisible("5 items"),
  clickInRow("Coffee mug", "Remove"),
  clickInRow("Red T-shirt", "Remove"),
  assertVisible("3 items"),
  fill("Address", "12 Station Street"),
  select("Delivery", "Express"),
  [`find("Gift wrap checkbox").check();`, `await page.getByLabel("Gift wrap").check();`],
  click("button", "Place order"),
  assertVisible("Thank you for your order"),
  click("link", "Products"),
  click("link", "Orders"),
  click("button", "Sign out"),
  assertVisible("Welcome back"),
];

const todos = ["Buy milk", "Walk the dog", "Pay rent", "Water the plants", "Call the bank", "Book a room"];
export const todomvc = [
  ...todos.map((todo) => [
    `find("'What needs to be done?' field").fill("${todo}").press("Enter");`,
    `await page.getByPlaceholder("What needs to be done?").fill("${todo}"); await page.keyboard.press("Enter");`,
  ]),
  assertVisible("6 items left"),
  ...todos
    .slice(0, 3)
    .map((todo) => [
      `find("checkbox in the row for ${todo}").check();`,
      `await page.getByRole("listitem").filter({ hasText: "${todo}" }).getByRole("checkbox").check();`,
    ]),
  assertVisible("3 items left"),
  click("link", "Active"),
  click("link", "Completed"),
  assertVisible("Pay rent"),
  click("link", "All"),
  assertVisible("Book a room"),
];

/** A table of about `elements` elements, whose buttons change one line above it. */
export function buildLargePage(elements) {
  const row = (_, n) =>
    `<tr><td>${n}<td><b>Item ${n}</b><td><a href="#${n}">Details</a><td><i>In stock</i><td><button>Pick ${n}</button>`;
  const rows = Array.from({ length: elements / 10 }, row).join("");
  return `<!doctype html><p id=out>None</p><table onclick="out.textContent = event.target.textContent">${rows}</table>`;
}

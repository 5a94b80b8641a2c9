// The flows that both tools run. Each step is its tdscript line and its Playwright line.
import { PASSWORD } from "../playwright/apps/installed.mjs";

/** @typedef {[tdscript: string, playwright: string]} Step */

/** @type {(role: string, name: string) => string} */
const getByRole = (role, name) => `getByRole("${role}", { name: "${name}", exact: true })`;
/** @type {(role: string, name: string) => Step} */
const click = (role, name) => [`find("${name} ${role}").click()`, `page.${getByRole(role, name)}.click()`];
/** @type {(label: string, value: string) => Step} */
const fill = (label, value) => [
  `find("${label} field").fill("${value}")`,
  `page.getByRole("textbox", { name: "${label}" }).fill("${value}")`,
];
/** @type {(role: string, row: string, name: string) => Step} */
const clickInRow = (role, row, name) => [
  `find("${name} button in the row for ${row}").click()`,
  `page.getByRole("${role}").filter({ hasText: "${row}" }).${getByRole("button", name)}.click()`,
];
/** @type {(text: string) => Step} */
const assertVisible = (text) => [
  `assert("'${text}' is visible")`,
  `expect(page.getByText("${text}").filter({ visible: true })).toBeVisible()`,
];
/** `getByText` matches a substring, so Playwright compares a number by its element's whole text. @type {(text: string, selector: string) => Step} */
const assertNumber = (text, selector) => [
  `assert("'${text}' is visible")`,
  `expect(page.${selector}).toHaveText("${text}")`,
];
const SHOP_COUNT = 'locator("#item-count")';
const TODO_COUNT = 'locator("#todo-count")';
/** @type {(text: string) => Step} */
const assertHidden = (text) => [`assert("'${text}' is not visible")`, `expect(page.getByText("${text}")).toBeHidden()`];
/** @type {(path: string) => Step} */
const open = (path) => [`open("{url}${path}")`, `page.goto("{url}${path}")`];

/** @type {Step[]} */
const shop = [
  open("/"),
  fill("Email", "ada@example.com"),
  fill("Password", "open sesame"),
  click("button", "Sign in"),
  [`assert("the heading says 'Products'")`, `expect(page.getByRole("heading", { level: 1 })).toHaveText("Products")`],
  clickInRow("listitem", "Blue T-shirt", "Add to cart"),
  clickInRow("listitem", "Coffee mug", "Add to cart"),
  clickInRow("listitem", "Canvas bag", "Add to cart"),
  [`find("Cart link").click()`, `page.getByRole("link", { name: "Cart" }).click()`],
  assertNumber("3 items", SHOP_COUNT),
  clickInRow("row", "Coffee mug", "Remove"),
  assertHidden("Coffee mug"),
  assertNumber("2 items", SHOP_COUNT),
  [`assert("the total is $42.00")`, `expect(page.locator("#total")).toHaveText("$42.00")`],
  fill("Address", "12 Station Street"),
  [`find("Delivery dropdown").select("Express")`, `page.getByLabel("Delivery").selectOption("Express")`],
  click("button", "Place order"),
  assertVisible("Thank you for your order"),
  assertHidden("Error"),
  [`assert("the table has 3 rows")`, `expect(page.locator("tbody tr")).toHaveCount(3)`],
  ...["12 Station Street", "Express"].map((text) => [
    `assert("the first row contains '${text}'")`,
    `expect(page.locator("tbody tr").first()).toContainText("${text}")`,
  ]),
  click("button", "Sign out"),
  assertHidden("Error"),
  assertVisible("Welcome back"),
];

/** @type {Step[]} */
const todomvc = [
  open("/"),
  ...["Buy milk", "Walk the dog", "Pay rent"].flatMap((title) => [
    fill("What needs to be done?", title),
    [`press("Enter")`, `page.keyboard.press("Enter")`],
  ]),
  assertNumber("3 items left", TODO_COUNT),
  [
    `assert("'Buy milk' is above 'Walk the dog' and 'Walk the dog' is above 'Pay rent'")`,
    `expect(page.locator("#todo-list li")).toHaveText(["Buy milk", "Walk the dog", "Pay rent"])`,
  ],
  [
    `find("checkbox in the row for Walk the dog").check()`,
    `page.getByRole("listitem").filter({ hasText: "Walk the dog" }).getByRole("checkbox").check()`,
  ],
  assertNumber("2 items left", TODO_COUNT),
  click("link", "Active"),
  assertHidden("Walk the dog"),
  assertVisible("Pay rent"),
  click("link", "All"),
  assertVisible("Walk the dog"),
  [`find("Clear completed button").click()`, `page.getByRole("button", { name: "Clear completed" }).click()`],
  assertHidden("Error"),
  assertHidden("Walk the dog"),
  assertVisible("Buy milk"),
];

/** Each run gets a repository with these issues, oldest first. */
export const ISSUE_TITLES = ["Crash on start", "Typo in docs", "Slow search"];

/** @type {Step[]} */
const gitea = [
  open("/user/login?redirect_to=/ada/{repository}/issues"),
  fill("Username or Email Address", "ada"),
  fill("Password", PASSWORD),
  click("button", "Sign In"),
  assertNumber("3 Open", 'getByRole("link", { name: "Open" })'),
  [
    `assert("'Slow search' is above 'Typo in docs' and 'Typo in docs' is above 'Crash on start'")`,
    `expect(page.locator(".issue-title")).toHaveText(${JSON.stringify(ISSUE_TITLES.toReversed())})`,
  ],
  [
    `find("checkbox next to Typo in docs").check()`,
    `page.locator(".flex-item").filter({ hasText: "Typo in docs" }).getByRole("checkbox").check()`,
  ],
  click("button", "Close"),
  assertNumber("1 Closed", 'getByRole("link", { name: "Closed" })'),
  assertHidden("Typo in docs"),
  click("link", "Crash on start"),
  fill("Leave a comment", "Fixed in main"),
  click("button", "Comment"),
  [
    `assert("the Leave a comment field is empty")`,
    `expect(page.getByRole("textbox", { name: "Leave a comment" })).toBeEmpty()`,
  ],
  [
    `assert("'Fixed in main' appears once")`,
    `expect(page.locator(".comment-body").getByRole("paragraph").filter({ hasText: "Fixed in main" })).toHaveCount(1)`,
  ],
  click("button", "Star"),
  assertHidden("Failed to save"),
  [`assert("the Unstar button is visible")`, `expect(page.${getByRole("button", "Unstar")}).toBeVisible()`],
];

/** @type {Record<string, Step[]>} */
export const flows = { shop, todomvc, gitea };

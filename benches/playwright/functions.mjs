// One call of each function for both tools, on a form above a table of any size.
import { buildLargePage } from "./flows.mjs";

export const buildFunctionsPage = (elements) =>
  `<!doctype html><title>Form</title><h1>Order</h1><label>Note <input></label><label><input type=checkbox>Gift</label>
  <label>Size <select><option>Small<option>Large</select></label><label>Receipt <input type=file></label>
  <button onclick="status_.textContent = 'Saved'">Save</button><a href="data:text/plain,1" download>Export</a>
  <button onclick="fetch('/api').then((response) => response.json())">Sync</button>
  <span draggable=true>Card</span><span ondragover="return false" ondrop="return false">Bin</span>
  <p id=status_>Draft</p><p>Total: <b>$42</b></p>${buildLargePage(elements)}`;

const getByRole = (kind, name) => `page.getByRole("${kind}", { name: "${name}", exact: true })`;
const [save, note] = [getByRole("button", "Save"), getByRole("textbox", "Note")];
const sync = getByRole("button", "Sync");
const text = (words) => `page.getByText("${words}", { exact: true })`;
/** Playwright has no long press or swipe, so its users send the protocol's gesture. */
const sendGesture = (locator, method, parameters) =>
  `Promise.all([${locator}.boundingBox(), page.context().newCDPSession(page)]).then(([box, session]) =>
    session.send("Input.${method}", { x: box.x + box.width / 2, y: box.y + 5, gestureSourceType: "touch", ${parameters} }))`;

/** By name: the tdscript line, with its `find`, and Playwright's. */
export const functions = {
  click: [`find("Save button").click()`, `${save}.click()`],
  assert: [`assert("'Saved' is visible")`, `expect(${text("Saved")}).toBeVisible()`],
  "assert, negative": [`assert("'Error' is not visible")`, `expect(${text("Error")}).toBeHidden()`],
  "click, by row": [
    `find("Details link in the row for Item 9").click()`,
    `page.getByRole("row").filter({ has: ${text("Item 9")} }).getByRole("link").click()`,
  ],
  back: ["back()", "page.goBack()"],
  double_click: [`find("Save button").double_click()`, `${save}.dblclick()`],
  hover: [`find("Export link").hover()`, `${getByRole("link", "Export")}.hover()`],
  fill: [`find("Note field").fill("Fragile")`, `${note}.fill("Fragile")`],
  "type, 20 keys": [
    `find("Note field").type("handle item with care!")`,
    `${note}.pressSequentially("handle item with care!")`,
  ],
  press: [`press("Home")`, `page.keyboard.press("Home")`],
  check: [`find("Gift checkbox").check()`, `${getByRole("checkbox", "Gift")}.check()`],
  select: [`find("Size dropdown").select("Large")`, `${getByRole("combobox", "Size")}.selectOption("Large")`],
  upload: [`find("Receipt field").upload("flow0.rhai")`, `page.getByLabel("Receipt").setInputFiles("flow0.spec.js")`],
  download: [
    `download(|| find("Export link").click())`,
    `Promise.all([page.waitForEvent("download").then((item) => item.path()), ${getByRole("link", "Export")}.click()])`,
  ],
  drag_to: [`find("'Card'").drag_to(find("'Bin'"))`, `${text("Card")}.dragTo(${text("Bin")})`],
  value: [`find("Note field").value()`, `${note}.inputValue()`],
  extract: [`extract("the total")`, `page.getByText("Total:").textContent()`],
  find_all: [`find_all("Details links")`, `${getByRole("link", "Details")}.all()`],
  css: [`css("#status_").text()`, `page.locator("#status_").textContent()`],
  js: [`js("1 + 1")`, `page.evaluate("1 + 1")`],
  scroll: [`scroll("down")`, "page.mouse.wheel(0, 300)"],
  screenshot: [`screenshot("page")`, `page.screenshot({ path: "page.png" })`],
  save_state: [`save_state("state")`, `page.context().storageState({ path: "state.json" })`],
  reload: ["reload()", "page.reload()"],
  set_cookie: [
    `set_cookie(#{ name: "id", value: "1" })`,
    `page.context().addCookies([{ name: "id", value: "1", url: page.url() }])`,
  ],
  get_cookies: ["get_cookies()", "page.context().cookies()"],
  clear_cookies: ["clear_cookies()", "page.context().clearCookies()"],
  http: [`http("GET", url())`, "page.request.get(page.url()).then((response) => response.text())"],
  mock: [`mock("/api", #{ json: [1] })`, `page.route("**/api", (route) => route.fulfill({ json: [1] }))`],
  wait_for_request: [
    `find("Sync button").click(); wait_for_request("/api")`,
    `Promise.all([page.waitForResponse("**/api").then((response) => response.json()), ${sync}.click()])`,
  ],
  get_requests: [
    `get_requests("/api")`,
    `page.requests().then((all) => all.filter((one) => one.url().endsWith("/api")))`,
  ],
  "mock, with a handler": [
    `mock("/api", |request| #{ json: [2] }); find("Sync button").click(); wait_for_request("/api")`,
    `page.route("**/api", (route) => route.fulfill({ json: [2] })).then(() =>
      Promise.all([page.waitForResponse("**/api").then((response) => response.json()), ${sync}.click()]))`,
  ],
  remove_mock: [`remove_mock("/api")`, `page.unroute("**/api")`],
  set_offline: [
    "set_offline(true); set_offline(false)",
    "page.context().setOffline(true).then(() => page.context().setOffline(false))",
  ],
  "click, with modifiers and position": [
    `find("Save button").click(#{ modifiers: ["shift"], position: #{ x: 5, y: 5 } })`,
    `${save}.click({ modifiers: ["Shift"], position: { x: 5, y: 5 } })`,
  ],
  "double_click, at a point": ["double_click(2, 2)", "page.mouse.dblclick(2, 2)"],
  "right_click, at a point": ["right_click(4, 2)", `page.mouse.click(4, 2, { button: "right" })`],
  "mouse_down and mouse_up, at points": [
    "mouse_down(2, 2); mouse_up(2, 60)",
    "page.mouse.move(2, 2).then(() => page.mouse.down()).then(() => page.mouse.move(2, 60, { steps: 2 })).then(() => page.mouse.up())",
  ],
  "key_down and key_up": [
    `key_down("shift"); key_up("shift")`,
    `page.keyboard.down("Shift").then(() => page.keyboard.up("Shift"))`,
  ],
  tap: [`find("Save button").tap()`, `${save}.tap()`],
  "long_press, 100 ms": [
    `find("Save button").long_press(#{ duration: 100 })`,
    sendGesture(save, "synthesizeTapGesture", "duration: 100"),
  ],
  swipe: [
    `find("Order heading").swipe("left", #{ distance: 100 })`,
    sendGesture(getByRole("heading", "Order"), "synthesizeScrollGesture", "xDistance: -100"),
  ],
  "element.assert, regex": [
    `css("#status_").assert("it matches /^Sav/")`,
    `expect(page.locator("#status_")).toHaveText(/^Sav/)`,
  ],
  "element.assert, attribute": [
    `find("Export link").assert("it has the attribute download")`,
    `expect(${getByRole("link", "Export")}).toHaveAttribute("download")`,
  ],
  "element.assert, CSS property": [
    `find("Save button").assert("its CSS display is inline-block")`,
    `expect(${save}).toHaveCSS("display", "inline-block")`,
  ],
  assert_accessible: [
    `assert_accessible(#{ rules: ["button-name"] })`,
    `page.evaluate(require("axe-core").source).then(() => page.evaluate('axe.run({ runOnly: ["button-name"] }).then(({ violations }) => violations)'))`,
  ],
  get_console_messages: ["get_console_messages()", "page.consoleMessages()"],
  write_clipboard: [
    `write_clipboard("text")`,
    `page.context().grantPermissions(["clipboard-read", "clipboard-write"]).then(() => page.evaluate("navigator.clipboard.writeText('text')"))`,
  ],
  read_clipboard: ["read_clipboard()", `page.evaluate("navigator.clipboard.readText()")`],
  set_viewport: ["set_viewport(800, 600)", "page.setViewportSize({ width: 800, height: 600 })"],
  set_geolocation: [
    "set_geolocation(#{ latitude: 1, longitude: 2 })",
    `page.context().grantPermissions(["geolocation"]).then(() => page.context().setGeolocation({ latitude: 1, longitude: 2 }))`,
  ],
  add_init_script: [`add_init_script("window.flag = 1")`, `page.addInitScript("window.flag = 1")`],
  set_clock: [`set_clock("2031-03-14T09:00:00Z")`, `page.clock.install({ time: "2031-03-14T09:00:00Z" })`],
  advance_clock: ["advance_clock(60000)", "page.clock.runFor(60000)"],
  // These change the current page, so they are last.
  new_tab: ["new_tab(url())", "page.context().newPage().then((tab) => tab.goto(page.url()))"],
  use_context: [`use_context("second")`, "page.context().browser().newContext().then((context) => context.newPage())"],
};

/** Each as one timed step. */
export const functionSteps = Object.values(functions).map(([tdscriptSide, playwrightSide]) => [
  `${tdscriptSide};`,
  `await timed(() => ${playwrightSide});`,
]);

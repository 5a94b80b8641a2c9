// Verifies that `fill` and `select` had an effect, by reading the field back.

/** Returns why the last action had no effect, if so. @type {(() => string | undefined) | undefined} */
let effectCheck;
/** Starts watching the field of the last action, once `effectCheck` has passed. @type {(() => void) | undefined} */
let watchField;

/** The maximum time for which a read-back waits for the timers and animation frames that the input started. */
const READ_BACK_TIMEOUT_MS = 100;

/** Keeps only the letters and digits of `text`, which reformatting preserves. @param {string} text */
function normalizeText(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

/** Returns what the current action has sent. `null` stands for binary data. @returns {(string | null)[]} */
function getSentData() {
  return requestData(document.documentElement, "sent-data") ?? [];
}

/** @param {string} text */
function wasTextSent(text) {
  const containsText = (/** @type {string} */ data) => normalizeText(data).includes(normalizeText(text));
  const decodeUrl = (/** @type {string} */ data) => [...new URLSearchParams(data)].join();
  return getSentData().some((data) => data === null || containsText(data) || containsText(decodeUrl(data)));
}

/** Parses an amount such as `$1,200.50`. Returns `NaN` for other text. @param {string} text */
function parseAmount(text) {
  return Number(text.replace(/[\p{Sc}%,\s]/gu, ""));
}

/** Whether `value` is `text` in another format. @param {string} value @param {string} text */
function isEquivalent(value, text) {
  const [normalizedValue, normalizedText] = [normalizeText(value), normalizeText(text)];
  // A mask may add a country code to a phone number.
  if (/^\d{7,}$/.test(normalizedText) && normalizedValue.endsWith(normalizedText)) return true;
  const [amount, expectedAmount] = [parseAmount(value), parseAmount(text)];
  if (Number.isNaN(amount + expectedAmount)) return normalizedValue === normalizedText && normalizedText !== "";
  return amount === expectedAmount && (value !== "" || !text.trim());
}

/** Whether `value` lacks the end of `text`, although it has characters of that kind. @param {string} value @param {string} text */
function isTruncated(value, text) {
  const [actual, expected] = [normalizeText(value), normalizeText(text)];
  const isRounded = /\d[.,]\d+$/.test(text) && Math.abs(parseAmount(value) - parseAmount(text)) < 1;
  if (isRounded || actual.length >= expected.length || !expected.startsWith(actual)) return false;
  return (/\p{N}/u.test(expected[actual.length]) ? /\p{N}/u : /\p{L}/u).test(actual);
}

/**
 * Returns the check for `text` having replaced the content of `field`. Call it before the text is entered.
 * @param {Element} field @param {string} text @param {() => string | undefined} readValue
 */
function createFillCheck(field, text, readValue) {
  const previousValue = readValue();
  const maxLength =
    isTextControl(field) && field.type !== "number" && field.maxLength >= 0 ? field.maxLength : Infinity;
  return () => {
    if (!field.isConnected)
      return text && !wasTextSent(text) ? "the page replaced the field without the text" : undefined;
    const value = readValue();
    if (value === undefined || value.trim() === text.trim() || isEquivalent(value, text)) return undefined;
    if (!text) return value === previousValue && normalizeText(value) ? "the page restored its value" : undefined;
    const isCutByMaxLength = text.length > maxLength && normalizeText(text.slice(maxLength)) !== "";
    const isEmpty = !(normalizeText(text) ? normalizeText(value) : value);
    const reason =
      (isCutByMaxLength && `the text has ${text.length} characters, and its \`maxlength\` is ${maxLength}`) ||
      ((isEmpty || value === previousValue) && "the page discarded the text") ||
      (isTruncated(value, text) && "the page discarded the end of the text");
    return reason && !wasTextSent(text) ? reason : undefined;
  };
}

/**
 * Returns the check of `createFillCheck` for the time after the action, when a tag input may move the text elsewhere.
 * @param {() => string | undefined} check @param {string} text @param {() => string | undefined} readValue
 */
function createLateFillCheck(check, text, readValue) {
  // biome-ignore lint/performance/useDomNodeTextContent: only rendered text counts
  const hasMoved = () => text && !readValue() && normalizeText(document.body.innerText).includes(normalizeText(text));
  return () => {
    const reason = check();
    return reason && !hasMoved() ? reason : undefined;
  };
}

const MENU_PROMPT =
  /^[-\u2013\u2014([]|(\.\.\.|\u2026|:)$|^(select|choose|pick|add|insert|more|\w+ to|(\w+ )?actions?)\b/i;

/**
 * Whether `control` may be a menu, which resets itself after its command: it displays a prompt rather than a value.
 * @param {HTMLSelectElement | HTMLInputElement} control @param {string | undefined} name
 */
function canBeMenu(control, name) {
  const option = control instanceof HTMLSelectElement ? control.selectedOptions[0] : undefined;
  if (!option?.value || option.disabled || option.hidden) return true;
  return option.index === 0 && (option.label === name || MENU_PROMPT.test(option.label));
}

/** Waits for the handlers that the input deferred, but not during a request, whose progress a test may assert. */
async function waitForInputHandlers() {
  const deadline = performance.now() + READ_BACK_TIMEOUT_MS;
  await drainTasks();
  while (hasDeferredWork() && !listReadyWork().some((work) => work.url) && performance.now() < deadline)
    await waitForChange(deadline - performance.now());
}

/** Calls `act`, and returns whether the page changed its text or structure in response. @param {() => void} act */
async function observeContentChange(act) {
  let hasChanged = false;
  const observer = new MutationObserver(() => {
    hasChanged = true;
  });
  for (const root of roots) observer.observe(root, { subtree: true, childList: true, characterData: true });
  act();
  await waitForInputHandlers();
  observer.disconnect();
  return hasChanged;
}

/** Returns why the last action had no effect, if so. A click has no value to read back, so it must have sent data. */
function findMissingEffect() {
  if (effectCheck) return effectCheck();
  return getSentData().length ? undefined : "the page did not react to the click";
}

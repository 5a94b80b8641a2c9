// Input acknowledgement. The driver sends input and the next snapshot request together, to save a round trip.
// They reach the page by different routes, so the snapshot first waits for the input's last event.

/**
 * @typedef {object} ExpectedInput
 * @property {"press" | "text" | "wheel" | "other"} kind "press" and "text" must reach the interceptor's target.
 * @property {[type: string, count: number] | null} last_event If `null`, the driver ends the wait.
 */

/** The number of events of each type since the last snapshot or hit test. @type {Map<string, number>} */
const receivedEventCounts = new Map();
/** @type {{ input: ExpectedInput, resolve: (value?: unknown) => void } | undefined} */
let pendingInput;

// Registered before the interceptor's listeners, which may stop propagation.
for (const type of ["pointerup", "keydown", "keyup", "beforeinput"]) {
  addListener(
    window,
    type,
    ({ isTrusted }) => {
      if (isTrusted) receivedEventCounts.set(type, (receivedEventCounts.get(type) ?? 0) + 1);
      checkInputReceived();
    },
    true,
  );
}

function checkInputReceived() {
  const [type, expectedCount] = pendingInput?.input.last_event ?? ["", Infinity];
  if ((receivedEventCounts.get(type) ?? 0) >= expectedCount) finishInputWait();
}

/** Also called by the driver, in case the page suppressed the last event or another frame received it. */
function finishInputWait() {
  pendingInput?.resolve();
  pendingInput = undefined;
}

/** @param {ExpectedInput} input */
async function waitForInput(input) {
  await new Promise((resolve) => {
    pendingInput = { input, resolve };
    checkInputReceived();
  });
  // The `click` or `input` event is dispatched later in the same task.
  await waitForTask();
  await finishFill?.();
  // The compositor scrolls first, and updates the page in a later frame.
  if (input.kind === "wheel") for (let frame = 0; frame < 3; frame++) await waitForFrame();
}

/** Waits until the page has processed a key that is not the last of a text. @param {ExpectedInput} input */
async function waitForKey(input) {
  await waitForInput(input);
  receivedEventCounts.clear();
  await waitForDeferredWork();
  sendCommand("observed");
}

/** Less than a person's time between two keys, so that a debounce does not expire. */
const DEFERRAL_TIMEOUT_MS = 20;

/** Waits for work that a handler deferred by a task or an animation frame, as an input mask does to move the caret. */
async function waitForDeferredWork() {
  await drainTasks();
  if (!hasDeferredWork()) return;
  await Promise.all([waitForDelay(DEFERRAL_TIMEOUT_MS), waitForFrame()]);
  if (hasDeferredWork()) await waitForFrame();
  // On a loaded machine, a frame can take longer than `waitForFrame` waits.
  const deadline = performance.now() + FRAME_TIMEOUT_MS;
  while (listReadyWork().some(({ subject }) => subject === "an animation frame") && performance.now() < deadline)
    await waitForFrame();
}

/** @param {number} delayMs @returns {Promise<unknown>} */
function waitForDelay(delayMs) {
  return new Promise((resolve) => setTimeout(resolve, delayMs));
}

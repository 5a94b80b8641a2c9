// Releases the server-sent events of a mock one at a time. The browser delivers a mocked body at once, with the
// schedule that mock_responses.rs adds to it.

const STREAM_STATUS_PREFIX = "Mocked stream ";
const SCHEDULE_EVENT = "tdscript-schedule";
const streamNatives = { MessageEvent, ReadableStream, TextEncoder, parseJson: JSON.parse };

/** Calls `release` with each index, after that index's delay. @param {number[]} delays @param {(index: number) => void} release */
function runSchedule(delays, release, index = 0) {
  if (index === delays.length) return;
  startTimer(() => {
    runSchedule(delays, release, index + 1);
    release(index);
  }, delays[index]);
}

/** @param {Response} response @param {AbortSignal | undefined} signal */
async function createScheduledResponse(response, signal) {
  const delays = streamNatives.parseJson(response.statusText.slice(STREAM_STATUS_PREFIX.length));
  const blocks = (await response.text()).split(/(?<=\n\n)/).slice(-delays.length);
  let isClosed = false;
  const body = new streamNatives.ReadableStream({
    type: "bytes",
    start(controller) {
      signal?.addEventListener("abort", () => {
        isClosed = true;
        controller.error(signal.reason);
      });
      if (!delays.length) controller.close();
      runSchedule(delays, (index) => {
        if (isClosed) return;
        controller.enqueue(new streamNatives.TextEncoder().encode(blocks[index]));
        if (index === delays.length - 1) controller.close();
      });
    },
    cancel() {
      isClosed = true;
    },
  });
  const scheduled = new natives.Response(body, { status: response.status, headers: response.headers });
  return Object.defineProperties(scheduled, { url: { value: response.url }, type: { value: response.type } });
}

hookMethods(window, ["fetch"], (promise, _, args) =>
  chainPromise(promise, (/** @type {Response} */ response) =>
    response.statusText.startsWith(STREAM_STATUS_PREFIX)
      ? createScheduledResponse(response, args[1]?.signal ?? args[0]?.signal)
      : rememberResponse(response),
  ),
);

// A mocked source stays open after its last event, as a server's does.
hookConstructor("EventSource", (/** @type {EventSource} */ source) => {
  addNativeListener(source, SCHEDULE_EVENT, (/** @type {MessageEvent} */ { data, origin }) => {
    // Discards the rest of the body, which is for a source in a worker.
    source.close();
    let isClosed = false;
    let lastEventId = "";
    Object.defineProperties(source, {
      readyState: { get: () => (isClosed ? source.CLOSED : source.OPEN) },
      close: {
        writable: true,
        value() {
          isClosed = true;
        },
      },
    });
    /** @type {{ type: string, id: string | null, data: string, delay: number }[]} */
    const events = streamNatives.parseJson(data);
    const delays = events.map((event) => event.delay);
    runSchedule(delays, (index) => {
      const { type, id, data } = events[index];
      lastEventId = id ?? lastEventId;
      if (!isClosed) dispatchNativeEvent(source, new streamNatives.MessageEvent(type, { data, origin, lastEventId }));
    });
  });
});

// Tracks the replies of sockets and workers, and the chunks of streams, until they pause.

/** A socket, a worker or a stream has paused after this time without data. */
const PAUSE_MS = 1000;

/**
 * @typedef {object} ChannelState
 * @property {number} lastMessageTime
 * @property {boolean} isPeriodic It was already receiving messages, so it may never pause and the horizon applies.
 */
/** @type {WeakMap<EventTarget, ChannelState>} */
const channelStates = pinMethods(new WeakMap());

/** @param {any} channel @param {number} timeout @returns {Work} */
function describeReply({ url }, timeout) {
  return { subject: url ? "a message from" : "a message from a worker", level: "settled", url, timeout };
}

/** @param {EventTarget} channel @param {MaybeContext} context @param {number} timeout */
function trackReply(channel, context, timeout) {
  if (context) trackWork(channel, context, describeReply(channel, timeout));
}

/**
 * Within the horizon of the document's load, a message may carry its data. The listeners keep their context.
 * @param {EventTarget} channel @param {number} timeout
 */
function trackLoadMessage(channel, timeout) {
  const state = channelStates.get(channel);
  untrackWork(state);
  if (window !== top || action.type !== "load" || getTime() - action.startTime > horizon) return;
  trackWork(state, { ...createContext(), isLate: true }, describeReply(channel, timeout));
}

/** @param {EventTarget} channel */
function expectReply(channel) {
  const state = channelStates.get(channel);
  if (!state) return;
  trackLoadMessage(channel, Infinity);
  const context = deriveStreamContext({ timerDepth: 1 });
  if (context) state.isPeriodic = getTime() - state.lastMessageTime < PAUSE_MS;
  trackReply(channel, context, Infinity);
}

/** Runs before the page's listeners, and selects their context. @param {Event} event */
function handleChannelEvent({ target, type }) {
  const channel = /** @type {EventTarget} */ (target);
  const state = /** @type {ChannelState} */ (channelStates.get(channel));
  if (type === "message") state.lastMessageTime = getTime();
  if (type === "close") untrackWork(state);
  else trackLoadMessage(channel, type === "message" ? PAUSE_MS : Infinity);
  const work = pendingWork.get(channel);
  const context = work && !isPaused(work) ? work.context : null;
  untrackWork(channel);
  if (!context) return void contextsBySource.delete(channel);
  contextsBySource.set(channel, context);
  if (type === "close") return;
  const nextContext = state.isPeriodic ? deriveContext(context, { isPoll: true }) : { ...context, isLate: true };
  trackReply(channel, nextContext, PAUSE_MS);
}

/** @param {EventTarget} channel */
function observeChannel(channel) {
  channelStates.set(channel, { lastMessageTime: -Infinity, isPeriodic: false });
  for (const type of ["open", "message", "close"]) addNativeListener(channel, type, handleChannelEvent, true);
}

hookConstructor("Worker", observeChannel);
hookConstructor("WebSocket", (socket) => {
  observeChannel(socket);
  trackLoadMessage(socket, Infinity);
  const context = deriveStreamContext({});
  trackReply(socket, context && { ...context, isLate: true }, Infinity);
});
hookMethods(WebSocket.prototype, ["send"], (_, socket) => expectReply(socket));
hookMethods(Worker.prototype, ["postMessage"], (_, worker) => expectReply(worker));

// Only its first event can be a reply.
hookConstructor("EventSource", (source) =>
  trackUntilEvent(source, ["message", "error"], deriveStreamContext({ timerDepth: 1 }), {
    subject: "a message from",
    level: "settled",
    url: source.url,
    timeout: LONG_TIMER_MS,
  }),
);

/** @param {Promise<unknown>} promise */
function trackChunk(promise) {
  const context = deriveStreamContext({});
  return context && trackPromise(promise, context, { subject: "a stream", level: "settled", timeout: PAUSE_MS });
}
hookMethods(ReadableStreamDefaultReader.prototype, ["read"], trackChunk);
hookMethods(ReadableStream.prototype, ["values", /** @type {any} */ (Symbol.asyncIterator)], (chunks) =>
  hookMethods(chunks, ["next"], trackChunk),
);

// The functions that the driver calls. The files of this directory share one scope in
// the utility world, an isolated world that the page's scripts cannot access.

/** @type {(() => void) | undefined} */
let unfreezePage;

const hiddenCaretSheet = new CSSStyleSheet();
hiddenCaretSheet.replaceSync("* { caret-color: transparent !important }");

/** Rewinds and stops infinite animations. Returns a function that resumes them. */
function freezeAnimations() {
  const isInfinite = (/** @type {Animation} */ { playState, effect }) =>
    playState === "running" && effect?.getComputedTiming().endTime === Infinity;
  const animations = [...roots].flatMap((root) => root.getAnimations()).filter(isInfinite);
  const resumeCallbacks = animations.map((animation) => {
    const { currentTime, playbackRate } = animation;
    // `pause()` would make the animation ignore `animation-play-state` afterwards.
    Object.assign(animation, { playbackRate: 0, currentTime: 0 });
    // The compositor keeps playing its own copy, regardless of the rate, until the effect is reattached.
    const effect = /** @type {KeyframeEffect} */ (animation.effect);
    for (const target of [null, effect.target]) effect.target = target;
    return () => Object.assign(animation, { currentTime, playbackRate });
  });
  return () => {
    for (const resume of resumeCallbacks) resume();
  };
}

/** Hides the caret and freezes animations, so that two screenshots of the same page state are identical. */
function freezePage() {
  const frozenRoots = [...roots];
  const resume = freezeAnimations();
  const isTyping = getFocusedElement()?.matches(":read-write");
  if (isTyping) for (const root of frozenRoots) root.adoptedStyleSheets.push(hiddenCaretSheet);
  unfreezePage = () => {
    resume();
    if (isTyping)
      for (const root of frozenRoots)
        root.adoptedStyleSheets = root.adoptedStyleSheets.filter((sheet) => sheet !== hiddenCaretSheet);
    unfreezePage = undefined;
  };
}

const api = {
  /**
   * @param {WaitOptions} options @param {number} knownWalkId
   * @param {ExpectedInput | null} input The input that was sent together with this call.
   */
  async takeSnapshot(options, knownWalkId, input) {
    if (input) await waitForInput(input);
    receivedEventCounts.clear();
    const missedTarget = releaseInterceptor() && (input?.kind === "press" || input?.kind === "text");
    const status = { missed_target: missedTarget, ...(await waitForCondition(options)) };
    // Computed styles are compared with screenshots and with other runs, so spinners are frozen meanwhile.
    const resume = options.include_styles ? freezeAnimations() : undefined;
    const tree = readTree(knownWalkId, options.include_styles);
    resume?.();
    return { status, tree };
  },
  finishInputWait,
  registerShadowRoot,
  enableGeneratedContent,
  findHitPoint,
  mapPointThroughFrame,
  focusField,
  prepareFill,
  confirmValue,
  focusSegment,
  selectOptions,
  findMissingEffect,
  watchCheckedState,
  advanceTimers,
  findMissingUploadEffect,
  openDropChooser,
  dropFiles,
  setClipboard,
  waitForKey,
  beginTouch,
  waitForTouchStart,
  waitForTouchEnd,
  readAttribute,
  readStyleValue,
  buildInitScript,
  isMacOs,
  getZoom,
  isZoomedIn,
  waitForRendering,
  freezePage,
  startPaintSampling,
  stopPaintSampling: () => stopPaintSampling?.(),
  serializeDocument,
  unfreezePage: () => unfreezePage?.(),
  beginAction: () => sendCommand("begin"),
  /** @param {string} selector */
  querySelectorAll: (selector) => queryAllRoots(selector).map((element) => getOrCreateEntry(element).id),
  /** @param {Element} frame */
  describeFrameOwner: (frame) => ({ id: getOrCreateEntry(frame).id, inset: getFrameInset(frame) }),
};

Object.assign(globalThis, {
  tdscript: {
    getRecorderSupport,
    /**
     * Returns JSON text, which the protocol transfers much faster than an object.
     * @param {keyof typeof api} name @param {unknown[]} args
     */
    async call(name, args) {
      const toWellFormedJson = (/** @type {string} */ json) =>
        json.replace(/(?<!\\)((?:\\\\)*)\\ud[89a-f]\w\w/g, "$1\uFFFD");
      return toWellFormedJson(JSON.stringify((await Reflect.apply(api[name], api, args)) ?? null));
    },
    /** @param {number} id */
    findElement(id) {
      const entry = findRenderedEntry(id);
      return entry && unwrapForm(getElement(entry));
    },
  },
});

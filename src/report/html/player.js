// The player for dashcam frames.

/** Playback timing limits. The minimums keep a fast test slow enough to follow. */
const MIN_FRAME_MS = 40;
const MAX_FRAME_MS = 1500;
const MIN_VIDEO_MS = 2000;

let playbackTimer = 0;

function pausePlayback() {
  clearTimeout(playbackTimer);
  playbackTimer = 0;
  getElement("play").textContent = "Play";
}

/**
 * Makes the controls play the video of `attempt`, with the slider at `timeMs`.
 * @param {Attempt} attempt @param {number} timeMs @param {(stepIndex: number) => void} onStepChange
 */
function resetPlayer(attempt, timeMs, onStepChange) {
  const frames = attempt.film.filter((frame) => frame.path);
  const lastIndex = frames.length - 1;
  const slider = /** @type {HTMLInputElement} */ (getElement("position"));
  let hasMoved = false;

  /** @param {number} index */
  function showFrame(index) {
    hasMoved = true;
    slider.value = String(index);
    onStepChange(findStepAt(attempt, frames[index].at_ms));
    return showScreen(createFrameScreen(attempt, frames[index], `Video frame ${index + 1} of ${frames.length}`));
  }

  /** @param {number} index */
  function playFrom(index) {
    const loading = showFrame(index);
    const minDelayMs = Math.max(MIN_FRAME_MS, MIN_VIDEO_MS / frames.length);
    const recordedDelayMs = (frames[index + 1] ?? frames[index]).at_ms - frames[index].at_ms;
    const delayMs = Math.min(Math.max(recordedDelayMs, minDelayMs), MAX_FRAME_MS);
    const timer = setTimeout(async () => {
      await loading;
      if (playbackTimer !== timer) return;
      if (index === lastIndex) pausePlayback();
      else playFrom(index + 1);
    }, delayMs);
    playbackTimer = timer;
    getElement("play").textContent = "Pause";
  }

  pausePlayback();
  getElement("player").hidden = frames.length === 0;
  getElement("no-video").hidden = !attempt.no_video_reason;
  setText("no-video", `No video. ${attempt.no_video_reason}`);
  setText("frame-count", formatCount(frames.length, "frame"));
  slider.max = String(lastIndex);
  slider.value = String(frames.findLastIndex((frame) => frame.at_ms <= timeMs));
  slider.oninput = () => {
    pausePlayback();
    showFrame(slider.valueAsNumber);
  };
  getElement("play").onclick = () => {
    if (playbackTimer) pausePlayback();
    else playFrom(hasMoved && slider.valueAsNumber < lastIndex ? slider.valueAsNumber : 0);
  };
}

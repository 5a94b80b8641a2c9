// Elements whose opacity is changing.

/** A longer animation is the way in which an element is displayed, as with a message that slowly disappears. */
const MAX_TRANSITION_MS = 1000;

/** Returns the short, running animations of opacity or visibility, each with its element. */
function getFadeAnimations() {
  return getFiniteAnimations((property) => property === "opacity" || property === "visibility").flatMap((animation) => {
    const effect = /** @type {KeyframeEffect} */ (animation.effect);
    const isShort = Number(effect.getComputedTiming().endTime) <= MAX_TRANSITION_MS;
    return isShort && effect.target && !effect.pseudoElement ? { animation, effect, target: effect.target } : [];
  });
}

/** Sets `is_fading_out` on the entries that an animation is about to hide. */
function markFadingEntries() {
  /** @param {Entry} entry */
  const markSubtree = (entry) => {
    markModified(entry);
    entry.facts = { ...entry.facts, is_fading_out: true };
    entry.children.forEach(markSubtree);
  };
  for (const { animation, effect, target } of getFadeAnimations()) {
    const isReversed = animation.playbackRate < 0 !== (effect.getTiming().direction === "reverse");
    const { opacity, visibility } = effect.getKeyframes().at(isReversed ? 0 : -1) ?? /** @type {Keyframe} */ ({});
    const entry = getRenderedEntry(guardForm(target));
    if (entry && (opacity === "0" || visibility === "hidden")) markSubtree(entry);
  }
}

/** Waits until no animation fades `entry` in or out. Returns whether one did. @param {Entry} entry */
async function waitForFade(entry) {
  const fades = getFadeAnimations().filter(({ target }) => containsFlat(target, entry.node));
  if (!fades.length) return false;
  const finished = Promise.allSettled(fades.map(({ animation }) => animation.finished));
  // An animation that the page pauses never finishes.
  await Promise.race([finished, waitForDelay(MAX_TRANSITION_MS)]);
  return true;
}

/** Returns the product of the opacities of `entry` and its ancestors. @param {Entry} entry */
function getEffectiveOpacity(entry) {
  return iterateFlatAncestors(getElement(entry)).reduce(
    (opacity, element) => opacity * Number(getStyle(/** @type {Element} */ (element)).opacity),
    1,
  );
}

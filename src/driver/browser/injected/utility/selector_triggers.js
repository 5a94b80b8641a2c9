// Reduces a selector to its triggers: the parts whose matches can change with no mutation of the matched element or
// of its ancestors. If no trigger of a selector has changed on an element or its ancestors, neither has its match.

/** An escape, a string, a bracket, a separator, or a run of other characters. */
const SELECTOR_TOKEN_PATTERN = /\\(?:[\da-f]{1,6} ?|.)|"(?:[^"\\]|\\.)*"|[()[\],>+~: ]|[^\\"()[\],>+~: ]+/gs;
const STATIC_SYNTAX_PATTERN = /\\.|"(?:[^"\\]|\\.)*"|~=|:(?:not|is|where)\(|:root\b/g;
const CLASS_NAME_PATTERN = /\[[^\]]*\]|\.([\w-]+)(?![\w\\-]|\P{ASCII})/gu;
/** Syntax that depends only on the positions of elements. */
const POSITION_PATTERN = /:(?:(?:first|last|only)-(?:child|of-type)|nth-[a-z-]+\(|has\()/g;

/**
 * @typedef {object} Trigger
 * @property {string} condition A pseudo-class, or a whole chain of sibling selectors.
 * @property {string} subject The type, classes and attributes that `condition` is tested on.
 * @property {string[]} classNames It has no effect until the document has had all of them.
 */
/** @typedef {{ combinator: string, subject: string, pseudoClasses: string[] }} Compound */

/** Whether a match of `selector` depends on more than attributes. @param {string} selector */
const isDynamicSelector = (selector) => /[:+~]/.test(selector.replace(STATIC_SYNTAX_PATTERN, ""));

/** Whether `selector` can match differently with the same elements and attributes. @param {string} selector */
const dependsOnState = (selector) =>
  selector.replace(STATIC_SYNTAX_PATTERN, "").replace(POSITION_PATTERN, "").includes(":");

/** Splits a serialized selector list into complex selectors, and those into compounds. @param {string} selectorList */
function parseSelectorList(selectorList) {
  /** @type {Compound[][]} */
  const selectors = [[]];
  /** @type {Compound | undefined} */
  let compound;
  let [combinator, depth] = ["", 0];
  for (const token of selectorList.match(SELECTOR_TOKEN_PATTERN) ?? []) {
    if (depth === 0 && /^[,>+~ ]$/.test(token)) {
      if (token === ",") selectors.push([]);
      else combinator += token.trim();
      compound = undefined;
      continue;
    }
    if (!compound) {
      compound = { combinator, subject: "", pseudoClasses: [] };
      selectors[selectors.length - 1].push(compound);
      combinator = "";
    }
    const { pseudoClasses } = compound;
    if (depth === 0 && token === ":") pseudoClasses.push("");
    // Classes that follow a pseudo-class stay with it.
    if (pseudoClasses.length) pseudoClasses[pseudoClasses.length - 1] += token;
    else compound.subject += token;
    if (token === "(" || token === "[") depth++;
    else if (token === ")" || token === "]") depth--;
  }
  return selectors;
}

/** The classes that any match of the complex selector requires. @param {Compound[]} compounds */
function listClassNames(compounds) {
  const subjects = compounds.map(({ subject }) => subject.replace(/\\\.|"(?:[^"\\]|\\.)*"/g, "\\"));
  return subjects.flatMap((subject) =>
    [...subject.matchAll(CLASS_NAME_PATTERN)].flatMap((match) => match[1]?.toLowerCase() ?? []),
  );
}

/** @param {Compound} compound */
const formatCompound = ({ subject, pseudoClasses }) => subject + pseudoClasses.join("");

/** Returns a trigger for any match of `selectorList`. @param {string} selectorList @param {string} condition @returns {Trigger[]} */
function listSubjects(selectorList, condition) {
  return parseSelectorList(selectorList).map((compounds) => ({
    condition,
    subject: compounds.map((compound) => `${compound.combinator} ${formatCompound(compound)}`).join(" "),
    classNames: listClassNames(compounds),
  }));
}

/** @param {string} selectorList Without pseudo-elements. @returns {Trigger[]} */
function listTriggers(selectorList) {
  return parseSelectorList(selectorList).flatMap((compounds) => {
    const classNames = listClassNames(compounds);
    const followsSibling = (/** @type {number} */ index) => /[+~]/.test(compounds[index]?.combinator ?? "");
    let siblingChain = "";
    return compounds.flatMap((compound, index) => {
      siblingChain =
        (followsSibling(index) ? `${siblingChain} ${compound.combinator} ` : "") + formatCompound(compound);
      if (followsSibling(index + 1)) return [];
      if (followsSibling(index)) return [{ condition: `:is(${siblingChain})`, subject: "*", classNames }];
      const pseudoClasses = compound.pseudoClasses.filter((pseudoClass) => !isDynamicSelector(pseudoClass));
      const subject = formatCompound({ ...compound, pseudoClasses }) || "*";
      return compound.pseudoClasses.filter(isDynamicSelector).map((condition) => ({ condition, subject, classNames }));
    });
  });
}

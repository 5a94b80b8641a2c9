// Runs axe-core in one frame of the utility world, and merges the results of several frames.

/** @typedef {{ tags: string[], rules: string[], disabled_rules: string[] }} RuleSelection */

const { axe, tdscript } = /** @type {any} */ (globalThis);

/** Returns axe-core's options. An unknown tag would select no rule, so it is an error. @param {RuleSelection} selection */
function buildRunOptions({ tags, rules, disabled_rules }) {
  /** @type {{ ruleId: string, tags: string[] }[]} */
  const knownRules = axe.getRules();
  const unknownTag = tags.find((tag) => !knownRules.some((rule) => rule.tags.includes(tag)));
  if (unknownTag !== undefined) throw new Error(`axe-core ${axe.version} has no rule with the tag "${unknownTag}"`);
  const unknownId = [...rules, ...disabled_rules].find((id) => !knownRules.some(({ ruleId }) => ruleId === id));
  if (unknownId !== undefined) throw new Error(`axe-core ${axe.version} has no rule "${unknownId}"`);
  const enabledRules = rules.filter((id) => !disabled_rules.includes(id));
  if (rules.length && !enabledRules.length && !tags.length) throw new Error("every rule of `rules` is disabled");
  const setEnabled = (/** @type {string[]} */ ids, /** @type {boolean} */ enabled) =>
    ids.map((id) => [id, { enabled }]);
  const runOnly = tags.length ? { type: "tag", values: tags } : { type: "rule", values: enabledRules };
  return {
    ...(runOnly.values.length && { runOnly }),
    rules: Object.fromEntries([...setEnabled(enabledRules, true), ...setEnabled(disabled_rules, false)]),
    resultTypes: ["violations"],
  };
}

/**
 * @param {object} options
 * @param {{ axe_context: any, within_id: number | null, ignored_ids: number[] }} request The first frame has no `axe_context`.
 */
async function checkFrame(options, { axe_context, within_id, ignored_ids }) {
  const root = within_id === null ? document : tdscript.findElement(within_id);
  if (!root) throw new Error("the `within` element is detached");
  const context = axe_context ?? (root === document ? { exclude: [] } : { include: [root], exclude: [] });
  context.exclude.push(...ignored_ids.map((id) => tdscript.findElement(id)).filter(Boolean));
  const child_frames = [];
  for (const { frameSelector, frameContext } of axe.utils.getFrameContexts(context, options)) {
    const owner = JSON.parse(await tdscript.call("describeFrameOwner", [axe.utils.shadowSelect(frameSelector)]));
    child_frames.push({ owner_id: owner.id, axe_context: frameContext });
  }
  return { partial_result: await axe.runPartial(context, options), child_frames };
}

/** An escaped or abbreviated attribute value could be a secret that redaction does not recognize. @param {unknown[]} target */
function formatSelector(target) {
  const omitValue = (/** @type {string} */ test, /** @type {string} */ name) =>
    /\\|\$=/.test(test) ? `[${name}]` : test;
  return target
    .flat()
    .join(" >> ")
    .replace(/\[([\w-]+)\$?="(?:[^"\\]|\\.)*"\]/g, omitValue);
}

/** @param {object} options @param {{ partial_results: unknown[] }} request */
async function finishRun(options, { partial_results }) {
  const { violations } = await axe.finishRun(partial_results, options);
  return violations.map((/** @type {any} */ { id, impact, help, helpUrl, nodes }) => ({
    rule: id,
    impact: impact ?? "minor",
    description: help,
    help_url: helpUrl.replace(/\?.*/, ""),
    selectors: nodes.map((/** @type {any} */ { target }) => formatSelector(target)),
  }));
}

Object.assign(globalThis, {
  /** @param {"checkFrame" | "finishRun"} name @param {RuleSelection} selection @param {any} request */
  async tdscriptAxe(name, selection, request) {
    try {
      if (!axe?.runPartial) throw new Error("it needs axe-core 4.3 or later");
      const result = await { checkFrame, finishRun }[name](buildRunOptions(selection), request);
      return JSON.stringify({ Ok: result }, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
    } catch (error) {
      return JSON.stringify({ Err: `Cannot check accessibility: ${/** @type {Error} */ (error).message}.` });
    }
  },
});

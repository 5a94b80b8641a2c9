// Helpers for the driver's emulation commands.

function isMacOs() {
  return navigator.platform.startsWith("Mac");
}

function getZoom() {
  return visualViewport?.scale ?? 1;
}

/** Whether the screen shows only a part of the layout viewport. */
function isZoomedIn() {
  // `innerWidth` is rounded up, and includes a scroll bar.
  return (visualViewport?.width ?? innerWidth) < innerWidth - 2;
}

/** A task runs only after the callbacks and the rendering of the frame. @param {number} frameCount */
async function waitForRendering(frameCount = 1) {
  for (let frame = 0; frame < frameCount; frame++) await waitForFrame();
  await waitForTask();
}

/**
 * Returns the script that runs `source` in its own scope, or the syntax error.
 * @param {string} source Statements, or a function. @param {string} argumentJson
 */
function buildInitScript(source, argumentJson) {
  const findSyntaxError = (/** @type {string} */ body) => {
    try {
      Function(body);
    } catch (error) {
      return /** @type {Error} */ (error).message;
    }
  };
  const expression = `(${source.replace(/;\s*$/, "")}\n)`;
  const startsLikeFunction = /^(\s|\/\/.*|\/\*[\s\S]*?\*\/)*(async\b|function\b|\(|[\w$]+\s*=>)/.test(source);
  if (startsLikeFunction && !findSyntaxError(expression)) {
    const argument = `JSON.parse(${JSON.stringify(argumentJson)})`;
    return { Ok: `((value) => typeof value === "function" && value(${argument}))(${expression})` };
  }
  const syntaxError = findSyntaxError(source);
  return syntaxError ? { Err: syntaxError } : { Ok: `(() => {${source}\n})()` };
}

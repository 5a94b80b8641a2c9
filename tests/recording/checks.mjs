// The checks that the flows share.
import assert from "node:assert/strict";

/** Clicks Finish, and returns the command's output. */
export async function finishRecording({ command, user }) {
  await user.clickToolbar("Finish");
  assert.equal(await command.exit, 0, command.output);
  return command.output;
}

/** Asserts that each of `patterns`, a substring or a regular expression, occurs in `text` after the previous one. */
export function assertInOrder(text, patterns) {
  let rest = text;
  for (const pattern of patterns) {
    const match = new RegExp(typeof pattern === "string" ? RegExp.escape(pattern) : pattern).exec(rest);
    assert.ok(match, `${pattern} is missing or out of order in:\n${text}`);
    rest = rest.slice(match.index + match[0].length);
  }
}

/** Replays the project's tests, which must pass. Then breaks `app`, and expects a failure that matches `pattern`. */
export async function checkReplays(session, app, pattern) {
  const repeatCount = process.env.REPLAYS ?? "1";
  const run = await session.runCommand(["run", "--workers", "1", "--repeat", repeatCount]);
  assert.equal(run.code, 0, run.output);
  assert.match(run.output, new RegExp(`\\b${repeatCount} passed`));
  app.isBroken = true;
  const brokenRun = await session.runCommand(["run", "--set", "assert_timeout=1000", "--set", "dashcam=false"]);
  assert.equal(brokenRun.code, 1, brokenRun.output);
  assert.match(brokenRun.output.slice(brokenRun.output.indexOf("AssertionError")), pattern, brokenRun.output);
  console.log(`Passed ${repeatCount} replays, and failed on the broken app.`);
}

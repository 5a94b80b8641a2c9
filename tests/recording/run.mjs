// Usage: TDSCRIPT=PROGRAM node run.mjs FLOW [ARGUMENT]
// Runs one function of apps.mjs or features.mjs. With INPUT=x11 the input comes from xdotool, and REPLAYS sets the
// number of replays of each recording.
import * as apps from "./apps.mjs";
import * as features from "./features.mjs";
import { Session } from "./session.mjs";

const [flowName, argument] = process.argv.slice(2);
const session = new Session();
try {
  await session.startDisplay(process.env.INPUT === "x11");
  await { ...apps, ...features }[flowName](session, argument);
} catch (error) {
  if (process.env.FAILURE_SCREENSHOT) session.saveScreenshot(process.env.FAILURE_SCREENSHOT);
  console.error(error);
  process.exitCode = 1;
} finally {
  await session.close();
  if (process.exitCode) console.error(session.lastCommand?.output);
}
process.exit();

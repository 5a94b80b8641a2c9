// Writes trace.zip with the browser at the path in the first argument.
const { chromium } = require("playwright-core");

async function recordTrace() {
  const browser = await chromium.launch({ executablePath: process.argv[2] });
  const context = await browser.newContext();
  await context.tracing.start({ snapshots: true, title: "Newsletter" });
  const page = await context.newPage();
  await page.setContent("<input id=reader><button onclick=\"console.error('Mailer is down')\">Join</button>");
  await page.fill("#reader", "Ada");
  await page.click("button");
  await context.tracing.stop({ path: "trace.zip" });
  await browser.close();
}

recordTrace();

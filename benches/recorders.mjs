// Times passing tests with each recorder on, alternating, beside the same tests with none.
// Usage: recorders.mjs [SUITE...], with ROUNDS and SETTINGS (separated by spaces) in the environment.
import { join } from "node:path";
import { shop } from "./playwright/flows.mjs";
import { Project, root, tdscript } from "./playwright/tools.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 7);
const ALL_SETTINGS =
  "dashcam=auto dashcam=true trace=retain-on-failure preview=ide auto_screenshots=true --html=report";
const SETTINGS = (process.env.SETTINGS ?? ALL_SETTINGS).split(" ");
const NO_RECORDERS = ["dashcam=false", "analytics=false"];

// A typed password is a secret, and with one the video consists of screenshots.
const withSecret = shop;
const withoutSecret = shop.with(1, [`js("document.querySelector('[type=password]').value = 'open sesame'");`]);
const searching = [
  `for n in 0..150 {
    find("Search field").fill("mug"); assert("'Blue T-shirt' is not visible");
    find("Search field").fill("shirt"); assert("'Blue T-shirt' is visible");
  }`,
];
const long = (steps) => [...steps.slice(0, 4), searching];

const suites = {
  quick: ["20 quick tests", withoutSecret, 20],
  "quick-secret": ["20 quick tests with a secret", withSecret, 20],
  long: ["2 long tests", long(withoutSecret), 2],
  "long-secret": ["2 long tests with a secret", long(withSecret), 2],
};

const getMedian = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

console.log(`| Suite | No recorder | ${SETTINGS.join(" | ")} |`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(suites)) {
  const [title, steps, testsPerFile] = suites[name];
  const project = new Project(tdscript, "/", steps, { testsPerFile });
  const time = async (settings) => {
    const flags = [`web_server.dir=${join(root, "scenarios/shop")}`, ...settings].flatMap((item) =>
      item.startsWith("--") ? [item] : ["--set", item],
    );
    return (await project.run("--workers", "2", ...flags)).milliseconds;
  };
  await time(NO_RECORDERS);
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const times = [await time(NO_RECORDERS)];
    for (const setting of SETTINGS) times.push(await time([setting]));
    rounds.push(times);
  }
  const ratios = SETTINGS.map((_, index) => getMedian(rounds.map((times) => times[index + 1] / times[0])).toFixed(2));
  console.log(`| ${title} | ${getMedian(rounds.map(([none]) => none)).toFixed(0)} ms | ${ratios.join("x | ")}x |`);
}

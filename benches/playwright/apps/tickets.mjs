// A help desk: a single-page app over a JSON API.
import { join } from "node:path";
import { assertHidden, assertVisible, click, clickInRow, fill, select } from "../flows.mjs";
import { createFileHandler } from "../measure.mjs";

const TICKETS = [
  "Printer jams",
  "VPN drops",
  "Laptop is slow",
  "Monitor flickers",
  "Password expired",
  "Printer offline",
  "Mailbox is full",
  "Badge rejected",
  "Wiki times out",
  "Headset crackles",
].map((subject, index) => ({ id: index + 1, subject, priority: "Normal", isClosed: false }));

const serveFile = createFileHandler(join(import.meta.dirname, "tickets"));

/** @type {import("node:http").RequestListener} */
export function handleRequest(request, response) {
  if (request.url === "/tickets.json") response.end(JSON.stringify(TICKETS));
  else if (request.method === "PUT") request.resume().on("end", () => response.end('{"saved":true}'));
  else serveFile(request, response);
}

/** @param {string} subject @param {string} priority */
const createTicket = (subject, priority) => [
  fill("Subject", subject),
  select("Priority", priority),
  click("button", "Create ticket"),
];

/** 19 actions and 7 assertions. */
export const steps = [
  ...createTicket("Coffee machine leaks", "Urgent"),
  assertVisible("11 of 11 tickets"),
  ...createTicket("Chair squeaks", "Low"),
  assertVisible("12 of 12 tickets"),
  clickInRow("VPN drops", "Close"),
  clickInRow("Monitor flickers", "Close"),
  clickInRow("Badge rejected", "Close"),
  click("button", "Resolved"),
  assertVisible("3 of 12 tickets"),
  clickInRow("VPN drops", "Reopen"),
  assertVisible("2 of 12 tickets"),
  click("button", "Unresolved"),
  fill("Filter", "printer"),
  assertVisible("2 of 12 tickets"),
  clickInRow("Printer jams", "Delete"),
  assertHidden("Printer jams"),
  fill("Filter", ""),
  click("button", "All"),
  clickInRow("Chair squeaks", "Close"),
  clickInRow("Wiki times out", "Delete"),
  clickInRow("Laptop is slow", "Delete"),
  assertVisible("9 of 9 tickets"),
];

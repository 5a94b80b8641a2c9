// Expense claims: server-rendered pages with Bootstrap, a session cookie, and a redirect after each form.
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { assertVisible, check, click, clickInRow, fill, select } from "../flows.mjs";
import { createFileHandler } from "../measure.mjs";
import { modules } from "../tools.mjs";

/** @typedef {{ purpose: string, amount: string, category: string, state: string }} Claim */
/** @typedef {{ claims: Claim[], notice: string }} Session */

const serveFile = createFileHandler(join(modules, "startbootstrap-sb-admin-2"));
/** @type {Map<string, Session>} */
const sessions = new Map();

/** @param {string} label @param {string} control */
const renderField = (label, control = "<input") =>
  `<div class="form-group"><label for="${label}">${label}</label>
  ${control.replace(/^<\w+/, `$& id="${label}" name="${label.toLowerCase()}" class="form-control"`)}></div>`;

/** @param {string} button @param {...string} fields */
const renderForm = (button, ...fields) =>
  `<form method="post">${fields.join("")}<button class="btn btn-primary">${button}</button></form>`;

/** @param {Claim} claim @param {number} index */
const renderRow = ({ purpose, amount, category, state }, index) =>
  `<tr><td>${purpose}<td>${category}<td>$${amount}<td><span class="badge badge-info">${state}</span>
  <td><form method="post"><button class="btn btn-sm btn-secondary" name="index" value="${index}">Submit</button></form>`;

/** The title and the content of each path. @type {Record<string, (session: Session) => [string, string]>} */
const pages = {
  "/": () => ["Sign in to your account", renderForm("Continue", renderField("Username"), renderField("Team"))],
  "/claims": ({ claims }) => [
    `${claims.length} claims`,
    `<table class="table table-striped table-hover"><thead><tr><th>Purpose<th>Category<th>Amount<th>State<th>Action
    <tbody>${claims.map(renderRow).join("")}</table>`,
  ],
  "/new": () => [
    "Enter a claim",
    renderForm(
      "Save",
      renderField("Purpose"),
      renderField("Amount"),
      renderField("Category", "<select><option>Meals<option>Travel<option>Equipment</select"),
      '<p><label><input type="checkbox" required> Receipt attached</label>',
    ),
  ],
};

/** @param {[string, string]} page @param {string} notice */
const renderPage = ([title, content], notice) =>
  `<!doctype html><title>${title}</title><link rel="stylesheet" href="/css/sb-admin-2.min.css">
  <nav class="navbar navbar-expand navbar-dark bg-primary"><div class="navbar-nav">
  <a class="nav-link" href="/claims">Overview</a><a class="nav-link" href="/new">New claim</a></div></nav>
  <main class="container py-4">${notice && `<div class="alert alert-success">${notice}</div>`}<h1>${title}</h1>${content}</main>`;

/** @type {import("node:http").RequestListener} */
export async function handleRequest(request, response) {
  const { url, method, headers } = request;
  if (!pages[url]) return serveFile(request, response.setHeader("cache-control", "max-age=3600"));
  const cookie = sessions.has(headers.cookie) ? headers.cookie : `session=${crypto.randomUUID()}`;
  const session = sessions.getOrInsertComputed(cookie, () => ({
    notice: "",
    claims: ["Taxi", "Hotel", "Lunch", "Keyboard", "Parking", "Conference"].map((purpose, index) => ({
      purpose,
      amount: `${12 * (index + 1)}`,
      category: "Travel",
      state: "Draft",
    })),
  }));
  response.setHeader("set-cookie", cookie).setHeader("content-type", "text/html");
  if (method === "GET") return response.end(renderPage(pages[url](session), session.notice));
  const fields = Object.fromEntries(new URLSearchParams(await text(request)));
  if (url === "/new") session.claims.push({ ...fields, state: "Draft" });
  const claim = session.claims[fields.index];
  if (claim) Object.assign(claim, { state: "Pending" });
  session.notice = claim ? `Sent for approval: ${claim.purpose}` : "";
  response.writeHead(303, { location: "/claims" }).end();
}

/** @param {string} purpose @param {string} amount @param {string} category */
const createClaim = (purpose, amount, category) => [
  click("link", "New claim"),
  fill("Purpose", purpose),
  fill("Amount", amount),
  select("Category", category),
  check("Receipt attached"),
  click("button", "Save"),
];

/** 17 actions, of which 7 load a page, and 5 assertions. */
export const steps = [
  fill("Username", "ada"),
  fill("Team", "Research"),
  click("button", "Continue"),
  assertVisible("6 claims"),
  ...createClaim("Train ticket", "48", "Travel"),
  assertVisible("7 claims"),
  ...createClaim("Webcam", "60", "Equipment"),
  assertVisible("8 claims"),
  clickInRow("Webcam", "Submit"),
  assertVisible("Sent for approval: Webcam"),
  clickInRow("Hotel", "Submit"),
  assertVisible("Sent for approval: Hotel"),
];

// The flow for each app. Every locator in `steps` must appear in a reply before it is used.

/**
 * @typedef {object} Flow
 * @property {string} path The first page.
 * @property {string[]} steps
 * @property {string} oldLabel The label of a button, which the broken app replaces with `newLabel`.
 * @property {string} newLabel
 * @property {RegExp} repairedReply Matches the reply to a click on the renamed button.
 */

/** @type {Record<string, Flow>} */
export const flows = {
  shop: {
    path: "/",
    steps: [
      `find("Email field").fill("ada@example.com"); find("Password field").fill(PASSWORD);`,
      `find("Sign in button").click(); assert("the heading says 'Orders'");`,
    ],
    oldLabel: "Sign in",
    newLabel: "Continue",
    repairedReply: /\+ # Orders/,
  },
  gitea: {
    path: "/user/login",
    steps: [
      `find("'Username or Email Address' field").fill("ada"); find("Password field").fill(PASSWORD);`,
      `find("Sign In button").click();`,
      `find("New Repository link").click();`,
      `let name = "notes-" + random_id(); find("Repository Name field").fill(name);`,
      `find("Create Repository button").click(); assert("'Quick Guide' is visible");`,
      `assert("the URL contains '/ada/" + name + "'");`,
    ],
    oldLabel: "Create Repository",
    newLabel: "Publish",
    repairedReply: /Quick Guide/,
  },
};

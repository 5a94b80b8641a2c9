#!/usr/bin/env node
// Runs the binary from this platform's package.

const { name, version, optionalDependencies } = require("./package.json");

const platformPackage = `${name}-${process.platform}-${process.arch}`;
const INFRASTRUCTURE_EXIT_CODE = 3;

/**
 * @param {string} message
 * @returns {never}
 */
function exitWithError(message) {
  console.error(`${name}: ${message}`);
  process.exit(INFRASTRUCTURE_EXIT_CODE);
}

/** @returns {string} */
function resolveBinary() {
  if (!Object.hasOwn(optionalDependencies, platformPackage)) {
    exitWithError(`No binary is built for ${process.platform} on ${process.arch}. Build one with \`cargo install\`.`);
  }
  try {
    return require.resolve(`${platformPackage}/${name}${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    exitWithError(
      `The package ${platformPackage} ${version} is not installed. Install it beside this one, without ` +
        "`--omit=optional`. On Linux it requires glibc.",
    );
  }
}

const binary = resolveBinary();
const commandArguments = process.argv.slice(2);

if (process.platform === "win32") {
  // The console sends Ctrl-C to both processes. This one must outlive the binary's cleanup.
  process.on("SIGINT", () => {});
  const { status, error } = require("node:child_process").spawnSync(binary, commandArguments, { stdio: "inherit" });
  if (error) exitWithError(`Cannot run ${binary}: ${error.message}.`);
  process.exit(status ?? INFRASTRUCTURE_EXIT_CODE);
}

// Replacing this process gives the binary its signals, its exit code and its process id.
process.execve(binary, [binary, ...commandArguments], process.env);

// Writes the directories of two npm packages: the launcher, and the binary for one target.
// Usage: node stage.mjs BINARY TARGET VERSION OUTPUT_DIRECTORY

import { chmodSync, copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

/** The manifest fields by which npm selects a package, for each Rust target. */
const PLATFORMS = {
  "x86_64-unknown-linux-gnu": { os: ["linux"], cpu: ["x64"], libc: ["glibc"] },
  "aarch64-unknown-linux-gnu": { os: ["linux"], cpu: ["arm64"], libc: ["glibc"] },
  "x86_64-apple-darwin": { os: ["darwin"], cpu: ["x64"] },
  "aarch64-apple-darwin": { os: ["darwin"], cpu: ["arm64"] },
  "x86_64-pc-windows-msvc": { os: ["win32"], cpu: ["x64"] },
};

const [binary, target, version, outputDirectory] = process.argv.slice(2);
const repositoryRoot = join(import.meta.dirname, "../..");

/** @param {{ os: string[], cpu: string[] }} platform */
function formatPackageName({ os, cpu }) {
  return `tdscript-${os[0]}-${cpu[0]}`;
}

/**
 * @param {{ name: string } & Record<string, unknown>} manifest
 * @param {string} executable
 */
function writePackage(manifest, executable) {
  const directory = join(outputDirectory, manifest.name);
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, "package.json"), JSON.stringify({ ...manifest, version, license: "MIT" }, null, 2));
  for (const path of [executable, join(repositoryRoot, "LICENSE"), join(repositoryRoot, "README.md")]) {
    copyFileSync(path, join(directory, basename(path)));
  }
  chmodSync(join(directory, basename(executable)), 0o755);
}

const platform = PLATFORMS[target];
if (!platform) {
  throw new Error(`The target ${target} has no npm package. Expected one of ${Object.keys(PLATFORMS).join(", ")}.`);
}
writePackage(
  {
    name: formatPackageName(platform),
    description: `The tdscript binary for ${target}`,
    ...platform,
    // Yarn otherwise keeps the package in an archive, from which it cannot be executed.
    preferUnplugged: true,
  },
  binary,
);
writePackage(
  {
    name: "tdscript",
    description: "End-to-end tests for browsers and desktops, written in Rhai and plain phrases",
    bin: { tdscript: "launcher.cjs" },
    engines: { node: ">=26" },
    optionalDependencies: Object.fromEntries(
      Object.values(PLATFORMS).map((platform) => [formatPackageName(platform), version]),
    ),
  },
  join(import.meta.dirname, "launcher.cjs"),
);

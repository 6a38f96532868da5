// The other programs that the tests run. The `test` script finds or builds them.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";

export const PACKAGE = join(import.meta.dirname, "../..");

export function program(variable) {
  if (!process.env[variable]) throw new Error(`${variable} is not set: run the tests with ./test`);
  return process.env[variable];
}

/** A new folder outside the checkout, removed at exit. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "linquant-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function run(command, args, cwd) {
  return execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
}

/** A scratch folder with the files that a script in tests/ writes. */
export function writtenByPython(script) {
  const folder = scratchFolder();
  run(program("LINQUANT_PYTHON"), [join(PACKAGE, "tests", script)], folder);
  return folder;
}

export function launchChromium() {
  return chromium.launch({ executablePath: program("CHROMIUM") });
}

// Runs each example, and compares what it prints with the comments on its `console.log` lines.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { encode } from "linquant";
import { field } from "./rig/field.js";
import { PACKAGE } from "./rig/programs.js";
import { sendRange, serve } from "./rig/server.js";

const stream = await encode(field(721, 1440), { absError: 0.01 });
const origin = await serve((request, response) => sendRange(request, response, stream));

for (const page of ["../../docs/javascript.md", "README.md"]) {
  test(`the examples in ${page} print what they say`, async () => {
    const examples = [
      ...readFileSync(join(PACKAGE, page), "utf8").matchAll(/^```js\n(.*?)^```/gms),
    ];
    assert.ok(examples.length > 0);
    for (const [, code] of examples) {
      const args = ["--input-type=module", "--eval", code.replace("https://example.org", origin)];
      const { stdout } = await promisify(execFile)("node", args, { cwd: PACKAGE });
      const said = [...code.matchAll(/^console\.log.* \/\/ (.*\n)/gm)].map(([, line]) => line);
      assert.equal(stdout, said.join(""));
    }
  });
}

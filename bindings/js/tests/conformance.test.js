import assert from "node:assert/strict";
import { after, test } from "node:test";
import { ALL_PASS, VECTORS } from "./rig/expected.js";
import { launchChromium, PACKAGE } from "./rig/programs.js";
import { serve, staticFiles } from "./rig/server.js";
import { runVectors } from "./rig/vectors.js";

const origin = await serve(staticFiles(PACKAGE));
const browser = await launchChromium();
after(() => browser.close());

test("the vectors pass in Node", async () => {
  assert.deepEqual(await runVectors(VECTORS), ALL_PASS);
});

for (const [name, prepare] of [
  ["Chromium", () => {}],
  ["Chromium without Float16Array", () => delete globalThis.Float16Array],
]) {
  test(`the vectors pass in ${name}`, async () => {
    const page = await browser.newPage();
    await page.goto(origin);
    await page.evaluate(prepare);
    const inPage = async (text) =>
      (await import("/tests/rig/vectors.js")).runVectors(JSON.parse(text));
    assert.deepEqual(await page.evaluate(inPage, JSON.stringify(VECTORS)), ALL_PASS);
  });
}

test("a vector with one wrong byte fails", async () => {
  const first = VECTORS.cases.find(({ input, encoded }) => input && typeof encoded === "string");
  const { failures } = await runVectors({
    cases: [{ ...first, encoded: `ff${first.encoded.slice(2)}` }],
  });
  assert.deepEqual(failures, [`${first.name}: encode gave other bytes`]);
});

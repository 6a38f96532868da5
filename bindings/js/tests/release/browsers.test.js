// The playground's main path on a phone and in Firefox, and the vectors in Firefox.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { encode } from "linquant";
import { devices } from "playwright-core";
import { build } from "vite";
import { ALL_PASS, VECTORS } from "../rig/expected.js";
import { field } from "../rig/field.js";
import { downloaded, launchFirefox } from "../rig/firefox.js";
import { launchChromium, PACKAGE, program, run, scratchFolder } from "../rig/programs.js";
import { serve, staticFiles } from "../rig/server.js";

const [folder, site, downloads] = [scratchFolder(), scratchFolder(), scratchFolder()];
const cli = (command) => run(program("LINQUANT_CLI"), [...command.split(" "), "--force"], folder);
writeFileSync(join(folder, "exact.lq"), await encode(field(120, 200), { absError: 0 }));
cli("decode exact.lq field.npy");

await build({ root: join(PACKAGE, "playground"), build: { outDir: site }, logLevel: "error" });
const playground = `${await serve(staticFiles(site))}/index.html`;
const firefox = await launchFirefox(downloads);
after(() => firefox.close());

/** Walks the main path by a visitor's gestures. Playwright's and Puppeteer's pages both fit. */
async function walk(page, { choose, press, download }) {
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  const settled = () => page.waitForSelector("main[aria-busy=false]");
  const read = (selector, key) => page.$eval(selector, (element, key) => element[key], key);
  await page.goto(playground);
  await settled();

  await choose(join(folder, "field.npy"));
  await page.waitForFunction(() => document.querySelector("#name").textContent === "field.npy");
  await settled();
  const [firstBound, firstSize] = [
    await read("#amount", "value"),
    await read("#size", "textContent"),
  ];

  // The slider's middle is finer than the first bound.
  await press("#amount-slider");
  await settled();
  const bound = await read("#amount", "value");
  assert.ok(Number(bound) < Number(firstBound), `${firstBound} became ${bound}`);
  assert.notEqual(await read("#size", "textContent"), firstSize);

  cli(`encode field.npy cli.lq --abs-error ${bound}`);
  cli("decode cli.lq cli.npy");
  assert.deepEqual(
    await download("#save-encoded", "field.lq"),
    readFileSync(join(folder, "cli.lq")),
  );
  assert.deepEqual(
    await download("#save-decoded", "field.decoded.npy"),
    readFileSync(join(folder, "cli.npy")),
  );
  assert.equal(await read("#problem", "textContent"), "");
  assert.deepEqual(faults, []);
}

test("on a phone, by touch, the playground downloads the command line's bytes", async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const phone = devices["Galaxy S8"];
  const page = await browser.newPage(phone);
  const tapFor = async (event, selector) =>
    (await Promise.all([page.waitForEvent(event), page.tap(selector)]))[0];
  await walk(page, {
    choose: async (path) => (await tapFor("filechooser", "#open")).setFiles(path),
    press: (selector) => page.tap(selector),
    async download(selector, name) {
      const file = await tapFor("download", selector);
      assert.equal(file.suggestedFilename(), name);
      return readFileSync(await file.path());
    },
  });
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.equal(width, phone.viewport.width, "the page is wider than the phone");
});

test("in Firefox, the playground downloads the command line's bytes", async () => {
  const page = await firefox.newPage();
  await page.setViewport({ width: 1280, height: 900 });
  await walk(page, {
    choose: async (path) => (await page.$("#picker")).uploadFile(path),
    press: (selector) => page.click(selector),
    download: (selector, name) => page.click(selector).then(() => downloaded(downloads, name)),
  });
  await page.close();
});

test("the vectors pass in Firefox", async () => {
  const page = await firefox.newPage();
  await page.goto(await serve(staticFiles(PACKAGE)));
  const inPage = async (text) =>
    (await import("/tests/rig/vectors.js")).runVectors(JSON.parse(text));
  assert.deepEqual(await page.evaluate(inPage, JSON.stringify(VECTORS)), ALL_PASS);
});

// The playground in Chromium and in Firefox, on stand-ins for real files that are hard on it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { decode } from "linquant";
import { readNpy } from "../rig/playground-files.js";
import { writtenByPython } from "../rig/programs.js";
import { startVisitors } from "../rig/visitors.js";

const folder = writtenByPython("write_cases.py");
const visitors = await startVisitors();

function inBoth(title, walk) {
  for (const [browser, visitor] of Object.entries(visitors))
    test(`${browser}: ${title}`, async () => {
      await walk({ ...visitor, open: (name, width) => visitor.open(join(folder, name), width) });
      assert.deepEqual(visitor.faults.splice(0), []);
    });
}

const numbersIn = (text) =>
  text
    .replaceAll("−", "-")
    .match(/-?\d[\d.]*(e-?\d+)?/g)
    .map(Number);
const near = (shown, truth, share) =>
  assert.ok(Math.abs(shown - truth) <= share * Math.abs(truth), `${shown} is shown for ${truth}`);

inBoth("a pointwise error is a share of each value", async (visitor) => {
  const { page, open, click, text, all, download } = visitor;
  await open("humidity.npy");
  await click("[value=pointwiseError]");
  const [largest, rms] = [await text("#max-error .value"), await text("#rms-error .value")];
  const { data } = await readNpy(new Uint8Array(readFileSync(join(folder, "humidity.npy"))));
  const copy = (await decode(await download("#save-encoded", "humidity.lq"))).data;
  const percents = [...data].map((value, at) => value && (100 * (copy[at] - value)) / value);
  const worst = Math.max(...percents.map(Math.abs));
  assert.match(`${largest} ${rms}`, /^\S+% \S+%$/);
  near(numbersIn(largest)[0], worst, 0.01);
  near(numbersIn(rms)[0], Math.hypot(...percents) / Math.sqrt(data.length), 0.01);
  assert.deepEqual(await all("#error .ticks span"), [`−${largest}`, "0% of each value", largest]);
  const [row, column] = numbersIn(await text("#place"));
  near(numbersIn(await text("#error .reading"))[0], percents[60 * row + column], 0.01);

  // An absolute error would leave the small values white.
  const pixels = await page.$eval("#error .picture", (canvas) => [
    ...canvas.getContext("2d").getImageData(0, 0, 60, 40).data,
  ]);
  const small = [...data.keys()].filter((at) => data[at] < 1e-5 && percents[at] > 0.7 * worst);
  assert.ok(small.length > 10);
  for (const at of small) assert.ok(pixels[4 * at] > pixels[4 * at + 2] + 50, `${at} is not red`);
  assert.match(await text("#plot"), /largest error \(% of each value\)/);

  await click("[value=absError]");
  assert.doesNotMatch((await all(".value, #error .ticks")).join(), /%/);
});

inBoth("the decoded range is shown", async ({ open, type, text, all, download }) => {
  await open("ice.npy");
  await type("#amount", "0.0048");
  const [low, high] = numbersIn(await text("#decoded-range"));
  const { data } = await decode(await download("#save-encoded", "ice.lq"));
  assert.ok(high !== 1, "the stand-in's greatest value comes back exact");
  near(high, Math.max(...data), 1e-4);
  assert.deepEqual([low, await text("#range")], [Math.min(...data), "0 to 1"]);
  await type("#amount", "0.03");
  assert.ok(numbersIn(await text("#decoded-range"))[1] > 1);
  assert.equal((await all("#decoded .ticks span"))[2], "≥ 1");
  await type("#valid-min", "0");
  await type("#valid-max", "1");
  assert.ok(numbersIn(await text("#decoded-range"))[1] <= 1);
  assert.equal((await all("#decoded .ticks span"))[2], "1");
});

inBoth("no advice makes a true value a fill", async ({ open, type, text, value }) => {
  await open("climate.nc");
  near(Number(await value("#fill")), 1e36, 1e-7);
  assert.equal(await text("#fill-advice"), "");
  await type("#fill", "999");
  assert.equal(await text("#fill-advice"), "No value equals 999. ");
  await open("gaps.npy");
  await type("#fill", "-999");
  assert.equal(await text("#fill-advice button"), "Use the nearest extreme, -9999");
});

inBoth("limits and legends are in physical units", async ({ open, type, text, all }) => {
  await open("packed.nc");
  await type("#valid-min", "260");
  await type("#valid-max", "300");
  assert.match(await text("#range"), / K · [1-4]\d% missing$/);
  for (const selector of ["#range", "#decoded-range"])
    assert.deepEqual(
      numbersIn(await text(selector))
        .slice(0, 2)
        .map(Math.round),
      [260, 300],
    );
  const ticks = (await all("#original .ticks span")).join(" ");
  assert.deepEqual(numbersIn(ticks).map(Math.round), [260, 280, 300]);
  assert.match(ticks, / K /);
});

inBoth("netCDF's default fill marks gaps", async ({ open, text, value }) => {
  for (const name of ["masked3.nc", "masked4.nc"]) {
    await open(name);
    assert.match(await text("#range"), /^240\S* to 3\S+ · 25% missing$/);
    assert.equal(await value("#amount"), "0.1");
  }
});

/** What runs off the screen, or out of its own box. Runs in the page. */
function cutOff(elements) {
  const isCut = (element) => {
    const { left, right } = element.getBoundingClientRect();
    return left < 0 || right > innerWidth + 0.5 || element.scrollWidth > element.clientWidth + 1;
  };
  return elements.filter(isCut).map((element) => element.id || element.textContent);
}

inBoth("long units and fills are legible at 390 pixels", async ({ page, open, text, value }) => {
  const parts = "html, .figures .card, .value, .field input, .field label, .ticks, .heading p";
  await open("ocean.nc", 390);
  assert.match(await value("#fill"), /e\+36$/);
  assert.match(await text("#max-error .value"), / centimeter\/s$/);
  assert.deepEqual(await page.$$eval(`${parts}, .units`, cutOff), []);
  await page.focus("#variable");
  await page.keyboard.press("ArrowDown");
  assert.match(await text("#max-error .value"), / kilogram_of/);
  assert.deepEqual(await page.$$eval(parts, cutOff), []);
});

inBoth("each press of Down is one step in the list", async (visitor) => {
  const { page, open, text, value, settled } = visitor;
  await open("many.nc");
  const [first] = numbersIn(await text("#range"));
  await page.focus("#variable");
  // Slow enough for variables to open between presses, and too fast for each to do so.
  for (let press = 0; press < 8; press++) await page.keyboard.press("ArrowDown", { delay: 120 });
  assert.equal(await value("#variable"), "v8");
  near(numbersIn(await text("#range"))[0], first + 8, 1e-4);

  await open("mixed.h5");
  await page.focus("#variable");
  await page.keyboard.press("ArrowDown");
  assert.match(await text("#problem"), /“b”: it needs HDF5 filter/);
  await page.keyboard.press("ArrowDown");
  await settled();
  await visitor.download("#save-encoded", "mixed.c_wind_10m.lq");
});

inBoth("a double click adds one fill", async ({ page, open, value, doubleClick }) => {
  await open("gaps.npy");
  const { x, y } = await page.$eval("#fill-buttons button", (button) => {
    button.scrollIntoView({ block: "center" });
    return button.getBoundingClientRect().toJSON();
  });
  // In the pause, the page puts other buttons under the pointer.
  await doubleClick(Math.round(x + 9), Math.round(y + 9), 250);
  assert.equal(await value("#fill"), "-9999");
});

inBoth("a data variable opens first, and names the downloads", async (visitor) => {
  for (const stem of ["curved3", "curved4"]) {
    await visitor.open(`${stem}.nc`);
    assert.equal(await visitor.value("#variable"), "temp");
    await visitor.download("#save-encoded", `${stem}.temp.lq`);
    await visitor.download("#save-decoded", `${stem}.temp.decoded.npy`);
  }
});

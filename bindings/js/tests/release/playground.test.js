import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, test } from "node:test";
import { encode } from "linquant";
import { startPlayground } from "../rig/playground.js";
import { program, run, writtenByPython } from "../rig/programs.js";

const folder = writtenByPython("write_arrays.py");
const read = (name) => readFileSync(join(folder, name));
const cli = (command) => run(program("LINQUANT_CLI"), [...command.split(" "), "--force"], folder);

const { browser, home } = await startPlayground();

const page = await browser.newPage();
// Playwright takes a moment to start catching file choosers, and a key press does not wait for it.
page.on("filechooser", () => {});
const faults = [];
page.on("pageerror", (error) => faults.push(error));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
afterEach(() => assert.deepEqual(faults.splice(0), []));

const settled = () => page.waitForSelector("main[aria-busy=false]");
await page.goto(home);
await settled();

async function text(selector) {
  await settled();
  return page.textContent(selector);
}

async function open(name) {
  await page.setInputFiles("#picker", join(folder, name));
  await settled();
}

async function download(action) {
  await settled();
  const [file] = await Promise.all([page.waitForEvent("download"), action()]);
  return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
}

const save = (what) =>
  download(() => page.getByRole("button", { name: `Download ${what}` }).click());
const picture = (name) =>
  page.locator(`#${name} .picture`).evaluate((canvas) => canvas.toDataURL());

test("each sample is drawn, and stays within its bound", async () => {
  for (const name of ["Weather", "Ocean", "Rain", "Terrain"]) {
    await page.getByRole("button", { name, exact: true }).click();
    assert.equal(await text("#name"), `${name.toLowerCase()}.npy`);
    const error = Number(await text("#max-error .value"));
    assert.ok(error > 0 && error <= Number(await page.inputValue("#amount")), name);
    assert.equal(new Set(await Promise.all(["original", "decoded", "error"].map(picture))).size, 3);
  }
});

test("a file with settings that the form lacks is labelled as it was written", async () => {
  const array = { data: Float32Array.of(0.5, 3, -9999, 70), shape: [2, 2] };
  const limits = { fillValue: -9999, validRange: [0, 100], keepExtremes: true, tileShape: [1, 2] };
  for (const [options, value, note] of [
    [{ pointwiseError: 0.07 }, "≤ 7%", /^of each value, as/],
    [{ pointwiseError: 0.01, absError: 0.5 }, "≤ 1%", /or 0\.5 if that is more/],
    [{ absError: 0.25 }, "≤ 0.25", /^as the file states/],
  ]) {
    writeFileSync(join(folder, "limited.lq"), await encode(array, { ...options, ...limits }));
    await open("limited.lq");
    assert.equal(await text("#max-error .value"), value);
    assert.match(await text("#max-error .note"), note);
    assert.equal(await page.inputValue("#fill"), "-9999.0");
    assert.match(await text("#file-note"), /tile_shape/);
    assert.equal(await page.inputValue("#valid-max"), "100.0");
    assert.ok(await page.isChecked("#keep-extremes"));
    assert.match(await text("#shell-line"), /--config '.*"tile_shape":\[1,2\]/);
  }
  await page.getByRole("button", { name: "Weather", exact: true }).click();
  assert.equal(await text("#beyond-form"), "");
});

test("downloads equal the command line's output, and nothing is sent anywhere", async () => {
  const requests = [];
  page.context().on("request", (request) => requests.push(request.url()));
  await open("field.npy");
  await page.getByLabel("Fill values").fill("-9999");
  for (const [mode, amount, packing, flag] of [
    ["Absolute", "0.05", "Small", "--abs-error"],
    ["Absolute", "0.2", "Smallest", "--abs-error"],
    ["Relative", "1e-3", "Fast", "--rel-error"],
    ["Bits", "9", "Plain", "--bits"],
  ]) {
    for (const name of [mode, packing])
      await page.getByRole("radio", { name, exact: true }).check();
    await page.fill("#amount", amount);
    cli(`encode field.npy cli.lq ${flag} ${amount} --packing ${packing} --fill-value=-9999`);
    cli("decode cli.lq cli.npy");
    assert.deepEqual(await save("encoded"), { name: "field.lq", bytes: read("cli.lq") });
    assert.deepEqual(await save("decoded"), { name: "field.decoded.npy", bytes: read("cli.npy") });
  }
  assert.match(await text("#range"), /25% missing/);
  assert.deepEqual(
    requests.filter((url) => !/^blob:|\.woff2$/.test(url)),
    [],
  );
});

test("the figures are those of the downloads", async () => {
  await open("same/f8/clean.npy");
  const values = (bytes) => new Float64Array(new Uint8Array(bytes.subarray(128)).buffer);
  const [original, decoded] = [
    values(read("same/f8/clean.npy")),
    values((await save("decoded")).bytes),
  ];
  const errors = original.map((value, at) => Math.abs(decoded[at] - value));
  const rounded = (value) => String(Number(value.toPrecision(3)));
  for (const [id, error] of [
    ["max-error", Math.max(...errors)],
    ["rms-error", Math.hypot(...errors) / Math.sqrt(errors.length)],
  ]) {
    const shown = Number(await text(`#${id} .value`));
    assert.ok(shown <= error && shown > 0.99 * error, `${shown} for ${error}`);
  }
  assert.equal(
    await text("#ratio .value"),
    `${rounded(original.byteLength / (await save("encoded")).bytes.length)}×`,
  );
});

test("a dropped linquant file shows its settings and decodes as on the command line", async () => {
  cli("encode field.npy given.lq --rel-error 0.003 --packing small --fill-value=-9999");
  cli("decode given.lq given.npy");
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(bytes)], "given.lq"));
      return transfer;
    },
    [...read("given.lq")],
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
  assert.match(await text("#shell-line"), /--rel-error 0.003 --packing small --fill-value=-9999$/);
  assert.deepEqual((await save("decoded")).bytes, read("given.npy"));
  assert.deepEqual((await save("encoded")).bytes, read("given.lq"));
});

test("a wrong or damaged file gets a message, and the page goes on", async () => {
  cli("encode field.npy damaged.lq --bits 8");
  writeFileSync(
    join(folder, "damaged.lq"),
    read("damaged.lq").map((byte, at) => (at === 200 ? ~byte : byte)),
  );
  await open("field.npy");
  const before = await save("encoded");
  for (const [name, cause] of [
    ["damaged.lq", "damaged"],
    ["table.csv", "neither"],
    ["cut.npy", "cut short"],
  ]) {
    await open(name);
    assert.match(await text("[role=alert]"), new RegExp(`^Cannot open “${name}”: .*${cause}`));
  }
  assert.deepEqual(await save("encoded"), before);
  await open("series.npy");
  assert.deepEqual([await text("#name"), await text("[role=alert]")], ["series.npy", ""]);
});

test("a wrong setting gets a message, and no stale download", async () => {
  await open("field.npy");
  await page.getByRole("radio", { name: "Absolute" }).check();
  for (const [amount, message] of [
    ["0,01", /decimal point/],
    ["-1", /abs_error/],
    ["", /enter a number/],
  ]) {
    await page.fill("#amount", amount);
    assert.match(await text("[role=alert]"), message);
    assert.ok(await page.isDisabled("#save-encoded"));
  }
  await page.fill("#amount", "0");
  assert.deepEqual([await text("#max-error .value"), await text("[role=alert]")], ["0", ""]);
});

test("odd shapes, ranges and dtypes are shown and plotted", async () => {
  for (const [name, range] of Object.entries({
    "scalar.npy": "7.5 to 7.5",
    "series.npy": "−1 to 1",
    "all-nan.npy": "100% missing",
    "huge-range.npy": "−1.7e308 to 1.7e308",
    "same/b1/clean.npy": "0 to 1",
    "same/f2/clean.npy": "30.031 to 100",
    "same/c8/clean.npy": "−199.99 to 99.997",
    "large-integers.npy": "4.6117e18 to 4.6117e18",
  })) {
    await open(name);
    await page.waitForSelector("#plot[aria-busy=false]");
    assert.deepEqual([await text("#range"), await text("[role=alert]")], [range, ""]);
    // Only the cursor may read NaN.
    const shown = (await page.innerText("main")).replace(/(original|decoded)\sNaN/gi, "");
    assert.doesNotMatch(shown, /NaN|Infinity|undefined/, name);
  }
  await page.fill("#amount", "2");
  assert.equal(await text("#max-error .value"), "2");
});

test("a fill matches by its bits, as in the codec", async () => {
  await open("zeros.npy");
  await page.getByLabel("Fill values").fill("0");
  assert.match(await text("#range"), /25% missing/);
  await page.getByLabel("Fill values").fill("-0");
  assert.match(await text("#range"), /50% missing/);
  assert.match(await text("#shell-line"), /--fill-value=-0\.0$/);
});

test("a fill that just misses netCDF's draws a warning, until it is put right", async () => {
  await open("netcdf-fill.npy");
  await page.getByLabel("Fill values").fill("9.969e36");
  assert.match(await text("#warnings"), /9\.969209968386869e\+?36/);
  await page.getByLabel("Fill values").fill("9.969209968386869e36");
  assert.deepEqual([await text("#warnings"), await text("#range")], ["", "0 to 10 · 25% missing"]);
});

test("a bound that a double cannot hold is rounded down", async () => {
  await open("past-doubles.npy");
  await page.getByRole("radio", { name: "Absolute" }).check();
  await page.fill("#amount", String(2n ** 53n + 3n));
  const error = (await save("decoded")).bytes.readBigInt64LE(128) - (2n ** 53n + 4n);
  assert.ok(error ** 2n <= (2n ** 53n + 3n) ** 2n, String(error));
});

test("a file's name stays text, on the page and in the command", async () => {
  const name = "-<img src=x> l'été $HOME.npy";
  copyFileSync(join(folder, "field.npy"), join(folder, name));
  await open(name);
  assert.equal(await text("#name"), name);
  assert.equal(await page.locator("main img").count(), 0);
  run(
    "sh",
    ["-c", `PATH="$1" && ${await text("#shell-line")}`, "sh", dirname(program("LINQUANT_CLI"))],
    folder,
  );
  assert.deepEqual((await save("encoded")).bytes, read(name.replace(".npy", ".lq")));
});

test("a point of the plot sets its bound and packing", async () => {
  await open("same/f4/clean.npy");
  await page.waitForSelector("#plot[aria-busy=false]");
  const point = page.locator("#plot .plain circle").nth(3);
  const [, amount, size] = /(.*), plain: (.*)/.exec(await point.textContent());
  await point.click();
  assert.deepEqual(
    [await text("#size .value"), Number(await page.inputValue("#amount"))],
    [size, Number(amount)],
  );
});

test("the wavelet has a line in the plot, and gives the command line's bytes", async () => {
  await page.getByRole("button", { name: "Weather", exact: true }).click();
  await settled();
  await page.getByRole("radio", { name: "Absolute" }).check();
  await page.getByLabel("Wavelet, for").uncheck();
  await page.fill("#amount", "0");
  writeFileSync(join(folder, "weather.npy"), (await save("decoded")).bytes);
  await page.waitForSelector("#plot[aria-busy=false]");
  const point = page.locator("#plot .series.wavelet circle").nth(9);
  const [, size] = /, wavelet: (.*)/.exec(await point.textContent());
  await point.dispatchEvent("click");
  assert.equal(await text("#size .value"), size);
  assert.match(await text("#python-line"), /packing="smallest", transform="wavelet"/);
  const command = await text("#shell-line");
  assert.match(command, /--transform wavelet/);
  cli(command.replace("linquant ", ""));
  assert.deepEqual((await save("encoded")).bytes, read("weather.lq"));

  await page.getByRole("radio", { name: "Bits" }).check();
  assert.ok(await page.isDisabled("#wavelet"));
  assert.doesNotMatch(await text("#shell-line"), /wavelet/);
  await open("weather.lq");
  assert.ok(await page.isChecked("#wavelet"));
  await open("series.npy");
  await page.getByLabel("Wavelet, for").check();
  assert.match(await text("#warnings"), /changes nothing/);
});

test("the plot of a large array says that it is an estimate, and is close", async () => {
  await open("long.npy");
  await page.getByText("Estimated from the middle 20% of the array.").waitFor();
  await page.waitForSelector("#plot[aria-busy=false]");
  const point = page.locator("#plot .plain circle").nth(3);
  const estimate = Number(/plain: (.*) MiB/.exec(await point.textContent())[1]);
  await point.click();
  assert.ok(Math.abs(estimate / Number.parseFloat(await text("#size .value")) - 1) < 0.02);
});

test("the keyboard alone works the page", async () => {
  await page.reload();
  await settled();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press("Tab", "Enter")]);
  await chooser.setFiles(join(folder, "same/f4/clean.npy"));
  await page.getByRole("heading", { name: "clean.npy" }).waitFor();
  // Past the samples to the mode, then the slider, the packing and the first download.
  await press(
    "Tab",
    "Tab",
    "Tab",
    "Tab",
    "Tab",
    "ArrowLeft",
    "Tab",
    "Tab",
    "ArrowLeft",
    "Tab",
    "ArrowRight",
    "Tab",
  );
  await settled();
  // Past the two extremes, the two limits and the checkbox.
  await press("Tab", "Tab", "Tab", "Tab", "Tab");
  cli("encode same/f4/clean.npy keys.lq --bits 11 --packing small");
  assert.deepEqual((await download(() => press("Tab", "Enter"))).bytes, read("keys.lq"));

  await press("Tab", "Tab", "ArrowDown", "Shift+ArrowLeft");
  assert.equal(await text("#place"), "Row 21, column 15");
  await press("Tab", "End");
  const value = read("same/f4/clean.npy").readFloatLE(128 + 4 * (2 * 2000 + 21 * 50 + 15));
  assert.equal(Math.fround(await text("#original .reading")), value);
});

// The packed tarball, in a project outside the checkout.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { build, createServer } from "vite";
import { launchChromium, PACKAGE, run, scratchFolder } from "../rig/programs.js";
import { serve, staticFiles } from "../rig/server.js";

const project = scratchFolder();
const write = (name, text) => writeFileSync(join(project, name), text);
write("package.json", '{ "type": "module" }');
const tarball = run(
  "npm",
  ["pack", "--silent", "--ignore-scripts", "--pack-destination", project],
  PACKAGE,
).trim();
run("npm", ["install", "--offline", "--no-audit", `./${tarball}`], project);
symlinkSync(join(PACKAGE, "node_modules/zarrita"), join(project, "node_modules/zarrita"));

const origin = await serve(staticFiles(project));
const browser = await launchChromium();
after(() => browser.close());

const PLAIN_PATH = "/node_modules/linquant/dist/index.js";

/** A module that round-trips a view through a stream at an odd offset, and hands the values to `report`. */
function roundTrip(from, report) {
  return `import { decode, encode } from "${from}";
    encode({ data: Float32Array.of(9, 1.5, NaN, 3).subarray(1) }, { absError: 0 })
      .then((stream) => decode(Uint8Array.of(0, ...stream).subarray(1)))
      .then(({ data }) => ${report}(String(data)));`;
}

/** Writes a page that does a round trip itself and another in a Worker. */
function writeSite(folder, from) {
  mkdirSync(join(project, folder));
  write(`${folder}/worker.js`, roundTrip(from, "postMessage"));
  write(
    `${folder}/index.html`,
    '<!doctype html><body><script type="module" src="./main.js"></script>',
  );
  write(
    `${folder}/main.js`,
    `const show = (text) => document.body.append(text, ";");
    ${roundTrip(from, "show")}
    new Worker(new URL("./worker.js", import.meta.url), { type: "module" }).onmessage = ({ data }) => show(data);`,
  );
  return join(project, folder);
}

async function assertSiteWorks(url) {
  const page = await browser.newPage();
  await page.goto(url);
  await page.getByText(/;.*;/).waitFor();
  assert.equal(await page.innerText("body"), "1.5,NaN,3;1.5,NaN,3;");
  await page.close();
}

test("it works in Node", () => {
  write("main.js", `import "linquant/zarrita";\n${roundTrip("linquant", "console.log")}`);
  assert.equal(run("node", ["main.js"], project), "1.5,NaN,3\n");
});

test("it works from a plain module script and its Worker", async () => {
  writeSite("plain", PLAIN_PATH);
  await assertSiteWorks(`${origin}/plain/index.html`);
});

test("it works in Vite's development server", async (t) => {
  const server = await createServer({
    root: writeSite("dev", "linquant"),
    server: { port: 0 },
    logLevel: "error",
  });
  t.after(() => server.close());
  await assertSiteWorks((await server.listen()).resolvedUrls.local[0]);
});

test("it works in Vite's build", async () => {
  const root = writeSite("built", "linquant");
  await build({ root, logLevel: "error" });
  await assertSiteWorks(`${await serve(staticFiles(join(root, "dist")))}/index.html`);
});

test("a page downloads at most 269 KB gzipped", async (t) => {
  const page = await browser.newPage();
  await page.goto(origin);
  const paths = [];
  page.on("request", (request) => paths.push(new URL(request.url()).pathname));
  await page.evaluate(
    async (path) => (await import(path)).encode({ data: Uint8Array.of(1) }, { bits: 1 }),
    PLAIN_PATH,
  );
  assert.deepEqual(paths, [PLAIN_PATH]);
  const size = gzipSync(readFileSync(join(project, PLAIN_PATH))).length;
  t.diagnostic(`${size} bytes`);
  assert.ok(size <= 269_000, `${size} bytes`);
});

test("a Content Security Policy that forbids WebAssembly gets a message with the cure", async () => {
  const page = await browser.newPage();
  await page.goto(
    await serve((request, response) =>
      staticFiles(project)(
        request,
        response.setHeader("Content-Security-Policy", "script-src 'self'"),
      ),
    ),
  );
  const inPage = async (path) =>
    (await import(path))
      .decode(Uint8Array.of(1))
      .catch((error) => `${error.kind}: ${error.message}`);
  assert.match(await page.evaluate(inPage, PLAIN_PATH), /^unsupported: .*wasm-unsafe-eval/);
});

test("its types narrow by dtype and refuse two modes", () => {
  write(
    "typed.ts",
    `import { decode, encode } from "linquant";
    import "linquant/zarrita";
    const array = await decode(await encode({ data: new Float32Array(1) }, { bits: 8 }));
    if (array.dtype === "int64") array.data satisfies BigInt64Array;
    // @ts-expect-error
    array.data satisfies BigInt64Array;
    // @ts-expect-error
    await encode(array, { bits: 8, absError: 1 });`,
  );
  const options = [
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "typed.ts",
  ];
  assert.equal(run(join(PACKAGE, "node_modules/.bin/tsc"), options, project), "");
});

// The playground in Chromium and in Firefox, behind the same gestures.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after } from "node:test";
import { downloaded, launchFirefox } from "./firefox.js";
import { startPlayground } from "./playground.js";
import { scratchFolder } from "./programs.js";

/** Adds the gestures for which Playwright's and Puppeteer's pages are alike. */
function visitorOf(page, home, { choose, resize, download, doubleClick }) {
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  const settled = () => page.waitForSelector("main[aria-busy=false]");
  const all = (selector, key = "textContent") =>
    settled().then(() => page.$$eval(selector, (found, key) => found.map((one) => one[key]), key));
  async function click(selector) {
    await settled();
    // Clear of the bars that lie over the foot of the form.
    await page.$eval(selector, (element) => element.scrollIntoView({ block: "center" }));
    await page.click(selector);
  }
  return {
    page,
    faults,
    settled,
    all,
    click,
    download,
    doubleClick,
    text: async (selector) => (await all(selector))[0],
    value: async (selector) => (await all(selector, "value"))[0],
    /** Opens a file on a fresh page. */
    async open(path, width = 1366) {
      await resize({ width, height: 844 });
      await page.goto(home);
      await settled();
      await choose(path);
      await page.waitForSelector("#samples:not(:has([aria-pressed=true]))");
      await settled();
    },
    async type(selector, text) {
      await settled();
      await page.focus(selector);
      await page.$eval(selector, (field) => field.select());
      await page.keyboard.type(text);
    },
  };
}

/** A visitor for each browser, by its name. `download` fails unless the file has the name given. */
export async function startVisitors() {
  const { browser, home } = await startPlayground();
  const folder = scratchFolder();
  const firefox = await launchFirefox(folder);
  after(() => firefox.close());
  const [inChromium, inFirefox] = [await browser.newPage(), await firefox.newPage()];
  return {
    Chromium: visitorOf(inChromium, home, {
      choose: (path) => inChromium.setInputFiles("#picker", path),
      resize: (size) => inChromium.setViewportSize(size),
      async doubleClick(x, y, pause) {
        await inChromium.mouse.click(x, y);
        await inChromium.waitForTimeout(pause);
        await inChromium.mouse.down({ clickCount: 2 });
        await inChromium.mouse.up({ clickCount: 2 });
      },
      async download(selector, name) {
        const [file] = await Promise.all([
          inChromium.waitForEvent("download"),
          inChromium.click(selector),
        ]);
        assert.equal(file.suggestedFilename(), name);
        return readFileSync(await file.path());
      },
    }),
    Firefox: visitorOf(inFirefox, home, {
      choose: async (path) => (await inFirefox.$("#picker")).uploadFile(path),
      resize: (size) => inFirefox.setViewport(size),
      // Firefox counts clicks only within one chain of actions, and Puppeteer's has no such pause.
      doubleClick(x, y, duration) {
        const click = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
        const actions = [
          { type: "pointerMove", x, y },
          ...click,
          { type: "pause", duration },
          ...click,
        ];
        return inFirefox
          .mainFrame()
          .browsingContext.performActions([{ type: "pointer", id: "double", actions }]);
      },
      download: (selector, name) => inFirefox.click(selector).then(() => downloaded(folder, name)),
    }),
  };
}

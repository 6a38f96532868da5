// The built playground on loopback, and a browser to visit it.
import { join } from "node:path";
import { after } from "node:test";
import { build, preview } from "vite";
import { launchChromium, PACKAGE, scratchFolder } from "./programs.js";

/** Both are closed when the file's tests end. */
export async function startPlayground() {
  const site = {
    root: join(PACKAGE, "playground"),
    build: { outDir: scratchFolder() },
    preview: { port: 0 },
    logLevel: "error",
  };
  await build(site);
  const server = await preview(site);
  const browser = await launchChromium();
  after(() => Promise.all([browser.close(), server.close()]));
  return { browser, home: server.resolvedUrls.local[0] };
}

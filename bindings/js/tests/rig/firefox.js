// Firefox, driven over WebDriver BiDi: Playwright drives only its own build.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { launch } from "puppeteer-core";
import { program } from "./programs.js";
import { serve } from "./server.js";

const QUIET = {
  "app.normandy.enabled": false,
  "app.update.auto": false,
  "app.update.disabledForTesting": true,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.update.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disablePrefetch": true,
  "network.trr.mode": 5,
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.unified": false,
};

/** Preferences that end every request, other than to loopback, at a server that refuses it. */
async function deadEnd() {
  const { hostname, port } = new URL(await serve((_, response) => response.writeHead(403).end()));
  return {
    "network.proxy.type": 1,
    "network.proxy.http": hostname,
    "network.proxy.http_port": Number(port),
    "network.proxy.ssl": hostname,
    "network.proxy.ssl_port": Number(port),
    "network.proxy.failover_direct": false,
    "network.proxy.allow_bypass": false,
  };
}

/** The bytes of a download. Firefox keeps an empty file under the name until they are whole. */
export async function downloaded(folder, name) {
  const path = join(folder, name);
  for (let tries = 0; tries < 600 && !statSync(path, { throwIfNoEntry: false })?.size; tries++)
    await setTimeout(50);
  return readFileSync(path);
}

/** A Firefox that saves its downloads in `folder`. */
export async function launchFirefox(folder) {
  return launch({
    browser: "firefox",
    executablePath: program("FIREFOX"),
    timeout: 120_000,
    extraPrefsFirefox: {
      ...QUIET,
      ...(await deadEnd()),
      "browser.download.folderList": 2,
      "browser.download.dir": folder,
      "browser.download.alwaysOpenPanel": false,
    },
  });
}

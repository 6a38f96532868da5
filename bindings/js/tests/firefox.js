// Runs the conformance vectors in Firefox: FIREFOX=firefox-esr node tests/firefox.js
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { ALL_PASS, VECTORS } from "./rig/expected.js";
import { PACKAGE, scratchFolder } from "./rig/programs.js";
import { serve, staticFiles } from "./rig/server.js";

const PAGE = `<!doctype html><script type="module">
  import { runVectors } from "/tests/rig/vectors.js";
  const report = await runVectors(await (await fetch("/vectors")).json());
  await fetch("/report", { method: "POST", body: JSON.stringify(report) });
</script>`;

test("the vectors pass in Firefox", { timeout: 300_000 }, async (t) => {
  const posted = new EventTarget();
  const origin = await serve(async (request, response) => {
    if (request.url === "/run") return response.setHeader("Content-Type", "text/html").end(PAGE);
    if (request.url === "/vectors") return response.end(JSON.stringify(VECTORS));
    if (request.url !== "/report") return staticFiles(PACKAGE)(request, response);
    t.diagnostic(request.headers["user-agent"]);
    posted.dispatchEvent(new CustomEvent("report", { detail: await json(request) }));
  });
  // Firefox's own background requests end at this server too.
  const { hostname, port } = new URL(origin);
  const proxy = {
    type: 1,
    http: hostname,
    http_port: Number(port),
    ssl: hostname,
    ssl_port: Number(port),
    failover_direct: false,
    allow_bypass: false,
  };
  const profile = scratchFolder();
  const lines = Object.entries(proxy).map(
    ([key, value]) => `user_pref("network.proxy.${key}", ${JSON.stringify(value)});`,
  );
  writeFileSync(join(profile, "user.js"), lines.join("\n"));

  const options = ["--headless", "--no-remote", "--profile", profile, `${origin}/run`];
  const firefox = spawn(process.env.FIREFOX ?? "firefox", options, { stdio: "ignore" });
  t.after(() => firefox.kill() && once(firefox, "exit"));
  const [{ detail }] = await once(posted, "report");
  t.diagnostic(`${detail.passed} cases passed`);
  assert.deepEqual(detail, ALL_PASS);
});

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after } from "node:test";

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** Serves on a free port until the tests end, and returns the origin. */
export async function serve(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Answers with `bytes`, or with the range that was asked for. Returns how many bytes it sent. */
export function sendRange(request, response, bytes) {
  const range = /^bytes=(\d*)-(\d*)$/.exec(request.headers.range ?? "");
  let body = bytes;
  if (range) {
    const start = range[1] ? Number(range[1]) : Math.max(0, bytes.length - Number(range[2]));
    body = bytes.subarray(start, range[1] && range[2] ? Number(range[2]) + 1 : undefined);
    response.statusCode = body.length > 0 ? 206 : 416;
    response.setHeader(
      "Content-Range",
      `bytes ${start}-${start + body.length - 1}/${bytes.length}`,
    );
  }
  response.setHeader("Content-Length", body.length).end(body);
  return request.method === "HEAD" ? 0 : body.length;
}

/** A handler that serves a folder, with a blank page at `/`. */
export function staticFiles(folder) {
  return async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    response.setHeader(
      "Content-Type",
      TYPES[pathname === "/" ? ".html" : extname(pathname)] ?? "application/octet-stream",
    );
    if (pathname === "/") return response.end("<!doctype html><title>test</title>");
    const bytes = await readFile(join(folder, pathname)).catch(() => undefined);
    if (bytes) sendRange(request, response, bytes);
    else response.writeHead(404).end();
  };
}

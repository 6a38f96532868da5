// Reading a remote file, whole or with range requests.
import { LinquantError, messageOf } from "./error.js";
import { memoryOrigin, OPENING_BYTES, type Origin, type Piece, type Range } from "./origin.js";

type Remote = string | URL | Request;

interface Answer {
  status: number;
  headers: Headers;
  bytes: Uint8Array;
}

function failure(remote: Remote, problem: string, cause?: unknown): LinquantError {
  // A query string often holds a signature, which does not belong in a log.
  const [url] = String(remote instanceof Request ? remote.url : remote).split("?");
  return new LinquantError("io", `cannot read ${url}: ${problem}`, { cause });
}

async function send(
  remote: Remote,
  method: "GET" | "HEAD",
  range?: Range,
  signal?: AbortSignal,
): Promise<Answer> {
  const headers = new Headers(remote instanceof Request ? remote.headers : undefined);
  if (range) headers.set("Range", `bytes=${range.start}-${range.end - 1}`);
  let response: Response;
  let bytes: Uint8Array;
  try {
    response = await fetch(remote, { method, headers, signal });
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    signal?.throwIfAborted();
    if (remote instanceof Request) remote.signal.throwIfAborted();
    throw failure(remote, messageOf(cause), cause);
  }
  // An empty file satisfies no range.
  if (response.status === 416 && range?.start === 0) {
    return { status: 200, headers: response.headers, bytes: new Uint8Array(0) };
  }
  if (!response.ok) throw failure(remote, `HTTP ${response.status} ${response.statusText}`.trim());
  return { status: response.status, headers: response.headers, bytes };
}

/** Where an answer starts and how long the file is, as far as the server lets this page see. */
function contentRange({ headers }: Answer): { start?: number; length?: number } {
  const [, start, length] =
    /^bytes (\d+)-\d+\/(\d+)?/i.exec(headers.get("Content-Range") ?? "") ?? [];
  return { start: start ? Number(start) : undefined, length: length ? Number(length) : undefined };
}

async function lengthOf(remote: Remote, first: Answer): Promise<number | undefined> {
  const { length } = contentRange(first);
  if (length !== undefined) return length;
  // Another origin hides Content-Range unless it opts in, but never Content-Length.
  const head = await send(remote, "HEAD").catch(() => undefined);
  const stated = head?.headers.get("Content-Length");
  return stated && !head?.headers.has("Content-Encoding") ? Number(stated) : undefined;
}

/** Downloads a file in one request. */
export async function download(remote: Remote, signal?: AbortSignal): Promise<Origin> {
  return memoryOrigin((await send(remote, "GET", undefined, signal)).bytes);
}

/** An origin that asks for only what is read, or takes the whole file if the server insists. */
export async function remoteOrigin(remote: Remote, signal?: AbortSignal): Promise<Origin> {
  const first = await send(remote, "GET", { start: 0, end: OPENING_BYTES }, signal);
  if (first.status !== 206) return memoryOrigin(first.bytes);
  const length = await lengthOf(remote, first);
  if (length === undefined) return download(remote);

  const pieceOf = (answer: Answer, { start, end }: Range): Piece => {
    const stated = contentRange(answer);
    const differs = (name: string): boolean => {
      const [before, now] = [first, answer].map(({ headers }) =>
        headers.get(name)?.replace(/^W\//, ""),
      );
      return Boolean(before && now && before !== now);
    };
    const isWhole = answer.status !== 206;
    const lengthNow = isWhole ? answer.bytes.length : (stated.length ?? length);
    if (lengthNow !== length || differs("ETag") || differs("Last-Modified")) {
      throw failure(remote, "the file changed while it was being read");
    }
    if (isWhole) return { start: 0, bytes: answer.bytes };
    if ((stated.start ?? start) !== start || answer.bytes.length < end - start) {
      throw failure(remote, `the server did not send bytes ${start} to ${end - 1} as asked`);
    }
    return { start, bytes: answer.bytes };
  };
  const request = async (range: Range, signal?: AbortSignal): Promise<Piece> =>
    pieceOf(await send(remote, "GET", range, signal), range);
  return { length, request, held: [pieceOf(first, { start: 0, end: 0 })] };
}

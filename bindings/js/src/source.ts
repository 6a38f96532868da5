// Picks the reader for whatever a caller hands over as a stream.
import { bytesOf } from "./dtype.js";
import { LinquantError, messageOf } from "./error.js";
import { download, rangeReader } from "./http.js";
import { coalescingReader, memoryReader, type Reader } from "./reader.js";

/** An encoded stream: its bytes, a `Blob` or `File`, or where to fetch it. A string is a URL. */
export type Source = ArrayBufferView | ArrayBufferLike | Blob | string | URL | Request;

function blobReader(blob: Blob): Reader {
  return coalescingReader(blob.size, async ({ start, end }) => {
    try {
      return { start, bytes: new Uint8Array(await blob.slice(start, end).arrayBuffer()) };
    } catch (cause) {
      throw new LinquantError("io", `cannot read the file: ${messageOf(cause)}`, { cause });
    }
  });
}

/** A reader of `source`, of which the caller will read all or only a part. */
export async function openSource(source: Source, extent: "all" | "part"): Promise<Reader> {
  if (ArrayBuffer.isView(source)) return memoryReader(bytesOf(source));
  const tag = Object.prototype.toString.call(source).slice(8, -1);
  if (tag.endsWith("ArrayBuffer")) {
    const buffer = source as ArrayBufferLike;
    return memoryReader(bytesOf({ buffer, byteOffset: 0, byteLength: buffer.byteLength }));
  }
  if (tag === "Blob" || tag === "File") return blobReader(source as Blob);
  if (typeof source === "string" || source instanceof URL || source instanceof Request) {
    return extent === "all" ? download(source) : rangeReader(source);
  }
  throw new LinquantError(
    "invalid-input",
    `a stream must be bytes, a Blob, a URL or a Request, not ${tag}`,
  );
}

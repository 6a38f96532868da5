// Drives the component's decoder over a stream that can be read at any position.
import type { Decoder, Place, TileJob } from "../generated/interfaces/linquant-codec-tiles.js";
import type { Hints, Span, StreamInfo } from "../generated/interfaces/linquant-codec-types.js";
import { bitsOf } from "./dtype.js";
import { release, type Tiles, withComponent } from "./instance.js";
import { allocate, type Elements, sizeOf, writeTile } from "./layout.js";
import type { Range, Reader } from "./reader.js";

// Tiles are read in batches, so that a reader can join neighbours into one request.
const BATCH_BYTES = 16 << 20;
const BATCH_TILES = 4096;

function rangeOf({ start, end }: Span): Range {
  return { start: Number(start), end: Number(end) };
}

/** A decoder that has read the header. */
export class OpenStream {
  constructor(
    private readonly tiles: Tiles,
    private readonly decoder: Decoder,
    private readonly reader: Reader,
    readonly info: StreamInfo,
  ) {}

  /** Decodes every tile, and keeps none. */
  check(): Promise<void> {
    return this.decodeTiles(() => {});
  }

  /** Decodes the array, or a region of it. The bytes have a buffer to themselves. */
  async decode(region: Span[] | undefined): Promise<Elements> {
    if (region) this.decoder.select(region);
    const { element, shape: whole } = this.info.arrayType;
    const shape = region?.map(({ start, end }) => Number(end - start)) ?? Array.from(whole, Number);
    const bits = element.tag === "typed" ? bitsOf(element.val) : element.val.width * 8;
    const size = sizeOf(shape, bits);
    // Allocated only once a tile has proved sound: a header alone may claim any size.
    let bytes: Uint8Array | undefined;
    await this.decodeTiles((place, tile) => {
      if (!bytes && tile.length === size) {
        bytes = tile;
      } else {
        bytes ??= allocate(size);
        writeTile({ bytes, shape, bits }, place, tile);
      }
    });
    return { bytes: bytes ?? new Uint8Array(0), shape, bits };
  }

  private async decodeTiles(take: (place: Place, tile: Uint8Array) => void): Promise<void> {
    const { tiles, decoder, reader } = this;
    const plan = decoder.plan();
    let batch: TileJob[] = [];
    let batchBytes = 0;
    for (let done = false; !done; ) {
      const step = decoder.next();
      done = step.tag === "done";
      if (step.tag === "fetch") await supply(decoder, reader, step.val);
      if (step.tag === "tile") {
        batch.push(step.val);
        batchBytes += Number(step.val.bytes.end - step.val.bytes.start);
      }
      if (done || batchBytes >= BATCH_BYTES || batch.length >= BATCH_TILES) {
        const parts = await reader.read(batch.map((job) => rangeOf(job.bytes)));
        for (const [at, job] of batch.entries()) {
          const { bytes, note } = tiles.decodeTile(plan, job.index, parts[at]!);
          decoder.absorb(note);
          take(job.place, bytes);
        }
        batch = [];
        batchBytes = 0;
      }
    }
    decoder.finish();
  }
}

async function supply(decoder: Decoder, reader: Reader, span: Span): Promise<void> {
  const [bytes] = await reader.read([rangeOf(span)]);
  decoder.supply(bytes!);
}

/** Reads a stream's header, and hands the stream to `use`. */
export function withStream<T>(
  reader: Reader,
  hints: Hints,
  use: (stream: OpenStream) => Promise<T>,
): Promise<T> {
  return withComponent(async ({ tiles }) => {
    const decoder = tiles.Decoder.open(hints, BigInt(reader.length));
    try {
      let step = decoder.next();
      for (; step.tag === "fetch"; step = decoder.next()) await supply(decoder, reader, step.val);
      if (step.tag !== "opened") throw new Error(`the decoder sent "${step.tag}" before "opened"`);
      return await use(new OpenStream(tiles, decoder, reader, step.val));
    } finally {
      release(decoder);
    }
  });
}

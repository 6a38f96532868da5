// Drives the component's encoder over an array in memory.
import type { Element } from "../generated/interfaces/linquant-codec-types.js";
import { release, withComponent } from "./instance.js";
import { allocate, type Elements, readTile } from "./layout.js";

function join(parts: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const joined = allocate(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

/** Encodes an array a tile at a time, so that the instance's memory stays small. */
export function encodeElements(
  config: string,
  element: Element,
  array: Elements,
): Promise<Uint8Array<ArrayBuffer>> {
  return withComponent(({ tiles }) => {
    const encoder = tiles.Encoder.open(config, {
      element,
      shape: BigUint64Array.from(array.shape, BigInt),
    });
    try {
      const outline = encoder.outline();
      const pass = (
        run: (plan: Uint8Array, index: bigint, data: Uint8Array) => Uint8Array,
      ): void => {
        const plan = encoder.plan();
        for (let index = 0n; index < outline.tiles; index++) {
          encoder.absorb(run(plan, index, readTile(array, encoder.place(index))));
        }
      };
      for (let scan = 0; scan < outline.scans; scan++) pass(tiles.scanTile);
      const parts = [encoder.start()];
      pass((plan, index, data) => {
        const { bytes, note } = tiles.encodeTile(plan, index, data);
        parts.push(bytes);
        return note;
      });
      parts.push(encoder.finish());
      return join(parts);
    } finally {
      release(encoder);
    }
  });
}

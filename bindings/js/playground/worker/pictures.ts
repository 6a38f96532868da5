// Reduces a plane to the pixels that the page has for it.
import type { Planes } from "../array/planes";
import type { Measure, Values } from "../array/values";

/** Which plane to draw, and in how many pixels at most. */
export interface View {
  planes: Planes;
  /** One for each of `planes.slices`. */
  indices: number[];
  height: number;
  width: number;
}

/** One number for each pixel, row by row. */
export interface Picture {
  /** What sets the colour, or NaN for none. */
  values: Float64Array;
  /** What the cursor reads, missing or not. */
  readings: Float64Array | BigInt64Array | BigUint64Array;
}

export interface Pictures {
  height: number;
  width: number;
  /** The cell of the plane that the cursor reads at each pixel, counted row by row. */
  cells: Uint32Array;
  decoded: Picture;
  original?: Picture;
  error?: Picture;
}

/** The first cell under each pixel of a side, and then the side's length. */
function edgesOf(length: number, pixels: number): number[] {
  const count = Math.min(length, pixels);
  return Array.from({ length: count + 1 }, (_, at) => Math.floor((at * length) / count));
}

/**
 * Where a pixel covers several cells, the error and the cursor take the one with the worst error.
 * The other pictures take the first, so that the original holds still while the bound moves.
 */
export function picturesOf(
  view: View,
  measure: Measure,
  decoded: Values,
  original?: Values,
): Pictures {
  const { rows, columns, slices, elements } = view.planes;
  const start = slices.reduce((sum, { stride }, at) => sum + stride * view.indices[at]!, 0);
  const indexOf = (cell: number): number =>
    start +
    Math.floor(cell / columns.length) * rows.stride +
    (cell % columns.length) * columns.stride;
  const [tops, lefts] = [edgesOf(rows.length, view.height), edgesOf(columns.length, view.width)];
  const [height, width] = [tops.length - 1, lefts.length - 1];
  const firsts = new Uint32Array(height * width).map(
    (_, pixel) => tops[Math.floor(pixel / width)]! * columns.length + lefts[pixel % width]!,
  );

  const worstUnder = (pixel: number, truth: Values): number => {
    const [y, x] = [Math.floor(pixel / width), pixel % width];
    let [worst, largest] = [firsts[pixel]!, -1];
    for (let row = tops[y]!; row < tops[y + 1]!; row++) {
      const rowStart = row * columns.length;
      const end = Math.min(elements, rowStart + lefts[x + 1]!);
      for (let cell = rowStart + lefts[x]!; cell < end; cell++) {
        const size = Math.abs(measure(truth, decoded, indexOf(cell)));
        if (size > largest) [worst, largest] = [cell, size];
      }
    }
    return worst;
  };
  const cells = original ? firsts.map((_, pixel) => worstUnder(pixel, original)) : firsts;

  const gather = (from: Uint32Array, at: Values["at"]): Float64Array =>
    new Float64Array(from.length).map((_, pixel) =>
      from[pixel]! < elements ? at(indexOf(from[pixel]!)) : Number.NaN,
    );
  const pictureOf = ({ at, reading, exact }: Values): Picture => {
    const Integers = exact instanceof BigUint64Array ? BigUint64Array : BigInt64Array;
    const readings = exact
      ? new Integers(cells.length).map((_, pixel) => exact[indexOf(cells[pixel]!)] ?? 0n)
      : gather(cells, reading);
    return { values: gather(firsts, at), readings };
  };
  const pictures = { height, width, cells, decoded: pictureOf(decoded) };
  if (!original) return pictures;
  const errors = gather(cells, (index) => measure(original, decoded, index));
  const error = { values: errors, readings: errors };
  return { ...pictures, original: pictureOf(original), error };
}

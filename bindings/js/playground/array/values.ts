// Reads arrays of any dtype as numbers, and compares them. Each part of a complex element is one value.
import type { NdArray } from "linquant";
import type { Limits } from "../cf/attributes";
import { type Scaling, unpacked } from "../cf/scaling";
import { fillTest } from "./fills";
import { countOf } from "./limits";

/** An array's values by position. */
export interface Values {
  count: number;
  /** The value, or NaN where it is missing. */
  at(index: number): number;
  /** The value, missing or not. A fill has none, and gives its stored number. */
  reading(index: number): number;
  /** The value as an integer, where a double may not hold it. */
  exact?: BigInt64Array | BigUint64Array;
}

export function partsOf({ dtype }: NdArray): number {
  return dtype.startsWith("complex") ? 2 : 1;
}

/** The values of `array`. Those that are not finite, are `fills` or lie outside `limits` are missing. */
export function valuesOf(
  array: NdArray,
  fills: Uint8Array[] = [],
  limits?: Limits,
  scaling?: Scaling,
): Values {
  const { dtype, data, shape } = array;
  const physical = (stored: number): number => (scaling ? unpacked(stored, scaling) : stored);
  const [parts, isFill] = [partsOf(array), fillTest(array, fills)];
  const exact = dtype === "int64" || dtype === "uint64" ? data : undefined;
  const [low, high] = [limits?.[0] ?? -Infinity, limits?.[1] ?? Infinity];
  const at = (index: number): number => {
    const value = Number(data[index]);
    const inFull = exact?.[index] ?? value;
    const isValid = Number.isFinite(value) && inFull >= low && inFull <= high;
    return isValid && !isFill(Math.floor(index / parts)) ? physical(value) : Number.NaN;
  };
  const reading = (index: number): number =>
    scaling && !isFill(index) ? physical(Number(data[index])) : Number(data[index]);
  return { count: countOf(shape) * parts, at, reading, exact: scaling ? undefined : exact };
}

/** Decoded less original, or NaN where the original is missing. */
export function errorAt(original: Values, decoded: Values, index: number): number {
  const value = original.at(index);
  if (Number.isNaN(value)) return value;
  if (original.exact && decoded.exact)
    return Number(decoded.exact[index]! - original.exact[index]!);
  return decoded.reading(index) - value;
}

/** An error as a percentage of the original's size. An exact zero has none. */
export function percentAt(original: Values, decoded: Values, index: number): number {
  const error = errorAt(original, decoded, index);
  return error && 100 * (error / Math.abs(original.at(index)));
}

export type Measure = typeof errorAt;

export interface Extent {
  min: number;
  max: number;
  missing: number;
}

/** The least and greatest values, which are 0 if all are missing. */
export function extentOf({ count, at }: Pick<Values, "count" | "at">): Extent {
  let [min, max, missing] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 0];
  for (let index = 0; index < count; index++) {
    const value = at(index);
    if (Number.isNaN(value)) missing++;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return missing === count ? { min: 0, max: 0, missing } : { min, max, missing };
}

/** What the values that were not missing came back as, even if that is past a limit. */
export function decodedExtentOf(original: Values, decoded: Values): Extent {
  const at = (index: number): number =>
    Number.isNaN(original.at(index)) ? Number.NaN : decoded.reading(index);
  return extentOf({ count: original.count, at });
}

/** The extremes that lie further from all other values than those spread, as a fill does. */
export function outliersOf({ count, at }: Values, { min, max }: Extent): number[] {
  return [min, max].filter((end) => {
    const rest = extentOf({ count, at: (index) => (at(index) === end ? Number.NaN : at(index)) });
    const gap = Math.max(rest.min - end, end - rest.max);
    return rest.max > rest.min && gap > rest.max - rest.min;
  });
}

export interface Errors {
  max: number;
  rms: number;
}

export function errorsOf(original: Values, decoded: Values, measure: Measure = errorAt): Errors {
  // Squares are summed in units of the largest error so far, so they neither overflow nor vanish.
  let [max, squares, present] = [0, 0, 0];
  for (let index = 0; index < original.count; index++) {
    const error = Math.abs(measure(original, decoded, index));
    if (error > max) [squares, max] = [squares * (max / error) ** 2, error];
    if (error > 0) squares += (error / max) ** 2;
    if (error >= 0) present++;
  }
  return { max, rms: present && max * Math.sqrt(squares / present) };
}

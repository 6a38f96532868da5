// Each point of the plot takes up to five encodings, so a large array lends it only a part.
import type { NdArray } from "linquant";
import { countOf } from "../array/limits";

const MAX_ELEMENTS = 2 ** 21;

/** The array, or a block from the middle of a large one, with its share of the elements. */
export function excerptOf(array: NdArray): { array: NdArray; share: number } {
  const whole = countOf(array.shape);
  let [start, count] = [0, whole];
  const shape = array.shape.map((length) => {
    if (count <= MAX_ELEMENTS) return length;
    const stride = count / length;
    const kept = Math.max(1, Math.floor(MAX_ELEMENTS / stride));
    start += Math.floor((length - kept) / 2) * stride;
    count = kept * stride;
    return kept;
  });
  const parts = array.data.length / whole;
  const data = array.data.subarray(start * parts, (start + count) * parts);
  return { array: { ...array, data, shape } as NdArray, share: count / whole };
}

// A stored number, as the cursor reads it.
import type { Dtype } from "linquant";

const FITS_FLOAT32: Dtype[] = ["float16", "bfloat16", "float32", "complex64"];

/** The fewest digits that tell a float32 from its neighbours. Nine always do. */
function shortestFloat32(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return Number(value.toPrecision(9));
}

/** A number with all the digits that it takes to get it back, as a fill value needs. */
export function formatStored(value: number | bigint, dtype: Dtype): string {
  if (Object.is(value, -0)) return "−0";
  const shortest = FITS_FLOAT32.includes(dtype) ? shortestFloat32(Number(value)) : value;
  return String(shortest).replace("e+", "e").replace(/^-/, "−");
}

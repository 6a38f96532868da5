// Numbers as people read them.
import type { Dtype } from "linquant";

const FITS_FLOAT32: Dtype[] = ["float16", "bfloat16", "float32", "complex64"];

/** A number to at most `digits` significant digits. */
export function formatNumber(value: number, digits = 3): string {
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(digits));
  const isPlain = size === 0 || (size >= 1e-4 && size < 10 ** Math.max(digits, 6));
  return (isPlain ? String(rounded) : rounded.toExponential().replace("e+", "e")).replace(
    /^-/,
    "−",
  );
}

/** An error, in full if that is short, or else cut off: rounded up, it could pass a bound that holds. */
export function formatError(error: number, digits = 3): string {
  if (!Number.isFinite(error) || Number(error.toPrecision(6)) === error)
    return formatNumber(error, 6);
  const [fraction = "", exponent] = Math.abs(error).toExponential().split("e");
  return formatNumber(
    Math.sign(error) * Number(`${fraction.slice(0, digits + 1)}e${exponent}`),
    digits,
  );
}

/** A value to five digits, or to as many as tell it from a different `other`. */
export function formatApart(value: number, other: number): string {
  let digits = 5;
  while (value !== other && formatNumber(value, digits) === formatNumber(other, digits)) digits++;
  return formatNumber(value, digits);
}

/** A bound, never rounded down. */
export function formatBound(bound: number): string {
  const isRoundedDown = Number(bound.toPrecision(6)) < bound;
  const lastDigit = 10 ** (Math.floor(Math.log10(bound)) - 5);
  return formatNumber(isRoundedDown ? bound + lastDigit : bound, 6);
}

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
  const isSingle = FITS_FLOAT32.includes(dtype) && Math.fround(Number(value)) === value;
  const shortest = isSingle ? shortestFloat32(Number(value)) : value;
  return String(shortest).replace("e+", "e").replace(/^-/, "−");
}

export const withUnits = (text: string, units = ""): string => `${text} ${units}`.trim();

/** A size as the command line writes it. */
export function formatSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power && 2)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

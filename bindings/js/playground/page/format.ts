// Numbers as people read them.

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

/** A bound, never rounded down. */
export function formatBound(bound: number): string {
  const isRoundedDown = Number(bound.toPrecision(6)) < bound;
  const lastDigit = 10 ** (Math.floor(Math.log10(bound)) - 5);
  return formatNumber(isRoundedDown ? bound + lastDigit : bound, 6);
}

/** A size as the command line writes it. */
export function formatSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power && 2)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

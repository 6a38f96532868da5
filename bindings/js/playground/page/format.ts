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

export function formatSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1) + 0.5) / 3));
  return `${formatNumber(bytes / 1000 ** power)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

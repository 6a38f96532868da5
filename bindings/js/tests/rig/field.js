/** A smooth float32 array with some noise, which is the same on every call. */
export function field(...shape) {
  const data = new Float32Array(shape.reduce((a, b) => a * b));
  const columns = shape.at(-1);
  for (let at = 0; at < data.length; at++) {
    data[at] =
      280 +
      9 * Math.sin((at % columns) / 40) * Math.cos(at / columns / 30) +
      ((at * 7919) % 101) / 200;
  }
  return { data, shape };
}

/** Rows and columns of a 2-D array, each as `[start, end]`. */
export function crop({ data, shape }, [[top, bottom], [left, right]]) {
  const width = right - left;
  const cropped = new data.constructor((bottom - top) * width);
  return cropped.map(
    (_, at) => data[(top + Math.floor(at / width)) * shape[1] + left + (at % width)],
  );
}

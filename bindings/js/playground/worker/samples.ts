// Made-up fields with the texture of real ones.
import type { NdArray } from "linquant";

function lattice(x: number, y: number, seed: number): number {
  let hash = Math.imul(x, 0x27d4eb2d) ^ Math.imul(y, 0x165667b1) ^ Math.imul(seed, 0x9e3779b1);
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  return Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35) / 2 ** 31;
}

function smoothNoise(x: number, y: number, seed: number): number {
  const [column, row] = [Math.floor(x), Math.floor(y)];
  const mix = (a: number, b: number, t: number): number => a + (b - a) * t * t * (3 - 2 * t);
  const top = mix(lattice(column, row, seed), lattice(column + 1, row, seed), x - column);
  const bottom = mix(
    lattice(column, row + 1, seed),
    lattice(column + 1, row + 1, seed),
    x - column,
  );
  return mix(top, bottom, y - row);
}

/** Noise between about −1 and 1. Each octave is turned, which hides the lattice. */
function fractal(x: number, y: number, seed: number, octaves: number): number {
  if (octaves === 0) return 0;
  const finer = fractal(1.6 * x + 1.2 * y + 5.2, 1.6 * y - 1.2 * x + 1.3, seed + 1, octaves - 1);
  return 0.6 * smoothNoise(x, y, seed) + 0.47 * finer;
}

/** Noise stirred into eddies. */
function swirl(x: number, y: number, seed: number): number {
  return fractal(
    x + 1.3 * fractal(x, y, seed + 20, 3),
    y + 1.3 * fractal(x, y, seed + 40, 3),
    seed,
    4,
  );
}

/** Values of `at`, whose `x` and `y` count in heights of the plane. */
function field(shape: number[], at: (x: number, y: number, plane: number) => number): Float32Array {
  const [rows, columns] = shape.slice(-2) as [number, number];
  return new Float32Array(shape.reduce((a, b) => a * b)).map((_, index) => {
    const row = Math.floor(index / columns);
    return at((index % columns) / rows, (row % rows) / rows, Math.floor(row / rows));
  });
}

function floats(shape: number[], at: Parameters<typeof field>[1]): NdArray {
  return { dtype: "float32", shape, data: field(shape, at) };
}

export const SAMPLES = {
  weather: (): NdArray =>
    floats([8, 240, 320], (x, y, hour) => {
      const latitude = y + 0.3 * swirl(3.2 * x - 0.11 * hour, 3.2 * y + 0.03 * hour, 7);
      return 275 - 24 * Math.cos(2.6 * latitude + 0.2) + 2 * fractal(9 * x, 9 * y, 3, 4);
    }),
  ocean: (): NdArray =>
    floats([480, 640], (x, y) =>
      fractal(2.4 * x, 2.4 * y, 12, 8) > 0.16
        ? Number.NaN
        : 4 + 22 * y + 7 * swirl(5 * x, 5 * y, 5),
    ),
  rain: (): NdArray =>
    floats(
      [480, 640],
      (x, y) => 90 * Math.max(0, fractal(4 * x + 2 * y, 5 * y, 31, 7) - 0.1) ** 1.5,
    ),
  terrain: (): NdArray => {
    const shape = [480, 640];
    const ridges = (x: number, y: number): number =>
      (1 - Math.abs(fractal(3 * x, 3 * y, 17, 8))) ** 3;
    const heights = field(
      shape,
      (x, y) => 2400 * ridges(x, y) * (0.8 + fractal(1.5 * x, 1.5 * y, 2, 3)),
    );
    return { dtype: "int16", shape, data: Int16Array.from(heights) };
  },
};

export type SampleName = keyof typeof SAMPLES;

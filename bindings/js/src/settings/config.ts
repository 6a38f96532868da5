// Turns options into the JSON that the component takes. The component checks it.
import type { Dtype } from "../array/dtype.js";
import { LinquantError } from "../error.js";

/** A number, or its spelling in Zarr v3: `"NaN"`, `"Infinity"`, `"-Infinity"` or `"0x…"` bits. */
type Scalar = number | bigint | boolean | string;

/** One element; `[real, imaginary]` if it is complex. */
export type FillValue = Scalar | readonly [Scalar, Scalar];

/** One end of a valid range. `null`, or the infinity on its side, leaves it open. */
type Limit = number | bigint | null;

/** Exactly one way to choose the error. */
type Mode =
  | {
      /** Every finite value decodes within this. 0 is lossless. All chunks share one grid. */
      absError: number | bigint;
      pointwiseError?: number;
      relError?: undefined;
      bits?: undefined;
    }
  | {
      /** Every finite value decodes within this share of itself, below 1. Chunks share one grid. */
      pointwiseError: number;
      /** The larger of the two bounds applies. */
      absError?: number | bigint;
      relError?: undefined;
      bits?: undefined;
    }
  | {
      /** The bound as a share of the array's range. */
      relError: number;
      pointwiseError?: undefined;
      absError?: undefined;
      bits?: undefined;
    }
  | {
      /** Linear quantisation of each tile to this many bits, 1 to 64. */
      bits: number;
      pointwiseError?: undefined;
      absError?: undefined;
      relError?: undefined;
    };

/** A codec and its settings. */
export type CodecOptions =
  | (Mode & {
      codec?: "linquant";
      /** Changes the size and the speed; without a `transform`, never the decoded values. */
      packing?: "plain" | "fast" | "small" | "smallest";
      /**
       * With `absError` or `relError`, the smallest streams of smooth fields of floats that are written
       * once. Close values may swap their order, equal ones may part, and encoding again adds error.
       */
      transform?: "wavelet" | null;
      /** Up to four values that mark missing data, and come back exactly. */
      fillValue?: FillValue | readonly FillValue[];
      /** Values within these limits stay within them. The limits, and values outside, come back exactly. */
      validRange?: readonly [low: Limit, high: Limit];
      /** Each tile's least and greatest values come back exactly, and nothing decodes beyond them. */
      keepExtremes?: boolean;
      /** One side for each axis. Cut to the array, a tile holds at most 65,536 numbers, or 262,144 under the transform. */
      tileShape?: readonly number[];
    })
  | { codec: "linear-quantize.rs"; bits: number }
  | { codec: "bytes"; endian?: "little" | "big" }
  | {
      codec: "packbits";
      firstBit?: number | null;
      lastBit?: number | null;
      paddingEncoding?: "none" | "first_byte" | "last_byte";
    }
  | {
      /** A whole config as JSON text, as `info` returns it and other languages write it. */
      config: string;
    };

/** Like `JSON.stringify`, but keeps 64-bit integers, −0, NaN and the infinities. */
export function toJson(value: unknown): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") {
    if (!Number.isFinite(value)) return `"${value}"`;
    if (Object.is(value, -0)) return "-0.0";
    // `String` would round the digits of a large integer.
    return String(Number.isInteger(value) && Math.abs(value) < 2 ** 64 ? BigInt(value) : value);
  }
  if (Array.isArray(value) || ArrayBuffer.isView(value)) {
    return `[${Array.from(value as unknown[], toJson)}]`;
  }
  if (typeof value === "object" && value !== null) {
    const members = Object.entries(value).filter(([, member]) => member !== undefined);
    return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${toJson(member)}`)}}`;
  }
  return JSON.stringify(value) ?? "null";
}

function doubleAtMost(value: bigint): number {
  const lostBits = BigInt((value < 0n ? -value : value).toString(2).length - 53);
  return Math.min(Number((value >> lostBits) << lostBits), Number.MAX_VALUE);
}

/** The component reads integers of up to 64 bits, and would round others to nearest. */
function rounded(value: unknown, way: "down" | "up"): unknown {
  if (typeof value !== "bigint" || (value >= -(2n ** 63n) && value < 2n ** 64n)) return value;
  return way === "down" ? doubleAtMost(value) : -doubleAtMost(-value);
}

/** A literal such as -9223372036854775806 has become another integer before any code sees it. */
function refuseRoundedIntegers(key: string, value: unknown): void {
  for (const one of [value].flat()) {
    if (typeof one === "number" && Math.abs(one) >= 2 ** 53 && Math.abs(one) <= 2 ** 64) {
      const message = `${key} ${one} may have been rounded: give an integer from 2^53 up as a bigint`;
      throw new LinquantError("invalid-config", message);
    }
  }
}

/** An option as the component takes it: never looser than it was given. */
function settingOf(key: string, value: unknown): unknown {
  if (key === "validRange" && Array.isArray(value))
    return value.map((limit, end) => rounded(limit, end === 0 ? "up" : "down"));
  return key.endsWith("Error") ? rounded(value, "down") : value;
}

/** The config that `options` spell for an array of `dtype`; `undefined` if they spell none. */
export function configOf(options: object, dtype: Dtype | undefined): string | undefined {
  const { codec, config, onWarning, ...rest } = options as Record<string, unknown>;
  const settings = Object.entries(rest).filter(([, value]) => value !== undefined);
  if (config !== undefined) {
    if (typeof config === "string" && codec === undefined && settings.length === 0) return config;
    throw new LinquantError(
      "invalid-config",
      "config must be JSON text, with no other setting beside it",
    );
  }
  if (settings.length === 0 && (codec ?? "linquant") === "linquant") return undefined;
  if (dtype?.endsWith("int64"))
    for (const key of ["fillValue", "validRange"]) refuseRoundedIntegers(key, rest[key]);
  const snakeCase = (key: string): string =>
    key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return toJson({
    id: codec ?? "linquant",
    dtype: codec === "linear-quantize.rs" ? dtype : undefined,
    ...Object.fromEntries(settings.map(([key, value]) => [snakeCase(key), settingOf(key, value)])),
  });
}

/** The config to encode with, which `options` must spell. */
export function encodingConfigOf(options: CodecOptions | undefined, dtype: Dtype): string {
  const config = configOf(options ?? {}, dtype);
  if (config !== undefined) return config;
  throw new LinquantError(
    "invalid-config",
    "choose the error with absError, pointwiseError, relError or bits",
  );
}

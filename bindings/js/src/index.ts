import type { Hints, StreamInfo } from "../generated/interfaces/linquant-codec-types.js";
import { type ArrayInput, checkShape, elementsOf, type Region, spansOf } from "./array.js";
import { type CodecOptions, configOf, encodingConfigOf } from "./config.js";
import { withStream } from "./decoder.js";
import { checkDtype, type Dtype, type NdArray, viewAs } from "./dtype.js";
import { encodeElements } from "./encoder.js";
import { LinquantError } from "./error.js";
import { openSource, type Source } from "./source.js";

export type { ArrayInput, Region } from "./array.js";
export type { CodecOptions, FillValue } from "./config.js";
export type { Dtype, NdArray } from "./dtype.js";
export { type ErrorKind, LinquantError } from "./error.js";
export { type ResolvedConfig, resolveConfig } from "./resolver.js";
export type { Source } from "./source.js";

/** What a decoder is told beside the stream. A `linquant` stream needs none of it. */
type StreamOptions = (CodecOptions | { codec?: "linquant" }) & {
  /** The dtype that was encoded. Every codec but `linquant` needs it. A stream of another is refused. */
  dtype?: Dtype;
  /** The whole shape that was encoded. `bytes` and `packbits` need it. A stream of another is refused. */
  shape?: readonly number[];
};

/** The options of {@link decode}. */
export type DecodeOptions = StreamOptions & {
  /** Decodes only this part, and reads only the tiles that it touches. */
  region?: Region;
};

/** The options of {@link info}. */
export type InfoOptions = StreamOptions & {
  /** Reads the header alone, and leaves the tiles unchecked. */
  headerOnly?: boolean;
};

/** What a stream holds. */
export interface Info {
  dtype: Dtype;
  shape: number[];
  /** The config that it was encoded with. It is JSON text, which keeps 64-bit fill values exact. */
  config: string;
  /** The length of the stream in bytes. */
  encodedSize: number;
  /** Further facts, such as `format_version`, `tile_shape` and `error_bound`. Later releases may add keys. */
  details: Record<string, unknown>;
}

function hintsOf({ dtype, shape, ...codec }: StreamOptions): Hints {
  const element =
    dtype === undefined ? undefined : ({ tag: "typed", val: checkDtype(dtype) } as const);
  const lengths = shape === undefined ? undefined : BigUint64Array.from(checkShape(shape), BigInt);
  return {
    config: configOf(codec, dtype),
    expected: element && lengths && { element, shape: lengths },
  };
}

/** The stream's dtype and shape. The component compares them with the caller's only as a pair. */
function typeOf({ arrayType }: StreamInfo, expected: StreamOptions): Pick<Info, "dtype" | "shape"> {
  const dtype = arrayType.element.val as Dtype;
  const shape = Array.from(arrayType.shape, Number);
  const [held, wanted] = [
    `${dtype} [${shape}]`,
    `${expected.dtype ?? dtype} [${expected.shape ?? shape}]`,
  ];
  if (held !== wanted)
    throw new LinquantError("invalid-input", `the stream holds ${held}, not ${wanted}`);
  return { dtype, shape };
}

/**
 * Encodes an array. Leave its data unchanged until the promise settles.
 *
 * @throws {LinquantError}
 */
export async function encode(
  array: ArrayInput,
  options: CodecOptions,
): Promise<Uint8Array<ArrayBuffer>> {
  const { dtype, ...elements } = elementsOf(array);
  const config = encodingConfigOf(options, dtype);
  return encodeElements(config, { tag: "typed", val: dtype }, elements);
}

/**
 * Decodes a stream, or a region of it, into a new array.
 *
 * @throws {LinquantError}
 */
export async function decode(source: Source, options: DecodeOptions = {}): Promise<NdArray> {
  const { region, ...expected } = options;
  const hints = hintsOf(expected);
  return withStream(await openSource(source, region ? "part" : "all"), hints, async (stream) => {
    const { dtype } = typeOf(stream.info, expected);
    const { bytes, shape } = await stream.decode(
      region && spansOf(region, stream.info.arrayType.shape),
    );
    const kept = shape.filter((_, axis) => typeof region?.[axis] !== "number");
    return { data: viewAs(dtype, bytes.buffer), shape: kept, dtype } as NdArray;
  });
}

/**
 * Describes a stream, after checking all of it.
 *
 * @throws {LinquantError}
 */
export async function info(source: Source, options: InfoOptions = {}): Promise<Info> {
  const { headerOnly, ...expected } = options;
  const hints = hintsOf(expected);
  const reader = await openSource(source, headerOnly ? "part" : "all");
  return withStream(reader, hints, async (stream) => {
    const type = typeOf(stream.info, expected);
    if (!headerOnly) await stream.check();
    const { config, details } = stream.info;
    return { ...type, config, encodedSize: reader.length, details: JSON.parse(details) };
  });
}

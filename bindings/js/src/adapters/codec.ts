// The codecs as zarrita calls them.
import { BoolArray, type Chunk, type CodecMetadata, type DataType } from "zarrita";
import { bytesOf, checkDtype, type Dtype, valuesOf } from "../array/dtype.js";
import { countOf, stridesOf } from "../array/layout.js";
import { LinquantError } from "../error.js";
import { type ArrayInput, decode, encode, type FillValue, info, resolveConfig } from "../index.js";
import { toJson } from "../settings/config.js";
import { checkChain } from "./chain.js";

export type Settings = Record<string, unknown>;

/** In Python the first flattens a chunk, and the second views floats as signed integers. */
const RETYPING_FILTERS = ["numcodecs.delta", "numcodecs.bitround"];

/** What zarrita tells a codec about its chunks. */
export interface ChunkMetadata {
  dataType: DataType;
  shape: number[];
  codecs: CodecMetadata[];
  fillValue: unknown;
}

/**
 * The axes in the order in which they are stored. Zarr's `transpose` hands the next codec a
 * permuted shape; zarrita's keeps the shape and changes only the strides.
 */
function storedAxes({ shape, codecs }: ChunkMetadata): number[] {
  const [transpose, another] = codecs.filter(({ name }) => name === "transpose");
  if (another)
    throw new LinquantError("unsupported", "zarrita misreads a chain with more than one transpose");
  const order = (transpose?.configuration as Settings | undefined)?.order;
  if (Array.isArray(order)) return order;
  const axes = shape.map((_, axis) => axis);
  return order === "F" ? axes.reverse() : axes;
}

/** Zarr v2 reinterprets a codec's memory, so other layouts would be scrambled. */
function checkV2Layout({ shape, codecs }: ChunkMetadata): void {
  const isBigEndian = codecs.some(
    ({ name, configuration }) =>
      name === "bytes" && (configuration as Settings | undefined)?.endian === "big",
  );
  const isTransposed = codecs.some(({ name }) => name === "transpose");
  if (isBigEndian || (isTransposed && shape.filter((length) => length > 1).length > 1)) {
    throw new LinquantError(
      "unsupported",
      'in Zarr v2 this codec needs order "C" and a little-endian dtype',
    );
  }
}

/** zarrita reads metadata with `JSON.parse`, so a large integer may no longer be the stored one. */
function refuseRoundedFills(fills: unknown[]): void {
  for (const fill of fills) {
    const isDouble =
      typeof fill === "number" || (typeof fill === "bigint" && BigInt(Number(fill)) === fill);
    if (isDouble && Math.abs(Number(fill)) > Number.MAX_SAFE_INTEGER) {
      const message = `zarrita rounds fill values beyond 2^53, so it cannot write an array whose fill is near ${fill}`;
      throw new LinquantError("unsupported", message);
    }
  }
}

function refuseTransform({ transform }: Settings): void {
  if (transform === undefined || transform === null) return;
  throw new LinquantError(
    "invalid-config",
    "the Zarr codec does not write with `transform`: each write to part of a chunk would add error " +
      "to the rest of it, beyond the bound. Leave it out, or write the data once with " +
      "`linquant dataset shrink --transform wavelet`, whose chunks the Zarr codec reads",
  );
}

/**
 * `JSON.parse` may have rounded a limit outwards. For floats the next double inwards serves, since
 * a value outside comes back exactly. For 64-bit integers that is up to 2,048 away.
 */
function safeLimit(limit: unknown, isLow: boolean, dtype: Dtype): unknown {
  if (typeof limit !== "number" || Math.abs(limit) < 2 ** 53 || Math.abs(limit) > 2 ** 64)
    return limit;
  if (dtype === "int64" || dtype === "uint64") {
    const message = `zarrita rounds limits beyond 2^53, so it cannot write an array whose valid_range ends near ${limit}`;
    throw new LinquantError("unsupported", message);
  }
  const double = Float64Array.of(limit);
  new BigInt64Array(double.buffer)[0]! += isLow === limit > 0 ? 1n : -1n;
  return double[0];
}

export class ZarritaCodec {
  readonly kind = "array_to_bytes";
  private readonly dtype: Dtype;
  private readonly axes: number[];
  /** The config to encode with. Reading needs none, so it waits for the first write. */
  private config?: Promise<string>;

  constructor(
    private readonly name: string,
    private readonly id: string,
    private readonly zarrFormat: 2 | 3,
    private readonly settings: Settings,
    private readonly metadata: ChunkMetadata,
  ) {
    if (zarrFormat === 2) checkV2Layout(metadata);
    this.dtype = checkDtype(metadata.dataType);
    this.axes = storedAxes(metadata);
  }

  async encode({ data, shape, stride }: Chunk<DataType>): Promise<Uint8Array> {
    const { dtype } = this;
    this.config ??= this.resolve();
    const values = (data instanceof BoolArray ? bytesOf(data) : data) as ArrayInput["data"];
    const array = { data: values, dtype, shape: this.stored(shape), stride: this.stored(stride) };
    // `resolve` shows the warnings, once for each array.
    return encode(array, { config: await this.config, onWarning: () => {} });
  }

  async decode(bytes: Uint8Array): Promise<Chunk<DataType>> {
    const { id, dtype } = this;
    const { shape } = this.metadata;
    const decoded = await decode(bytes, {
      // A `linquant` stream holds its config, and zarrita's copy may have rounded fill values.
      ...(id === "linquant" ? {} : { config: toJson({ ...this.settings, id }) }),
      ...(await this.storedType(bytes)),
    });
    if (countOf(decoded.shape) !== countOf(shape)) {
      throw new LinquantError(
        "invalid-input",
        `the chunk has shape [${decoded.shape}], not [${shape}]`,
      );
    }
    const { buffer } = decoded.data;
    const data = dtype === "bool" ? new BoolArray(buffer) : valuesOf(dtype, buffer, countOf(shape));
    return { data, shape, stride: stridesOf(shape) } as Chunk<DataType>;
  }

  /** What the stream must hold. Python's filters hand on other types than Zarr says they do. */
  private async storedType(bytes: Uint8Array): Promise<{ dtype: Dtype; shape?: number[] }> {
    const { dtype } = this;
    const shape = this.stored(this.metadata.shape);
    const isFiltered = this.metadata.codecs.some(({ name }) => RETYPING_FILTERS.includes(name));
    // A Zarr v2 filter may have flattened the chunk.
    if (this.id !== "linquant" || !isFiltered)
      return { dtype, shape: this.zarrFormat === 3 ? shape : undefined };
    const found = await info(bytes, { headerOnly: true });
    return {
      dtype: found.dtype === dtype.replace(/^float/, "int") ? found.dtype : dtype,
      shape: found.shape.length === 1 ? [countOf(shape)] : shape,
    };
  }

  private async resolve(): Promise<string> {
    const { id, dtype } = this;
    const settings = { ...this.settings };
    refuseTransform(settings);
    const own = this.metadata.fillValue as FillValue | null;
    if (id === "linquant" && (dtype === "int64" || dtype === "uint64")) {
      refuseRoundedFills([settings.fill_value, own].flat());
      // It may have rounded the bound up, too.
      const bound = settings.abs_error;
      if (typeof bound === "number" && bound > Number.MAX_SAFE_INTEGER)
        settings.abs_error = bound * (1 - Number.EPSILON / 2);
    }
    const limits = settings.valid_range;
    if (Array.isArray(limits))
      settings.valid_range = limits.map((limit, end) => safeLimit(limit, end === 0, dtype));
    const options = { config: toJson({ ...settings, id }) };
    const { config, lossless, warnings } = await resolveConfig(options, dtype, own);
    await checkChain(this.metadata, this.name, lossless);
    for (const warning of warnings) console.warn(`linquant: ${warning}`);
    return config;
  }

  private stored(perAxis: number[]): number[] {
    return this.axes.map((axis) => perAxis[axis]!);
  }
}

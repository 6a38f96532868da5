// Importing this module registers the codecs with zarrita.
import { BoolArray, type Chunk, type CodecMetadata, type DataType, registry } from "zarrita";
import { toJson } from "./config.js";
import { bytesOf, checkDtype, type Dtype } from "./dtype.js";
import { LinquantError } from "./error.js";
import { type ArrayInput, decode, encode } from "./index.js";
import { countOf, stridesOf } from "./layout.js";

type Settings = Record<string, unknown>;

/** What zarrita tells a codec about its chunks. */
interface ChunkMetadata {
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
  const has = (codec: string): boolean => codecs.some(({ name }) => name === codec);
  if (has("bytes") || (has("transpose") && shape.filter((length) => length > 1).length > 1)) {
    throw new LinquantError(
      "unsupported",
      'in Zarr v2 this codec needs order "C" and a little-endian dtype',
    );
  }
}

/** The config's fill values, and the array's own. */
function fillValues(settings: Settings, dtype: Dtype, own: unknown): unknown[] {
  const fills = [settings.fill_value ?? []].flat();
  const is64Bit = dtype === "int64" || dtype === "uint64";
  for (const fill of is64Bit ? [...fills, own] : []) {
    const isDouble =
      typeof fill === "number" || (typeof fill === "bigint" && BigInt(Number(fill)) === fill);
    if (isDouble && Math.abs(Number(fill)) > Number.MAX_SAFE_INTEGER) {
      const message = `zarrita rounds fill values beyond 2^53, so it cannot write an array whose fill is near ${fill}`;
      throw new LinquantError("unsupported", message);
    }
  }
  const isListed = fills.some((fill) => toJson(fill) === toJson(own));
  // NaN and the infinities are kept without being listed.
  const isSpecial = typeof own === "number" && !Number.isFinite(own);
  return own === null || own === undefined || isListed || isSpecial ? fills : [...fills, own];
}

class ZarritaCodec {
  readonly kind = "array_to_bytes";
  private readonly dtype: Dtype;
  private readonly axes: number[];

  constructor(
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
    const { id, dtype } = this;
    const settings: Settings = { ...this.settings, id };
    if (id === "linquant") {
      const fills = fillValues(
        settings,
        dtype,
        this.zarrFormat === 3 ? this.metadata.fillValue : null,
      );
      settings.fill_value = fills.length > 0 ? fills : undefined;
    }
    const values = (data instanceof BoolArray ? bytesOf(data) : data) as ArrayInput["data"];
    const array = { data: values, dtype, shape: this.stored(shape), stride: this.stored(stride) };
    return encode(array, { config: toJson(settings) });
  }

  async decode(bytes: Uint8Array): Promise<Chunk<DataType>> {
    const { id, dtype } = this;
    const { shape } = this.metadata;
    const decoded = await decode(bytes, {
      // A `linquant` stream holds its config, and zarrita's copy may have rounded fill values.
      ...(id === "linquant" ? {} : { config: toJson({ ...this.settings, id }) }),
      dtype,
      // A Zarr v2 filter may have flattened the chunk.
      shape: this.zarrFormat === 3 ? this.stored(shape) : undefined,
    });
    if (countOf(decoded.shape) !== countOf(shape)) {
      throw new LinquantError(
        "invalid-input",
        `the chunk has shape [${decoded.shape}], not [${shape}]`,
      );
    }
    const data = dtype === "bool" ? new BoolArray(decoded.data.buffer) : decoded.data;
    return { data, shape, stride: stridesOf(shape) } as Chunk<DataType>;
  }

  private stored(perAxis: number[]): number[] {
    return this.axes.map((axis) => perAxis[axis]!);
  }
}

for (const [name, id, zarrFormat] of [
  ["linquant", "linquant", 3],
  ["packbits", "packbits", 3],
  // zarrita looks up a Zarr v2 id under this prefix.
  ["numcodecs.linquant", "linquant", 2],
  ["numcodecs.linear-quantize.rs", "linear-quantize.rs", 2],
] as const) {
  const fromConfig = (settings: unknown, metadata: ChunkMetadata): ZarritaCodec =>
    new ZarritaCodec(id, zarrFormat, (settings ?? {}) as Settings, metadata);
  // The registry's type describes only codecs from bytes to bytes.
  registry.set(name, async () => ({ fromConfig }) as never);
}

// netCDF-3. netcdfjs parses the header. It would box every value and include the padding, so the
// values are sliced from the file here.
import type { Dtype } from "linquant";
import { type Header, NetCDFReader, type Attribute as Stored } from "netcdfjs";
import { countOf } from "../array/limits";
import { type Attribute, widthOf } from "../cf/attributes";
import type { Entry } from "./entry";

const WINDOW_BYTES = 2 ** 24;
const DTYPES: Record<string, Dtype> = {
  byte: "int8",
  short: "int16",
  int: "int32",
  float: "float32",
  double: "float64",
};

/** netcdfjs makes a character of each byte of UTF-8. */
function utf8(text: string): string {
  return new TextDecoder().decode(Uint8Array.from(text, (byte) => byte.charCodeAt(0)));
}

function attributeOf({ type, value }: Stored): Attribute {
  if (typeof value === "string") return utf8(value);
  const numbers = [value].flat();
  return {
    numbers: type === "byte" ? [...Int8Array.from(numbers)] : numbers,
    dtype: DTYPES[type]!,
  };
}

async function headerOf(file: Blob): Promise<Header> {
  const start = await file.slice(0, WINDOW_BYTES).arrayBuffer();
  try {
    return new NetCDFReader(start).header;
  } catch (error) {
    const [, flaw] = /^Not a valid NetCDF v3.x file: (.*)/.exec((error as Error).message) ?? [];
    if (flaw) throw new Error(`its netCDF header cannot be read (${flaw})`);
    const cause = file.size > WINDOW_BYTES ? "over this page's 16 MiB" : "cut short";
    throw new Error(`its netCDF header is ${cause}, or damaged`);
  }
}

/** `count` runs of `length` bytes, each `step` after the last. */
interface Runs {
  offset: number;
  length: number;
  count: number;
  step: number;
}

async function gather(file: Blob, runs: Runs): Promise<Uint8Array<ArrayBuffer>> {
  const { offset, length, count, step } = runs;
  const bytes = new Uint8Array(count * length);
  const runsPerWindow = Math.ceil(WINDOW_BYTES / step);
  for (let first = 0; first < count; first += runsPerWindow) {
    const taken = Math.min(runsPerWindow, count - first);
    const start = offset + first * step;
    const window = await file.slice(start, start + (taken - 1) * step + length).arrayBuffer();
    for (let run = 0; run < taken; run++)
      bytes.set(new Uint8Array(window, run * step, length), (first + run) * length);
  }
  return bytes;
}

export async function entriesOf(file: Blob): Promise<Entry[]> {
  const { variables = [], dimensions = [], recordDimension } = await headerOf(file);
  const recordVariables = variables.filter(({ record }) => record).length;
  return variables.flatMap(({ name, type, offset, record, size, ...variable }): Entry[] => {
    const dtype = DTYPES[type];
    if (type === "char") return [];
    const lengths = variable.dimensions.map((id) => dimensions[id]?.size ?? Number.NaN);
    const inner = record ? lengths.slice(1) : lengths;
    const length = dtype ? countOf(inner) * widthOf(dtype) : Number.NaN;
    // The header repeats the size, with or without padding, wherever 32 bits hold it.
    if (!dtype || !(Math.abs(size - Math.min(length, 2 ** 32 - 1)) < 4))
      throw new Error(`its netCDF header is damaged where it describes “${utf8(name)}”`);
    const count = record ? recordDimension.length : 1;
    // A lone record variable has no padding.
    const step = record && recordVariables > 1 ? recordDimension.recordStep! : length;
    const end = offset + (count - 1) * step + length;
    if (count > 0 && end > file.size)
      throw new Error(`it is cut short: “${utf8(name)}” ends at byte ${end} of ${file.size}`);
    const attribute = (key: string): Attribute | undefined => {
      const found = (variable.attributes as Stored[]).find((one) => one.name === key);
      return found && attributeOf(found);
    };
    const shape = record ? [count, ...inner] : inner;
    const read = () => gather(file, { offset, length, count, step });
    const isAxis = variable.dimensions.some((id) => dimensions[id]?.name === name);
    return [{ name: utf8(name), dtype, shape, endian: "big", isAxis, attribute, read }];
  });
}

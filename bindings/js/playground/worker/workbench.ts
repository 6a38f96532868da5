// Holds the array, and does all the work on it. The page makes one call at a time.
import { expose } from "comlink";
import { type Dtype, decode, encode, info, type NdArray, resolveConfig } from "linquant";
import { fillsOf, unusedFills } from "../array/fills";
import { countOf } from "../array/limits";
import { type Planes, planesOf } from "../array/planes";
import { rawBytesOf, rawSizeOf } from "../array/raw";
import { optionsOf, PACKINGS, type Series, type Settings, takesTransform } from "../array/settings";
import {
  decodedExtentOf,
  type Errors,
  type Extent,
  errorAt,
  errorsOf,
  extentOf,
  type Measure,
  outliersOf,
  partsOf,
  percentAt,
  type Values,
  valuesOf,
} from "../array/values";
import type { Stored } from "../cf/attributes";
import { type Opened, openFile } from "../formats/file";
import { writeNpy } from "../formats/npy";
import type { Variable, Variables } from "../formats/variable";
import { excerptOf } from "./excerpt";
import { type Pictures, picturesOf, type View } from "./pictures";
import { SAMPLES, type SampleName } from "./samples";
import { inStoredNumbers } from "./stored";

export interface Summary extends Extent {
  dtype: Dtype;
  shape: number[];
  elements: number;
  rawSize: number;
  planes: Planes;
  /** The config of a linquant file. */
  config?: string;
  variable?: Variable;
  variables?: Variables;
}

/** Values and errors are in physical units. */
export interface Outcome extends Extent {
  /** The settings and the extent in stored numbers, which differ if the variable is packed. */
  stored: Settings & Extent;
  size: number;
  /** Unknown for a linquant file as it came, which states at most its `bound`. */
  errors?: Errors;
  /** Under a pointwise bound, the errors as percentages of each value. */
  percents?: Errors;
  /** The decoded values' extent, where there is an original to set it against. */
  decoded?: Extent;
  bound?: number;
  encoded: Blob;
  isTransformed: boolean;
  warnings: string[];
  unusedFills: Stored[];
  /** The stored extremes that an unused fill may have been meant for. */
  outliers: number[];
}

export interface Point {
  size: number;
  /** Under a pointwise bound, a percentage. */
  maxError: number;
}

/** What one amount costs. */
export interface Trial {
  amount: number;
  points: Partial<Record<Series, Point>>;
  /** The share of the array that was tried. Below 1, the sizes are estimates. */
  share: number;
}

let opened: Opened;
let result: { array: NdArray; measure: Measure; decoded: Values; original?: Values };

const IDLE_TRANSFORM =
  "the wavelet changes nothing here: it is for real floats with two or more axes longer than 1, under a bound above 0";

const measureFor = ({ mode }: Settings): Measure =>
  mode === "pointwiseError" ? percentAt : errorAt;

async function namesTransform(stream: Uint8Array): Promise<boolean> {
  return "transform" in JSON.parse((await info(stream, { headerOnly: true })).config);
}

const workbench = {
  /** Takes up another array. If that fails, the last one stays. */
  async open(source: File | SampleName, name?: string): Promise<Summary> {
    opened =
      typeof source === "string" ? { array: SAMPLES[source]() } : await openFile(source, name);
    const { array, stream, variable } = opened;
    const { dtype, shape } = array;
    const planes = planesOf(shape, partsOf(array));
    const elements = countOf(shape);
    const extent = extentOf(valuesOf(array, [], undefined, variable?.scaling));
    return {
      ...extent,
      dtype,
      shape,
      elements,
      rawSize: rawSizeOf(array),
      planes,
      config: stream?.info.config,
      variable,
      variables: opened.variables,
    };
  },

  /** Encodes and decodes the array. With `asItCame`, a linquant file is its own result. */
  async run(settings: Settings, asItCame: boolean): Promise<Outcome> {
    const { array, variable } = opened;
    const stored = await inStoredNumbers(settings, array, variable);
    const options = optionsOf(stored);
    const { warnings } = await resolveConfig(options, array.dtype);
    const fills = await fillsOf(options, array.dtype);
    const stream = asItCame ? opened.stream : undefined;
    const bytes = stream?.bytes ?? (await encode(array, options));
    const isTransformed = await namesTransform(bytes);
    if (settings.transform && !isTransformed) warnings.push(IDLE_TRANSFORM);
    const copy = stream ? array : await decode(bytes);
    const original = valuesOf(array, fills, stored.validRange, variable?.scaling);
    const decoded = valuesOf(copy, fills, stored.validRange, variable?.scaling);
    const measure = measureFor(settings);
    result = { array: copy, measure, decoded, original: stream ? undefined : original };
    const extent = extentOf(original);
    const storedValues = valuesOf(array, fills, stored.validRange);
    const storedExtent = variable?.scaling ? extentOf(storedValues) : extent;
    const unused = await unusedFills(array, settings.fills);
    const hasSlip = unused.some((fill) => !variable?.fills.includes(fill));
    return {
      ...extent,
      stored: { ...stored, ...storedExtent },
      size: bytes.length,
      errors: stream ? undefined : errorsOf(original, decoded),
      percents: stream || measure === errorAt ? undefined : errorsOf(original, decoded, measure),
      decoded: stream ? undefined : decodedExtentOf(original, decoded),
      bound: (opened.stream?.info.details.error_bound as number | null) ?? undefined,
      encoded: new Blob([bytes]),
      isTransformed,
      warnings,
      unusedFills: unused,
      outliers: hasSlip ? outliersOf(storedValues, storedExtent) : [],
    };
  },

  pictures(view: View): Pictures {
    return picturesOf(view, result.measure, result.decoded, result.original);
  },

  async trial(settings: Settings): Promise<Trial> {
    const { array, share } = excerptOf(opened.array);
    const stored = await inStoredNumbers(settings, array, opened.variable);
    const fills = await fillsOf(optionsOf(stored), array.dtype);
    const read = (one: NdArray): Values =>
      valuesOf(one, fills, undefined, opened.variable?.scaling);
    const errorOf = async (bytes: Uint8Array): Promise<number> =>
      errorsOf(read(array), read(await decode(bytes)), measureFor(settings)).max;
    const points: Trial["points"] = {};
    // Packing changes the size alone.
    let maxError: number | undefined;
    for (const packing of PACKINGS) {
      const bytes = await encode(array, optionsOf({ ...stored, packing, transform: undefined }));
      maxError ??= await errorOf(bytes);
      points[packing] = { size: bytes.length / share, maxError };
    }
    if (takesTransform(settings.mode) && array.dtype.includes("float")) {
      const options = optionsOf({ ...stored, packing: "smallest", transform: "wavelet" });
      const bytes = await encode(array, options);
      if (await namesTransform(bytes))
        points.wavelet = { size: bytes.length / share, maxError: await errorOf(bytes) };
    }
    return { amount: settings.amount, points, share };
  },

  /** The decoded array: a .npy file, or bare elements where NumPy lacks the dtype. */
  async decodedFile(): Promise<{ content: Blob; extension: string }> {
    const npy = await writeNpy(result.array);
    return {
      content: npy ?? new Blob([await rawBytesOf(result.array)]),
      extension: npy ? "npy" : "raw",
    };
  },
};

export type Workbench = typeof workbench;

expose(workbench);

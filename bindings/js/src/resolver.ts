// Asks the component what a config means for a dtype.
import { type CodecOptions, encodingConfigOf, type FillValue, toJson } from "./config.js";
import { checkDtype, type Dtype } from "./dtype.js";
import { withComponent } from "./instance.js";

/** A config, made exact for one dtype. */
export interface ResolvedConfig {
  /** The canonical config, as JSON text. `encode` takes it as `{ config }`. */
  config: string;
  /** Each distinct fill value, as the little-endian bytes that an element must have to be missing. */
  fills: Uint8Array[];
  /** Whether every array of the dtype decodes bit for bit. */
  lossless: boolean;
  /** What is allowed but is probably a mistake. The wording may change. */
  warnings: string[];
}

/**
 * Checks that the options of `encode` suit a dtype, and says what they come to.
 *
 * @param ownFill The value that pads a container's chunks, such as a Zarr array's fill value. It
 * joins the fill values, unless it needs no declaring or is no value of the dtype.
 * @throws {LinquantError}
 */
export async function resolveConfig(
  options: CodecOptions,
  dtype: Dtype,
  ownFill?: FillValue | null,
): Promise<ResolvedConfig> {
  const config = encodingConfigOf(options, checkDtype(dtype));
  const hasOwn = ownFill !== undefined && ownFill !== null;
  const own = hasOwn ? ({ tag: "json", val: toJson(ownFill) } as const) : undefined;
  return withComponent(({ resolver }) => resolver.resolve(config, dtype, own));
}

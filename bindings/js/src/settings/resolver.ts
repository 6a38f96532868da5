// Asks the component what a config means for a dtype.

import { checkDtype, type Dtype } from "../array/dtype.js";
import { withComponent } from "../sandbox/instance.js";
import { type CodecOptions, encodingConfigOf, type FillValue, toJson } from "./config.js";

/** A config, made exact for one dtype. */
export interface ResolvedConfig {
  /** @internal The canonical config, as JSON text. */
  config: string;
  /** Each distinct fill value, as little-endian bytes. 0 and −0 match each other. */
  fills: Uint8Array[];
  /** @internal Whether every array decodes bit for bit. */
  lossless: boolean;
  /** What is allowed but is probably a mistake. The wording may change. */
  warnings: string[];
}

/**
 * Checks that the options of `encode` suit a dtype, and says what they come to.
 *
 * @throws {LinquantError}
 */
export function resolveConfig(options: CodecOptions, dtype: Dtype): Promise<ResolvedConfig>;
/** @internal For zarrita: `ownFill` is the array's fill value, which joins the others if it must. */
export function resolveConfig(
  options: CodecOptions,
  dtype: Dtype,
  ownFill: FillValue | null,
): Promise<ResolvedConfig>;
export async function resolveConfig(
  options: CodecOptions,
  dtype: Dtype,
  ownFill: FillValue | null = null,
): Promise<ResolvedConfig> {
  const config = encodingConfigOf(options, checkDtype(dtype));
  const own = ownFill !== null ? ({ tag: "json", val: toJson(ownFill) } as const) : undefined;
  return withComponent(({ resolve }) => resolve(config, dtype, own));
}

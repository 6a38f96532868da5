// What the form sets, and what that asks of the codec.
import type { CodecOptions } from "linquant";
import type { Limits, Stored } from "../cf/attributes";

export type Mode = "absError" | "pointwiseError" | "relError" | "bits";
export const PACKINGS = ["plain", "fast", "small", "smallest"] as const;
export type Packing = (typeof PACKINGS)[number];
/** The lines of the plot. The wavelet's is with the packing `smallest`. */
export const SERIES = [...PACKINGS, "wavelet"] as const;
export type Series = (typeof SERIES)[number];

/** The form gives the amount and the limits in physical units. Fills are always stored numbers. */
export interface Settings {
  mode: Mode;
  amount: number;
  packing: Packing;
  transform?: "wavelet";
  fills: Stored[];
  validRange?: Limits;
  keepExtremes: boolean;
}

export function takesTransform(mode: Mode): boolean {
  return mode === "absError" || mode === "relError";
}

export function optionsOf(settings: Settings): CodecOptions {
  const { mode, amount, packing, transform, fills, validRange, keepExtremes } = settings;
  const modes = {
    absError: { absError: amount },
    pointwiseError: { pointwiseError: amount },
    relError: { relError: amount },
    bits: { bits: amount },
  };
  const fillValue = fills.length > 1 ? fills : fills[0];
  return { ...modes[mode], packing, transform, fillValue, validRange, keepExtremes };
}

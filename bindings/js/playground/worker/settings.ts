// What the form sets, and what that asks of the codec.
import type { CodecOptions } from "linquant";

export type Mode = "absError" | "pointwiseError" | "relError" | "bits";
export type Packing = "plain" | "fast" | "small" | "smallest";
export type Stored = number | bigint;

export interface Settings {
  mode: Mode;
  /** An absolute bound is in physical units. Fills and limits are stored numbers. */
  amount: number;
  /** The physical size of one stored unit, and whether only whole ones are stored. */
  step?: { size: number; isWhole: boolean };
  packing: Packing;
  fills: Stored[];
  validRange?: [Stored | null, Stored | null];
  keepExtremes: boolean;
}

/** The amount as the codec takes it: never looser than it was given. */
export function storedAmount({ mode, amount, step }: Settings): number {
  if (mode !== "absError" || !step) return amount;
  const nearest = Math.min(amount / step.size, Number.MAX_VALUE);
  const whole = (steps: number): number => (step.isWhole ? Math.floor(steps) : steps);
  const isRoundedUp = whole(nearest) * step.size > amount;
  return whole(isRoundedUp ? nearest * (1 - Number.EPSILON) : nearest);
}

export function optionsOf(settings: Settings): CodecOptions {
  const { mode, packing, fills, validRange, keepExtremes } = settings;
  const amount = storedAmount(settings);
  const modes = {
    absError: { absError: amount },
    pointwiseError: { pointwiseError: amount },
    relError: { relError: amount },
    bits: { bits: amount },
  };
  const fillValue = fills.length > 1 ? fills : fills[0];
  return { ...modes[mode], packing, fillValue, validRange, keepExtremes };
}

// What the config of a linquant file means for the form.
import type { Mode, Settings } from "../array/settings";

/** Each mode's key in a config. Of two in one config, the form shows the earlier. */
export const KEYS: Record<Mode, string> = {
  pointwiseError: "pointwise_error",
  absError: "abs_error",
  relError: "rel_error",
  bits: "bits",
};

/** Fills and limits stay text, which keeps 64-bit integers exact. An open end is empty. */
interface Stated
  extends Pick<Settings, "mode" | "amount" | "packing" | "transform" | "keepExtremes"> {
  fills: string[];
  limits: string[];
}

/** The settings in a config that the codec wrote. */
export function settingsIn(config: string): Stated {
  const stated = JSON.parse(config);
  const mode = (Object.keys(KEYS) as Mode[]).find((one) => KEYS[one] in stated)!;
  // The fields take decimal numbers only.
  const decimal = config.replace(/"(NaN|-?Infinity|0x\w+)"/g, "");
  const [, fills = ""] = decimal.match(/"fill_value":([^"]*)/) ?? [];
  const [, ...ends] = decimal.match(/"valid_range":\[(.*?),(.*?)\]/) ?? [];
  return {
    mode,
    amount: stated[KEYS[mode]],
    packing: stated.packing,
    transform: stated.transform,
    keepExtremes: stated.keep_extremes === true,
    fills: fills.match(/-?\d[-+.\de]*/g) ?? [],
    limits: ends.map((end) => end.replace("null", "")),
  };
}

/** The settings of a linquant file that the form has no control for. */
export function beyondForm(config = "{}"): string[] {
  const stated = JSON.parse(config);
  const second = "pointwise_error" in stated ? ["abs_error"] : [];
  return [...second, "tile_shape", "zero_padding"].filter((key) => key in stated);
}

// The form of settings.

import { rules } from "../../generated/rules/rules.js";
import { type Mode, type Packing, type Settings, takesTransform } from "../array/settings";
import type { Extent } from "../array/values";
import { shownLimits } from "../cf/scaling";
import type { Summary } from "../worker/workbench";
import { settingsIn } from "./config";
import { find, setText } from "./dom";
import { markFillsAsStated, readFills, setFills } from "./fills";
import { formatNumber, withUnits } from "./format";
import { parseBound, parseStored, spellExactly } from "./numbers";

const MODES: Record<Mode, { label: string; hint: string }> = {
  absError: {
    label: "Largest error",
    hint: "Every value stays within this; 0 is lossless. In Zarr, chunks share one grid.",
  },
  pointwiseError: {
    label: "Share of each value",
    hint: "0.01 keeps every value within 1% of itself, and zero exact. In Zarr, chunks share one grid.",
  },
  relError: {
    label: "Share of the range",
    hint: "The bound follows the array's range. In Zarr each chunk has its own, so seams and drift can appear.",
  },
  bits: {
    label: "Bits per value",
    hint: "Even steps from each tile's least value to its greatest. In Zarr, seams and drift can appear.",
  },
};

const PACKINGS: Record<Packing, string> = {
  plain: "A fixed number of bits for each value.",
  fast: "Predicts each value, and packs the misses in blocks.",
  small: "Predicts each value, and entropy-codes the misses.",
  smallest: "Fits a predictor to each tile. The slowest.",
};

const form = find<HTMLFormElement>("#settings");
const amount = find<HTMLInputElement>("#amount");
const slider = find<HTMLInputElement>("#amount-slider");
const fill = find<HTMLInputElement>("#fill");
const limits = ["#valid-min", "#valid-max"].map((id) => find<HTMLInputElement>(id));
const keepExtremes = find<HTMLInputElement>("#keep-extremes");
const wavelet = find<HTMLInputElement>("#wavelet");
const choice = (name: string): RadioNodeList => form.elements.namedItem(name) as RadioNodeList;
const mode = (): Mode => choice("mode").value as Mode;

let span = 1;
let variable: Summary["variable"];
// What the user or the file set in each mode. Any other amount follows the array's range.
let amounts: Partial<Record<Mode, string>> = {};

/** The slider's stops, from the coarsest to the finest. */
function stops(): number[] {
  if (mode() === "bits") return Array.from({ length: 24 }, (_, at) => at + 1);
  // The bounds that `tune` tries, each followed by its half and its fifth.
  return [...rules.trialBounds(mode() === "absError" ? span : 1)].flatMap((bound) =>
    [1, 2, 5].map((part) => Number((bound / part).toPrecision(1))),
  );
}

/** The amounts to plot. */
export function amountsToTry(): number[] {
  return stops().filter((_, at) => mode() !== "bits" || at % 2 === 1);
}

function readLimits(): Settings["validRange"] {
  const [low = null, high = null] = limits.map(({ value }) =>
    value.trim() ? parseStored(value, "Valid range") : null,
  );
  return low === null && high === null ? undefined : [low, high];
}

/** The settings, if each number can be read. The codec checks them. */
export function readSettings(): Settings {
  return {
    mode: mode(),
    amount: parseBound(amount.value, MODES[mode()].label),
    packing: choice("packing").value as Packing,
    transform: wavelet.checked && takesTransform(mode()) ? "wavelet" : undefined,
    fills: readFills(),
    validRange: readLimits(),
    keepExtremes: keepExtremes.checked,
  };
}

function refresh(): void {
  const units = variable?.units ? ` (${variable.units})` : "";
  setText("#amount-label", MODES[mode()].label + (mode() === "absError" ? units : ""));
  setText("#limits label", `Valid range${units}`);
  setText("#mode-hint", MODES[mode()].hint);
  setText("#packing-hint", PACKINGS[choice("packing").value as Packing]);
  wavelet.disabled = !takesTransform(mode());
  setText(
    "#wavelet-hint",
    wavelet.disabled
      ? "It needs an absolute or a relative bound."
      : "For data that is written once: close values may swap, and encoding again adds error.",
  );
  const distances = stops().map((stop) =>
    Math.abs(Math.log(stop / (Number(amount.value) || 1e-300))),
  );
  slider.max = String(distances.length - 1);
  slider.valueAsNumber = Math.max(0, distances.indexOf(Math.min(...distances)));
  slider.setAttribute("aria-valuetext", amount.value);
}

function spell(value: number): string {
  return value !== 0 && (value < 1e-4 || value >= 1e6)
    ? value.toExponential().replace("+", "")
    : String(value);
}

function restoreAmount(): void {
  amount.value =
    amounts[mode()] ??
    spell(stops()[{ absError: 3, pointwiseError: 3, relError: 6, bits: 11 }[mode()]]!);
}

function spanOf({ min, max }: Extent): number {
  return Math.max(max - min || Math.abs(max) || 1, 1e-300);
}

/**
 * Fits the slider, and a bound that nobody set, to the range of the values that are not missing.
 * Returns whether the bound moved.
 */
export function fitTo(extent: Extent): boolean {
  const before = amount.value;
  span = spanOf(extent);
  if (amounts[mode()] === undefined) restoreAmount();
  refresh();
  return amount.value !== before;
}

/** Says what a bound comes to in a packed variable's stored numbers. */
export function showSteps({ mode, amount: steps }: Settings): void {
  const { scaling, units } = variable ?? {};
  const bound =
    mode === "absError" && scaling?.isWhole
      ? `The bound allows ${steps} of them${steps ? "" : ", which is lossless"}. `
      : "";
  const step = withUnits(formatNumber(Math.abs(scaling?.scale ?? 1), 6), units);
  setText("#steps", scaling ? `Packed in steps of ${step}. ${bound}Fills are stored numbers.` : "");
}

function takeConfig(config: string): void {
  const stated = settingsIn(config);
  choice("mode").value = stated.mode;
  choice("packing").value = stated.packing;
  wavelet.checked = stated.transform === "wavelet";
  keepExtremes.checked = stated.keepExtremes;
  amounts[stated.mode] = spell(stated.amount);
  if (!fill.disabled) fill.value = stated.fills.join(" ");
  for (const [end, field] of limits.entries()) field.value = stated.limits[end] ?? "";
}

/** Starts over with settings that suit an array. */
export function resetFor(summary: Summary): void {
  amounts = {};
  variable = summary.variable;
  const { fills = [], limits: stated = [null, null], scaling } = variable ?? {};
  if (scaling?.offset && mode() === "pointwiseError") choice("mode").value = "absError";
  fill.disabled = /^(complex|bool|bitmask)/.test(summary.dtype);
  setFills(fills);
  const shown = scaling ? shownLimits(stated, scaling) : stated;
  for (const [end, field] of limits.entries()) {
    const limit = shown[end] ?? Number.NaN;
    field.value = Number.isFinite(Number(limit)) ? spellExactly(limit) : "";
    field.disabled = /^(bool|bitmask)/.test(summary.dtype);
  }
  keepExtremes.checked = false;
  wavelet.checked = false;
  span = spanOf(summary);
  if (summary.config) takeConfig(summary.config);
  markFillsAsStated();
  restoreAmount();
  refresh();
}

export function choose(value: number, packing: Packing, hasWavelet: boolean): void {
  amount.value = spell(value);
  choice("packing").value = packing;
  wavelet.checked = hasWavelet;
  amount.dispatchEvent(new Event("input", { bubbles: true }));
}

export function onSettingsChange(listener: () => void): void {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (target === slider) amount.value = spell(stops()[slider.valueAsNumber]!);
    if (target === slider || target === amount) amounts[mode()] = amount.value;
    if ((target as HTMLInputElement).name === "mode") restoreAmount();
    refresh();
    listener();
  });
}

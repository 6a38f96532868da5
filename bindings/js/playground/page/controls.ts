// The form of settings.
import type { Extent } from "../worker/values";
import type { Mode, Packing, Settings, Summary } from "../worker/workbench";
import { find, setText } from "./dom";

const MODES: Record<Mode, { label: string; hint: string }> = {
  absError: {
    label: "Largest error",
    hint: "Every value stays within this; 0 is lossless. In Zarr, chunks have no seams.",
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
const choice = (name: string): RadioNodeList => form.elements.namedItem(name) as RadioNodeList;
const mode = (): Mode => choice("mode").value as Mode;

// Half the array's range: the whole may overflow.
let halfRange = 0.5;
// What each mode was last set to, so that going back to it loses nothing.
let amounts: Partial<Record<Mode, string>> = {};

/** The slider's stops, from the coarsest to the finest. */
function stops(): number[] {
  if (mode() === "bits") return Array.from({ length: 24 }, (_, at) => at + 1);
  const top = mode() === "absError" ? Math.round(Math.log10(halfRange * 0.2)) : -1;
  return Array.from({ length: 16 }, (_, at) =>
    Number(`${[1, 5, 2][at % 3]}e${top - Math.ceil(at / 3)}`),
  );
}

/** The amounts to plot. */
export function amountsToTry(): number[] {
  return stops().filter((_, at) => mode() !== "bits" || at % 2 === 1);
}

function parseNumber(text: string, name: string): number {
  const plain = text.trim().replace("−", "-");
  if (/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) && Number.isFinite(Number(plain)))
    return Number(plain);
  const cure = /\d,\d/.test(plain)
    ? "use a decimal point, and no thousands separator"
    : "write one like 12, 0.01 or 1e-3";
  throw new Error(
    plain ? `${name}: “${plain}” is not a number; ${cure}.` : `${name}: enter a number.`,
  );
}

/** A bound that a double cannot hold is rounded down, so that the one that was typed is met. */
function parseBound(text: string, name: string): number {
  const nearest = parseNumber(text, name);
  const isRoundedUp = /^\s*\+?\d+\s*$/.test(text) && BigInt(text) < nearest;
  return isRoundedUp ? nearest * (1 - Number.EPSILON / 2) : nearest;
}

function parseFills(text: string): Settings["fills"] {
  // NaN and the infinities are always kept.
  const words = text.split(/,?\s+/).filter((word) => !/^([-+]?(nan|inf|infinity))?$/i.test(word));
  return words.map((word) =>
    /^-?\d{16,20}$/.test(word) ? BigInt(word) : parseNumber(word, "Fill values"),
  );
}

/** The settings, or an error that says what to change. */
export function readSettings(): Settings {
  const { label } = MODES[mode()];
  const value = parseBound(amount.value, label);
  if (mode() === "bits" && !(Number.isInteger(value) && value >= 1 && value <= 64)) {
    throw new Error(`${label}: enter a whole number from 1 to 64.`);
  }
  if (value < 0) throw new Error(`${label}: it cannot be negative.`);
  return {
    mode: mode(),
    amount: value,
    packing: choice("packing").value as Packing,
    fills: parseFills(fill.value),
  };
}

function refresh(): void {
  amounts[mode()] = amount.value;
  setText("#amount-label", MODES[mode()].label);
  setText("#mode-hint", MODES[mode()].hint);
  setText("#packing-hint", PACKINGS[choice("packing").value as Packing]);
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
  amount.value = amounts[mode()] ?? spell(stops()[mode() === "bits" ? 11 : 6]!);
}

function halfRangeOf({ min, max }: Extent): number {
  return Math.max(max / 2 - min / 2 || Math.abs(max) / 2 || 0.5, 1e-300);
}

/** Fits the slider to the range of the values that are not missing. */
export function setRange(extent: Extent): void {
  halfRange = halfRangeOf(extent);
  refresh();
}

function takeConfig(config: string): void {
  const stated = JSON.parse(config);
  const found = { absError: stated.abs_error, relError: stated.rel_error, bits: stated.bits };
  // The form has no pointwise mode.
  const [name, value] = Object.entries(found).find(([, given]) => given !== undefined) ?? [];
  choice("mode").value = name ?? "absError";
  choice("packing").value = stated.packing;
  if (value !== undefined) amounts[mode()] = spell(value);
  // Read as text, which keeps 64-bit integers exact. The field takes decimal numbers only.
  const decimal = config.replace(/"(NaN|-?Infinity|0x\w+)"/g, "");
  const [, fills = ""] = decimal.match(/"fill_value":([^"]*)/) ?? [];
  if (!fill.disabled) fill.value = fills.match(/[-+.\de]+/g)?.join(" ") ?? "";
}

/** Starts over with settings that suit an array. */
export function resetFor(summary: Summary): void {
  amounts = {};
  fill.value = "";
  fill.disabled = /^(complex|bool|bitmask)/.test(summary.dtype);
  halfRange = halfRangeOf(summary);
  if (summary.config) takeConfig(summary.config);
  restoreAmount();
  refresh();
}

export function choose(value: number, packing: Packing): void {
  amount.value = spell(value);
  choice("packing").value = packing;
  amount.dispatchEvent(new Event("input", { bubbles: true }));
}

export function onSettingsChange(listener: () => void): void {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (target === slider) amount.value = spell(stops()[slider.valueAsNumber]!);
    if ((target as HTMLInputElement).name === "mode") restoreAmount();
    refresh();
    listener();
  });
}

// The words and figures about an array and its result.
import type { Outcome, Settings, Summary } from "../worker/workbench";
import { find, setText } from "./dom";
import { formatNumber, formatSize } from "./format";

const FLAGS = { absError: "--abs-error", relError: "--rel-error", bits: "--bits" };

const BEYOND_FORM = ["pointwise_error", "valid_range", "keep_extremes", "tile_shape"];

/** The settings of a linquant file that the form has no control for. */
function beyondForm(config = "{}"): string[] {
  return Object.keys(JSON.parse(config)).filter((key) => BEYOND_FORM.includes(key));
}

/** A file's name without its extension. */
export function stemOf(name: string): string {
  return name.replace(/(?<=.)\.[^.]*$/, "");
}

/** A file's name as one argument of a POSIX shell, which no command takes for an option. */
function argument(name: string): string {
  const path = name.startsWith("-") ? `./${name}` : name;
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`;
}

/** A fill value as the command line takes it. −0 and 0 are different fills. */
export function spellFill(fill: number | bigint): string {
  return Object.is(fill, -0) ? "-0.0" : String(fill);
}

function commandFor(
  name: string,
  { config }: Summary,
  { mode, amount, packing, fills }: Settings,
): string {
  const [input, output] = config ? ["ARRAY.npy", "ARRAY.lq"] : [name, `${stemOf(name)}.lq`];
  const options = [
    `${FLAGS[mode]} ${amount}`,
    `--packing ${packing}`,
    ...fills.map((fill) => `--fill-value=${spellFill(fill)}`),
  ];
  return ["linquant encode", argument(input), argument(output), ...options].join(" ");
}

function setFigure(id: string, value: string, note: string): void {
  setText(`#${id} .value`, value);
  setText(`#${id} .note`, note);
}

export function showProblem(text: string): void {
  setText("#problem", text);
}

export function showArray(name: string, { dtype, shape, rawSize, config }: Summary): void {
  setText("#name", name);
  setText("#type", `${dtype} · ${shape.join(" × ") || "one value"} · ${formatSize(rawSize)}`);
  find("#file-note").hidden = !config;
  const lost = beyondForm(config).join(", ");
  setText("#beyond-form", lost && `This form cannot show or keep the file's ${lost}.`);
}

/** The bound that a linquant file states, and a note on it. */
function statedBound(bound: number | undefined, config = "{}"): [string, string] {
  const { pointwise_error: share, abs_error: floor } = JSON.parse(config);
  if (share !== undefined) {
    const orFloor = floor ? `, or ${formatNumber(floor, 15)} if that is more` : "";
    return [`≤ ${formatNumber(100 * share, 15)}%`, `of each value${orFloor}, as the file states`];
  }
  if (bound === undefined) return ["–", "needs the original"];
  return [`≤ ${formatNumber(bound)}`, "as the file states"];
}

export function showOutcome(
  name: string,
  summary: Summary,
  settings: Settings,
  outcome: Outcome,
): void {
  const { size, errors, bound, min, max, missing } = outcome;
  const { rawSize, elements, planes } = summary;
  const share = formatNumber((100 * missing) / elements / planes.parts, 2);
  const range =
    missing < elements * planes.parts && `${formatNumber(min, 5)} to ${formatNumber(max, 5)}`;
  setText("#range", [range, missing > 0 && `${share}% missing`].filter(Boolean).join(" · "));
  setFigure(
    "ratio",
    `${formatNumber(rawSize / size)}×`,
    size <= rawSize ? "smaller than raw" : "larger than raw",
  );
  setFigure("size", formatSize(size), `${formatNumber((8 * size) / elements)} bits per value`);
  if (errors) {
    const ofRange = (error: number): number => error / 2 / (max / 2 - min / 2);
    const hasScale = errors.max > 0 && max > min;
    const otherwise = errors.max > 0 ? "all values are equal" : "every value is exact";
    const psnr = formatNumber(-20 * Math.log10(ofRange(errors.rms)));
    setFigure(
      "max-error",
      formatNumber(errors.max),
      hasScale ? `${formatNumber(100 * ofRange(errors.max), 2)}% of the range` : otherwise,
    );
    setFigure("rms-error", formatNumber(errors.rms), hasScale ? `PSNR ${psnr} dB` : otherwise);
  } else {
    setFigure("max-error", ...statedBound(bound, summary.config));
    setFigure("rms-error", "–", "needs the original");
  }
  setText("#warnings", outcome.warnings.map((warning) => `Warning: ${warning}.`).join(" "));
  const needsConfig = !errors && beyondForm(summary.config).length > 0;
  const withConfig = `linquant encode ARRAY.npy ARRAY.lq --config '${summary.config}'`;
  setText("#command", needsConfig ? withConfig : commandFor(name, summary, settings));
}

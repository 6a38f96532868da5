// The words and figures about an array and its result.
import type { Settings } from "../array/settings";
import type { Outcome, Summary } from "../worker/workbench";
import { showCommands, showCommandsAsItCame } from "./commands";
import { beyondForm } from "./config";
import { find, setText } from "./dom";
import {
  formatApart,
  formatBound,
  formatError,
  formatNumber,
  formatSize,
  withUnits,
} from "./format";

function setFigure(id: string, value: string, note: string, units?: string): void {
  setText(`#${id} .number`, value);
  setText(`#${id} .units`, units ? ` ${units}` : "");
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
  const { pointwise_error: share, abs_error: floor, bits } = JSON.parse(config);
  if (share !== undefined) {
    const orFloor = floor ? `, or ${formatNumber(floor, 15)} if that is more` : "";
    return [`≤ ${formatNumber(100 * share, 15)}%`, `of each value${orFloor}, as the file states`];
  }
  if (bound === undefined)
    return bits ? [`${bits} bits`, "per value, as the file states"] : ["–", "needs the original"];
  return [`≤ ${formatBound(bound)}`, "as the file states"];
}

export function showOutcome(
  name: string,
  summary: Summary,
  settings: Settings,
  outcome: Outcome,
): void {
  const { size, errors, percents, decoded, bound, min, max, missing } = outcome;
  const { rawSize, elements, planes } = summary;
  const units = summary.variable?.units;
  const physical = (error: number): string => withUnits(formatError(error), units);
  const share = formatNumber((100 * missing) / elements / planes.parts, 2);
  const range =
    missing < elements * planes.parts &&
    withUnits(`${formatNumber(min, 5)} to ${formatNumber(max, 5)}`, units);
  setText("#range", [range, missing > 0 && `${share}% missing`].filter(Boolean).join(" · "));
  const ends =
    range && decoded && `${formatApart(decoded.min, min)} to ${formatApart(decoded.max, max)}`;
  setText("#decoded-range", ends ? withUnits(`decoded ${ends}`, units) : "");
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
    // Against a lossy file's decoded values, no error does not mean exact.
    const [own] = statedBound(bound, summary.config);
    const added = summary.config && own !== "≤ 0" && `added to the file's own loss (${own})`;
    const ofWhole = `${formatError(100 * ofRange(errors.max), 2)}% of the range`;
    for (const [key, note] of [
      ["max", ofWhole],
      ["rms", `PSNR ${psnr} dB`],
    ] as const) {
      const id = `${key}-error`;
      if (percents) {
        const absolute =
          errors.max > 0 ? `of each value; absolute ${physical(errors[key])}` : otherwise;
        setFigure(id, `${formatError(percents[key])}%`, added || absolute);
      } else setFigure(id, formatError(errors[key]), added || (hasScale ? note : otherwise), units);
    }
  } else {
    setFigure("max-error", ...statedBound(bound, summary.config));
    setFigure("rms-error", "–", "needs the original");
  }
  setText("#warnings", outcome.warnings.map((warning) => `Warning: ${warning}.`).join(" "));
  showCommands(name, summary, settings, outcome.stored);
  const needsConfig = beyondForm(summary.config).length > 0;
  if (!errors) showCommandsAsItCame(name, needsConfig ? summary.config : undefined);
}

// The field of fill values, and the buttons that add and remove one.

import { rules } from "../../generated/rules/rules.js";
import type { Extent } from "../array/values";
import type { Stored } from "../cf/attributes";
import type { Outcome, Summary } from "../worker/workbench";
import { find } from "./dom";
import { parseFills, spellExactly } from "./numbers";

const field = find<HTMLInputElement>("#fill");
// The fills that the file states. Many files state one that they never need.
let stated = "";

export function markFillsAsStated(): void {
  stated = field.value;
}

export function readFills(): Stored[] {
  return parseFills(field.value);
}

export function setFills(fills: Stored[]): void {
  field.value = [...new Set(fills.map(spellExactly))].join(" ");
}

/** A button that sets the fills. */
function offer(text: string, fills: Stored[], label = text): HTMLButtonElement {
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    textContent: text,
    ariaLabel: label,
  });
  button.addEventListener("click", ({ detail: clicks }) => {
    // By the second click of a double one, another button may have taken the place of the first.
    if (clicks > 1) return;
    setFills(fills);
    field.dispatchEvent(new Event("input", { bubbles: true }));
    // The button is about to go. After a tap, focus would raise a phone's keyboard.
    if (clicks === 0) field.focus();
  });
  return button;
}

/** The least and greatest values, where an undeclared fill would be. */
function extremesOf({ dtype, elements }: Summary, { min, max, missing }: Extent): number[] {
  if (field.disabled || missing === elements) return [];
  // A double may only be near a 64-bit integer.
  return [...new Set([min, max])].filter(
    (end) => !/int64/.test(dtype) || Number.isSafeInteger(end),
  );
}

export function showFills(fills: Stored[], summary: Summary, outcome: Outcome): void {
  const { min, max } = outcome.stored;
  const extremes = extremesOf(summary, outcome.stored);
  const without = (fill: Stored): Stored[] => fills.filter((other) => !Object.is(other, fill));
  const removals = fills.map((fill) =>
    offer(`${spellExactly(fill)} ×`, without(fill), `Remove the fill ${spellExactly(fill)}`),
  );
  const additions = (fills.length < rules.maxFills() ? extremes : []).map((end) => {
    const name = end === min ? "least" : "greatest";
    const button = offer(`+ ${name}`, [...fills, end], `Add the ${name} value as a fill`);
    return Object.assign(button, { title: spellExactly(end) });
  });
  find("#fill-buttons").replaceChildren(...removals, ...additions);

  const own = parseFills(stated).map(spellExactly);
  const typed = outcome.unusedFills.filter((fill) => !own.includes(spellExactly(fill)));
  const advice = typed.flatMap((fill) => {
    // Nearness is by order of magnitude: −999 is a slip for −9999, not for 285.
    const isAbove = 2 * Math.asinh(Number(fill)) > Math.asinh(min) + Math.asinh(max);
    const nearest = extremes.at(isAbove ? -1 : 0);
    const finding = `No value equals ${spellExactly(fill)}. `;
    if (nearest === undefined || !outcome.outliers.includes(nearest)) return [finding];
    const text = `Use the nearest extreme, ${spellExactly(nearest)}`;
    return [finding, offer(text, [...without(fill), nearest]), " "];
  });
  find("#fill-advice").replaceChildren(...advice);
}

/** Takes away buttons that would bring back fills which the field no longer holds. */
export function clearFillButtons(): void {
  for (const id of ["#fill-buttons", "#fill-advice"]) find(id).replaceChildren();
}

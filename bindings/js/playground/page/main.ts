// Connects the page to the worker.
import { wrap } from "comlink";
import type { Settings } from "../array/settings";
import type { SampleName } from "../worker/samples";
import type { Outcome, Summary, Trial, Workbench } from "../worker/workbench";
import { stemOf } from "./commands";
import {
  amountsToTry,
  fitTo,
  onSettingsChange,
  readSettings,
  resetFor,
  showSteps,
} from "./controls";
import { find } from "./dom";
import { clearFillButtons, showFills } from "./fills";
import { spellExactly } from "./numbers";
import { drawPictures, onPanelsResize, pixelsFor } from "./panels";
import { drawPlot } from "./plot";
import { showArray, showOutcome, showProblem } from "./report";
import { chosenSlice, onSliceChange, resetSlices } from "./slices";
import { disableVariable, markShownVariable, onVariableChange, showVariables } from "./variables";

const worker = new Worker(new URL("../worker/workbench.ts", import.meta.url), { type: "module" });
const workbench = wrap<Workbench>(worker);
const picker = find<HTMLInputElement>("#picker");
const samples = [...document.querySelectorAll<HTMLButtonElement>("#samples button")];

let array: { name: string; summary: Summary; asItCame: boolean } | undefined;
let result: { settings: Settings; outcome: Outcome } | undefined;
let curve = { key: "", trials: [] as Trial[], untried: [] as number[] };

// Jobs run one at a time, most urgent first. A newer job replaces a waiting one of its kind.
const ORDER = ["open", "run", "draw", "saveEncoded", "saveDecoded", "plot"] as const;
const waiting = new Map<(typeof ORDER)[number], () => Promise<void>>();
let isWorking = false;

async function schedule(kind: (typeof ORDER)[number], job: () => Promise<void>): Promise<void> {
  waiting.set(kind, job);
  if (kind !== "plot") find("main").ariaBusy = "true";
  if (isWorking) return;
  isWorking = true;
  while (waiting.size > 0) {
    const next = ORDER.find((one) => waiting.has(one))!;
    const work = waiting.get(next)!;
    waiting.delete(next);
    find("main").ariaBusy = String(next !== "plot");
    await work().catch((error: Error) => showProblem(error.message));
  }
  isWorking = false;
  find("main").ariaBusy = "false";
}

function setResult(next: typeof result): void {
  result = next;
  document.body.classList.toggle("stale", !result);
  for (const button of document.querySelectorAll<HTMLButtonElement>("#downloads button"))
    button.disabled = !result;
}

function open(source: File | SampleName, variable?: string): void {
  const name = typeof source === "string" ? `${source}.npy` : source.name;
  showProblem("");
  schedule("open", async () => {
    // The list stays where the user has moved it since.
    const markIfLast = (): void => {
      if (!waiting.has("open")) markShownVariable();
    };
    const summary = await workbench.open(source, variable).catch((error: Error) => {
      if (variable !== undefined) disableVariable(source, variable);
      markIfLast();
      throw new Error(`Cannot open “${name}”: ${error.message}.`);
    });
    array = { name, summary, asItCame: true };
    curve.key = "";
    for (const button of samples) button.ariaPressed = String(button.value === source);
    showArray(name, summary);
    showVariables(source, summary);
    markIfLast();
    if (summary.variables?.passedOver) showProblem(`Cannot open ${summary.variables.passedOver}.`);
    resetFor(summary);
    resetSlices(summary);
    schedule("run", run);
  });
}

async function run(): Promise<void> {
  if (!array) return;
  try {
    const settings = readSettings();
    const outcome = await workbench.run(settings, array.asItCame);
    if (fitTo(outcome)) return await run();
    setResult({ settings, outcome });
    showOutcome(array.name, array.summary, settings, outcome);
    showSteps(outcome.stored);
    showFills(settings.fills, array.summary, outcome);
    const key = [
      settings.mode,
      settings.fills.map(spellExactly),
      settings.validRange,
      settings.keepExtremes,
    ].join(" ");
    if (key !== curve.key) curve = { key, trials: [], untried: amountsToTry() };
  } catch (error) {
    setResult(undefined);
    clearFillButtons();
    throw error;
  }
  schedule("draw", draw);
  schedule("plot", plot);
}

async function draw(): Promise<void> {
  if (!array || !result) return;
  const { planes, indices } = chosenSlice();
  const pictures = await workbench.pictures({ planes, indices, ...pixelsFor(planes) });
  drawPictures(planes, pictures, array.summary, result.outcome);
}

/** Draws the plot, then measures one more of its points. */
async function plot(): Promise<void> {
  if (!array || !result) return;
  const { settings, outcome } = result;
  const current = outcome.errors && {
    maxError: (outcome.percents ?? outcome.errors).max,
    size: outcome.size,
    series: outcome.isTransformed ? ("wavelet" as const) : settings.packing,
  };
  drawPlot({
    elements: array.summary.elements,
    trials: curve.trials,
    current,
    units: settings.mode === "pointwiseError" ? "% of each value" : array.summary.variable?.units,
    isDecoded: array.summary.config !== undefined,
  });
  const amount = curve.untried.pop();
  find("#plot").ariaBusy = String(amount !== undefined);
  if (amount === undefined) return;
  curve.trials.push(await workbench.trial({ ...settings, amount }));
  schedule("plot", plot);
}

/** What a download's name starts with: the file's stem, and the variable if there is one. */
function downloadStem({ name, summary }: NonNullable<typeof array>): string {
  const variable = summary.variable?.name.replace(/[^\p{L}\p{M}\p{N}_+-]+/gu, "_");
  return variable ? `${stemOf(name)}.${variable}` : stemOf(name);
}

function save(content: Blob, name: string): void {
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(content),
    download: name,
  });
  link.click();
  // The browser may still be asking where to put it.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

find("#save-encoded").addEventListener("click", () =>
  schedule("saveEncoded", async () => {
    if (array && result) save(result.outcome.encoded, `${downloadStem(array)}.lq`);
  }),
);
find("#save-decoded").addEventListener("click", () =>
  schedule("saveDecoded", async () => {
    if (!array || !result) return;
    const { content, extension } = await workbench.decodedFile();
    save(content, `${downloadStem(array)}.decoded.${extension}`);
  }),
);

onSettingsChange(() => {
  if (array) array.asItCame = false;
  showProblem("");
  schedule("run", run);
});
onSliceChange(() => schedule("draw", draw));
onVariableChange(open);
onPanelsResize(() => schedule("draw", draw));
for (const button of samples)
  button.addEventListener("click", () => open(button.value as SampleName));

find("#open").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  if (picker.files?.[0]) open(picker.files[0]);
  // Lets the same file be picked again.
  picker.value = "";
});
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  const [file, another] = event.dataTransfer?.files ?? [];
  document.body.classList.remove("dragging");
  if (!file) return;
  event.preventDefault();
  if (another) showProblem("Drop one file at a time.");
  else open(file);
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && showProblem(""));
find("#problem").addEventListener("click", () => getSelection()?.isCollapsed && showProblem(""));
worker.addEventListener("error", () => showProblem("The page's worker stopped. Reload the page."));

open("weather");

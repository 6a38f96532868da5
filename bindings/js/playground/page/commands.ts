// The shell command and the Python that do what the page does.
import type { Settings } from "../array/settings";
import type { Stored } from "../cf/attributes";
import type { Variable } from "../formats/variable";
import type { Summary } from "../worker/workbench";
import { KEYS } from "./config";
import { find, setText } from "./dom";
import { withUnits } from "./format";
import { spellExactly } from "./numbers";

/** A file's name without its extension. */
export function stemOf(name: string): string {
  return name.replace(/(?<=.)\.[^.]*$/, "");
}

/** Text as one word of a POSIX shell. */
function word(text: string): string {
  return /^[\w./-][\w./=+-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A file's name as a word that no command takes for an option. */
function path(name: string): string {
  return word(name.startsWith("-") ? `./${name}` : name);
}

/** Python reads JSON's strings as JSON does. */
const literal = (text: string): string => JSON.stringify(text);

const flagOf = ({ mode }: Settings): string => `--${KEYS[mode].replace("_", "-")}`;

const packingFlags = ({ packing, transform }: Settings): string =>
  `--packing ${packing}${transform ? ` --transform ${transform}` : ""}`;

function spellLimits(limits: (Stored | null)[], open: string): string[] {
  return limits.map((limit) => (limit === null ? open : spellExactly(limit)));
}

function encodeCommand(input: string, settings: Settings): string {
  const { fills, validRange, keepExtremes } = settings;
  return [
    `linquant encode ${path(input)} ${path(`${stemOf(input)}.lq`)}`,
    `${flagOf(settings)} ${spellExactly(settings.amount)} ${packingFlags(settings)}`,
    ...fills.map((fill) => `--fill-value=${spellExactly(fill)}`),
    ...(validRange ? [`--valid-range=${spellLimits(validRange, "null").join(",")}`] : []),
    ...(keepExtremes ? ["--keep-extremes"] : []),
  ].join(" ");
}

function shrinkCommand(file: string, variable: string, settings: Settings): string {
  const bound = `${variable.replace(/^\//, "")}=${spellExactly(settings.amount)}`;
  return [
    `linquant dataset shrink ${path(file)} ${path(`${stemOf(file)}.small.nc`)}`,
    `${flagOf(settings)} ${word(bound)} ${packingFlags(settings)}`,
  ].join(" ");
}

/** Whether the form protects values that the variable's attributes do not. */
function goesBeyond(variable: Variable, { fills, validRange = [null, null] }: Settings): boolean {
  const stated = variable.fills.map(spellExactly);
  const limits = spellLimits(variable.limits, "");
  return (
    fills.some((fill) => !stated.includes(spellExactly(fill))) ||
    spellLimits(validRange, "").some((limit, end) => limit && limit !== limits[end])
  );
}

/** What the numbers of a command on a packed variable's array are in physical units. */
function inPhysicalUnits({ variable }: Summary, settings: Settings, stored: Settings): string {
  if (!variable?.scaling) return "";
  const span = ({ validRange }: Settings): string =>
    spellLimits(validRange ?? [], "any").join(" to ");
  const parts = [
    "The array holds stored numbers",
    settings.mode === "absError" &&
      `a bound of ${withUnits(String(settings.amount), variable.units)} is ${stored.amount} of them`,
    settings.validRange &&
      `the range ${withUnits(span(settings), variable.units)} is ${span(stored)}`,
  ];
  // A line break in the units would end Python's comment.
  return `${parts.filter(Boolean).join("; ")}.`.replace(/\p{C}/gu, " ");
}

/** The command, and what it leaves unsaid. */
function shellFor(
  name: string,
  summary: Summary,
  settings: Settings,
  stored: Settings,
): [string, string] {
  const { variable, config } = summary;
  if (!variable && !config) return [encodeCommand(name, settings), ""];
  if (variable?.isNetcdf && settings.mode !== "bits" && !goesBeyond(variable, stored)) {
    const note =
      "Copies the whole file, with the fills and limits of its attributes, and keeps extremes.";
    return [shrinkCommand(variable.file, variable.name, settings), note];
  }
  const note = `First save the array with numpy.save. ${inPhysicalUnits(summary, settings, stored)}`;
  return [encodeCommand("ARRAY.npy", stored), note.trim()];
}

/** The import, and the lines that leave the stored numbers in `array`. */
function pythonReader(name: string, { variable, config, dtype }: Summary): [string, string] {
  if (config)
    return [
      "import pathlib",
      `array = linquant.decode(pathlib.Path(${literal(name)}).read_bytes())`,
    ];
  if (!variable) return ["import numpy", `array = numpy.load(${literal(name)})`];
  const [file, key] = [literal(variable.file), literal(variable.name)];
  const cast = variable.isCast ? `.astype("${dtype}")` : "";
  const read = `    array = file[${key}][...]${cast}`;
  return variable.format === "hdf5"
    ? ["import h5py", `with h5py.File(${file}) as file:\n${read}`]
    : [
        "import netCDF4",
        `with netCDF4.Dataset(${file}) as file:\n    file.set_auto_maskandscale(False)\n${read}`,
      ];
}

function pythonFor(name: string, summary: Summary, settings: Settings, comment: string): string {
  const { mode, packing, transform, fills, validRange, keepExtremes } = settings;
  const fillValue = fills.map(spellExactly).join(", ");
  const options = [
    `${KEYS[mode]}=${spellExactly(settings.amount)}`,
    `packing="${packing}"`,
    transform && `transform="${transform}"`,
    fillValue && `fill_value=${fills.length > 1 ? `[${fillValue}]` : fillValue}`,
    validRange && `valid_range=(${spellLimits(validRange, "None").join(", ")})`,
    keepExtremes && "keep_extremes=True",
  ].filter(Boolean);
  const [imports, read] = pythonReader(name, summary);
  const encode = `encoded = linquant.encode(array, ${options.join(", ")})`;
  return [`${imports}, linquant`, read, comment && `# ${comment}`, encode]
    .filter(Boolean)
    .join("\n");
}

export function showCommands(
  name: string,
  summary: Summary,
  settings: Settings,
  stored: Settings,
): void {
  const [command, note] = shellFor(name, summary, settings, stored);
  setText("#shell-line", command);
  setText("#shell-note", note);
  setText(
    "#python-line",
    pythonFor(name, summary, stored, inPhysicalUnits(summary, settings, stored)),
  );
}

/** A linquant file as it came is its own result, and may have settings that the form lacks. */
export function showCommandsAsItCame(name: string, config?: string): void {
  if (config) setText("#shell-line", `linquant encode ARRAY.npy ARRAY.lq --config ${word(config)}`);
  const read = `encoded = pathlib.Path(${literal(name)}).read_bytes()`;
  setText("#python-line", `import pathlib, linquant\n${read}\narray = linquant.decode(encoded)`);
}

for (const button of document.querySelectorAll<HTMLButtonElement>("#commands button")) {
  button.addEventListener("click", async () => {
    const line = find(`#${button.value}`);
    try {
      await navigator.clipboard.writeText(line.textContent);
      button.textContent = "Copied";
    } catch {
      // The clipboard is closed to a page that is served over plain HTTP.
      getSelection()?.selectAllChildren(line);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

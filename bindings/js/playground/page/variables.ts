// The list of a netCDF or HDF5 file's variables.
import type { Summary } from "../worker/workbench";
import { find } from "./dom";

const list = find<HTMLSelectElement>("#variable");
let shown: { file: File; name: string } | undefined;

export function showVariables(source: File | string, { variable, variables }: Summary): void {
  const isListed = source === shown?.file;
  shown = variable && source instanceof File ? { file: source, name: variable.name } : undefined;
  find("#variables").hidden = !shown;
  if (isListed) return;
  list.replaceChildren();
  for (const { name, dtype, shape } of variables?.choices ?? [])
    list.add(new Option(`${name} · ${dtype} · ${shape.join(" × ") || "one value"}`, name));
}

/** Lets the arrow keys pass a variable that cannot be opened. */
export function disableVariable(source: File | string, name: string): void {
  if (source !== shown?.file || name === shown.name) return;
  for (const option of list.options) if (option.value === name) option.disabled = true;
}

/** Points the list at the variable that is open, as after a choice that failed. */
export function markShownVariable(): void {
  list.value = shown?.name ?? "";
}

export function onVariableChange(listener: (file: File, name: string) => void): void {
  list.addEventListener("change", () => shown && listener(shown.file, list.value));
}

// Which values the fills and limits mark as missing.
import { type NdArray, resolveConfig } from "linquant";
import type { Settings, Stored } from "./settings";
import type { Values } from "./values";

function holds({ data }: NdArray, element: Uint8Array): boolean {
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  for (let start = 0; start < bytes.length; start += element.length) {
    let same = 0;
    while (same < element.length && bytes[start + same] === element[same]) same++;
    if (same === element.length) return true;
  }
  return false;
}

/** The fills whose bits no element has. */
export async function unusedFills(array: NdArray, fills: Stored[]): Promise<Stored[]> {
  const unused = [];
  for (const fillValue of fills) {
    const resolved = await resolveConfig({ absError: 0, fillValue }, array.dtype);
    if (!resolved.fills.some((element) => holds(array, element))) unused.push(fillValue);
  }
  return unused;
}

/** `values`, with those outside the limits missing. */
export function withinLimits(values: Values, limits: Settings["validRange"]): Values {
  if (!limits) return values;
  const [low, high] = [limits[0] ?? -Infinity, limits[1] ?? Infinity];
  const at = (index: number): number => {
    const value = values.at(index);
    const exact = values.exact?.[index] ?? value;
    return exact < low || exact > high ? Number.NaN : value;
  };
  return { ...values, at };
}

// Fills, limits and packing, from the attributes that the CF conventions name.
import type { Variable } from "../file";
import { type Entry, widthOf } from "./entry";

type Stored = number | bigint;

const PACKING = ["scale_factor", "add_offset"];

function numbersOf(entry: Entry, name: string): Stored[] {
  const attribute = entry.attribute(name);
  if (attribute === undefined) return [];
  if (typeof attribute !== "string") return attribute.numbers;
  return attribute.trim() && Number.isFinite(Number(attribute)) ? [Number(attribute)] : [];
}

/** The element that a fill stands for, if there is one. NaN needs no declaring. */
function asElement({ dtype }: Entry, fill: Stored): Stored[] {
  if (dtype.startsWith("float")) {
    const value = dtype === "float32" ? Math.fround(Number(fill)) : Number(fill);
    return Number.isFinite(value) ? [value] : [];
  }
  if (!Number.isInteger(Number(fill))) return [];
  const wrap = dtype.startsWith("u") ? BigInt.asUintN : BigInt.asIntN;
  if (wrap(8 * widthOf(dtype), BigInt(fill)) !== BigInt(fill)) return [];
  return [widthOf(dtype) === 8 ? BigInt(fill) : Number(fill)];
}

function limitsOf(entry: Entry, scale = 1, offset = 0): Variable["validRange"] {
  const isInteger = !entry.dtype.startsWith("float");
  const limits: (number | null)[] = [null, null];
  ["valid_min", "valid_max"].forEach((single, side) => {
    const isPair = numbersOf(entry, "valid_range").length === 2;
    const name = isPair ? "valid_range" : single;
    const given = Number(numbersOf(entry, name)[isPair ? side : 0]);
    const attribute = entry.attribute(name);
    // Float limits on packed integers are in unpacked units.
    const isUnpacked = isInteger && typeof attribute === "object" && attribute.isFloat;
    const end = isUnpacked && scale < 0 ? 1 - side : side;
    const stored = isUnpacked ? (given - offset) / scale : given;
    const inward = isUnpacked && scale !== 1 ? Math.round : end === 0 ? Math.ceil : Math.floor;
    const [limit] = asElement(entry, isInteger ? inward(stored) : stored);
    if (limit !== undefined && (!isInteger || Number.isSafeInteger(Number(limit))))
      limits[end] = Number(limit);
  });
  const [low = null, high = null] = limits;
  const isUsable = low === null ? high !== null : high === null || low <= high;
  return isUsable ? [low, high] : undefined;
}

/** netCDF-3 has only signed integers, and marks those that are meant as unsigned. */
export function withSign(entry: Entry): Entry {
  const isMarked = String(entry.attribute("_Unsigned")).toLowerCase() === "true";
  if (!isMarked || !entry.dtype.startsWith("int")) return entry;
  const bits = 8 * widthOf(entry.dtype);
  const attribute: Entry["attribute"] = (name) => {
    const found = entry.attribute(name);
    if (typeof found !== "object" || found.isFloat || PACKING.includes(name)) return found;
    const numbers = found.numbers.map((one) => (one < 0 ? BigInt.asUintN(bits, BigInt(one)) : one));
    return { ...found, numbers };
  };
  return { ...entry, dtype: `u${entry.dtype}` as Entry["dtype"], attribute };
}

export function describe(entry: Entry): Omit<Variable, "file" | "format"> {
  const fills = ["_FillValue", "missing_value"]
    .flatMap((name) => numbersOf(entry, name))
    .flatMap((fill) => asElement(entry, fill))
    .filter((fill, place, all) => all.findIndex((one) => Object.is(one, fill)) === place);
  const [scale, offset] = PACKING.map((name) =>
    numbersOf(entry, name).map(Number).find(Number.isFinite),
  );
  const units = entry.attribute("units");
  return {
    name: entry.name,
    fills,
    validRange: limitsOf(entry, scale, offset),
    scale,
    offset,
    units: typeof units === "string" ? units : undefined,
  };
}

// Which of a file's variables to open first.
import { countOf } from "../array/limits";
import type { Entry } from "./entry";

/** The attributes in which a variable names those that describe it. */
const REFERENCES = [
  "coordinates",
  "bounds",
  "climatology",
  "edges",
  "formula_terms",
  "cell_measures",
  "ancillary_variables",
  "grid_mapping",
];
/** What the attributes of a coordinate say. */
const MARKS = {
  axis: /^[XYZT]$/i,
  units: /^deg(rees?)?[ _]?(north|east|[NE])$|\ssince\s/i,
  standard_name: /^(grid_)?(latitude|longitude)$|_coordinate$/,
  _CoordinateAxisType: /./,
};
const CUSTOMARY = /(^|_)([xtuv]?(lat|lon|long)(2d)?|latitude|longitude|bnds|bounds)$/i;

const leafOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

function textOf(entry: Entry, key: string): string {
  const attribute = entry.attribute(key);
  return typeof attribute === "string" ? attribute.trim() : "";
}

/** Data before what describes it, then the largest first. */
export function byInterest(entries: Entry[]): Entry[] {
  const named = new Set(
    entries.flatMap((entry) =>
      REFERENCES.flatMap((key) => textOf(entry, key).split(/\s+/).map(leafOf))
        // Some writers list a variable among its own coordinates or terms.
        .filter((name) => name !== leafOf(entry.name)),
    ),
  );
  const describes = (entry: Entry): boolean =>
    entry.isAxis ||
    named.has(leafOf(entry.name)) ||
    CUSTOMARY.test(leafOf(entry.name)) ||
    Object.entries(MARKS).some(([key, mark]) => mark.test(textOf(entry, key)));
  return entries
    .map((entry) => ({ entry, rank: Number(describes(entry)), count: countOf(entry.shape) }))
    .sort((a, b) => a.rank - b.rank || b.count - a.count)
    .map(({ entry }) => entry);
}

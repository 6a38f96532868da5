import { readFileSync } from "node:fs";
import { join } from "node:path";

export const VECTORS = JSON.parse(
  readFileSync(join(import.meta.dirname, "../../../../host/conformance/vectors.json")),
);

/** The report of a host that passes every vector. */
export const ALL_PASS = {
  passed: VECTORS.cases.filter(({ dtype }) => !dtype.width).length,
  failures: [],
};

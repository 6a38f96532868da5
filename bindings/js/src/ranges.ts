// Turns the ranges that a read needs into few requests.
import type { Range } from "./origin.js";

// A browser sends this many requests at once to an HTTP/1.1 server. One more waits a round trip.
const CONNECTIONS = 6;
const MAX_BRIDGED_BYTES = 1 << 20;

function totalOf(ranges: Range[]): number {
  return ranges.reduce((sum, { start, end }) => sum + end - start, 0);
}

/** The same bytes in order, with ranges that touch as one. */
export function joined(ranges: Range[]): Range[] {
  const runs: Range[] = [];
  for (const { start, end } of [...ranges].sort((a, b) => a.start - b.start)) {
    const last = runs.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else if (start < end) runs.push({ start, end });
  }
  return runs;
}

/**
 * Reads through the shortest gaps between ordered `runs`, of those that `isFree` allows, if that
 * fits them all into one round trip and at most doubles their bytes.
 */
export function bridged(runs: Range[], isFree: (gap: Range) => boolean): Range[] {
  const excess = runs.length - CONNECTIONS;
  if (excess <= 0) return runs;
  const gaps = runs
    .slice(1)
    .map((run, at) => ({ start: runs[at]!.end, end: run.start }))
    .filter(isFree)
    .sort((a, b) => a.end - a.start - (b.end - b.start))
    .slice(0, excess);
  const isCheap = totalOf(gaps) <= Math.min(totalOf(runs), MAX_BRIDGED_BYTES);
  return gaps.length === excess && isCheap ? joined([...runs, ...gaps]) : runs;
}

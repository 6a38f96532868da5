// Fuzzes the playground's .npy reader: node tests/fuzz-npy.js SECONDS [SEED]
import assert from "node:assert/strict";
import { npyWith, readNpy, writeNpy } from "./rig/playground-files.js";

const TOKENS = [
  ..."{}()[],:'\" \n\t\0\\L-+.09<>|=\xff",
  "descr",
  "shape",
  "fortran_order",
  "True",
  "False",
  "'<f4'",
  "'>c16'",
  "b1",
  "u8",
  "f2",
  "constructor",
  "__proto__",
  "()",
  "0,",
  "1,".repeat(33),
  "4294967296,",
  "999999999999999,",
  "1e3",
  "0x1",
  " ".repeat(20000),
  "(".repeat(9000),
];
const SEEDS = [
  ["{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }   \n", 24],
  ["{'descr': '>c8', 'fortran_order': True, 'shape': (3L, 1L, 2L), }\n", 48],
  ['{"shape":(),"descr":"|b1","fortran_order":True}', 1],
  ["{'descr': '<u2', 'fortran_order': True, 'shape': (0, 7), }\n", 0],
];

const [seconds, seed = 1] = process.argv.slice(2).map(Number);
let state = seed;
function below(count) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * count);
}
const pick = (list) => list[below(list.length)];

// An input that gives a result not seen before is mutated further.
const corpus = [...SEEDS];
const results = new Set();
const count = { tried: 0, read: 0 };
for (const end = Date.now() + 1000 * seconds; Date.now() < end; count.tried++) {
  let [header, size] = pick(below(2) ? SEEDS : corpus);
  for (let edits = below(4); edits > 0; edits--) {
    const at = below(header.length + 1);
    header = (
      header.slice(0, at) +
      (below(4) ? pick(TOKENS) : "") +
      header.slice(at + below(3) ** 2)
    ).slice(0, 65535);
  }
  if (!below(8)) size = below(100);
  let file = npyWith(
    header,
    Buffer.alloc(size).map(() => below(2)),
  );
  if (!below(8)) file[6 + below(6)] = below(2) ? below(4) : below(256);
  if (!below(16)) file = file.subarray(0, below(file.length));

  const context = `input ${count.tried} of seed ${seed}: ${JSON.stringify(header.slice(0, 200))}`;
  const started = process.cpuUsage();
  const array = await readNpy(file).catch((error) => error);
  assert.ok(count.tried < 100 || process.cpuUsage(started).user < 1e6, `slow on ${context}`);
  if (array instanceof Error) {
    assert.ok(
      array.name === "Error" || (array.name === "LinquantError" && array.kind !== "trap"),
      `${array} on ${context}`,
    );
  } else {
    count.read++;
    assert.deepEqual(
      await readNpy(new Uint8Array(await writeNpy(array).arrayBuffer())),
      array,
      context,
    );
  }
  const result =
    array.message?.replace(/\d+|["'].*["']/g, "") ??
    `${array.dtype} ${array.shape.map((length) => Math.min(length, 2))}`;
  if (results.size < results.add(result).size) corpus.push([header, size]);
}
console.log(JSON.stringify({ ...count, results: results.size }));

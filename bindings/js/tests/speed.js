// Times this package on one thread, in MB/s of array data: node tests/speed.js FILE.npy
import { openAsBlob } from "node:fs";
import { decode, encode } from "linquant";
import { openFile } from "./rig/playground-files.js";

const { array } = await openFile(await openAsBlob(process.argv[2]));

async function speedOf(work) {
  let best = Number.POSITIVE_INFINITY;
  for (let round = 0; round < 200; round++) {
    const start = performance.now();
    await work();
    best = Math.min(best, performance.now() - start);
  }
  return Math.round(array.data.byteLength / best / 1e3);
}

for (const options of [
  { bits: 16, packing: "plain" },
  { relError: 1e-3, packing: "fast" },
  { relError: 1e-3, packing: "small" },
]) {
  const stream = await encode(array, options);
  console.log(
    options.packing,
    "encode",
    await speedOf(() => encode(array, options)),
    "decode",
    await speedOf(() => decode(stream)),
  );
}

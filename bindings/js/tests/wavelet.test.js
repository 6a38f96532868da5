import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { decode, encode, info, open } from "linquant";
import "linquant/zarrita";
import * as zarr from "zarrita";
import { crop, field } from "./rig/field.js";
import { program, run, scratchFolder } from "./rig/programs.js";

const WAVELET = { absError: 0.5, transform: "wavelet" };

test("the wavelet is smaller, keeps its promises, and gives the command line's bytes", async () => {
  const array = field(600, 700);
  array.data.fill(-9999, 7000, 9000).set([Number.NaN, Number.POSITIVE_INFINITY], 20_000);
  const stream = await encode(array, WAVELET);
  assert.ok(stream.length < (await encode(array, { absError: 0.5 })).length / 2);
  assert.equal(JSON.parse((await info(stream)).config).transform, "wavelet");
  const { data } = await decode(stream);
  const isKept = (value, at) =>
    value > 0 && value < 1000 ? Math.abs(value - data[at]) <= 0.5 : Object.is(value, data[at]);
  assert.ok(array.data.every(isKept));

  const folder = scratchFolder();
  writeFileSync(join(folder, "a.raw"), array.data);
  const command =
    "encode a.raw a.lq --dtype f32 --shape 600,700 --abs-error 0.5 --transform wavelet";
  run(program("LINQUANT_CLI"), command.split(" "), folder);
  assert.ok(readFileSync(join(folder, "a.lq")).equals(stream));
});

test("views, strides and offsets change nothing under the wavelet", async () => {
  const { data, shape } = field(90, 100);
  const stream = await encode({ data, shape }, WAVELET);
  const view = Float32Array.of(9, ...data).subarray(1);
  assert.deepEqual(await encode({ data: view, shape }, WAVELET), stream);
  const reversed = { data: data.toReversed(), shape, stride: [-100, -1], offset: 8999 };
  assert.deepEqual(await encode(reversed, WAVELET), stream);
  assert.deepEqual(await decode(Uint8Array.of(9, ...stream).subarray(1)), await decode(stream));
});

test("the largest tiles are read in parts, through a cache that is smaller than one", async () => {
  const smooth = { ...field(600, 700), data: Float64Array.from(field(600, 700).data) };
  const noise = {
    ...smooth,
    data: smooth.data.map((_, at) => Math.tan(at) * 10 ** ((at % 500) - 250)),
  };
  const region = [
    [500, 530],
    [490, 650],
  ];
  for (const [array, absError] of [
    [smooth, 0.5],
    [noise, 1e-300],
  ]) {
    const stream = await encode(array, { ...WAVELET, absError, tileShape: [512, 512] });
    const handle = await open(new Blob([stream]), { cacheBytes: 100 });
    assert.deepEqual((await handle.read({ region })).data, crop(await decode(stream), region));
  }
});

test("the wavelet goes with no other mode", async () => {
  for (const mode of [{ bits: 8 }, { pointwiseError: 0.1 }]) {
    const refusal = { kind: "invalid-config", message: /transform/ };
    await assert.rejects(encode(field(9, 9), { ...mode, transform: "wavelet" }), refusal);
  }
});

test("zarrita reads the wavelet, and refuses to write it", async () => {
  const shape = [90, 100];
  const stream = await encode(field(...shape), WAVELET);
  const expected = (await decode(stream)).data;
  for (const transform of [undefined, "wavelet"]) {
    const codecs = [{ name: "linquant", configuration: { abs_error: 0.5, transform } }];
    const store = new Map([["/c/0/0", stream]]);
    const array = await zarr.create(store, { shape, chunkShape: shape, dtype: "float32", codecs });
    assert.deepEqual((await zarr.get(array)).data, expected);
    assert.equal(await zarr.get(array, [70, 8]), expected[7008]);
    if (!transform) continue;
    await assert.rejects(zarr.set(array, [0, 0], 1), ({ cause }) => /shrink/.test(cause.message));
    assert.equal(store.get("/c/0/0"), stream);
  }
});

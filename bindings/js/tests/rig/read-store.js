// What a web page that uses zarrita would bundle.
import "linquant/zarrita";
import * as zarr from "zarrita";

/** The bytes of a 3-D array in C order. zarrita returns a transposed one in its stored order. */
export async function readStore(url) {
  const { data, shape, stride } = await zarr.get(
    await zarr.open(new zarr.FetchStore(url), { kind: "array" }),
  );
  const stored = new Uint8Array(data.buffer);
  const width = stored.length / data.length;
  return stored.map((_, at) => {
    const element = Math.floor(at / width);
    const index = [
      element / shape[2] / shape[1],
      (element / shape[2]) % shape[1],
      element % shape[2],
    ];
    return stored[
      width * index.reduce((sum, step, axis) => sum + Math.floor(step) * stride[axis], 0) +
        (at % width)
    ];
  });
}

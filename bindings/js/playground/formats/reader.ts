// The worker that reads one variable of one file.
import { expose, transfer } from "comlink";
import { shapeObstacle } from "../array/limits";
import { viewedDtype } from "../cf/attributes";
import type { Entry } from "./entry";
import { byInterest } from "./interest";

const READERS = { netcdf: () => import("./netcdf3"), hdf5: () => import("./hdf5") };

export type Format = keyof typeof READERS;

function refusalOf({ name, obstacle, shape }: Entry): string | undefined {
  const cause = obstacle ?? shapeObstacle(shape);
  return cause && `variable “${name}”: ${cause}`;
}

async function read(file: Blob, format: Format, name?: string) {
  const { entriesOf } = await READERS[format]().catch(() => {
    throw new Error("the reader for its format did not load; check the connection, and try again");
  });
  const entries = await entriesOf(file);
  const wanted =
    name === undefined ? byInterest(entries) : entries.filter((one) => one.name === name);
  if (!wanted[0]) throw new Error("it has no variable of integers or floats");
  const entry = wanted.find((one) => !refusalOf(one));
  if (!entry) throw new Error(refusalOf(wanted[0]));
  const bytes = await entry.read();
  // It awaits the codec's rules, and a worker that is still loading would miss its first message.
  const { meaningOf } = await import("../cf/meaning");
  const [meaning, isNetcdf] = [meaningOf(entry), !entry.lacksDimensions];
  const variable = {
    ...meaning,
    name: entry.name,
    isNetcdf,
    isCast: meaning.dtype !== entry.dtype,
  };
  const variables = {
    choices: entries.map((one) => ({ name: one.name, dtype: viewedDtype(one), shape: one.shape })),
    passedOver: refusalOf(wanted[0]),
  };
  const layout = { dtype: meaning.dtype, shape: entry.shape, endian: entry.endian };
  return transfer({ bytes, layout, variable, variables }, [bytes.buffer]);
}

export type Read = typeof read;

expose(read);

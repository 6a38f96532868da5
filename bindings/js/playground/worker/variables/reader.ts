// The worker that reads one variable of one file.
import { expose, transfer } from "comlink";
import { countOf, shapeObstacle } from "../limits";
import { describe, withSign } from "./attributes";
import type { Entry } from "./entry";

const READERS = { netcdf: () => import("./netcdf3"), hdf5: () => import("./hdf5") };
const COORDINATE = /(^|[/_])(lat|lon|latitude|longitude|bnds|bounds)$/i;

export type Format = keyof typeof READERS;

function refusalOf({ name, obstacle, shape }: Entry): string | undefined {
  const cause = obstacle ?? shapeObstacle(shape);
  return cause && `variable “${name}”: ${cause}`;
}

/** Data before coordinates, then the largest first. */
function byInterest(a: Entry, b: Entry): number {
  const rank = ({ name }: Entry): number => Number(COORDINATE.test(name));
  return rank(a) - rank(b) || countOf(b.shape) - countOf(a.shape);
}

async function read(file: Blob, format: Format, name?: string) {
  const { entriesOf } = await READERS[format]().catch(() => {
    throw new Error("the reader for its format did not load; check the connection, and try again");
  });
  const entries = (await entriesOf(file)).map(withSign);
  const wanted = entries.filter((one) => name === undefined || one.name === name).sort(byInterest);
  if (!wanted[0]) throw new Error("it has no variable of integers or floats");
  const entry = wanted.find((one) => !refusalOf(one));
  if (!entry) throw new Error(refusalOf(wanted[0]));
  const bytes = await entry.read();
  const { dtype, shape, endian } = entry;
  const variables = {
    choices: entries.map(({ name, dtype, shape }) => ({ name, dtype, shape })),
    passedOver: refusalOf(wanted[0]),
  };
  const layout = { dtype, shape, endian };
  return transfer({ bytes, layout, variable: describe(entry), variables }, [bytes.buffer]);
}

export type Read = typeof read;

expose(read);

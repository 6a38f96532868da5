// Tells from its first bytes what a dropped file is, and reads it.
import { decode, type Info, info, type NdArray } from "linquant";
import { NPY_MAGIC, readNpy } from "./npy";

const MAX_FILE_BYTES = 2 ** 30;
const MAX_ELEMENTS = 2 ** 27;
const LINQUANT_MAGIC = "\x89LQ";
const RESAVE = "save the array that you want with numpy.save";

const OTHER_FORMATS: [RegExp, string][] = [
  [/^$/, "it is empty"],
  [/^PK/, "it is a .npz or ZIP archive; unzip it, and open one of the .npy files inside"],
  [/^.\x8b/s, "it is compressed with gzip; unpack it first"],
  [/^(\x89HDF|CDF)/, `it is a netCDF or HDF5 file; ${RESAVE}`],
  [/^GRIB/, `it is a GRIB file; ${RESAVE}`],
  [/^version https:/, "it is a Git LFS pointer; run git lfs pull to get the file"],
  [/^.{2,6}NUMPY/s, "it is a .npy file that was rewritten as text; copy it again, as binary"],
];

/** A variable of a netCDF or HDF5 file. Fills and limits are stored numbers, as the array's are. */
export interface Variable {
  file: string;
  /** With its groups, as in `forecast/wind`. */
  name: string;
  fills: (number | bigint)[];
  validRange?: [number | null, number | null];
  scale?: number;
  offset?: number;
  units?: string;
}

/** An array, and the linquant stream or the variable that it came from, if any. */
export interface Opened {
  array: NdArray;
  variable?: Variable;
  stream?: { bytes: Uint8Array<ArrayBuffer>; info: Info };
}

function checkCount(shape: number[]): void {
  const count = shape.reduce((a, b) => a * b, 1);
  if (count === 0)
    throw new Error(`its shape is (${shape.join(", ")}), so there is nothing to show`);
  if (count > MAX_ELEMENTS) {
    throw new Error(
      `it has ${count} values, and this page takes ${MAX_ELEMENTS}; the command line has no limit`,
    );
  }
}

async function contentOf(file: Blob): Promise<Uint8Array<ArrayBuffer>> {
  if (file.size > MAX_FILE_BYTES)
    throw new Error("it is over this page's 1 GiB; the command line has no limit");
  return new Uint8Array(await file.arrayBuffer());
}

export async function openFile(file: Blob): Promise<Opened> {
  const first = await file
    .slice(0, 16)
    .arrayBuffer()
    .catch(() => {
      throw new Error("it cannot be read; it may be a folder, or have been moved");
    });
  const start = String.fromCharCode(...new Uint8Array(first));
  if (start.startsWith(NPY_MAGIC)) {
    const array = await readNpy(await contentOf(file));
    checkCount(array.shape);
    return { array };
  }
  if (start.startsWith(LINQUANT_MAGIC)) {
    const bytes = await contentOf(file);
    const stream = { bytes, info: await info(bytes, { headerOnly: true }) };
    checkCount(stream.info.shape);
    return { array: await decode(bytes), stream };
  }
  const other = OTHER_FORMATS.find(([pattern]) => pattern.test(start));
  throw new Error(other?.[1] ?? `it is neither a .npy file nor a linquant file; ${RESAVE}`);
}

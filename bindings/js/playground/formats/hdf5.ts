// HDF5 and netCDF-4, through h5wasm, which reads only the parts of the file that it needs.
import { Dataset, File as Hdf5File, ready } from "h5wasm";
import type { Dtype } from "linquant";
import { countOf } from "../array/limits";
import type { Attribute } from "../cf/attributes";
import type { Entry } from "./entry";

const hdf5 = await ready;
const { H5T_INTEGER, H5T_FLOAT, H5T_STRING } = hdf5.H5T_class_t;
// Deflate, shuffle, Fletcher-32, SZIP and scale-offset. N-bit values would come unconverted.
const FILTERS = [1, 2, 3, 4, 6];
const BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable";

/** Runs `work`, and puts HDF5's stack of errors into a sentence. */
function explained<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    const text = error instanceof Error ? error.message : String(error);
    const [, has, needs] = /truncated file: eof = (\d+).*stored_eof = (\d+)/.exec(text) ?? [];
    if (has) throw new Error(`it is cut short: it has ${has} of its ${needs} bytes`);
    const causes = [...text.matchAll(/#\d+: .* in \w+\(\): (.*)/g)];
    throw new Error(`it is damaged, or beyond this page's HDF5 (${causes.at(-1)?.[1] ?? text})`);
  }
}

/** The bytes that `read` puts at an address. h5wasm's own getters refuse float16. */
function bytesFrom(length: number, read: (address: bigint) => number): Uint8Array<ArrayBuffer> {
  const address = hdf5._malloc(length);
  if (address === 0) throw new Error(`the browser has no room for its ${length} bytes`);
  explained(() => read(BigInt(address)));
  const bytes = hdf5.HEAPU8.slice(address, address + length);
  hdf5._free(address);
  return bytes;
}

function attributeOf({ attrs, file_id, path }: Dataset, name: string): Attribute | undefined {
  const attribute = attrs[name];
  if (!attribute?.shape) return undefined;
  const { type, total_size } = attribute.metadata;
  const dtype = dtypeOf(attribute.metadata);
  if (type === H5T_STRING.value) return String(attribute.value);
  if (!dtype) return undefined;
  if (dtype === "float16") {
    const read = (address: bigint) => hdf5.get_attribute_data(file_id, path, name, address);
    const Halves = Reflect.get(globalThis, "Float16Array");
    if (!Halves) throw new Error(`its ${name} is a float16, which this browser lacks`);
    return { numbers: [...new Halves(bytesFrom(2 * total_size, read).buffer)], dtype };
  }
  const value = attribute.value as number | bigint | Iterable<number | bigint>;
  return { numbers: typeof value === "object" ? [...value] : [value], dtype };
}

function dtypeOf({ type, size, signed }: Dataset["metadata"]): Dtype | undefined {
  if (type === H5T_FLOAT.value && [2, 4, 8].includes(size)) return `float${8 * size}` as Dtype;
  if (type !== H5T_INTEGER.value || ![1, 2, 4, 8].includes(size)) return undefined;
  return `${signed ? "int" : "uint"}${8 * size}` as Dtype;
}

function obstacleOf({ filters, metadata }: Dataset): string | undefined {
  // HDF5 would give fill values in place of the files that it cannot see.
  if (metadata.virtual_sources?.length) return "it is a virtual dataset; open its sources";
  const filter = filters.find(({ id }) => !FILTERS.includes(id));
  if (!filter) return undefined;
  const label = filter.name ? `${filter.id} (${filter.name.split(";")[0]})` : filter.id;
  return `it needs HDF5 filter ${label}, which this page lacks; save it with gzip instead`;
}

function entryOf(dataset: Dataset): Entry[] {
  const { file_id, path, shape, metadata } = dataset;
  const dtype = dtypeOf(metadata);
  if (!dtype || !shape || String(attributeOf(dataset, "NAME")).startsWith(BARE_DIMENSION))
    return [];
  const read = (address: bigint) => hdf5.get_dataset_data(file_id, path, null, null, null, address);
  return [
    {
      name: path.slice(1),
      dtype,
      shape,
      endian: "little",
      lacksDimensions: !("DIMENSION_LIST" in dataset.attrs),
      isAxis: attributeOf(dataset, "CLASS") === "DIMENSION_SCALE",
      obstacle: obstacleOf(dataset),
      attribute: (name) => explained(() => attributeOf(dataset, name)),
      read: async () => bytesFrom(countOf(shape) * metadata.size, read),
    },
  ];
}

/** Works once in each worker. */
export async function entriesOf(file: Blob): Promise<Entry[]> {
  // Otherwise h5wasm only logs a failed read, and gives whatever was in memory.
  hdf5.activate_throwing_error_handler();
  hdf5.FS.mkdir("/opened");
  hdf5.FS.mount(hdf5.FS.filesystems.WORKERFS, { blobs: [{ name: "file", data: file }] }, "/opened");
  return explained(() => {
    const root = new Hdf5File("/opened/file", "r");
    return root.paths().flatMap((path) => {
      const item = root.get(path);
      return item instanceof Dataset ? entryOf(item) : [];
    });
  });
}

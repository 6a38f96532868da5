// What the readers of netCDF-3 and HDF5 have in common.
import type { Dtype } from "linquant";

export type Attribute = string | { numbers: (number | bigint)[]; isFloat: boolean };

/** A numeric variable whose values have not been read. */
export interface Entry {
  name: string;
  dtype: Dtype;
  shape: number[];
  endian: "little" | "big";
  /** True for HDF5 that is not netCDF-4. */
  lacksDimensions?: boolean;
  /** Why the reader cannot read it, if it cannot. */
  obstacle?: string;
  attribute(name: string): Attribute | undefined;
  read(): Promise<Uint8Array<ArrayBuffer>>;
}

export function widthOf(dtype: Dtype): number {
  return Number(dtype.replace(/\D+/, "")) / 8;
}

// What the readers of netCDF-3 and HDF5 have in common.
import type { Described } from "../cf/attributes";

/** A numeric variable whose values have not been read. */
export interface Entry extends Described {
  name: string;
  shape: number[];
  endian: "little" | "big";
  /** True for HDF5 that is not netCDF-4. */
  lacksDimensions?: boolean;
  /** Whether it gives the positions along a dimension. */
  isAxis: boolean;
  /** Why the reader cannot read it, if it cannot. */
  obstacle?: string;
  read(): Promise<Uint8Array<ArrayBuffer>>;
}

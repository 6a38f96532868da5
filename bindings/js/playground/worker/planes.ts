// Cuts an array into planes that can be drawn.

// A larger plane is thinned to this many rows and columns.
const MAX_SIDE = 1024;

/** An axis that is stepped through. */
export interface SliceAxis {
  /** Its number in the array; none for the two parts of a complex element. */
  axis?: number;
  length: number;
  stride: number;
}

/** How an array is shown: its last two axes that are longer than 1 form the plane. */
export interface Planes {
  rows: number;
  columns: number;
  /** The array has one long axis, which runs on from row to row. */
  wrapped: boolean;
  /** Elements in a plane. The last row of a wrapped one may be short. */
  elements: number;
  parts: number;
  slices: SliceAxis[];
}

export function planesOf(shape: number[], parts: number): Planes {
  const slices: SliceAxis[] = shape
    .map((length, axis) => ({
      axis,
      length,
      stride: shape.slice(axis + 1).reduce((a, b) => a * b, parts),
    }))
    .filter(({ length }) => length > 1);
  const [first = 1, second] = slices.splice(-2).map(({ length }) => length);
  if (parts > 1) slices.push({ length: parts, stride: 1 });
  const columns = second ?? Math.ceil(Math.sqrt((first * 4) / 3 - 1));
  const elements = first * (second ?? 1);
  return {
    rows: Math.ceil(elements / columns),
    columns,
    wrapped: !second,
    elements,
    parts,
    slices,
  };
}

/** Values of a plane, at the rows and columns listed. */
export interface Picture {
  rows: number[];
  columns: number[];
  values: Float64Array;
}

function thinned(length: number): number[] {
  const count = Math.min(length, MAX_SIDE);
  return Array.from({ length: count }, (_, at) => Math.floor((at * length) / count));
}

/** The plane at one index for each of `planes.slices`. */
export function pictureOf(
  planes: Planes,
  indices: number[],
  at: (index: number) => number,
): Picture {
  const start = planes.slices.reduce(
    (sum, { stride }, axis) => sum + stride * (indices[axis] ?? 0),
    0,
  );
  const [rows, columns] = [thinned(planes.rows), thinned(planes.columns)];
  const values = new Float64Array(rows.length * columns.length).map((_, pixel) => {
    const element =
      rows[Math.floor(pixel / columns.length)]! * planes.columns + columns[pixel % columns.length]!;
    return element < planes.elements ? at(start + element * planes.parts) : Number.NaN;
  });
  return { rows, columns, values };
}

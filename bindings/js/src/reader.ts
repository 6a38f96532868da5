// Reading ranges of a stream, from memory or from somewhere slow.

/** The bytes from `start` up to, but not including, `end`. */
export interface Range {
  start: number;
  end: number;
}

/** A stream that can be read at any position. */
export interface Reader {
  length: number;
  /** The bytes of each range; fewer where the stream ends first. */
  read(ranges: Range[]): Uint8Array[] | Promise<Uint8Array[]>;
}

/** A request costs more than this many bytes do: shorter gaps are read through, shorter reads padded. */
export const REQUEST_WORTH = 16 << 10;

// As many requests as a browser sends to one HTTP/1.1 server.
const PARALLEL_REQUESTS = 6;

/** A reader of bytes in memory. */
export function memoryReader(bytes: Uint8Array): Reader {
  return {
    length: bytes.length,
    read: (ranges) => ranges.map(({ start, end }) => bytes.subarray(start, end)),
  };
}

function coalesce(ranges: Range[]): Range[] {
  const joined: Range[] = [];
  for (const { start, end } of [...ranges].sort((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start - last.end <= REQUEST_WORTH) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return joined;
}

/** Bytes of a stream, and where they start. */
export interface Piece {
  start: number;
  bytes: Uint8Array;
}

/**
 * A reader that makes few calls to `request`, which must return at least the range asked for.
 * `held` is what has been read already.
 */
export function coalescingReader(
  length: number,
  request: (range: Range) => Promise<Piece>,
  held: Piece[] = [],
): Reader {
  const find = ({ start, end }: Range, pieces: Piece[]): Uint8Array | undefined => {
    if (start === end) return new Uint8Array(0);
    const piece = pieces.find((one) => one.start <= start && end <= one.start + one.bytes.length);
    return piece?.bytes.subarray(start - piece.start, end - piece.start);
  };
  // An index is read backwards from the end of a stream, and all else forwards.
  const pad = ({ start, end }: Range): Range => ({
    start: Math.max(0, Math.min(start, length - REQUEST_WORTH)),
    end: Math.min(length, Math.max(end, start + REQUEST_WORTH)),
  });
  let latest: Piece[] = [];
  return {
    length,
    async read(asked) {
      const ranges = asked.map(({ start, end }) => ({
        start: Math.min(start, length),
        end: Math.min(end, length),
      }));
      const known = [...held, ...latest];
      const queue = coalesce(ranges.filter((range) => !find(range, known))).map(pad);
      const fetched: Piece[] = [];
      const drain = async (): Promise<void> => {
        try {
          for (let next = queue.shift(); next; next = queue.shift()) {
            const piece = await request(next);
            fetched.push(piece);
            if (piece.bytes.length === length) break;
          }
        } finally {
          // After a failure, or an answer that holds everything, ask for no more.
          queue.length = 0;
        }
      };
      await Promise.all(Array.from({ length: PARALLEL_REQUESTS }, drain));
      if (fetched.length > 0) latest = fetched;
      known.push(...fetched);
      return ranges.map((range) => find(range, known)!);
    },
  };
}

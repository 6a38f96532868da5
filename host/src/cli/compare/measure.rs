//! Reads two arrays in step, in constant memory.

use std::io::{self, PipeWriter, Read};
use std::thread::{self, ScopedJoinHandle};

use anyhow::{Result, bail};

use super::slice::Slice;
use super::statistics::Statistics;
use crate::ArrayType;
use crate::cli::progress::Progress;

/// A multiple of 8, so that a `bitmask` is cut between bytes.
const CHUNK_ELEMENTS: u64 = 1 << 13;

/// Writes the elements of an array, little-endian and in C order.
pub type Elements<'a> = &'a mut (dyn FnMut(PipeWriter) -> Result<u64> + Send);

/// Adds two arrays of one type to `statistics`, and to the `slice` of a plot.
pub fn measure(
    arrays: [Elements<'_>; 2],
    array_type: &ArrayType,
    statistics: &mut Statistics,
    progress: Progress,
    mut slice: Option<&mut Slice>,
) -> Result<()> {
    thread::scope(|scope| {
        let (mut readers, mut writers) = (Vec::new(), Vec::new());
        for write in arrays {
            let (reader, writer) = io::pipe()?;
            readers.push(reader);
            writers.push(thread::Builder::new().spawn_scoped(scope, move || write(writer))?);
        }
        let (mut index, total) = (0, array_type.element_count());
        let mut chunks = [Vec::new(), Vec::new()];
        while index < total {
            let count = CHUNK_ELEMENTS.min(total - index);
            for (side, chunk) in chunks.iter_mut().enumerate() {
                chunk.resize((count * array_type.element().bits()).div_ceil(8) as usize, 0);
                if let Err(error) = readers[side].read_exact(chunk) {
                    // The other writer now fails too, but only because its pipe has closed.
                    drop(readers);
                    join(writers.swap_remove(side))?;
                    bail!("an array ended early: {error}");
                }
            }
            let [a, b] = &chunks;
            match slice.as_mut().filter(|slice| slice.may_hold(index..index + count)) {
                Some(slice) => {
                    let mut next = index;
                    statistics.add_each(a, b, count as usize, |pair| {
                        slice.add(next, pair);
                        next += 1;
                    });
                }
                None => statistics.add(a, b, count as usize),
            }
            index += count;
            progress.set(index, total);
        }
        drop(readers);
        writers.into_iter().try_for_each(join)
    })
}

fn join(writer: ScopedJoinHandle<'_, Result<u64>>) -> Result<()> {
    writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(drop)
}

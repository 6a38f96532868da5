//! Reads two arrays in step, in constant memory.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, ScopedJoinHandle};

use super::operand::Operand;
use super::results::Pair;
use super::statistics::Statistics;
use crate::array::ArrayType;
use crate::error::{Error, Result, error};
use crate::sandbox::Sandbox;

/// A multiple of 8, so that a `bitmask` is cut between bytes.
const CHUNK_ELEMENTS: u64 = 1 << 13;
/// Enough for a tile, so that the next can be decoded while this one is measured.
const CHUNKS_AHEAD: usize = 32;

type Visit<'a> = Box<dyn FnMut(u64, &Pair) + 'a>;

/// A caller who is shown some of the elements.
pub(crate) struct Watch<'a> {
    pub indices: Range<u64>,
    pub visit: Visit<'a>,
}

/// Adds two arrays of one type to `statistics`.
pub(crate) fn measure(
    sandbox: &Sandbox,
    (a, b): (&mut Operand<'_>, &mut Operand<'_>),
    array_type: &ArrayType,
    statistics: &mut Statistics,
    mut watch: Option<Watch<'_>>,
) -> Result<()> {
    let chunk_len = array_type.element().byte_len(CHUNK_ELEMENTS) as usize;
    let channel = || {
        let (sender, receiver) = mpsc::sync_channel(CHUNKS_AHEAD);
        (Chunker { chunk: Vec::new(), chunk_len, sender }, receiver)
    };
    // Progress is told on the calling thread alone.
    let (mut report, quiet) =
        (sandbox.progress(array_type.byte_len()), &sandbox.clone().with_progress(|_, _| {}));
    thread::scope(|scope| {
        let ((to_a, from_a), (to_b, from_b)) = (channel(), channel());
        let failed = |cause| Error::io("cannot start a thread", cause);
        let writers = [
            thread::Builder::new().spawn_scoped(scope, || to_a.pour(a, quiet)).map_err(failed)?,
            thread::Builder::new().spawn_scoped(scope, || to_b.pour(b, quiet)).map_err(failed)?,
        ];
        let total = array_type.element_count();
        for first in (0..total).step_by(CHUNK_ELEMENTS as usize) {
            let count = CHUNK_ELEMENTS.min(total - first);
            let (a, b) = match (from_a.recv(), from_b.recv()) {
                (Ok(a), Ok(b)) => (a, b),
                (a, _) => {
                    // The other writer now fails too, but only because nothing listens to it.
                    drop((from_a, from_b));
                    let [of_a, of_b] = writers.map(join);
                    if a.is_err() { of_a } else { of_b }?;
                    return Err(changed());
                }
            };
            let len = array_type.element().byte_len(count);
            if a.len() as u64 != len || b.len() as u64 != len {
                return Err(changed());
            }
            let overlaps =
                |it: &&mut Watch| it.indices.start < first + count && first < it.indices.end;
            match watch.as_mut().filter(overlaps) {
                Some(Watch { indices, visit }) => {
                    let mut index = first;
                    statistics.add_each(&a, &b, count as usize, |pair| {
                        if indices.contains(&index) {
                            visit(index, pair);
                        }
                        index += 1;
                    });
                }
                None => statistics.add(&a, &b, count as usize),
            }
            report(len);
        }
        drop((from_a, from_b));
        writers.into_iter().try_for_each(join)
    })
}

fn changed() -> Error {
    error!(InvalidInput, "an array changed while it was being read")
}

fn join(writer: ScopedJoinHandle<'_, Result<()>>) -> Result<()> {
    writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Cuts what is written into chunks of one length. Unlike a pipe, it can raise no `SIGPIPE`.
struct Chunker {
    chunk: Vec<u8>,
    chunk_len: usize,
    sender: SyncSender<Vec<u8>>,
}

impl Chunker {
    fn pour(mut self, operand: &mut Operand<'_>, sandbox: &Sandbox) -> Result<()> {
        operand.write_elements(sandbox, &mut self)?;
        if !self.chunk.is_empty() {
            self.send()?;
        }
        Ok(())
    }

    fn send(&mut self) -> io::Result<()> {
        let chunk = std::mem::take(&mut self.chunk);
        self.sender.send(chunk).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for Chunker {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(self.chunk_len - self.chunk.len());
        self.chunk.extend_from_slice(&bytes[..count]);
        if self.chunk.len() == self.chunk_len {
            self.send()?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

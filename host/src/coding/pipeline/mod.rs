//! One pass over the tiles of an array, on one thread or several.
//!
//! The calling thread steers, reads and writes, and runs tiles when it has nothing else to do.
//! Results are taken in order, so output and errors do not depend on the number of threads.

mod board;
mod job;
mod schedule;

use std::borrow::Cow;
use std::thread::{self, Scope, ScopedJoinHandle};

use self::board::{Board, Finished, Task};
pub(crate) use self::job::{Input, Job, Steering};
use self::schedule::Schedule;
use crate::array::dtype::{Dtype, Element};
use crate::array::layout::{Strided, append, copy_bytes};
use crate::error::{Result, ensure, error};
use crate::sandbox::guest::{InputBytes, Linquant, Object, TileFunction};
use crate::sandbox::instances::Lease;
use crate::sandbox::runtime::fork;

/// How many tiles each thread may be ahead of the one that is awaited.
const LOOKAHEAD: usize = 4;
/// Further tiles, if they hold no copy of their input. On a busy machine this lets work go on while
/// the thread with the awaited tile has no core.
const BORROWED_LOOKAHEAD: u64 = 64;
/// The most bytes of elements in those further tiles, whose results are held until their turn.
const BORROWED_BYTES: u64 = 32 << 20;

pub(crate) struct Pass<'a> {
    pub function: TileFunction,
    pub object: Object,
    pub element: Element,
    /// Where any thread stores decoded tiles: writable memory of the type that the jobs cover.
    pub destination: Option<&'a Strided>,
}

impl Pass<'_> {
    /// Runs every tile, with a further thread for each of the `helpers`, and reports the bytes of
    /// elements in each.
    pub fn run<'a>(
        &self,
        guest: &mut Linquant<'_>,
        helpers: &mut [Lease],
        steering: &mut dyn Steering<'a>,
        report: &mut dyn FnMut(u64),
    ) -> Result<()> {
        let plan = guest.plan(self.object)?;
        let mut schedule = Schedule::new(steering);
        if helpers.is_empty() {
            while let Some(job) = schedule.next(guest)? {
                let mut deliver = |output: &[u8]| schedule.deliver(&job.place, output);
                let note = self.run_tile(guest, &plan, &job, &mut deliver)?;
                schedule.close(note, |note| guest.absorb(self.object, note))?;
                report(self.element.byte_len(job.place.count()));
            }
            return Ok(());
        }
        let (board, least_lookahead) = (Board::default(), LOOKAHEAD * (helpers.len() + 1));
        thread::scope(|scope| {
            let _crew = Crew::start(scope, &board, helpers, self, &plan);
            let (mut posted, mut taken, mut ending) = (0, 0, None);
            let mut lookahead = least_lookahead;
            loop {
                while ending.is_none() && posted - taken < lookahead {
                    match schedule.next(guest) {
                        Ok(Some(job)) => {
                            if !matches!(job.input, Input::Bytes(Cow::Owned(_))) {
                                let fitting = BORROWED_BYTES
                                    / self.element.byte_len(job.place.count()).max(1);
                                lookahead =
                                    least_lookahead + fitting.min(BORROWED_LOOKAHEAD) as usize;
                            }
                            if let Some(destination) = self.destination {
                                destination.prepare_to_write(&job.place);
                            }
                            posted = board.post(job);
                        }
                        end => ending = Some(end.map(drop)),
                    }
                }
                if let Some(ending) = ending.take_if(|_| taken == posted) {
                    return ending;
                }
                let finished = match board.next_task() {
                    Task::Take(finished) => finished?,
                    Task::RunAhead(number, job) => {
                        board.finish(number, self.run_ahead(guest, &plan, job));
                        continue;
                    }
                    Task::RunInTurn(job) => {
                        let mut deliver = |output: &[u8]| schedule.deliver(&job.place, output);
                        let note = self.run_tile(guest, &plan, &job, &mut deliver)?;
                        Finished { place: job.place, output: None, note }
                    }
                };
                if let Some(output) = &finished.output {
                    schedule.deliver(&finished.place, output)?;
                }
                // A decoder that has failed further on takes no notes. The tiles before that point
                // are still run, for one of them may hold an earlier error.
                schedule.close(finished.note, |note| match (self.function, &ending) {
                    (TileFunction::Decode, Some(Err(_))) => Ok(()),
                    _ => guest.absorb(self.object, note),
                })?;
                report(self.element.byte_len(finished.place.count()));
                taken += 1;
            }
        })
    }

    fn run_ahead(&self, guest: &mut Linquant<'_>, plan: &[u8], job: Job<'_>) -> Result<Finished> {
        let mut output = None;
        let note = self.run_tile(guest, plan, &job, &mut |bytes| {
            append(bytes, output.insert(Vec::new()));
            Ok(())
        })?;
        Ok(Finished { place: job.place, output, note })
    }

    fn run_tile(
        &self,
        guest: &mut Linquant<'_>,
        plan: &[u8],
        job: &Job<'_>,
        deliver: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let size = self.element.byte_len(job.place.count());
        let input = match &job.input {
            Input::Bytes(bytes) => {
                InputBytes { len: bytes.len(), write: &|to| copy_bytes(bytes, to) }
            }
            Input::Gathered(bytes, own) => {
                InputBytes { len: own.len(), write: &|to| copy_bytes(&bytes[own.clone()], to) }
            }
            Input::Elements(view) => InputBytes {
                len: size as usize,
                // SAFETY: a job's place is within its array, which the view borrows.
                write: &|to| unsafe { view.memory().read_into(&job.place, to) },
            },
        };
        let note = guest.tile(self.function, (plan, job.index, input), &mut |output| {
            if let TileFunction::Decode = self.function {
                check_elements(self.element, job.place.count(), output)?;
            }
            let Some(destination) = self.destination else { return deliver(output) };
            // SAFETY: a job's place is within the destination, and no other job's overlaps it.
            unsafe { destination.write(&job.place, output) };
            Ok(())
        })?;
        guest.store.credit(size);
        Ok(note)
    }
}

/// Checks a decoded tile. Any `bool` but 0 or 1 would be undefined behaviour in the caller.
pub(crate) fn check_elements(element: Element, count: u64, bytes: &[u8]) -> Result<()> {
    let (found, expected) = (bytes.len() as u64, element.byte_len(count));
    ensure!(
        found == expected,
        ComponentFault,
        "the component returned {found} bytes for a tile of {expected}"
    );
    let stray_bits = match element.dtype() {
        Some(Dtype::Bool) => bytes.iter().fold(0, |all, byte| all | byte) & !1,
        Some(Dtype::Bitmask) if !count.is_multiple_of(8) => bytes[bytes.len() - 1] << (count % 8),
        _ => 0,
    };
    ensure!(
        stray_bits == 0,
        ComponentFault,
        "the component returned stray bits in {element} values"
    );
    Ok(())
}

/// The further threads of a pass. Dropping it ends them.
struct Crew<'scope, 'a> {
    board: &'scope Board<'a>,
    threads: Vec<ScopedJoinHandle<'scope, ()>>,
}

impl<'scope, 'a> Crew<'scope, 'a> {
    fn start(
        scope: &'scope Scope<'scope, '_>,
        board: &'scope Board<'a>,
        helpers: &'scope mut [Lease],
        pass: &'scope Pass<'_>,
        plan: &'scope [u8],
    ) -> Self {
        let delay = fork::delay();
        let spawn = |helper: &'scope mut Lease| {
            let starting = delay.share();
            let work = move || {
                drop(starting);
                while let Some((number, job)) = board.next_job() {
                    let run = || helper.run_tiles(|it| pass.run_ahead(it, plan, job));
                    // Otherwise a panic would leave the calling thread waiting for ever.
                    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run))
                        .unwrap_or_else(|_| {
                            Err(error!(ComponentFault, "a tile's thread panicked"))
                        });
                    board.finish(number, result);
                }
            };
            // If there are no threads to be had, the calling one does the work.
            thread::Builder::new().name("linquant".into()).spawn_scoped(scope, work).ok()
        };
        Self { board, threads: helpers.iter_mut().map_while(spawn).collect() }
    }
}

impl Drop for Crew<'_, '_> {
    fn drop(&mut self) {
        // The end of a thread takes locks, as its start does.
        let _delay = fork::delay();
        self.board.close();
        for thread in self.threads.drain(..) {
            let _panics_are_caught = thread.join();
        }
    }
}

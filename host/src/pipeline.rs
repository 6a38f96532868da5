//! One pass over the tiles of an array, on one thread or several.
//!
//! The calling thread steers, reads and writes, and runs tiles when it has nothing else to do.
//! Results are taken in order, so output and errors do not depend on the number of threads.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope, ScopedJoinHandle};

use crate::dtype::{Dtype, Element};
use crate::error::{Result, ensure, error};
use crate::guest::{InputBytes, Linquant, Object, TileFunction};
use crate::instances::Lease;
use crate::layout::{Place, Strided, View, append, copy_bytes};
use crate::runtime::fork;

/// How many tiles each thread may be ahead of the one that is awaited.
const LOOKAHEAD: usize = 4;
/// Further tiles, if they hold no copy of their input. On a busy machine this lets work go on while
/// the thread with the awaited tile has no core.
const BORROWED_LOOKAHEAD: usize = 64;

/// A tile to run. A [`Coverage`](crate::layout::Coverage) must have accepted its place.
pub(crate) struct Job<'a> {
    pub index: u64,
    pub place: Place,
    pub input: Input<'a>,
}

pub(crate) enum Input<'a> {
    Bytes(Cow<'a, [u8]>),
    /// The job's place in this array.
    Elements(&'a View<'a>),
}

/// The part of a pass that stays on the calling thread.
pub(crate) trait Steering<'a> {
    fn next(&mut self, guest: &mut Linquant<'_>) -> Result<Option<Job<'a>>>;

    /// Takes each tile's output in order, unless the pass has a destination.
    fn deliver(&mut self, place: &Place, output: &[u8]) -> Result<()>;
}

pub(crate) struct Pass<'a> {
    pub function: TileFunction,
    pub object: Object,
    pub element: Element,
    /// Where any thread stores decoded tiles: writable memory of the type that the jobs cover.
    pub destination: Option<&'a Strided>,
}

/// A tile that has been run ahead of its turn.
struct Finished {
    place: Place,
    output: Option<Vec<u8>>,
    note: Vec<u8>,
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
        if helpers.is_empty() {
            while let Some(job) = steering.next(guest)? {
                let mut deliver = |output: &[u8]| steering.deliver(&job.place, output);
                let note = self.run_tile(guest, &plan, &job, &mut deliver)?;
                guest.absorb(self.object, &note)?;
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
                    match steering.next(guest) {
                        Ok(Some(job)) => {
                            if !matches!(job.input, Input::Bytes(Cow::Owned(_))) {
                                lookahead = least_lookahead + BORROWED_LOOKAHEAD;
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
                        let mut deliver = |output: &[u8]| steering.deliver(&job.place, output);
                        let note = self.run_tile(guest, &plan, &job, &mut deliver)?;
                        Finished { place: job.place, output: None, note }
                    }
                };
                if let Some(output) = &finished.output {
                    steering.deliver(&finished.place, output)?;
                }
                // A decoder that has failed further on takes no notes. The tiles before that point
                // are still run, for one of them may hold an earlier error.
                if !matches!((self.function, &ending), (TileFunction::Decode, Some(Err(_)))) {
                    guest.absorb(self.object, &finished.note)?;
                }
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
            Input::Elements(view) => InputBytes {
                len: size as usize,
                // SAFETY: a job's place is within its array.
                write: &|to| unsafe { view.read_into(&job.place, to) },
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

/// Where jobs wait for a thread, and results for their turn.
#[derive(Default)]
struct Board<'a> {
    state: Mutex<BoardState<'a>>,
    job_posted: Condvar,
    result_posted: Condvar,
}

#[derive(Default)]
struct BoardState<'a> {
    jobs: VecDeque<(usize, Job<'a>)>,
    /// A slot for each job from number `turn` on.
    results: VecDeque<Option<Result<Finished>>>,
    turn: usize,
    is_closed: bool,
}

/// What the calling thread does next.
enum Task<'a> {
    Take(Result<Finished>),
    RunInTurn(Job<'a>),
    RunAhead(usize, Job<'a>),
}

impl<'a> Board<'a> {
    fn lock(&self) -> MutexGuard<'_, BoardState<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the number of jobs posted so far.
    fn post(&self, job: Job<'a>) -> usize {
        let mut state = self.lock();
        let number = state.turn + state.results.len();
        state.jobs.push_back((number, job));
        state.results.push_back(None);
        drop(state);
        self.job_posted.notify_one();
        number + 1
    }

    fn finish(&self, number: usize, result: Result<Finished>) {
        let mut state = self.lock();
        let slot = number - state.turn;
        state.results[slot] = Some(result);
        drop(state);
        self.result_posted.notify_one();
    }

    /// There must be a job whose result has not been taken.
    fn next_task(&self) -> Task<'a> {
        let mut state = self.lock();
        let task = loop {
            if let Some(result) = state.results[0].take() {
                break Task::Take(result);
            }
            match state.jobs.pop_front() {
                Some((number, job)) if number == state.turn => break Task::RunInTurn(job),
                Some((number, job)) => return Task::RunAhead(number, job),
                None => {
                    state = self.result_posted.wait(state).unwrap_or_else(PoisonError::into_inner)
                }
            }
        };
        state.results.pop_front();
        state.turn += 1;
        task
    }

    fn next_job(&self) -> Option<(usize, Job<'a>)> {
        let is_idle = |state: &mut BoardState<'a>| state.jobs.is_empty() && !state.is_closed;
        let state = self.job_posted.wait_while(self.lock(), is_idle);
        state.unwrap_or_else(PoisonError::into_inner).jobs.pop_front()
    }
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
        let mut state = self.board.lock();
        state.jobs.clear();
        state.is_closed = true;
        drop(state);
        self.board.job_posted.notify_all();
        for thread in self.threads.drain(..) {
            let _panics_are_caught = thread.join();
        }
    }
}

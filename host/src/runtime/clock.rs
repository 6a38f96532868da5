//! The clock that times instances: one thread for the process, alive only while it is needed.
//!
//! Time is counted in its ticks, not read from the system, so a process that is suspended and
//! resumed is not charged for the pause.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use wasmtime::{Engine, EngineWeak};

use super::fork;
use crate::error::{Result, error};

pub(super) const TICK: Duration = Duration::from_millis(10);
/// The thread ends after this many ticks with no instance in use.
const IDLE_TICKS: u32 = 100;

static NOW: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static LAP_START: Cell<u64> = const { Cell::new(0) };
}

/// The ticks since this thread last asked.
pub(super) fn lap() -> u64 {
    let now = NOW.load(Relaxed);
    now - LAP_START.replace(now)
}

/// Does the host's own work in the middle of a call, and leaves its ticks out of the lap.
pub(crate) fn uncharged<T>(work: impl FnOnce() -> T) -> T {
    let so_far = lap();
    let result = work();
    LAP_START.set(NOW.load(Relaxed) - so_far);
    result
}

struct Clock {
    engines: Vec<EngineWeak>,
    /// The process that the fields below describe: threads stay behind in a fork.
    generation: u64,
    users: usize,
    /// Ticks since the last user left; `None` if there is no thread.
    idle_ticks: Option<u32>,
}

fn with_clock<T>(action: impl FnOnce(&mut Clock) -> T) -> T {
    static CLOCK: Mutex<Clock> =
        Mutex::new(Clock { engines: Vec::new(), generation: 0, users: 0, idle_ticks: None });
    let _delay = fork::delay();
    let mut clock = CLOCK.lock().unwrap_or_else(PoisonError::into_inner);
    if clock.generation != fork::generation() {
        (clock.generation, clock.users, clock.idle_ticks) = (fork::generation(), 0, None);
    }
    action(&mut clock)
}

/// Has every tick interrupt the engine's instances.
pub(crate) fn drive(engine: &Engine) {
    with_clock(|clock| clock.engines.push(engine.weak()));
}

/// The clock ticks for as long as this lives.
pub(crate) struct Ticking {
    generation: u64,
}

impl Ticking {
    pub fn start() -> Result<Self> {
        with_clock(|clock| {
            if clock.idle_ticks.is_none() {
                spawn()?;
            }
            (clock.users, clock.idle_ticks) = (clock.users + 1, Some(0));
            Ok(Self { generation: clock.generation })
        })
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        with_clock(|clock| clock.users -= usize::from(clock.generation == self.generation));
    }
}

fn spawn() -> Result<()> {
    let starting = fork::delay().share();
    let run = move || {
        drop(starting);
        while tick() {}
    };
    match thread::Builder::new().name("linquant-clock".into()).spawn(run) {
        Ok(_detached) => Ok(()),
        Err(cause) => Err(error!(
            LimitExceeded,
            "cannot start the thread that keeps the time limit: {cause}; turn the limit off"
        )),
    }
}

/// Waits for the next tick and gives it. Returns whether the clock is still needed.
fn tick() -> bool {
    thread::sleep(TICK);
    NOW.fetch_add(1, Relaxed);
    with_clock(|clock| {
        clock.engines.retain(|engine| engine.upgrade().inspect(Engine::increment_epoch).is_some());
        let idle_ticks = if clock.users > 0 { Some(0) } else { clock.idle_ticks.map(|n| n + 1) };
        clock.idle_ticks = idle_ticks.filter(|&ticks| ticks < IDLE_TICKS);
        clock.idle_ticks.is_some()
    })
}

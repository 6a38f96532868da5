//! Instances kept between operations, and the clock that times them.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;

use wasmtime::component::InstancePre;

use super::fork;
use super::store::{Confined, State, TICK};
use crate::error::{Result, error};
use crate::guest::{Guest, Interface};
use crate::limits::Limits;

const MAX_IDLE: usize = 32;
/// The clock's thread ends after this many ticks with no instance in use.
const IDLE_TICKS: u32 = 100;

/// The instances of one compiled component.
pub(super) struct Pool {
    component: InstancePre<State>,
    interface: Interface,
    shared: Mutex<Shared>,
}

#[derive(Default)]
struct Shared {
    #[expect(clippy::vec_box, reason = "a guest is large, and moves twice in each operation")]
    idle: Vec<Box<Guest>>,
    /// The process that the fields below describe: threads stay behind in a fork.
    generation: u64,
    leases: usize,
    /// Ticks since the last lease began or was out; `None` if the clock is not running.
    quiet_ticks: Option<u32>,
}

impl Pool {
    pub fn new(component: InstancePre<State>, interface: Interface) -> Self {
        Self { component, interface, shared: Mutex::default() }
    }

    /// An instance for one operation: a kept one if there is any.
    pub fn lease(self: &Arc<Self>, limits: Limits) -> Result<Lease> {
        let _delay = fork::delay();
        let kept = self.with_shared(|shared| {
            if limits.timeout.is_some() && shared.quiet_ticks.is_none() {
                self.start_clock()?;
            }
            shared.quiet_ticks = limits.timeout.map(|_| 0);
            shared.leases += 1;
            Ok::<_, crate::Error>(shared.idle.pop())
        })?;
        let mut lease =
            Lease { guest: None, pool: Some(self.clone()), generation: fork::generation() };
        let kept = kept.and_then(|mut guest| guest.store.begin(limits).then_some(guest));
        lease.guest = Some(match kept {
            Some(guest) => guest,
            None => {
                let (store, instance) = Confined::instantiate(&self.component, limits)?;
                Box::new(Guest::new(store, &instance, self.interface)?)
            }
        });
        Ok(lease)
    }

    fn with_shared<T>(&self, action: impl FnOnce(&mut Shared) -> T) -> T {
        let _delay = fork::delay();
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        if shared.generation != fork::generation() {
            (shared.generation, shared.leases, shared.quiet_ticks) = (fork::generation(), 0, None);
        }
        action(&mut shared)
    }

    fn start_clock(self: &Arc<Self>) -> Result<()> {
        let (pool, starting) = (Arc::downgrade(self), fork::delay().share());
        let clock = move || {
            drop(starting);
            while tick(&pool) {}
        };
        match thread::Builder::new().name("linquant-clock".into()).spawn(clock) {
            Ok(_detached) => Ok(()),
            Err(cause) => Err(error!(
                LimitExceeded,
                "cannot start the thread that keeps the time limit: {cause}; turn the limit off"
            )),
        }
    }
}

/// Waits for the next tick and gives it. Returns whether the clock is still needed.
fn tick(pool: &Weak<Pool>) -> bool {
    thread::sleep(TICK);
    let _delay = fork::delay();
    pool.upgrade().is_some_and(|pool| {
        pool.component.engine().increment_epoch();
        pool.with_shared(|shared| {
            let quiet = if shared.leases > 0 { Some(0) } else { shared.quiet_ticks.map(|n| n + 1) };
            shared.quiet_ticks = quiet.filter(|&ticks| ticks < IDLE_TICKS);
            shared.quiet_ticks.is_some()
        })
    })
}

/// The use of an instance. It goes back to its pool when dropped, if it is still fit.
pub(crate) struct Lease {
    // Both are options only so that they can be dropped while forks are delayed.
    guest: Option<Box<Guest>>,
    pool: Option<Arc<Pool>>,
    generation: u64,
}

impl Deref for Lease {
    type Target = Guest;

    fn deref(&self) -> &Guest {
        self.guest.as_ref().expect("a lease has its guest until it is dropped")
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Guest {
        self.guest.as_mut().expect("a lease has its guest until it is dropped")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let is_fit = self.guest.as_mut().is_some_and(|guest| guest.store.end());
        let _delay = fork::delay();
        let (mut guest, Some(pool)) = (self.guest.take(), self.pool.take()) else { return };
        pool.with_shared(|shared| {
            shared.leases -= usize::from(shared.generation == self.generation);
            if is_fit && shared.idle.len() < MAX_IDLE {
                shared.idle.extend(guest.take());
            }
        });
    }
}

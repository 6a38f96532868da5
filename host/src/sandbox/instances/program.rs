//! A component, compiled in whichever ways its callers' limits and the process turn out to need.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wasmtime::{Engine, component::Component};

use super::pool::{Lease, Pool};
use crate::error::{Error, Result};
use crate::sandbox::guest::Interface;
use crate::sandbox::limits::Limits;
use crate::sandbox::runtime::clock::{self, Clock};
use crate::sandbox::runtime::{
    CacheEntry, Linked, Settings, addresses_are_scarce, fork, precompiled,
};

/// The built-in component, for other hosts to load.
pub const COMPONENT: &[u8] = include_bytes!("../../../component.wasm");

pub(crate) enum Origin {
    BuiltIn,
    Foreign { wasm: Vec<u8>, sha256: String },
}

pub(crate) struct Program {
    origin: Origin,
    interpreted: bool,
    cache_folder: Option<PathBuf>,
    is_compact: AtomicBool,
    /// By whether the code is timed, then by whether it is compact.
    pools: [[OnceLock<Arc<Pool>>; 2]; 2],
    compiling: Mutex<()>,
}

impl Program {
    pub fn new(origin: Origin, interpreted: bool, cache_folder: Option<PathBuf>) -> Self {
        Self {
            origin,
            interpreted,
            cache_folder,
            is_compact: addresses_are_scarce().into(),
            pools: Default::default(),
            compiling: Mutex::new(()),
        }
    }

    pub fn lease(&self, limits: Limits) -> Result<Lease> {
        // Checks in every loop make SIMD code spill its registers. The built-in component needs
        // none: each call does one tile's work at most, and the time is checked when it returns.
        let timed = limits.timeout.is_some() && self.is_foreign();
        let compact = self.is_compact.load(Relaxed);
        match self.pool(timed, compact)?.lease(limits) {
            // Addresses can run out after the start, or with no limit that says so.
            Err(error) if !compact && error.lacks_addresses => {
                self.is_compact.store(true, Relaxed);
                self.pool(timed, true)?.lease(limits)
            }
            outcome => outcome,
        }
    }

    fn is_foreign(&self) -> bool {
        matches!(self.origin, Origin::Foreign { .. })
    }

    fn pool(&self, timed: bool, compact: bool) -> Result<&Arc<Pool>> {
        let slot = &self.pools[usize::from(timed)][usize::from(compact)];
        if let Some(pool) = slot.get() {
            return Ok(pool);
        }
        let _delay = fork::delay();
        let _alone = self.compiling.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pool) = slot.get() {
            return Ok(pool);
        }
        let settings = Settings {
            canonical_nans: self.is_foreign(),
            interpreted: self.interpreted,
            timed,
            compact,
            // The built-in component does not trap.
            uses_signals: !self.is_foreign(),
        };
        let engine = settings.engine()?;
        let ready = if self.is_foreign() { None } else { precompiled(settings, &engine) };
        let component = ready.map_or_else(|| self.compile(&engine), Ok)?;
        let interface = Interface::of(&component)?;
        let linked = Linked::new(&component)?;
        if timed {
            clock::drive(component.engine());
        }
        let clock = if timed { Clock::Ticks } else { Clock::System };
        Ok(slot.get_or_init(|| Arc::new(Pool::new(linked, interface, clock))))
    }

    fn compile(&self, engine: &Engine) -> Result<Component> {
        let (wasm, identity) = match &self.origin {
            // Nobody else chooses these bytes, so a fast hash serves.
            Origin::BuiltIn => {
                (COMPONENT, format!("builtin-{:032x}", xxhash_rust::xxh3::xxh3_128(COMPONENT)))
            }
            Origin::Foreign { wasm, sha256 } => (wasm.as_slice(), sha256.clone()),
        };
        let entry = self.cache_folder.as_ref().map(|it| CacheEntry::new(it, &identity, engine));
        if let Some(component) = entry.as_ref().and_then(|entry| entry.load(engine)) {
            return Ok(component);
        }
        let component = Component::from_binary(engine, wasm).map_err(|cause| {
            Error::refused("the component is damaged, or needs a feature that is off", cause)
        })?;
        if let Some(entry) = entry {
            entry.store(&component);
        }
        Ok(component)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _delay = fork::delay();
        self.pools = Default::default();
    }
}

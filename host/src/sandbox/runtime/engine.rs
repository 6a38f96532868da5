//! An engine for this process.

use wasmtime::Engine;

use super::settings::Settings;
use crate::error::{Result, error};

impl Settings {
    pub fn engine(self) -> Result<Engine> {
        let unavailable = |cause| error!(Unsupported, "wasmtime cannot run here: {cause:#}");
        let mut config = self.config(cfg!(target_vendor = "apple"));
        if self.interpreted {
            let order = if cfg!(target_endian = "big") { "be" } else { "" };
            config.target(&format!("pulley{}{order}", usize::BITS)).map_err(unavailable)?;
        }
        Engine::new(&config).map_err(unavailable)
    }
}

/// Whether the process has too few addresses to reserve over 4 GiB for each instance.
pub(crate) fn addresses_are_scarce() -> bool {
    #[cfg(all(unix, not(target_os = "openbsd")))]
    if let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::As).current {
        return limit < 1 << 40;
    }
    false
}

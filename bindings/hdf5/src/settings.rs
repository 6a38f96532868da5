//! From a dataset's parameters to the configs that its chunks are encoded with.

use std::sync::{Arc, Mutex};

use linquant::internals::{self, Content, Parameters};
use linquant::{Config, Sandbox};

use super::Result;
use crate::warnings;

/// What the chunks of one dataset are encoded with.
pub struct Settings {
    /// The user's settings with the dataset's fill and, if there is room, netCDF's.
    pub usual: Config,
    /// Under this, zero is no tile's extreme, and nothing else decodes as it.
    pub zero_apart: Config,
    pub is_lossless: bool,
}

pub fn lossless() -> Config {
    Config::abs_error(0.0)
}

impl Settings {
    pub fn new(sandbox: &Sandbox, parameters: &Parameters) -> Result<Self> {
        let content = parameters.chunk.as_ref().map(|chunk| chunk.content);
        let Some(Content::Numbers { dtype, fill, .. }) = content else {
            return Ok(Self { usual: lossless(), zero_apart: lossless(), is_lossless: true });
        };
        let resolve = |config: &Config, fill: Option<u64>| {
            let (bytes, width) = (fill.map(u64::to_le_bytes), dtype.swap_unit() as usize);
            sandbox.resolve(config, dtype, bytes.as_ref().map(|all| &all[..width]))
        };
        let has_zero =
            |fills: &[Vec<u8>]| fills.iter().any(|fill| fill.iter().all(|&byte| byte == 0));
        let mut resolved = resolve(&parameters.config(), fill)?;
        // A resolved config has lost the spelling of a fill that became zero or infinity.
        resolved.warnings().iter().for_each(|warning| warnings::print(warning));
        // The codec takes a container's own zero for a default, but only a fill that was set is recorded.
        if fill == Some(0) && !has_zero(resolved.fills()) {
            resolved = resolve(&resolved.config().clone().with_fill_value(0), None)?;
        }
        let max_fills = internals::max_fills(sandbox)?;
        // `nccopy` hides even a declared fill from the filter.
        if resolved.fills().len() < max_fills {
            let default = internals::netcdf_fill(sandbox, dtype)?;
            resolved = sandbox.resolve(resolved.config(), dtype, default.as_deref())?;
        }
        let usual = resolved.config().clone();
        let zero_apart = match resolved.fills() {
            fills if has_zero(fills) => usual.clone(),
            fills if fills.len() < max_fills => usual.clone().with_fill_value(0),
            _ => lossless(),
        };
        Ok(Self { usual, zero_apart, is_lossless: resolved.is_lossless() })
    }

    /// HDF5 keeps no state for a filter, but most chunks follow one of their own dataset.
    pub fn recent(sandbox: &Sandbox, parameters: &Parameters) -> Result<Arc<Self>> {
        // It is only tried, so neither another thread nor a fork can make a chunk wait.
        static LAST: Mutex<Option<(Vec<u32>, Arc<Settings>)>> = Mutex::new(None);
        let new = || Self::new(sandbox, parameters).map(Arc::new);
        let Ok(mut last) = LAST.try_lock() else { return new() };
        let words = parameters.to_words();
        if let Some((_, settings)) = last.as_ref().filter(|(known, _)| *known == words) {
            return Ok(settings.clone());
        }
        Ok(last.insert((words, new()?)).1.clone())
    }
}

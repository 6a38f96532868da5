//! What a container that may write a chunk again cannot take.

use crate::error::{Result, ensure};
use crate::sandbox::config::Config;

pub(super) fn refuse_transform(config: &Config, adapter: &str) -> Result<()> {
    ensure!(
        !config.has_transform(),
        InvalidConfig,
        "{adapter} does not write with `transform`: each write to part of a chunk would add error \
         to the rest of it, beyond the bound. Leave it out, or write the data once with `linquant \
         dataset shrink --transform wavelet`, whose chunks {adapter} reads"
    );
    Ok(())
}

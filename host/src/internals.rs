//! What linquant's own bindings and fuzzers need. None of it is promised.

use std::io::{self, Write};
use std::mem::{self, MaybeUninit};

pub use crate::adapters::hdf5::words::{Chunk, Content, Parameters};
#[cfg(target_os = "linux")]
pub use crate::array::allocation::prefer_huge_pages;
use crate::array::dtype::Dtype;
pub use crate::coding::decode::chunk::decode_chunk;
use crate::error::Result;
pub use crate::measure::compare::tolerance::Tolerance;
use crate::sandbox::Sandbox;

/// Fills memory that may be unset. It drops what does not fit, so that the caller can learn the size
/// that would.
pub struct Room<'a>(pub &'a mut [MaybeUninit<u8>]);

impl Write for Room<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = bytes.len().min(self.0.len());
        let (next, rest) = mem::take(&mut self.0).split_at_mut(len);
        next.write_copy_of_slice(&bytes[..len]);
        self.0 = rest;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The most fills that a config may have.
pub fn max_fills(sandbox: &Sandbox) -> Result<usize> {
    sandbox.lease()?.run_tiles(|guest| guest.max_fills())
}

/// netCDF's default fill, as a little-endian element.
pub fn netcdf_fill(sandbox: &Sandbox, dtype: Dtype) -> Result<Option<Vec<u8>>> {
    sandbox.lease()?.run_tiles(|guest| guest.netcdf_fill(dtype))
}

/// The absolute bounds that `tune` tries on values of this range, the coarsest first.
pub fn trial_bounds(sandbox: &Sandbox, span: f64) -> Result<Vec<f64>> {
    sandbox.lease()?.run_tiles(|guest| guest.trial_bounds(span))
}

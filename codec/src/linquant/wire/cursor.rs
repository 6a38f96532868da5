//! Reading the bytes of a tile in order.

use alloc::vec::Vec;

use crate::error::{Error, Result, error};

/// The zeros after the end. With them a kernel reads a whole step, and checks the end after it.
/// The longest step is a group of `fast`: 1,024 bytes of codes, its widths, and some overrun.
pub const READ_AHEAD: usize = 1024 + 160;

/// Room to leave after a body, so that adding its checksum does not move it.
pub const TRAILER_BYTES: usize = 4;

pub struct Cursor {
    bytes: Vec<u8>,
    at: usize,
    end: usize,
}

/// The error for a tile that passed its checksum and yet breaks the format.
#[cold]
pub fn malformed(what: &str) -> Error {
    error!(CorruptStream, "a tile is malformed: {what}")
}

/// The error for a feature that a later release may define.
#[cold]
pub fn unknown(what: &str) -> Error {
    error!(Unsupported, "the stream uses an unknown {what}; a newer linquant is needed to read it")
}

impl Cursor {
    pub fn new(mut bytes: Vec<u8>) -> Self {
        let end = bytes.len();
        bytes.reserve_exact(READ_AHEAD);
        bytes.resize(end + READ_AHEAD, 0);
        Self { bytes, at: 0, end }
    }

    /// What is left, followed by [`READ_AHEAD`] zeros.
    #[inline(always)]
    pub fn padded(&self) -> &[u8] {
        &self.bytes[self.at..]
    }

    #[inline(always)]
    pub fn ahead(&self) -> &[u8; READ_AHEAD] {
        self.padded().first_chunk().unwrap_or(&[0; READ_AHEAD])
    }

    /// The next `count` bytes, followed by at least [`READ_AHEAD`] more.
    #[inline(always)]
    pub fn advance(&mut self, count: usize) -> Result<&[u8]> {
        if count > self.end - self.at {
            return Err(malformed("it ends too early"));
        }
        self.at += count;
        Ok(&self.bytes[self.at - count..])
    }

    pub fn take(&mut self, count: usize) -> Result<&[u8]> {
        Ok(&self.advance(count)?[..count])
    }

    pub fn take_rest(&mut self) -> &[u8] {
        &self.bytes[core::mem::replace(&mut self.at, self.end)..self.end]
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub fn varint(&mut self) -> Result<u64> {
        let (value, rest) = postcard::take_from_bytes::<u64>(self.padded())
            .map_err(|_| malformed("a number is too large"))?;
        self.advance(self.padded().len() - rest.len())?;
        Ok(value)
    }

    pub fn finish(self) -> Result<()> {
        if self.at == self.end { Ok(()) } else { Err(malformed("it has bytes to spare")) }
    }
}

/// Appends what [`Cursor::varint`] reads.
pub fn push_varint(value: u64, output: &mut Vec<u8>) {
    output.extend_from_slice(postcard::to_slice(&value, &mut [0; 10]).unwrap_or_default());
}

//! The one error type, as `wit/types.wit` defines it.

use alloc::{string::String, vec::Vec};

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The config is not JSON, or has a missing, unknown or out-of-range setting.
    InvalidConfig,
    /// The array, region or call does not suit the codec.
    InvalidInput,
    /// The stream is damaged, cut short, or not of this codec and config.
    CorruptStream,
    /// The stream or config needs a newer linquant.
    Unsupported,
    /// The work needs more memory than there is.
    LimitExceeded,
}

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The broad class, for programs.
    pub kind: ErrorKind,
    /// The cause and the cure, for people.
    pub message: String,
}

/// The result of anything in this crate that can fail.
pub type Result<T> = core::result::Result<T, Error>;

/// Builds an [`Error`] from a kind and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error {
            kind: $crate::error::ErrorKind::$kind,
            message: alloc::format!($($message)+),
        }
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!($kind, $($message)+));
        }
    };
}

pub(crate) use {ensure, error};

/// Makes room for `additional` more bytes, where the input decides how many.
pub(crate) fn reserve(buffer: &mut Vec<u8>, additional: u64) -> Result<()> {
    usize::try_from(additional)
        .ok()
        .and_then(|additional| buffer.try_reserve(additional).ok())
        .ok_or_else(|| {
            error!(
                LimitExceeded,
                "there is no memory for {additional} bytes; work in tiles or read a region"
            )
        })
}

//! Errors and panics, as codes with a message.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use linquant::ErrorKind;

use super::text::c_string;

/// How a call ended. Later releases may add codes, so treat any but LINQUANT_OK as a failure.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum linquant_status {
    LINQUANT_OK = 0,
    /// The config is not JSON, or has a missing, unknown or out-of-range setting.
    LINQUANT_INVALID_CONFIG = 1,
    /// An argument is NULL, or the array or region does not suit the call.
    LINQUANT_INVALID_INPUT = 2,
    /// The stream is damaged, cut short, or not of this codec and config.
    LINQUANT_CORRUPT_STREAM = 3,
    /// The stream or config needs a newer linquant, or the plugin lacks the operation.
    LINQUANT_UNSUPPORTED = 4,
    /// The work needs more memory, time or output than there is or the limits allow.
    LINQUANT_LIMIT_EXCEEDED = 5,
    /// The plugin is not the component that it should be.
    LINQUANT_INVALID_COMPONENT = 6,
    /// The component trapped, or gave an answer that cannot be true.
    LINQUANT_COMPONENT_FAULT = 7,
    /// A file could not be read.
    LINQUANT_IO = 8,
    /// A buffer is too small for what it must hold.
    LINQUANT_SHORT_BUFFER = 9,
    /// A bug in linquant.
    LINQUANT_INTERNAL = 10,
}

use linquant_status::*;

pub(super) struct Failure(pub linquant_status, pub String);

pub(super) type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn invalid_input(message: impl Into<String>) -> Self {
        Self(LINQUANT_INVALID_INPUT, message.into())
    }

    fn of_panic(payload: Box<dyn Any + Send>) -> Self {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(payload.downcast_ref().copied()).unwrap_or("a panic");
        Self(LINQUANT_INTERNAL, format!("a bug in linquant: {cause}"))
    }
}

impl From<linquant::Error> for Failure {
    fn from(error: linquant::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidConfig => LINQUANT_INVALID_CONFIG,
            ErrorKind::InvalidInput => LINQUANT_INVALID_INPUT,
            ErrorKind::CorruptStream => LINQUANT_CORRUPT_STREAM,
            ErrorKind::Unsupported => LINQUANT_UNSUPPORTED,
            ErrorKind::LimitExceeded => LINQUANT_LIMIT_EXCEEDED,
            ErrorKind::InvalidComponent => LINQUANT_INVALID_COMPONENT,
            ErrorKind::ComponentFault => LINQUANT_COMPONENT_FAULT,
            ErrorKind::Io => LINQUANT_IO,
            _ => LINQUANT_INTERNAL,
        };
        Self(status, error.to_string())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function.
pub(super) fn guarded(body: impl FnOnce() -> Result<()>) -> linquant_status {
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|bug| Err(Failure::of_panic(bug))) {
        Ok(()) => LINQUANT_OK,
        Err(Failure(status, message)) => {
            // A thread that is ending has nowhere to keep a message, but still gets the code.
            _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
            status
        }
    }
}

/// Why this thread's last failed call failed, in UTF-8, or "" if none has. The wording may change.
/// The library owns the text, which lasts until another call fails on this thread, or it ends.
#[unsafe(no_mangle)]
pub extern "C" fn linquant_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_code_and_a_message() {
        assert_eq!(guarded(|| panic!("tile {}", u8::MAX.count_ones())), LINQUANT_INTERNAL);
        assert_eq!(LAST_ERROR.take().as_c_str(), c"a bug in linquant: tile 8");
        assert_eq!(guarded(|| panic!("a\0b")), LINQUANT_INTERNAL);
        assert_eq!(LAST_ERROR.take().as_c_str(), c"a bug in linquant: a b");
    }
}

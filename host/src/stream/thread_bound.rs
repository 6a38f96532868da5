//! Holding a reader that may not be `Send` in something that is.

use std::mem::ManuallyDrop;
use std::thread::{self, ThreadId};

use crate::error::{Result, ensure};

/// A value that only the thread that wrapped it can reach, unless it is known to be `Send`.
pub(super) struct ThreadBound<T> {
    value: ManuallyDrop<T>,
    /// `None` if any thread may use the value.
    home: Option<ThreadId>,
}

// SAFETY: a value that is not `Send` is used and dropped only on its own thread, whose id no other
// thread ever gets.
unsafe impl<T> Send for ThreadBound<T> {}

impl<T> ThreadBound<T> {
    pub fn to_this_thread(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), home: Some(thread::current().id()) }
    }

    /// # Safety
    ///
    /// The value must be `Send`, though its type may no longer say so.
    pub unsafe fn to_no_thread(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), home: None }
    }

    pub fn get(&mut self) -> Result<&mut T> {
        ensure!(
            self.is_usable(),
            InvalidInput,
            "the source's reader belongs to the thread that made the source; to read on another, \
             make it with `Source::seekable_send` or `Source::pipe_send`"
        );
        Ok(&mut *self.value)
    }

    fn is_usable(&self) -> bool {
        self.home.is_none_or(|home| home == thread::current().id())
    }
}

impl<T> Drop for ThreadBound<T> {
    fn drop(&mut self) {
        if self.is_usable() {
            // SAFETY: this is the value's last use. On a foreign thread it must be leaked instead.
            unsafe { ManuallyDrop::drop(&mut self.value) };
        }
    }
}

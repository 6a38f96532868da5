//! The error for a call that is made out of turn.

use crate::error::{Error, error};

pub fn out_of_order(call: &str, due: &str) -> Error {
    error!(InvalidInput, "`{call}` was called out of order: {due}")
}

pub const FAILED: &str = "an earlier call failed";
pub const FINISHED: &str = "the work is finished";

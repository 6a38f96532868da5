//! The sandbox of callers that bring none of their own.

use linquant::{Result, Sandbox};

/// The built-in component with the default limits, loaded once for the whole process.
///
/// It is not kept in a static here: [`Sandbox::new`] keeps it, behind a lock that survives `fork`.
pub(crate) fn default_sandbox() -> Result<Sandbox> {
    Sandbox::new()
}

//! Prints the library's warnings on standard error, each once. C has no other way to hear of them.

use std::io::Write;
use std::sync::Mutex;

/// How many warnings are remembered. One that is forgotten is printed again.
const MAX_TOLD: usize = 64;

static TOLD: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Notes that the caller has this warning, and returns whether it is new to them.
pub fn note_told(warning: &str) -> bool {
    // It is only tried, so that a fork cannot leave it locked. At worst a warning is repeated.
    let Ok(mut told) = TOLD.try_lock() else { return true };
    let is_new = told.iter().all(|earlier| earlier != warning);
    if is_new {
        told.insert(0, warning.to_owned());
        told.truncate(MAX_TOLD);
    }
    is_new
}

/// Prints a warning, if it is new.
pub fn print(warning: &str) {
    if note_told(warning) {
        // There is nowhere left to report a failure to print.
        let _ = writeln!(std::io::stderr(), "linquant: warning: {warning}");
    }
}

//! The deterministic wasmtime configuration. `build.rs` compiles with it too.

use wasmtime::Config;

/// A guest runs on its caller's stack, and overrunning that aborts the process. This leaves room on
/// a thread of 512 KiB, as macOS makes them.
const MAX_STACK: usize = 256 << 10;

/// What changes the compiled code. None of it changes what the built-in component computes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// Gives computed NaNs the same bits on every CPU. It is slow, and the built-in component lets
    /// no computed NaN reach its output.
    pub canonical_nans: bool,
    /// Runs under Pulley rather than as machine code.
    pub interpreted: bool,
    /// Checks the time in every loop and function.
    pub timed: bool,
    /// Checks the bounds of every access rather than reserve over 4 GiB of addresses per memory.
    pub compact: bool,
    /// Lets the processor catch a trap, and a signal report it. This is faster than checks in the
    /// code, but whoever installs a handler later, as Python's `faulthandler` does, gets the signal.
    pub uses_signals: bool,
}

impl Settings {
    pub fn config(self, is_for_apple: bool) -> Config {
        let mut config = Config::new();
        config
            .wasm_relaxed_simd(false)
            .wasm_memory64(false)
            .wasm_gc(false)
            .max_wasm_stack(MAX_STACK)
            .cranelift_nan_canonicalization(self.canonical_nans)
            .epoch_interruption(self.timed)
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false)
            // On Apple's systems all engines that catch traps must agree on Mach ports or signals,
            // or wasmtime panics. We cannot know what another will choose, so we catch none.
            .signals_based_traps(self.uses_signals && !self.interpreted && !is_for_apple);
        if self.compact {
            config
                .memory_reservation(0)
                .memory_guard_size(64 << 10)
                .memory_reservation_for_growth(16 << 20);
        }
        config
    }
}

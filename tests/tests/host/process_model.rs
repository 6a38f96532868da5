//! Forks, scarce addresses, and what stays behind in a process.

use std::ffi::{c_int, c_uint};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use linquant::ErrorKind::LimitExceeded;
use linquant::{Config, Hints, Limits};

use crate::assert_fails;
use crate::own_process::{run_alone, status};
use crate::puppets::{self, loader};
use crate::samples::{field, sandbox};

unsafe extern "C" {
    fn fork() -> c_int;
    safe fn waitpid(child: c_int, status: &mut c_int, options: c_int) -> c_int;
    safe fn alarm(seconds: c_uint) -> c_uint;
    safe fn setrlimit(resource: c_int, soft_and_hard: &[u64; 2]) -> c_int;
    fn signal(number: c_int, handler: usize) -> usize;
    safe fn _exit(status: c_int) -> !;
}

/// Whether `check` holds in a forked child, which is killed if it hangs.
fn holds_in_child(check: impl FnOnce() -> bool) -> bool {
    // SAFETY: the child runs only the library, which claims to survive this, and then exits.
    let child = unsafe { fork() };
    if child == 0 {
        alarm(60);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check));
        _exit(c_int::from(!outcome.unwrap_or(false)));
    }
    let mut status = -1;
    waitpid(child, &mut status, 0) == child && status == 0
}

#[test]
fn a_child_forked_while_another_thread_encodes_works_and_keeps_time() {
    run_alone("", || {
        let (sandbox, array, config) =
            (sandbox().with_threads(2), field(&[600, 1000]), Config::bits(9));
        let expected = sandbox.encode(&config, &array).unwrap();
        let endless = loader().load_bytes(&puppets::numcodecs("(loop (br 0))", None)).unwrap();
        let endless =
            endless.with_limits(Limits::default().with_timeout(Some(Duration::from_millis(1))));
        let is_done = AtomicBool::new(false);
        let all_held = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    assert!(sandbox.encode(&config, &array).unwrap() == expected);
                    sandbox.encode(&config, &[1.0]).unwrap();
                }
            });
            let check = || {
                assert_fails(endless.encode(&Config::from_json("{}"), b"!"), LimitExceeded, "time");
                sandbox.encode(&config, &array).unwrap() == expected
            };
            let all_held = (0..50).all(|_| holds_in_child(check));
            is_done.store(true, Relaxed);
            all_held
        });
        assert!(all_held);
    });
}

fn assert_round_trips_on_threads(threads: usize) {
    let (sandbox, array) = (sandbox().with_threads(threads), field(&[2000, 2000]));
    let stream = sandbox.encode(&Config::abs_error(0.0), &array).unwrap();
    assert!(sandbox.decode::<f32>(&stream).unwrap() == array);
}

#[test]
fn three_gibibytes_of_addresses_are_enough() {
    run_alone("ulimit -v 3145728", || {
        assert_round_trips_on_threads(8);
        for (misdeed, kind, words) in [
            (
                "(drop (i32.load (i32.const -4)))",
                linquant::ErrorKind::ComponentFault,
                "out of bounds",
            ),
            ("(drop (memory.grow (i32.const 60000)))", LimitExceeded, "cannot grow"),
        ] {
            let loader = loader().with_limits(Limits::default().with_memory(u64::MAX));
            let puppet = loader.load_bytes(&puppets::numcodecs(misdeed, None)).unwrap();
            assert_fails(puppet.encode(&Config::from_json("{}"), b"!"), kind, words);
            assert_eq!(puppet.encode(&Config::from_json("{}"), b"fine").unwrap(), b"fine");
        }
    });
}

#[test]
fn addresses_may_run_out_later() {
    run_alone("", || {
        let stream = sandbox().encode(&Config::abs_error(0.0), &[1.5_f32]).unwrap();
        const RLIMIT_AS: c_int = 9;
        assert_eq!(setrlimit(RLIMIT_AS, &[(status("VmSize") << 10) + (1 << 30); 2]), 0);

        let open = || sandbox().decoder(&stream, &Hints::new());
        let mut decoders = Vec::with_capacity(1000);
        let refusal = loop {
            match open() {
                Ok(decoder) => decoders.push(decoder),
                refusal => break refusal,
            }
        };
        assert!(decoders.len() > 10);
        decoders.truncate(10);
        assert_fails(refusal, LimitExceeded, "no addresses left");
        assert!(decoders.into_iter().all(|decoder| decoder.read::<f32>().unwrap()[0] == 1.5));
    });
}

#[test]
fn a_plugins_trap_is_a_fault_whoever_handles_signals() {
    run_alone("", || {
        let misdeeds = [
            ("unreachable", "unreachable"),
            ("(drop (i32.load (i32.const -4)))", "out of bounds"),
            ("(drop (i32.div_u (local.get $len) (i32.load (i32.const 1024))))", "by zero"),
            ("(call $recurse)", "stack"),
        ];
        let plugins = misdeeds.map(|(misdeed, words)| {
            (loader().load_bytes(&puppets::numcodecs(misdeed, None)).unwrap(), words)
        });
        const SIGILL_SIGFPE_SIGSEGV: [c_int; 3] = [4, 8, 11];
        const SIG_DFL: usize = 0;
        for number in SIGILL_SIGFPE_SIGSEGV {
            // SAFETY: the default action ends the process, and runs none of its code.
            assert_ne!(unsafe { signal(number, SIG_DFL) }, usize::MAX);
        }
        for (plugin, words) in plugins {
            let outcome = plugin.encode(&Config::from_json("{}"), b"!");
            assert_fails(outcome, linquant::ErrorKind::ComponentFault, words);
        }
    });
}

#[test]
#[cfg(target_vendor = "apple")]
fn another_engine_may_use_mach_ports() {
    run_alone("", || {
        wasmtime::Engine::new(wasmtime::Config::new().macos_use_mach_ports(true)).unwrap();
        assert_round_trips_on_threads(2);
    });
}

#[test]
fn an_unwritable_default_cache_does_no_harm() {
    run_alone("export LINQUANT_CACHE_DIR=/dev/null/code", || assert_round_trips_on_threads(2));
}

#[test]
fn memory_falls_back_after_a_large_array_and_stays_flat() {
    run_alone("", || {
        let (sandbox, config) = (sandbox().with_threads(2), Config::abs_error(0.01));
        let small = sandbox.encode(&config, &field(&[50, 50])).unwrap();
        let at_start = status("VmRSS");
        let stream = sandbox.encode(&config, &field(&[8192, 8192])).unwrap();
        assert_eq!(sandbox.decode::<f32>(&stream).unwrap().len(), 64 << 20);
        drop(stream);
        let [first, .., last] = [(); 10].map(|()| {
            for cut in 0..50 {
                sandbox.decode::<f32>(&small).unwrap();
                sandbox.decode::<f32>(&small[..small.len() * cut / 50]).unwrap_err();
            }
            status("VmRSS")
        });
        assert!(first < at_start + (16 << 10), "from {at_start} KiB to {first}");
        assert!(last < first + 256, "from {first} KiB to {last}");
    });
}

#[test]
fn no_thread_runs_for_the_built_in_component() {
    run_alone("", || {
        let at_start = status("Threads");
        let stream = sandbox().encode(&Config::bits(8), &field(&[100, 100])).unwrap();
        let _in_use = sandbox().decoder(&stream, &Hints::new()).unwrap();
        assert_eq!(status("Threads"), at_start);
    });
}

#[test]
fn no_thread_stays_behind() {
    run_alone("", || {
        let at_start = status("Threads");
        assert_round_trips_on_threads(4);
        let plugin = loader().load_bytes(&puppets::numcodecs("", None)).unwrap();
        plugin.encode(&Config::from_json("{}"), b"fine").unwrap();
        let has_ended = |_| {
            std::thread::sleep(Duration::from_millis(100));
            status("Threads") == at_start
        };
        assert!((0..600).any(has_ended));
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_thread_that_flushes_subnormals_gets_the_same_bytes() {
    let values = [1, 5, 300, 70_000].map(f32::from_bits);
    let config = Config::linear_quantize(linquant::Dtype::Float32, 16);
    let expected = sandbox().encode(&config, &values).unwrap();
    let (flushing, mut after) = (0x9fc0_u32, 0_u32);
    // SAFETY: this thread does no float arithmetic of its own from here on.
    unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const flushing) };
    let found = sandbox().encode(&config, &values).unwrap();
    // SAFETY: this only stores four bytes in `after`.
    unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut after) };
    assert_eq!((found, after & !0x3f), (expected, flushing));
}

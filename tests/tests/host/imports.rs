//! What a plugin learns from WASI: nothing about the machine.

use linquant::ErrorKind::{ComponentFault, LimitExceeded};
use linquant::{Config, Result};

use crate::assert_fails;
use crate::puppets::{self, Import, loader};

/// Has a fresh puppet run `call`, and return the 8 bytes that this leaves at address 128.
fn ask(import: Import, call: &str) -> Result<u64> {
    let misdeed = format!(
        "(i64.store (i32.const 128) (i64.const -1)) {call} \
         (call $set-data (i32.const 128) (i32.const 8)) (i32.store (local.get $shape) (i32.const 8))"
    );
    let puppet = loader().load_bytes(&puppets::numcodecs(&misdeed, Some(import)))?;
    Ok(u64::from_le_bytes(puppet.encode(&Config::from_json("{}"), b"!")?.try_into().unwrap()))
}

fn number(interface: &'static str, name: &'static str) -> u64 {
    let (signature, core_signature) = ("(result u64)", "(result i64)");
    let import = Import { interface, name, signature, core_signature };
    ask(import, "(i64.store (i32.const 128) (call $imported))").unwrap()
}

#[test]
fn the_clock_stands_still() {
    assert_eq!(number("wasi:clocks/monotonic-clock@0.2.6", "now"), 0);
}

#[test]
fn randomness_is_the_same_every_time() {
    let draw = || number("wasi:random/random@0.2.0", "get-random-u64");
    assert_eq!(draw(), draw());
    assert!((16..48).contains(&draw().count_ones()));
}

#[test]
fn the_environment_is_empty() {
    assert!(std::env::vars().next().is_some());
    let import = Import {
        interface: "wasi:cli/environment@0.2.3",
        name: "get-environment",
        signature: "(result (list (tuple string string)))",
        core_signature: "(param i32)",
    };
    let length = ask(import, "(call $imported (i32.const 128))").unwrap() >> 32;
    assert_eq!(length, 0);
}

#[test]
fn a_flood_of_random_bytes_is_refused() {
    let import = Import {
        interface: "wasi:random/random@0.2.0",
        name: "get-random-bytes",
        signature: r#"(param "len" u64) (result (list u8))"#,
        core_signature: "(param i64 i32)",
    };
    let flood = ask(import, "(call $imported (i64.const -1) (i32.const 128))");
    assert_fails(flood, LimitExceeded, "random bytes");
}

#[test]
fn exit_ends_only_the_instance() {
    let import = Import {
        interface: "wasi:cli/exit@0.2.0",
        name: "exit",
        signature: r#"(param "status" (result))"#,
        core_signature: "(param i32)",
    };
    assert_fails(ask(import, "(call $imported (i32.const 0))"), ComponentFault, "called `exit`");
}

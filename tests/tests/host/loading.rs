//! Loading a component from a file or from bytes, and pinning it.

use std::time::Duration;

use linquant::ErrorKind::{InvalidComponent, InvalidConfig, InvalidInput, Io, LimitExceeded};
use linquant::{COMPONENT, Config, Hints, Limits};
use sha2::{Digest, Sha256};

use crate::assert_fails;
use crate::puppets::{self, loader};
use crate::samples::{configs, field, hints, sandbox};

#[test]
fn our_component_gives_the_same_bytes_as_a_plugin() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, COMPONENT).unwrap();
    let (plugin, array) =
        (linquant::Sandbox::loader().load_file(&file).unwrap(), field(&[300, 400]));
    for config in configs() {
        assert!(
            plugin.encode(&config, &array).unwrap() == sandbox().encode(&config, &array).unwrap()
        );
    }
}

#[test]
fn our_numcodecs_export_gives_the_same_bytes_and_values() {
    // With no `tiles` of this version, the host falls back on `numcodecs:abc`.
    let (mut wasm, counted_name) = (COMPONENT.to_vec(), b"\x1alinquant:codec/tiles@1.0.0");
    for at in 0..wasm.len() {
        if wasm[at..].starts_with(counted_name) {
            wasm[at + counted_name.len() - 5] = b'9';
        }
    }
    let (plugin, array) =
        (linquant::Sandbox::loader().load_bytes(&wasm).unwrap(), field(&[30, 41]));
    for bits in [7, 12, 24, 40] {
        let config = Config::linear_quantize(linquant::Dtype::Float32, bits);
        let stream = sandbox().encode(&config, &array).unwrap();
        assert_eq!(plugin.encode(&config, array.t().t()).unwrap(), stream);
        let [theirs, ours] = [&plugin, &sandbox()].map(|host| {
            let decoder = host.decoder(&stream, &hints(&config, &array)).unwrap();
            decoder.select(&[3..20, 40..41]).unwrap().read::<f32>().unwrap()
        });
        assert_eq!(theirs, ours);
    }
    let other = Config::from_json(r#"{"id": "zfp.rs"}"#);
    assert_fails(
        plugin.encode(&other, &array),
        InvalidConfig,
        r#"holds the codec "linear-quantize"#,
    );
    assert_fails(
        plugin.decoder(b"stream", &Hints::new()),
        InvalidConfig,
        "needs the stream's config",
    );
    let config = Config::linear_quantize(linquant::Dtype::Float32, 8);
    assert_fails(plugin.encode(&config, &[true]), InvalidInput, "not bool[1]");
}

#[test]
fn a_pin_admits_one_file() {
    let wasm = puppets::numcodecs("", None);
    let (pin, other) = (hex::encode(Sha256::digest(&wasm)), "0".repeat(64));
    for spelling in [pin.clone(), format!(" {}\r\n", pin.to_uppercase())] {
        loader().with_sha256(&spelling).load_bytes(&wasm).unwrap();
    }
    let words = format!("SHA-256 {other}, but found {pin}");
    assert_fails(loader().with_sha256(&other).load_bytes(&wasm), InvalidComponent, &words);
    assert_fails(loader().with_sha256(&pin).load_builtin(), InvalidComponent, &pin);
    assert_fails(loader().with_sha256("").load_bytes(&wasm), InvalidComponent, "64 hexadecimal");
}

#[test]
fn a_wrong_file_is_named() {
    let wasm = puppets::numcodecs("", None);
    let assemble = |text| wat::parse_str(text).unwrap();
    let exporting = |name| format!(r#"(component (instance $i) (export "{name}" (instance $i)))"#);
    let mistyped = r#"(component
        (core module $m (func (export "f"))) (core instance $m (instantiate $m))
        (func $f (canon lift (core func $m "f")))
        (instance $i (export "codec-id" (func $f)))
        (export "numcodecs:abc/codec@0.1.1" (instance $i)))"#;
    for (file, words) in [
        (Vec::new(), "found an empty file"),
        (b"PK\x03\x04wheel".to_vec(), "found a zip archive"),
        (b"(component)".to_vec(), "WebAssembly text"),
        (b"\x93NUMPY".to_vec(), r#"starts with "\x93NUMPY""#),
        (assemble("(module)".into()), "found a core WebAssembly module"),
        (wasm[..wasm.len() / 2].to_vec(), "damaged"),
        (
            assemble("(component)".to_owned()),
            "or numcodecs:abc/codec@0.1.1, but found one that exports nothing",
        ),
        (assemble(exporting("numcodecs:abc/codec@0.2.0")), "exports numcodecs:abc/codec@0.2.0"),
        (assemble(exporting("numcodecs:abc/codec@0.1.1")), "expected `codec-id`"),
        (
            assemble(mistyped.into()),
            "`codec-id` in the component's numcodecs:abc/codec@0.1.1 has the wrong type",
        ),
    ] {
        assert_fails(loader().load_bytes(&file), InvalidComponent, words);
    }
    assert_fails(loader().load_file("no such.wasm"), Io, "cannot read no such.wasm");
}

#[test]
fn limits_hold_while_a_component_starts() {
    let limits = Limits::default().with_timeout(Some(Duration::from_millis(20)));
    for (module, words) in [
        ("(func $start (loop (br 0))) (start $start)", "time limit"),
        ("(memory 40000)", "memory limit"),
    ] {
        let text = format!(
            r#"(component (core module $m {module}) (core instance (instantiate $m))
               (instance $i) (export "numcodecs:abc/codec@0.1.1" (instance $i)))"#
        );
        let outcome = loader().with_limits(limits).load_bytes(&wat::parse_str(text).unwrap());
        assert_fails(outcome, LimitExceeded, words);
    }
}

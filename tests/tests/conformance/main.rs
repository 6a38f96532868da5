//! Writes the conformance vectors with each engine, and holds the result to the committed file.

mod bare_cases;
mod case;
mod engine;
#[path = "../shared/forging.rs"]
mod forging;
mod linquant_cases;
mod released;
#[path = "../shared/rounded.rs"]
mod rounded;
mod wavelet_cases;

use std::collections::BTreeSet;
use std::{env, fs};

use linquant::Sandbox;

use self::engine::{Engine, Native};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../host/conformance/vectors.json");

/// One case to a line, so that a diff shows which changed.
fn write_vectors(engine: &dyn Engine) -> String {
    let cases = [
        linquant_cases::linquant(),
        bare_cases::linear_quantize(),
        bare_cases::bytes(),
        bare_cases::packbits(),
    ]
    .concat();
    let mut names = BTreeSet::new();
    for case in &cases {
        assert!(names.insert(&case.name), "two cases are called {}", case.name);
    }
    let lines: Vec<_> = cases.iter().map(|case| case.record(engine).to_string()).collect();
    format!("{{\"format\":1,\"cases\":[\n{}\n]}}\n", lines.join(",\n"))
}

fn assert_committed(vectors: &str) {
    let committed = fs::read_to_string(PATH).unwrap();
    let advice = "if the change is meant, see docs/conformance.md for how to write the file again";
    for (found, expected) in vectors.lines().zip(committed.lines()) {
        assert_eq!(found, expected, "{advice}");
    }
    assert_eq!(vectors.lines().count(), committed.lines().count(), "{advice}");
}

#[test]
fn vectors_hold_natively() {
    let vectors = write_vectors(&Native);
    if env::var_os("LINQUANT_WRITE_VECTORS").is_some() {
        fs::write(PATH, &vectors).unwrap();
    }
    assert_committed(&vectors);
}

#[test]
fn vectors_have_every_later_kind() {
    let encode = |case: case::Case| Native.encode(&case, &case.input().0).unwrap();
    forging::assert_every_later_kind(linquant_cases::later_kinds().into_iter().map(encode));
}

#[test]
fn vectors_have_the_kinds_of_a_transform() {
    let kinds = |case: &case::Case| forging::kinds(&Native.encode(case, &case.input().0).unwrap());
    let mut found = BTreeSet::new();
    for case in wavelet_cases::wavelets() {
        assert!(kinds(&case).iter().any(forging::is_wavelet), "{}", case.name);
        found.extend(kinds(&case));
    }
    assert!(found.is_superset(&[forging::WAVELET, forging::WAVELET_WITH_EXCEPTIONS].into()));
    assert_eq!(kinds(&wavelet_cases::pieces()), [forging::PIECES]);
}

#[test]
fn vectors_hold_under_cranelift() {
    assert_committed(&write_vectors(&Sandbox::new().unwrap()));
}

#[test]
fn vectors_hold_under_pulley() {
    let sandbox = Sandbox::loader().with_interpreter(true).load_builtin().unwrap();
    assert_committed(&write_vectors(&sandbox));
}

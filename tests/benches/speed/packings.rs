//! The `linquant` codec's packings, beside the native reference crate at 16 bits.

use linquant::{Config, Packing};
use numcodecs::{AnyArray, Codec};

use crate::harness::{Bench, Row};
use crate::peers;

pub fn run(bench: &Bench) {
    // The reference takes only finite values.
    let input =
        AnyArray::F32(bench.field.mapv(|value| if value.is_finite() { value } else { 0.0 }));
    let reference = peers::reference("f32", 16);
    let words = reference.encode(input.cow()).unwrap();
    for (label, config, goals) in [
        ("plain bits=16", Config::bits(16), [8.0, 7.0]),
        ("fast rel_error=1e-3", Config::rel_error(1e-3), [4.0, 4.0]),
        ("small rel_error=1e-3", Config::rel_error(1e-3).with_packing(Packing::Small), [1.5, 1.3]),
    ] {
        let names = ["encode", "decode"].map(|way| format!("linquant {label} {way}"));
        let bytes = 4 * bench.field.len();
        let row =
            |way: usize| Row { name: &names[way], bytes, peer: "reference", goal: goals[way] };
        let encode = || bench.sandbox.encode(&config, &bench.field).unwrap();
        bench.compare(row(0), encode, || reference.encode(input.cow()).unwrap());
        let stream = encode();
        let decode = || bench.sandbox.decode::<f32>(&stream).unwrap();
        bench.compare(row(1), decode, || reference.decode(words.cow()).unwrap());
    }
}

//! The speed of the sandboxed codecs, copies included, as ratios to native peers in the same run.
//!
//! `cargo bench -p linquant-tests --bench speed -- [FILE.npy] [WORD…]` runs the rows whose names hold every word, on
//! a float32 file or else on a generated field.

mod harness;
mod host;
mod linear_quantize;
mod lossless;
mod packings;
#[path = "../../tests/codecs/peers.rs"]
mod peers;

use std::path::PathBuf;

use harness::Bench;
use linquant_tests::fields;

const TOPICS: &[fn(&Bench)] = &[packings::run, linear_quantize::run, lossless::run, host::run];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let (files, filters): (Vec<_>, Vec<_>) = arguments.partition(|word| word.ends_with(".npy"));
    let field = match &files[..] {
        [] => fields::generated(),
        [file] => {
            // Cargo runs this in its package's folder, not where the user is.
            let path = PathBuf::from(std::env::var_os("PWD").unwrap_or_default()).join(file);
            fields::read(&path).map_err(|cause| format!("cannot read {file}: {cause}"))?
        }
        _ => return Err("give at most one .npy file".into()),
    };
    let bench = Bench::new(field, filters)?;
    TOPICS.iter().for_each(|topic| topic(&bench));
    Ok(())
}

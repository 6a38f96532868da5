//! An application that runs a codec it did not write, and stays up whatever the codec does.
//!
//! ```sh
//! cargo run -r -p linquant-tests --example plugin -- codec.wasm SHA256 '{"dtype": "f32", "bits": 12}'
//! ```

use std::process::ExitCode;
use std::time::Duration;

use linquant::{Config, Hints, Limits, Result, Sandbox, View};

/// Encodes a wave with the plugin, and returns the bits per value and the largest error.
pub fn try_plugin(path: &str, sha256: &str, config: &str) -> Result<(f64, f32)> {
    let limits = Limits::default()
        .with_memory(256 << 20)
        .with_timeout(Some(Duration::from_secs(5)))
        .with_output(16 << 20);
    let plugin = Sandbox::loader().with_limits(limits).with_sha256(sha256).load_file(path)?;

    let wave: Vec<f32> = (0..50_000_u16).map(|step| (f32::from(step) / 100.0).sin()).collect();
    let config = Config::from_json(config);
    let encoded = plugin.encode(&config, &wave)?;

    let array_type = View::from(&wave).array_type().clone();
    let hints = Hints::new().with_config(config).with_array_type(array_type);
    let decoded = plugin.decoder(&encoded, &hints)?.read::<f32>()?;

    let errors = wave.iter().zip(&decoded).map(|(before, after)| (before - after).abs());
    Ok((encoded.len() as f64 * 8.0 / wave.len() as f64, errors.fold(0.0, f32::max)))
}

fn main() -> ExitCode {
    let [_, path, sha256, config] = &std::env::args().collect::<Vec<_>>()[..] else {
        eprintln!("usage: plugin FILE.wasm SHA256 CONFIG");
        return ExitCode::from(2);
    };
    match try_plugin(path, sha256, config) {
        Ok((bits, error)) => {
            println!("{bits:.2} bits per value, within {error:e}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{}: {error}", error.kind().name());
            ExitCode::FAILURE
        }
    }
}

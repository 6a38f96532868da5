//! Times the Rust library on one thread, for `benches/peers` to set beside the Python package.
//!
//! `time_library CONFIG LENGTH…` reads a float32 array of that shape from standard input, and
//! prints the best seconds to encode it and to decode it.

use std::error::Error;
use std::hint::black_box;
use std::io::Read;
use std::time::{Duration, Instant};

use linquant::{ArrayType, Config, Dtype, Sandbox, View};

fn best_seconds<T>(call: impl Fn() -> linquant::Result<T>) -> linquant::Result<f64> {
    let (begun, mut best) = (Instant::now(), Duration::MAX);
    while begun.elapsed() < Duration::from_millis(60) {
        let start = Instant::now();
        black_box(call()?);
        best = best.min(start.elapsed());
    }
    Ok(best.as_secs_f64())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let config = Config::from_json(arguments.next().ok_or("usage: time_library CONFIG LENGTH…")?);
    let shape = arguments.map(|length| length.parse()).collect::<Result<Vec<u64>, _>>()?;
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let array = View::new(&bytes, ArrayType::new(Dtype::Float32, &shape)?)?;

    let sandbox = Sandbox::new()?.with_threads(1);
    let stream = sandbox.encode(&config, array.clone())?;
    sandbox.decode::<f32>(&stream)?;
    let encode = best_seconds(|| sandbox.encode(&config, array.clone()))?;
    let decode = best_seconds(|| sandbox.decode::<f32>(&stream))?;
    println!("{encode} {decode}");
    Ok(())
}

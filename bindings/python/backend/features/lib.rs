//! Empty. Cargo builds the wheel's two libraries in two runs, and would compile wasmtime twice if
//! any feature beneath it differed. Both runs include this crate, which asks for the difference.

//! The four codecs, and the layer that serves the WIT for them.

mod builds;
mod bytes;
mod configs;
mod dtypes;
mod examples;
mod linear_quantize;
mod linear_quantize_errors;
mod linquant;
mod misuse;
mod packbits;
mod peers;
mod regions;
mod samples;

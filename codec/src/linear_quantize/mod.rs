//! The `linear-quantize.rs` codec, as `docs/linear-quantize.md` defines it.
//!
//! [`quantize`] and [`reconstruct`] are that definition for a whole array, with the mapping
//! between [0, 1] and a code left to the caller. [`Scale`] is the format's own mapping.
//!
//! ```
//! use linquant_codec::linear_quantize::{quantize, reconstruct};
//!
//! // Levels that lie closer together near the minimum.
//! let stream = quantize(&[3], &[0.0f32, 1.0, 4.0], |t| (t.sqrt() * 200.0) as u8)?;
//! let (shape, values) = reconstruct(&stream, |code| (f32::from(code) / 200.0).powi(2))?;
//! assert_eq!((shape, values), (vec![3], vec![0.0, 1.0, 4.0]));
//! # Ok::<(), linquant_codec::error::Error>(())
//! ```

mod coder;
mod config;
mod header;
mod kernels;
mod range;
mod scale;
mod stream;

use alloc::{vec, vec::Vec};

use bytemuck::Pod;

pub(crate) use self::coder::Coder;
pub(crate) use self::config::{Config, SCHEMA};
use self::header::Header;
pub(crate) use self::header::ID;
pub use self::range::Float;
use self::range::Range;
pub use self::scale::Scale;
pub(crate) use self::stream::{open, writer};
use crate::array_type::{ArrayType, Element};
use crate::error::{Result, ensure};

/// Encodes `values`, an array of this shape in C order, as a stream of words. `to_code` is given
/// each value's place between the minimum, 0, and the maximum, 1.
pub fn quantize<T: Float, Word: Pod>(
    shape: &[u64],
    values: &[T],
    to_code: impl Fn(T) -> Word,
) -> Result<Vec<Word>> {
    let array = ArrayType::new(Element::Typed(T::DTYPE), shape.to_vec())?;
    ensure!(
        array.count() == values.len() as u64,
        InvalidInput,
        "a {array} does not have {} values",
        values.len()
    );
    let range = Range::of(values.iter().copied(), 0, None)?;
    range.check_width()?;
    let header = Header { array, range: range.widen() }.write(size_of::<Word>());
    let mut stream = vec![Word::zeroed(); header.len() / size_of::<Word>().max(1)];
    bytemuck::cast_slice_mut(&mut stream).copy_from_slice(&header);
    stream.extend(values.iter().map(|&value| to_code(range.normalise(value))));
    Ok(stream)
}

/// Decodes what [`quantize`] wrote, to a shape and its values. `from_code` undoes `to_code`.
pub fn reconstruct<T: Float, Word: Pod>(
    stream: &[Word],
    from_code: impl Fn(Word) -> T,
) -> Result<(Vec<u64>, Vec<T>)> {
    let (header, length) = Header::read(bytemuck::cast_slice(stream), T::DTYPE, size_of::<Word>())?;
    let (array, range) = (header.array, header.range.narrow::<T>());
    let codes = &stream[length / size_of::<Word>().max(1)..];
    ensure!(
        array.count() == codes.len() as u64,
        CorruptStream,
        "the header says {array}, but {} codes follow it",
        codes.len()
    );
    let values = codes.iter().map(|&code| range.denormalise(from_code(code)));
    Ok((array.shape().to_vec(), values.collect()))
}

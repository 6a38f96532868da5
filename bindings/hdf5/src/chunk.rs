//! One chunk to a stream, and back.

use linquant::internals::{Content, Parameters};
use linquant::{ArrayType, Dtype, Endian, Hints, Sandbox, View, ViewMut};

use super::Result;
use super::heap_ids::may_be_heap_ids;
use super::platform::Buffer;
use super::settings::{Settings, lossless};
use super::zero::Numbers;

/// The array that a chunk is, and its byte order.
pub fn layout(parameters: &Parameters) -> Result<(ArrayType, Endian)> {
    let chunk = parameters.chunk.as_ref().ok_or("the filter was not set up for this dataset")?;
    let shape: Vec<_> = chunk.shape.iter().map(|&side| u64::from(side)).collect();
    Ok(match chunk.content {
        Content::Numbers { dtype, endian, .. } => (ArrayType::new(dtype, &shape)?, endian),
        Content::Bytes { width } => {
            let len = shape.into_iter().fold(width.into(), u64::saturating_mul);
            (ArrayType::new(Dtype::Uint8, &[len])?, Endian::Little)
        }
    })
}

pub fn encode(parameters: &Parameters, elements: &[u8]) -> Result<Buffer> {
    let stream = stream(parameters, elements)?;
    let output = Buffer::new(stream.len())?;
    // SAFETY: the buffer is new, and of that length.
    unsafe { output.start.copy_from_nonoverlapping(stream.as_ptr(), stream.len()) };
    Ok(output)
}

/// Where the usual settings could spoil a chunk, it gets ones that keep more of its numbers exactly.
/// The others round as usual, so a chunk that is rewritten does not drift.
fn stream(parameters: &Parameters, elements: &[u8]) -> Result<Vec<u8>> {
    let (sandbox, (array_type, endian)) = (Sandbox::new()?, layout(parameters)?);
    if array_type.byte_len() != elements.len() as u64 {
        return Err(format!("a chunk of {} bytes is not {array_type}", elements.len()).into());
    }
    let encode = |config| -> Result<Vec<u8>> {
        Ok(sandbox.encode(config, View::new(elements, array_type.clone())?.with_endian(endian))?)
    };
    let (settings, lossless) = (Settings::recent(&sandbox, parameters)?, lossless());
    let Some(dtype) = array_type.element().dtype().filter(|_| !settings.is_lossless) else {
        return encode(&settings.usual);
    };
    if may_be_heap_ids(elements) {
        return encode(&lossless);
    }
    let bound = parameters.abs_error();
    let numbers = Numbers { elements, array_type: &array_type, dtype, endian, bound };
    if numbers.may_wrap() {
        let lossy = encode(&settings.zero_apart)?;
        let exact = numbers.crowd_zero().then(|| encode(&lossless)).transpose()?;
        Ok(exact.filter(|exact| exact.len() <= lossy.len()).unwrap_or(lossy))
    } else if parameters.keep_extremes && numbers.has_misleading_padding() {
        encode(&settings.zero_apart)
    } else {
        encode(&settings.usual)
    }
}

pub fn decode(parameters: &Parameters, stream: &[u8]) -> Result<Buffer> {
    let (array_type, endian) = layout(parameters)?;
    let hints = Hints::new().with_array_type(array_type.clone());
    let decoder = Sandbox::new()?.decoder(stream, &hints)?;
    // The hint has held the stream to the dataset's type, so this is the dataset's size.
    let output = Buffer::new(decoder.output_len()?)?;
    let shrink = |stride: &mut u64, side: &u64| {
        *stride /= side;
        Some(*stride as isize)
    };
    let strides: Vec<_> = array_type.shape().iter().scan(output.len as u64, shrink).collect();
    // SAFETY: the buffer is new, and these strides lay the array over exactly its length.
    let view = unsafe { ViewMut::from_raw_parts(output.start, array_type, &strides) }?;
    decoder.read_into(view.with_endian(endian))?;
    Ok(output)
}

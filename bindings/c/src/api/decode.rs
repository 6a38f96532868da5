//! Decoding a stream or a region of it, and reading its header.

use std::ffi::{c_char, c_void};
use std::ops::Range;

use linquant::{ArrayType, Decoder, Hints};

use super::array_type::{array_type, linquant_type};
use super::buffer::Buffer;
use super::pointer::{self, required, values};
use super::sandbox::{chosen, linquant_sandbox};
use super::status::{Failure, Result, guarded, linquant_status};
use super::text::TextOut;

/// Decodes a stream into `data`. The stream must hold an array of `type`: nothing is cast.
/// linquant_info() gives the type of an unknown stream.
///
/// `config` may be NULL for the codec `linquant`. Other codecs need the one that encoded the stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn linquant_decode(
    sandbox: *const linquant_sandbox,
    config: *const c_char,
    r#type: *const linquant_type,
    stream: *const c_void,
    stream_size: usize,
    data: *mut c_void,
    data_size: usize,
    strides: *const isize,
) -> linquant_status {
    // SAFETY: the header's rule on pointers, and the buffers are checked to be apart.
    guarded(|| unsafe {
        let stream = Buffer::new(stream, stream_size, "stream")?;
        let data = Buffer::new(data, data_size, "data")?;
        data.check_apart_from(stream)?;
        let whole = array_type(r#type)?;
        let output = data.view_mut(whole.clone(), strides)?;
        Ok(open(sandbox, config, Some(whole), stream)?.read_into(output)?)
    })
}

/// As linquant_decode(), for the `count[i]` indices from `start[i]` on each axis `i`. `type` is that
/// of the whole array, and `data` takes an array of the shape `count`. Only the tiles that the region
/// touches are read and checked, so `stream` may well be a mapped file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn linquant_decode_region(
    sandbox: *const linquant_sandbox,
    config: *const c_char,
    r#type: *const linquant_type,
    stream: *const c_void,
    stream_size: usize,
    start: *const u64,
    count: *const u64,
    data: *mut c_void,
    data_size: usize,
    strides: *const isize,
) -> linquant_status {
    // SAFETY: the header's rule on pointers, and the buffers are checked to be apart.
    guarded(|| unsafe {
        let stream = Buffer::new(stream, stream_size, "stream")?;
        let data = Buffer::new(data, data_size, "data")?;
        data.check_apart_from(stream)?;
        let whole = array_type(r#type)?;
        let axes = whole.shape().len();
        let region = region(values(start, axes, "start")?, values(count, axes, "count")?)?;
        let decoder = open(sandbox, config, Some(whole), stream)?.select(&region)?;
        let output = data.view_mut(decoder.output_type().clone(), strides)?;
        Ok(decoder.read_into(output)?)
    })
}

/// Reads a stream's header. `config` is as for linquant_decode(). The codecs `bytes` and `packbits`
/// have no header, so this fails on their streams.
///
/// Sets `*type`. Unless `data_size` is NULL, `*data_size` is set to the bytes that the elements take
/// back to back. A small stream can hold a huge array, so a size over the output limit is an error.
///
/// `*stored_config` is set to the stream's config, and `*details` to a JSON object of further facts,
/// to which later releases may add. Pass NULL for either, or free it with linquant_text_free().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn linquant_info(
    sandbox: *const linquant_sandbox,
    config: *const c_char,
    stream: *const c_void,
    stream_size: usize,
    r#type: *mut linquant_type,
    data_size: *mut usize,
    stored_config: *mut *mut c_char,
    details: *mut *mut c_char,
) -> linquant_status {
    // SAFETY: the header's rule on pointers.
    guarded(|| unsafe {
        let (stored_config, details) = (TextOut::new(stored_config), TextOut::new(details));
        let type_out = required(r#type, "type")?;
        let decoder = open(sandbox, config, None, Buffer::new(stream, stream_size, "stream")?)?;
        let info = decoder.info();
        type_out.write(linquant_type::of(info.array_type())?);
        if !data_size.is_null() {
            data_size.write(decoder.output_len()?);
        }
        stored_config.set(info.config().as_json());
        details.set(info.details());
        Ok(())
    })
}

/// # Safety
/// The header's rule on pointers holds for `'a`.
unsafe fn open<'a>(
    sandbox: *const linquant_sandbox,
    config: *const c_char,
    whole: Option<ArrayType>,
    stream: Buffer,
) -> Result<Decoder<'a>> {
    let mut hints = whole.into_iter().fold(Hints::new(), Hints::with_array_type);
    // SAFETY: the caller's promise.
    unsafe {
        if !config.is_null() {
            hints = hints.with_config(pointer::config(config)?);
        }
        Ok(chosen(sandbox)?.decoder(stream.bytes(), &hints)?)
    }
}

fn region(start: &[u64], count: &[u64]) -> Result<Vec<Range<u64>>> {
    let range = |(&start, &count): (&u64, &u64)| match start.checked_add(count) {
        Some(end) => Ok(start..end),
        None => Err(Failure::invalid_input(format!("no axis has {count} indices from {start}"))),
    };
    start.iter().zip(count).map(range).collect()
}

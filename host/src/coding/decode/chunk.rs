//! Decoding a small stream in one call, since the steps of a decoder would take longer.

use crate::array::layout::{append, copy_bytes};
use crate::array::{Array, ArrayType};
use crate::coding::pipeline::check_elements;
use crate::coding::stream::Source;
use crate::error::{Result, ensure};
use crate::sandbox::Sandbox;
use crate::sandbox::guest::{Exports, Linquant};
use crate::sandbox::stream_info::{Hints, StreamInfo};

/// Of the stream, and of its array.
const MAX_BYTES: u64 = 32 << 10;

pub(super) fn decode_small(
    guest: &mut Linquant<'_>,
    source: &Source<'_>,
    hints: &Hints,
) -> Result<Option<(Array, StreamInfo)>> {
    let Some(encoded) = source.as_slice().filter(|bytes| bytes.len() as u64 <= MAX_BYTES) else {
        return Ok(None);
    };
    let mut data = Vec::new();
    let info = guest.decode_within(encoded, hints, MAX_BYTES, &mut |bytes| {
        append(bytes, &mut data);
        Ok(())
    })?;
    // Only the guest can cut a region out of a bitmask.
    let Some(info) = info.filter(|info| !info.array_type.element().is_bitmask()) else {
        return Ok(None);
    };
    check_elements(info.array_type.element(), info.array_type.element_count(), &data)?;
    Ok(Some((Array::new(info.array_type.clone(), data), info)))
}

/// Decodes a small `linquant` stream straight into the memory that `room` gives for its type, as
/// little-endian elements in C order.
///
/// It returns `false`, for [`Sandbox::decoder`] to do the work or to name the fault, if the stream is
/// large, unsound, over a limit or of `bitmask`, or if there is no room.
pub fn decode_chunk<'a>(
    sandbox: &Sandbox,
    encoded: &[u8],
    mut room: impl FnMut(&ArrayType) -> Option<&'a mut [u8]>,
) -> Result<bool> {
    if encoded.len() as u64 > MAX_BYTES {
        return Ok(false);
    }
    let most = MAX_BYTES.min(sandbox.limits.held).min(sandbox.limits.written);
    let mut stored = None;
    let mut store = |array_type: &ArrayType, bytes: &[u8]| {
        let (element, size) = (array_type.element(), array_type.byte_len());
        check_elements(element, array_type.element_count(), bytes)?;
        if size <= most
            && !element.is_bitmask()
            && let Some(room) = room(array_type)
        {
            ensure!(room.len() == bytes.len(), InvalidInput, "{array_type} takes {size} bytes");
            copy_bytes(bytes, room);
            stored = Some(size);
        }
        Ok(())
    };
    sandbox.lease()?.run(|exports| match exports {
        Exports::Linquant(mut guest) => guest.decode_elements_within(encoded, most, &mut store),
        Exports::Numcodecs(_) => Ok(()),
    })?;
    Ok(stored.inspect(|&size| sandbox.progress(size)(size)).is_some())
}

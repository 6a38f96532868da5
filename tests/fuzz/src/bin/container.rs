//! The header, frames and index of a `linquant` stream, with valid checksums.

#![cfg_attr(fuzzing, no_main)]

use arbitrary::{Result, Unstructured};
use linquant_codec::{dtype::Dtype, tiles::Hints};
use linquant_fuzz::container::{self, Header};
use linquant_fuzz::{decoding, edit::Edit};

/// The body of a tile of any size: `plain`, a base of 1, and codes of no bits.
const CONSTANT_TILE: [u8; 3] = [1, 2, 0];

const WAVELET: u8 = 10;
const PIECES: u8 = 11;

linquant_fuzz::fuzz_target!(|bytes: &[u8]| run(&mut Unstructured::new(bytes)).unwrap_or_default());

fn lengths(input: &mut Unstructured, count: usize) -> Result<Vec<u64>> {
    let length = |_| match input.arbitrary::<u8>()? {
        255 => input.arbitrary(),
        254 => Ok(1 << input.int_in_range(0..=63)?),
        small => Ok(u64::from(small % 33)),
    };
    (0..count).map(length).collect()
}

/// Constant pieces, or a wavelet from 0 to a power of two with any bits.
fn body_with_a_transform(input: &mut Unstructured, dtype: u32) -> Result<Vec<u8>> {
    if input.arbitrary()? {
        let sides = input.arbitrary::<[u8; 3]>()?.map(|side| side % 33);
        let piece = [&[CONSTANT_TILE.len() as u8][..], &CONSTANT_TILE].concat();
        return Ok([&[PIECES][..], &sides, &piece.repeat(input.int_in_range(1..=4)?)].concat());
    }
    let width = Dtype::ALL.get(dtype as usize).map_or(1, |it| it.swap_unit() as usize);
    let rest: (u8, [u8; 8]) = input.arbitrary()?;
    Ok([&[WAVELET][..], &vec![0; 2 * width - 1], &[0x40, rest.0], &rest.1].concat())
}

fn run(input: &mut Unstructured) -> Result<()> {
    let axes = *input.choose(&[2, 1, 3, 0, 4, 32, 33])?;
    let tile_axes = *input.choose(&[axes, 0, 1])?;
    let header = Header {
        dtype: input.int_in_range(0..=16)?,
        shape: lengths(input, axes)?,
        tile_shape: lengths(input, tile_axes)?,
        mode: input.arbitrary()?,
        packing: input.int_in_range(0..=4)?,
        fills: input.arbitrary()?,
        limits: input.arbitrary()?,
        transform: *input.choose(&[None, Some(0), None, Some(0), Some(1)])?,
    };
    let tile = match header.transform {
        Some(_) => body_with_a_transform(input, header.dtype)?,
        None => CONSTANT_TILE.to_vec(),
    };
    let mut stream = header.to_bytes();
    if header.tile_shape.is_empty() {
        stream.extend(if header.shape.contains(&0) { &[][..] } else { &tile });
    } else {
        stream.extend([0; 4]);
        let mut index = Vec::new();
        for _ in 0..container::tile_count(&header).unwrap_or(1).min(40) {
            let length = (tile.len() as u32).to_le_bytes();
            stream.extend([&length[..], &tile, &[0; 4]].concat());
            index.extend((stream.len() as u32).to_le_bytes());
        }
        stream.extend(index);
    }
    stream.extend([0; 4]);

    let (corners, edits, later): (_, Vec<Edit>, Option<Edit>) = input.arbitrary()?;
    edits.iter().for_each(|edit| edit.apply(&mut stream));
    container::seal(&mut stream);
    let is_valid = decoding::check(&stream, &Hints::default(), corners).is_some();

    let mut damaged = stream.clone();
    later.iter().for_each(|edit| edit.apply(&mut damaged));
    if is_valid && damaged != stream {
        let array = decoding::check(&damaged, &Hints::default(), corners);
        assert!(array.is_none(), "{stream:02x?} still decodes as {damaged:02x?}");
    }
    Ok(())
}

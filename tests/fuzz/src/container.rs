//! The container of the `linquant` codec, as far as it takes to make its checksums valid.

use arbitrary::{Arbitrary, Result, Unstructured};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed as hash;

const MAGIC: &[u8] = b"\x89LQ";

#[derive(Debug, Serialize, Deserialize)]
pub enum Mode {
    AbsError(f64),
    RelError(f64, f64),
    Bits(u8),
    Pointwise(f64, f64),
}

impl Arbitrary<'_> for Mode {
    fn arbitrary(input: &mut Unstructured) -> Result<Self> {
        Ok(match input.choose_index(4)? {
            0 => Self::AbsError(input.arbitrary()?),
            1 => Self::RelError(input.arbitrary()?, input.arbitrary()?),
            2 => Self::Bits(input.arbitrary()?),
            _ => Self::Pointwise(input.arbitrary()?, input.arbitrary()?),
        })
    }
}

/// The ends of the valid range, and `keep_extremes`.
pub type Limits = (Option<u64>, Option<u64>, bool);

#[derive(Debug, Serialize, Deserialize)]
pub struct Header {
    pub dtype: u32,
    pub shape: Vec<u64>,
    pub tile_shape: Vec<u64>,
    pub mode: Mode,
    pub packing: u32,
    pub fills: Vec<u8>,
    /// From version 2.
    #[serde(skip)]
    pub limits: Option<Limits>,
    /// From version 3.
    #[serde(skip)]
    pub transform: Option<u32>,
}

impl Header {
    /// The header of a stream, and where it ends.
    pub fn read(stream: &[u8]) -> Option<(Self, usize)> {
        let (&version, rest) = stream.get(MAGIC.len()..)?.split_first()?;
        let (mut header, mut rest): (Self, _) = postcard::take_from_bytes(rest).ok()?;
        if version >= 2 {
            let limits;
            (limits, rest) = postcard::take_from_bytes(rest).ok()?;
            header.limits = Some(limits);
        }
        if version >= 3 {
            let transform;
            (transform, rest) = postcard::take_from_bytes(rest).ok()?;
            header.transform = Some(transform);
        }
        Some((header, stream.len() - rest.len()))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (version, fields) = match (self.limits, self.transform) {
            (None, None) => (1, postcard::to_allocvec(self)),
            (Some(limits), None) => (2, postcard::to_allocvec(&(self, limits))),
            (limits, Some(transform)) => {
                (3, postcard::to_allocvec(&(self, limits.unwrap_or_default(), transform)))
            }
        };
        [MAGIC, &[version], &fields.unwrap()].concat()
    }
}

/// Overwrites each checksum that can be found with the right one.
pub fn seal(stream: &mut [u8]) -> Option<()> {
    let (header, start) = Header::read(stream)?;
    let seed = hash(&stream[..start], 0);
    let last = stream.len().checked_sub(4).filter(|last| *last >= start)?;
    if header.tile_shape.is_empty() && !header.shape.contains(&0) {
        let checksum = hash(&stream[start..last], seed);
        return put(stream, last, checksum);
    }
    put(stream, start, seed)?;
    if header.tile_shape.is_empty() {
        return Some(());
    }
    let (mut at, mut chain) = (start + 4, seed);
    for tile in 0..tile_count(&header)? {
        let length = u32::from_le_bytes(*stream.get(at..)?.first_chunk()?) as usize;
        let checksum = hash(stream.get(at + 4..at + 4 + length)?, seed.wrapping_add(tile));
        put(stream, at + 4 + length, checksum)?;
        chain = hash(&(checksum as u32).to_le_bytes(), chain);
        at += length + 8;
    }
    put(stream, last, chain)
}

/// How many tiles a header with a tile shape calls for.
pub fn tile_count(header: &Header) -> Option<u64> {
    const BITMASK: u32 = 1;
    let parts = |length: u64, side: u64| (side > 0).then(|| length.div_ceil(side));
    if header.dtype == BITMASK {
        let count = header.shape.iter().try_fold(1u64, |count, it| count.checked_mul(*it))?;
        return parts(count, *header.tile_shape.first()?);
    }
    let mut axes = header.shape.iter().zip(&header.tile_shape);
    axes.try_fold(1u64, |count, (&length, &side)| count.checked_mul(parts(length, side)?))
}

fn put(stream: &mut [u8], at: usize, hash: u64) -> Option<()> {
    *stream.get_mut(at..)?.first_chunk_mut()? = (hash as u32).to_le_bytes();
    Some(())
}

//! Finding the tiles of a stream, and checking what lies around them.

use alloc::{boxed::Box, string::String};

use super::frame::{self, CHECKSUM_BYTES, Coder, LENGTH_BYTES, checksum, hash};
use super::header::{self, Header, cut_short};
use crate::array_type::Span;
use crate::error::{Result, ensure};
use crate::protocol::{Opened, Poll, Reader, StreamInfo, Window, serialise};

/// The most entries of the index in one fetch.
const INDEX_PAGE: u64 = 1024;

const MIN_FRAME_BYTES: u64 = LENGTH_BYTES + 1 + CHECKSUM_BYTES;

/// The bytes of `$span`, or else returns a request for `$fetch`, which must include them.
macro_rules! fetched {
    ($window:expr, $span:expr, $fetch:expr) => {
        match $window.get(&$span) {
            Some(bytes) => bytes,
            None => return Ok(Poll::Fetch($fetch)),
        }
    };
}

/// Polls for the header, whose config `describe` spells.
pub fn open(
    window: &Window,
    length: Option<u64>,
    describe: fn(&Header) -> String,
) -> Result<Poll<Opened>> {
    let bytes = fetched!(window, (0..header::MAX_BYTES), 0..header::MAX_BYTES);
    let (header, header_length) = Header::parse(bytes)?;
    let (seed, rest) = (hash(&bytes[..header_length], 0), &bytes[header_length..]);
    // A lone tile's checksum covers the header too, and its size is too small to do harm.
    let sealed = header.is_indexed() || header.shape.contains(&0);
    if sealed && !rest.starts_with(&checksum(seed)) {
        return Err(cut_short());
    }
    let array = header.check()?;
    let start = header_length as u64 + if sealed { CHECKSUM_BYTES } else { 0 };
    let reader: Box<dyn Reader> = if header.is_indexed() {
        Box::new(Frames::new(&header, frame::offset_bytes(&array), start, seed, length)?)
    } else {
        if sealed {
            ensure_end(&rest[CHECKSUM_BYTES as usize..])?;
        }
        // One byte more than the tile can take, so that anything after it fails its checksum.
        Box::new(LoneTile {
            span: start..start + 1 + array.byte_len() + CHECKSUM_BYTES + 1,
            is_there: !sealed,
        })
    };
    let coder = serialise(&Coder { recipe: header.recipe(), seed, indexed: header.is_indexed() });
    let info =
        StreamInfo { array_type: array, config: describe(&header), details: header.details() };
    Ok(Poll::Ready(Opened { info, tiling: header.tiling(), coder, reader }))
}

fn ensure_end(rest: &[u8]) -> Result<()> {
    ensure!(rest.is_empty(), CorruptStream, "other bytes follow the end of the linquant stream");
    Ok(())
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// A stream with no index: its tile, if it has one, runs to its end.
struct LoneTile {
    span: Span,
    is_there: bool,
}

impl Reader for LoneTile {
    fn lone_tile_start(&self) -> Option<u64> {
        self.is_there.then_some(self.span.start)
    }

    fn locate(&mut self, _: u64, _: &Window) -> Result<Poll<Span>> {
        Ok(Poll::Ready(self.span.clone()))
    }

    fn check_end(&mut self, _: &Window) -> Result<Poll<()>> {
        Ok(Poll::Ready(()))
    }
}

/// A stream with an index. On a pipe the index comes too late, so the frames' lengths are followed.
struct Frames {
    tiles: u64,
    wanted_end: u64,
    offset_bytes: u64,
    max_body_bytes: u64,
    first_frame: u64,
    /// Where the index starts; unknown on a pipe.
    index_start: Option<u64>,
    /// The frames passed so far, and where they end.
    passed: u64,
    position: u64,
    /// The hashes of the ends of frames, as found and as the index lists them.
    ends_found: u64,
    ends_listed: u64,
    entries_checked: u64,
    /// The hash of the tiles' checksums, and the checksum that the stream gives for it.
    chain: u64,
    seal: [u8; 4],
}

impl Frames {
    fn new(
        header: &Header,
        offset_bytes: u64,
        start: u64,
        seed: u64,
        length: Option<u64>,
    ) -> Result<Self> {
        let tiles = header.tile_count();
        let least = tiles
            .checked_mul(MIN_FRAME_BYTES + offset_bytes)
            .and_then(|frames| frames.checked_add(start + CHECKSUM_BYTES));
        if least.is_none_or(|least| least > length.unwrap_or(1 << 63)) {
            return Err(cut_short());
        }
        Ok(Self {
            tiles,
            wanted_end: tiles,
            offset_bytes,
            max_body_bytes: frame::max_body_bytes(header.transform),
            first_frame: start,
            index_start: length.map(|length| length - CHECKSUM_BYTES - tiles * offset_bytes),
            passed: 0,
            position: start,
            ends_found: 0,
            ends_listed: 0,
            entries_checked: 0,
            chain: seed,
            seal: [0; 4],
        })
    }

    fn entries(&self, index_start: u64, entries: Span) -> Span {
        let at = |entry: u64| index_start + entry * self.offset_bytes;
        at(entries.start)..at(entries.end)
    }

    fn look_up(&mut self, tile: u64, index_start: u64, window: &Window) -> Result<Poll<Span>> {
        let first = tile.saturating_sub(1);
        let needed = self.entries(index_start, first..tile + 1);
        let page_end = self.wanted_end.min(first + INDEX_PAGE).max(tile + 1);
        let mut page = self.entries(index_start, first..page_end);
        // The seal after the last page saves a fetch.
        page.end += CHECKSUM_BYTES;
        let bytes = exactly(fetched!(window, needed, page), &needed)?;
        let (before, own) = bytes.split_at(bytes.len() - self.offset_bytes as usize);
        let start = if tile == 0 { self.first_frame } else { little_endian(before) };
        let end = little_endian(own);
        let length = end.wrapping_sub(start);
        if start > end
            || end > index_start
            || !(MIN_FRAME_BYTES..=LENGTH_BYTES + self.max_body_bytes + CHECKSUM_BYTES)
                .contains(&length)
        {
            return Err(cut_short());
        }
        self.position = end;
        Ok(Poll::Ready(start..end))
    }

    fn walk_to(&mut self, tile: u64, window: &Window) -> Result<Poll<Span>> {
        loop {
            let start = self.position;
            let needed = start..start + LENGTH_BYTES;
            let body = little_endian(exactly(fetched!(window, needed, needed), &needed)?);
            if body > self.max_body_bytes {
                return Err(cut_short());
            }
            self.position += LENGTH_BYTES + body + CHECKSUM_BYTES;
            let entry = &self.position.to_le_bytes()[..self.offset_bytes as usize];
            self.ends_found = hash(entry, self.ends_found);
            self.passed += 1;
            if self.passed > tile {
                return Ok(Poll::Ready(start..self.position));
            }
        }
    }
}

fn exactly<'a>(bytes: &'a [u8], span: &Span) -> Result<&'a [u8]> {
    if bytes.len() as u64 == span.end - span.start { Ok(bytes) } else { Err(cut_short()) }
}

impl Reader for Frames {
    fn select(&mut self, wanted: Span) {
        self.wanted_end = wanted.end;
    }

    fn locate(&mut self, tile: u64, window: &Window) -> Result<Poll<Span>> {
        match self.index_start {
            Some(index_start) => self.look_up(tile, index_start, window),
            None => self.walk_to(tile, window),
        }
    }

    fn check_end(&mut self, window: &Window) -> Result<Poll<()>> {
        let on_pipe = self.index_start.is_none();
        while on_pipe && self.entries_checked < self.tiles {
            let end = self.tiles.min(self.entries_checked + INDEX_PAGE);
            let page = self.entries(self.position, self.entries_checked..end);
            let bytes = exactly(fetched!(window, page, page), &page)?;
            let entries = bytes.chunks(self.offset_bytes as usize);
            self.ends_listed = entries.fold(self.ends_listed, |seed, entry| hash(entry, seed));
            self.entries_checked = end;
        }
        if self.ends_listed != self.ends_found
            || self.index_start.is_some_and(|at| at != self.position)
        {
            return Err(cut_short());
        }
        let start = self.entries(self.position, 0..self.tiles).end;
        let end = start..start + CHECKSUM_BYTES + u64::from(on_pipe);
        let (seal, rest) = fetched!(window, end, end).split_first_chunk().ok_or_else(cut_short)?;
        self.seal = *seal;
        ensure_end(rest).map(Poll::Ready)
    }

    fn absorb(&mut self, note: &[u8]) -> Result<()> {
        self.chain = hash(frame::parse_note(note)?.1, self.chain);
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        ensure!(
            checksum(self.chain) == self.seal,
            CorruptStream,
            "the linquant stream is damaged: its tiles do not match its final checksum"
        );
        Ok(())
    }
}

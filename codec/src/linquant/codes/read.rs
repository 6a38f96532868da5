//! From the bytes of a direct coding to codes.

use super::block::{checked_width, room};
use super::coding::{Direct, Layout, STRIP};
use super::predict::Predictor;
use super::{fast, fitted, plain, small};
use crate::error::Result;
use crate::linquant::numbers::scratch::Scratch;
use crate::linquant::wire::cursor::Cursor;
use crate::simd;
use crate::word::Word;

/// What takes the codes, in order and a strip at a time.
pub trait Sink<L> {
    fn push_codes(&mut self, codes: &[L]);

    /// A short cut for codes of 16 bits. Returns how many it took: whole blocks, or none.
    fn push_words(&mut self, _codes: &[[u8; 2]]) -> usize {
        0
    }
}

/// Hands `sink` a code for every place. Those of masked places mean nothing.
#[inline(never)]
pub fn read<L: Word>(
    cursor: &mut Cursor,
    coding: Direct,
    layout: Layout,
    sink: &mut dyn Sink<L>,
) -> Result<()> {
    let (Layout { geometry, mask }, present) = (layout, layout.present());
    let mut base = read_base::<L>(cursor)?;
    match coding {
        Direct::Plain => {
            let decoder = plain::Decoder::new(base, checked_width::<L>(cursor.byte()?)?);
            if mask.is_some() {
                let unpack = |codes: &mut [L]| decoder.read(cursor, present, codes);
                return read_whole(
                    layout,
                    Predictor::NONE,
                    L::ZERO,
                    &mut spread(layout, unpack),
                    sink,
                );
            }
            let done = match simd::enabled() {
                true => decoder.read_words(cursor, present, |words| sink.push_words(words))?,
                false => 0,
            };
            let mut strip = Scratch::new(room(STRIP.min(present)));
            for start in (done..present).step_by(STRIP) {
                let length = STRIP.min(present - start);
                decoder.read(cursor, length, &mut strip)?;
                sink.push_codes(&strip[..length]);
            }
            Ok(())
        }
        Direct::Fast => {
            let mut predictor = Predictor::from_byte(cursor.byte()?, geometry)?;
            let total = mask.is_none().then(|| predictor.take_running_sum(&mut base)).flatten();
            let mut decoder = fast::Decoder::new(cursor, present, total)?;
            if mask.is_some() || predictor.steps().count() > 1 {
                let unpack = |codes: &mut [L]| decoder.read(cursor, present, codes);
                return read_whole(layout, predictor, base, &mut spread(layout, unpack), sink);
            }
            let looks_back = predictor.looks_back();
            let mut codes =
                Scratch::new(room(if looks_back { present } else { STRIP.min(present) }));
            for first in (0..present).step_by(STRIP) {
                let (start, length) =
                    (if looks_back { first } else { 0 }, STRIP.min(present - first));
                decoder.read(cursor, length, &mut codes[start..])?;
                predictor.add_from(start, &mut codes[..start + length], base);
                sink.push_codes(&codes[start..][..length]);
            }
            Ok(())
        }
        Direct::Small => {
            let predictor = Predictor::from_byte(cursor.byte()?, geometry)?;
            let mut read = |codes: &mut [L]| {
                small::decode(cursor, geometry.row, mask, &mut codes[..geometry.count])
            };
            read_whole(layout, predictor, base, &mut read, sink)
        }
        Direct::Fitted => {
            let mut read = |codes: &mut [L]| fitted::decode(cursor, base, layout, codes);
            read_whole(layout, Predictor::NONE, L::ZERO, &mut read, sink)
        }
    }
}

pub fn read_base<L: Word>(cursor: &mut Cursor) -> Result<L> {
    Ok(L::wrap(cursor.varint()?.unzigzag()))
}

/// Makes a reader of the residuals that are present into one of those of every place.
fn spread<L: Word>(
    layout: Layout,
    mut read: impl FnMut(&mut [L]) -> Result<()>,
) -> impl FnMut(&mut [L]) -> Result<()> {
    move |codes| read(codes).map(|()| layout.mask.into_iter().for_each(|mask| mask.spread(codes)))
}

/// For codings that need all of a tile's residuals at once.
fn read_whole<L: Word>(
    layout: Layout,
    predictor: Predictor,
    base: L,
    read_residuals: &mut dyn FnMut(&mut [L]) -> Result<()>,
    sink: &mut dyn Sink<L>,
) -> Result<()> {
    let count = layout.geometry.count;
    let mut codes = Scratch::new(room(count));
    read_residuals(&mut codes)?;
    predictor.add(&mut codes[..count], base);
    codes[..count].chunks(STRIP).for_each(|strip| sink.push_codes(strip));
    Ok(())
}

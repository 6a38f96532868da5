//! From codes to bytes, in the coding that suits them best of those that the packing allows.

use alloc::vec::Vec;

use super::block::room;
use super::coding::{Coding, Layout, Packing, STRIP};
use super::predict::{Cost, Predictor};
use super::{fast, plain, small};
use crate::linquant::numbers::mask::Mask;
use crate::linquant::numbers::scratch::Scratch;
use crate::linquant::wire::cursor::push_varint;
use crate::simd;
use crate::word::Word;

/// Up to this many numbers, `small` may lose to `fast`, so both are tried.
const FEW_NUMBERS: usize = 1024;

/// What makes the codes, so that they need not all be in memory at once.
pub trait Source<L> {
    /// The least code and the greatest.
    fn range(&self) -> [L; 2];

    /// Makes the codes from the `first` on.
    fn fill(&self, first: usize, codes: &mut [L]);

    /// A short cut for codes of 16 bits. Returns how many it made: whole blocks, or none.
    fn fill_words(&self, _first: usize, _codes: &mut [[u8; 2]]) -> usize {
        0
    }
}

/// Appends the codes to `output`.
#[inline(never)]
pub fn encode<L: Word>(
    source: impl Source<L>,
    packing: Packing,
    layout: Layout,
    output: &mut Vec<u8>,
) -> Coding {
    let [least, greatest] = source.range();
    let (start, width) = (output.len(), greatest.minus(least).bit_length());
    let (count, present) = (layout.geometry.count, layout.present());
    push_base(least, output);
    let write_predicted = match packing {
        Packing::Plain => None,
        Packing::Fast => Some(write_fast as PredictedWriter<L>),
        Packing::Small => Some(write_small as PredictedWriter<L>),
    };
    if width == 0 {
        plain::Encoder::new(present, least, width, output);
        return Coding::Plain;
    }
    if write_predicted.is_none() && layout.mask.is_none() {
        write_strips(source, count, plain::Encoder::new(count, least, width, output));
        return Coding::Plain;
    }

    let mut codes = Scratch::new(room(count));
    source.fill(0, &mut codes[..count]);
    drop(source);
    if let Some(write_predicted) = write_predicted {
        let mut predicted = output[..start].to_vec();
        let (coding, predictor, base) =
            write_predicted(&mut codes[..count], layout, &mut predicted);
        if predicted.len() < output.len() + plain::encoded_length(present, width) {
            *output = predicted;
            return coding;
        }
        predictor.add(&mut codes[..count], base);
    }
    if let Some(mask) = layout.mask {
        mask.squeeze(&mut codes);
    }
    let mut encoder = plain::Encoder::new(present, least, width, output);
    codes[..present].chunks(STRIP).for_each(|strip| encoder.push(strip));
    Coding::Plain
}

fn write_strips<L: Word>(source: impl Source<L>, count: usize, mut encoder: plain::Encoder<L>) {
    let mut strip = Scratch::new(STRIP.min(count));
    for start in (0..count).step_by(STRIP) {
        let (mut first, end) = (start, count.min(start + STRIP));
        if simd::enabled() {
            first += encoder.push_words(end - start, |words| source.fill_words(start, words));
        }
        if first < end {
            source.fill(first, &mut strip[..end - first]);
            encoder.push(&strip[..end - first]);
        }
    }
}

/// Leaves residuals in place of the codes, and returns the predictor and base that restore them.
type PredictedWriter<L> = fn(&mut [L], Layout, &mut Vec<u8>) -> (Coding, Predictor, L);

fn choose_predictor<L: Word>(
    codes: &[L],
    layout: Layout,
    cost: Cost,
    output: &mut Vec<u8>,
) -> (Predictor, L) {
    let (predictor, base) = Predictor::choose(codes, layout.geometry, cost, layout.mask);
    push_base(base, output);
    output.push(predictor.to_byte());
    (predictor, base)
}

fn write_fast<L: Word>(
    codes: &mut [L],
    layout: Layout,
    output: &mut Vec<u8>,
) -> (Coding, Predictor, L) {
    let (mut predictor, mut base) = choose_predictor(codes, layout, Cost::Blocks, output);
    let previous = layout.mask.is_none().then(|| predictor.take_running_sum(&mut base)).flatten();
    predictor.subtract(codes, base, layout.mask);
    write_blocks(codes, previous, layout.mask, output);
    (Coding::Fast, predictor, base)
}

fn write_small<L: Word>(
    codes: &mut [L],
    layout: Layout,
    output: &mut Vec<u8>,
) -> (Coding, Predictor, L) {
    let (predictor, base) = choose_predictor(codes, layout, Cost::Tokens, output);
    predictor.subtract(codes, base, layout.mask);
    let fast = (codes.len() <= FEW_NUMBERS).then(|| {
        let mut fast = output.clone();
        write_blocks(codes, None, layout.mask, &mut fast);
        fast
    });
    small::encode(codes, layout.geometry.row, layout.mask, output);
    let Some(fast) = fast.filter(|fast| fast.len() <= output.len()) else {
        return (Coding::Small, predictor, base);
    };
    *output = fast;
    (Coding::Fast, predictor, base)
}

fn write_blocks<L: Word>(
    values: &[L],
    previous: Option<L>,
    mask: Option<&Mask>,
    output: &mut Vec<u8>,
) {
    let Some(mask) = mask else { return fast::encode(values, previous, output) };
    let mut present = Scratch::new(room(values.len()));
    present[..values.len()].copy_from_slice(values);
    fast::encode(mask.squeeze(&mut present), previous, output);
}

fn push_base<L: Word>(base: L, output: &mut Vec<u8>) {
    push_varint(base.sign_extend().zigzag(), output);
}

//! From codes to bytes, in the direct coding that suits them best of those that the packing allows.

use alloc::vec::Vec;

use super::block::room;
use super::coding::{Direct, Layout, Packing, STRIP};
use super::predict::{Cost, Predictor};
use super::{fast, fitted, plain, small};
use crate::linquant::numbers::mask::Mask;
use crate::linquant::numbers::scratch::Scratch;
use crate::linquant::wire::cursor::push_varint;
use crate::simd;
use crate::word::Word;

/// Up to this many numbers, `small` may lose to `fast`, so both are tried.
const FEW_NUMBERS: usize = 1024;

/// Fewer numbers than this never repay a fitted predictor's weights.
const FEWEST_FITTED: usize = 128;

/// What makes the codes, so that they need not all be in memory at once.
pub trait Source<L> {
    /// The least code and the greatest.
    fn range(&self) -> [L; 2];

    /// If the codes are the places of floats among those of their type, the fraction bits of that.
    fn fraction_bits(&self) -> u32 {
        0
    }

    /// Makes the codes from the `first` on.
    fn fill(&self, first: usize, codes: &mut [L]);

    /// A short cut for codes of 16 bits. Returns how many it made: whole blocks, or none.
    fn fill_words(&self, _first: usize, _codes: &mut [[u8; 2]]) -> usize {
        0
    }
}

/// Appends the codes, and leaves them spoilt. `codes` has room for whole groups.
#[inline(never)]
pub fn write<L: Word>(
    codes: &mut [L],
    range: [L; 2],
    packing: Packing,
    layout: Layout,
    output: &mut Vec<u8>,
) -> Direct {
    let (start, count, present) = (output.len(), layout.geometry.count, layout.present());
    let (least, width) = (range[0], start_plain(range, output));
    if width == 0 {
        return Direct::Plain;
    }
    let (write_predicted, is_fitted) = match packing {
        Packing::Plain => (None, false),
        Packing::Fast => (Some(write_fast as PredictedWriter<L>), false),
        Packing::Small => (Some(write_small as PredictedWriter<L>), false),
        Packing::Smallest => (Some(write_small as PredictedWriter<L>), count >= FEWEST_FITTED),
    };
    if let Some(write_predicted) = write_predicted {
        let fitted = is_fitted.then(|| {
            let mut fitted = output[..start].to_vec();
            push_base(least, &mut fitted);
            fitted::encode(&codes[..count], range, layout, &mut fitted);
            fitted
        });
        let (mut predicted, rival) = (output[..start].to_vec(), fitted.as_ref().map(Vec::len));
        let (coding, predictor, base) =
            write_predicted(&mut codes[..count], layout, rival, &mut predicted);
        let (coding, predicted) = match (coding, fitted) {
            (Some(coding), Some(fitted)) if predicted.len() <= fitted.len() => (coding, predicted),
            (Some(coding), None) => (coding, predicted),
            (_, fitted) => (Direct::Fitted, fitted.unwrap_or_default()),
        };
        if predicted.len() < output.len() + plain::packed_length(present, width) {
            *output = predicted;
            return coding;
        }
        predictor.add(&mut codes[..count], base);
    }
    if let Some(mask) = layout.mask {
        mask.squeeze(codes);
    }
    plain::pack(&codes[..present], least, width, output);
    Direct::Plain
}

/// Appends `count` plain codes, a strip at a time.
pub fn write_plain<L: Word>(source: impl Source<L>, count: usize, output: &mut Vec<u8>) {
    let range = source.range();
    let width = start_plain(range, output);
    if width > 0 {
        write_strips(source, count, plain::Encoder::new(count, range[0], width, output));
    }
}

/// Returns the width.
fn start_plain<L: Word>([least, greatest]: [L; 2], output: &mut Vec<u8>) -> u32 {
    let width = greatest.minus(least).bit_length();
    push_base(least, output);
    output.push(width as u8);
    width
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
/// It names no coding if it gave up, since a rival with an output of the given length is shorter.
type PredictedWriter<L> =
    fn(&mut [L], Layout, Option<usize>, &mut Vec<u8>) -> (Option<Direct>, Predictor, L);

fn choose_predictor<L: Word>(
    codes: &[L],
    layout: Layout,
    cost: Cost,
    output: &mut Vec<u8>,
) -> (Predictor, L) {
    let (predictor, base, _) = Predictor::choose(codes, layout.geometry, cost, layout.mask);
    push_base(base, output);
    output.push(predictor.to_byte());
    (predictor, base)
}

fn write_fast<L: Word>(
    codes: &mut [L],
    layout: Layout,
    _: Option<usize>,
    output: &mut Vec<u8>,
) -> (Option<Direct>, Predictor, L) {
    let (mut predictor, mut base) = choose_predictor(codes, layout, Cost::Blocks, output);
    let previous = layout.mask.is_none().then(|| predictor.take_running_sum(&mut base)).flatten();
    predictor.subtract(codes, base, layout.mask);
    write_blocks(codes, previous, layout.mask, output);
    (Some(Direct::Fast), predictor, base)
}

fn write_small<L: Word>(
    codes: &mut [L],
    layout: Layout,
    rival: Option<usize>,
    output: &mut Vec<u8>,
) -> (Option<Direct>, Predictor, L) {
    let (predictor, base) = choose_predictor(codes, layout, Cost::Tokens, output);
    predictor.subtract(codes, base, layout.mask);
    let fast = (codes.len() <= FEW_NUMBERS).then(|| {
        let mut fast = output.clone();
        write_blocks(codes, None, layout.mask, &mut fast);
        fast
    });
    let rival = rival.filter(|_| fast.is_none()).map(|it| it.saturating_sub(output.len()));
    let is_written = small::encode(codes, layout.geometry.row, layout.mask, rival, output);
    let Some(fast) = fast.filter(|fast| fast.len() <= output.len()) else {
        return (is_written.then_some(Direct::Small), predictor, base);
    };
    *output = fast;
    (Some(Direct::Fast), predictor, base)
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

pub fn push_base<L: Word>(base: L, output: &mut Vec<u8>) {
    push_varint(base.sign_extend().zigzag(), output);
}

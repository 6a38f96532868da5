//! A table of a tile's distinct codes, in order. Each code is replaced by its rank.

use alloc::{vec, vec::Vec};

use super::sample::{self, SPREAD, Sample, cost};
use crate::linquant::codes::block::room;
use crate::linquant::numbers::scratch::Scratch;
use crate::simd::each;
use crate::word::Word;

/// A tile that makes the search look at more slots than this for each code gets no table.
const PROBES_PER_CODE: usize = 4;

/// Codes are numbered in the order that they are met. There are fewer than 2^16.
pub struct Table<L> {
    /// A hash table of those numbers. As 0 also means none, the first code is in no slot.
    slots: Scratch<u16>,
    met: Vec<L>,
    ranks: Vec<u16>,
    sorted: Vec<u64>,
}

impl<L: Word> Table<L> {
    /// Writes each code's number, for [`Self::rank`]; unless more than `limit` are distinct.
    #[inline(never)]
    pub fn gather(codes: &[L], least: L, limit: usize, numbers: &mut [u32]) -> Option<Self> {
        let mut scratch = Scratch::<u16>::new((2 * limit).next_power_of_two());
        let (slots, mut met) = (&mut scratch[..], vec![codes[0]; limit + 1]);
        slots.fill(0);
        let (mut length, mut probes) = (1, PROBES_PER_CODE * codes.len());
        let (shift, last) = (64 - slots.len().ilog2(), slots.len() - 1);
        for (number, &code) in numbers.iter_mut().zip(codes) {
            let mut at = (code.into().wrapping_mul(SPREAD) >> shift) as usize;
            *number = loop {
                let slot = &mut slots[at & last];
                if met[usize::from(*slot)] == code {
                    break (*slot).into();
                }
                if *slot == 0 {
                    (*slot, *met.get_mut(length)?) = (length as u16, code);
                    length += 1;
                } else {
                    (at, probes) = (at + 1, probes.checked_sub(1)?);
                }
            };
        }
        met.truncate(length);
        let mut sorted: Vec<u64> = met.iter().map(|code| code.minus(least).into()).collect();
        sorted.sort_unstable();
        sorted.iter_mut().for_each(|offset| *offset = offset.plus(least.into()));
        let mut table =
            Self { slots: scratch, met, ranks: vec![0; length.next_power_of_two()], sorted };
        for rank in 0..length {
            let number = table.number(table.sorted[rank]);
            table.ranks[number] = rank as u16;
        }
        Some(table)
    }

    /// Of a code of the tile.
    fn number(&self, code: u64) -> usize {
        let code = L::wrap(code);
        let mut at = (code.into().wrapping_mul(SPREAD) >> (64 - self.slots.len().ilog2())) as usize;
        while self.met[usize::from(self.slots[at])] != code {
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at].into()
    }

    pub fn len(&self) -> usize {
        self.sorted.len()
    }

    /// With room for whole groups.
    pub fn entries(&self) -> Scratch<L> {
        let mut entries = Scratch::new(room(self.len()));
        entries.iter_mut().zip(&self.sorted).for_each(|(to, &from)| *to = L::wrap(from));
        entries
    }

    /// About the bits that ranks spare in the whole tile.
    pub fn saving(&self, sample: &Sample) -> u64 {
        let ranks: Vec<u64> =
            sample.codes.iter().map(|&code| self.ranks[self.number(code)].into()).collect();
        let bits = u64::from(cost(&sample.codes).saturating_sub(cost(&ranks)));
        bits * sample.count as u64 / u64::from(sample::pairs(&ranks))
    }

    /// Replaces numbers with ranks.
    pub fn rank(&self, numbers: &mut [u32]) {
        look_up(&self.ranks.iter().map(|&rank| rank.into()).collect::<Vec<u32>>(), numbers);
    }
}

/// With zeros up to a power of two.
pub fn padded<L: Word>(entries: &[L]) -> Vec<L> {
    let mut padded = entries.to_vec();
    padded.resize(entries.len().next_power_of_two(), L::ZERO);
    padded
}

/// Replaces each rank with its entry. The entries are a power of two, and ranks wrap round them.
#[inline(never)]
pub fn look_up<L: Word>(entries: &[L], ranks: &mut [L]) {
    let Some(last) = entries.len().checked_sub(1) else { return };
    let replace = |rank: &mut L| *rank = entries[(*rank).into() as usize & last];
    // No instruction gathers, so this is only unrolled.
    let (quads, rest) = ranks.as_chunks_mut::<4>();
    for quad in quads {
        each!(quad, |rank| replace(rank));
    }
    rest.iter_mut().for_each(replace);
}

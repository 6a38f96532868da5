//! A table of a tile's distinct codes, in order. Each code is replaced by its rank.

use alloc::{vec, vec::Vec};

use super::sample::{self, SPREAD, Sample, cost};
use crate::linquant::codes::block::room;
use crate::linquant::numbers::scratch::Scratch;
use crate::simd::each;
use crate::word::Word;

/// A tile that makes the search look at more slots than this for each code gets no table.
const PROBES_PER_CODE: usize = 4;

/// The most stretches that a range is cut into.
const MAX_STRETCHES: usize = 1 << 14;

/// How a code's number is found. There are fewer than 2^16.
enum Numbering<L> {
    /// It is that of its stretch of the range, which holds no other.
    Stretches { least: L, shift: u32 },
    /// In the order that the codes are met.
    Hashed {
        /// A hash table of those numbers. As 0 also means none, the first code is in no slot.
        slots: Scratch<u16>,
        met: Vec<L>,
    },
}

pub struct Table<L> {
    numbering: Numbering<L>,
    ranks: Vec<u32>,
    sorted: Vec<u64>,
}

impl<L: Word> Table<L> {
    /// Writes each code's number, for [`Self::rank`]; unless more than `limit` are distinct.
    #[inline(never)]
    pub fn gather(codes: &[L], range: [L; 2], limit: usize, numbers: &mut [u32]) -> Option<Self> {
        match Self::by_stretches(codes, range, numbers) {
            Some(table) => Some(table).filter(|table| table.len() <= limit + 1),
            None => Self::by_hash(codes, range[0], limit, numbers),
        }
    }

    /// Far quicker than a hash, but it gives up if two codes are too close.
    #[inline(never)]
    fn by_stretches(codes: &[L], [least, greatest]: [L; 2], numbers: &mut [u32]) -> Option<Self> {
        let width = greatest.minus(least).bit_length();
        let shift = width.saturating_sub(codes.len().clamp(2, MAX_STRETCHES).ilog2());
        // A stretch holds 0, or its code's offset with a 1 appended. No branch asks which.
        let (mut marks, mut clashes) = (vec![L::ZERO; 1 << (width - shift)], L::ZERO);
        for (numbers, codes) in numbers.chunks_mut(1024).zip(codes.chunks(1024)) {
            for (number, code) in numbers.iter_mut().zip(codes) {
                let offset = code.minus(least);
                let stretch = usize::try_from(offset.into() >> shift).ok()?;
                let mark = offset.plus(offset) | L::wrap(1);
                let held = core::mem::replace(marks.get_mut(stretch)?, mark);
                (clashes, *number) = (clashes | held.min(held ^ mark), stretch as u32);
            }
            if clashes != L::ZERO {
                return None;
            }
        }
        let (mut ranks, mut sorted, mut length) = (vec![0; marks.len()], vec![0; marks.len()], 0);
        for (stretch, (&mark, rank)) in marks.iter().zip(&mut ranks).enumerate() {
            let offset = mark.into() >> 1 | (stretch as u64) << shift;
            (*rank, sorted[length]) = (length as u32, offset.plus(least.into()));
            length += mark.into() as usize & 1;
        }
        sorted.truncate(length);
        Some(Self { numbering: Numbering::Stretches { least, shift }, ranks, sorted })
    }

    #[inline(never)]
    fn by_hash(codes: &[L], least: L, limit: usize, numbers: &mut [u32]) -> Option<Self> {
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
        let numbering = Numbering::Hashed { slots: scratch, met };
        let mut table = Self { numbering, ranks: vec![0; length.next_power_of_two()], sorted };
        for rank in 0..length {
            let number = table.number(table.sorted[rank]);
            table.ranks[number] = rank as u32;
        }
        Some(table)
    }

    /// Of a code of the tile.
    fn number(&self, code: u64) -> usize {
        let code = L::wrap(code);
        match &self.numbering {
            Numbering::Stretches { least, shift } => (code.minus(*least).into() >> shift) as usize,
            Numbering::Hashed { slots, met } => {
                let mut at =
                    (code.into().wrapping_mul(SPREAD) >> (64 - slots.len().ilog2())) as usize;
                while met[usize::from(slots[at])] != code {
                    at = (at + 1) & (slots.len() - 1);
                }
                slots[at].into()
            }
        }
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
        look_up(&self.ranks, numbers);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, cases};

    fn ranks_as_the_hash_does<L: Word + core::fmt::Debug>() {
        let mut random = Random(1);
        for width in cases(5..=L::BITS) {
            let least = L::wrap(random.bits());
            let level = |level: u64| {
                least.plus(L::wrap(u64::MAX >> (64 - width)).minus(L::wrap(level << (width - 5))))
            };
            let mut codes: Vec<L> = (0..200).map(|_| level(random.bits() % 31)).collect();
            (codes[7], codes[9]) = (least, level(0));
            let ranked = |gather: &dyn Fn(&mut [u32]) -> Option<Table<L>>| {
                let mut numbers = [0; 200];
                let table = gather(&mut numbers)?;
                table.rank(&mut numbers);
                let looked_up: Vec<u32> =
                    codes.iter().map(|&code| table.ranks[table.number(code.into())]).collect();
                assert_eq!(looked_up, numbers);
                Some((numbers, table.sorted))
            };
            let range = [least, level(0)];
            let quick = ranked(&|numbers| Table::by_stretches(&codes, range, numbers)).unwrap();
            assert_eq!(Some(quick), ranked(&|numbers| Table::by_hash(&codes, least, 100, numbers)));
            codes[150] = least.plus(L::wrap(1));
            assert_eq!(Table::by_stretches(&codes, range, &mut [0; 200]).is_some(), width <= 7);
        }
    }

    #[test]
    fn stretches_rank_as_the_hash_does_or_give_up() {
        ranks_as_the_hash_does::<u32>();
        ranks_as_the_hash_does::<u64>();
    }
}

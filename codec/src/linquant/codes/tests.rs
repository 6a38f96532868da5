//! Each coding, from codes to bytes and back.

use alloc::{vec, vec::Vec};

use super::coding::{Direct, Map};
use super::*;
use crate::linquant::numbers::{geometry::Geometry, mask::Mask};
use crate::linquant::wire::cursor::Cursor;
use crate::random::{Random, cases};
use crate::simd::testing::agreed;
use crate::word::Word;

struct Codes<'a, L> {
    codes: &'a [L],
    fraction_bits: u32,
}

impl<L: Word> Source<L> for Codes<'_, L> {
    fn range(&self) -> [L; 2] {
        let signed = || self.codes.iter().map(|code| code.sign_extend() as i64);
        [signed().min(), signed().max()].map(|end| L::wrap(end.unwrap() as u64))
    }

    fn fraction_bits(&self) -> u32 {
        self.fraction_bits
    }

    fn fill(&self, first: usize, codes: &mut [L]) {
        codes.copy_from_slice(&self.codes[first..][..codes.len()]);
    }
}

impl<L: Word> Sink<L> for Vec<L> {
    fn push_codes(&mut self, codes: &[L]) {
        self.extend_from_slice(codes);
    }
}

/// With and without a mask, and with and without kernels. Gives the bits for each code.
#[track_caller]
fn round_trip<L: Word + core::fmt::Debug>(
    codes: &[L],
    fraction_bits: u32,
    shape: &[u64],
    packing: Packing,
    coding: Coding,
) -> f64 {
    let geometry = Geometry::new(shape.iter().copied());
    let holes = Mask::matching(&Random(9).words::<u8>(codes.len()), 1, 31, 0);
    let [_, length] = [Some(&holes), None].map(|mask| {
        let layout = Layout { geometry: &geometry, mask };
        let bytes = agreed(|| {
            let (mut bytes, mut decoded) = (Vec::new(), vec![]);
            assert_eq!(encode(Codes { codes, fraction_bits }, packing, layout, &mut bytes), coding);
            let mut cursor = Cursor::new(bytes.clone());
            decode::<L>(&mut cursor, coding, layout, &mut decoded).unwrap();
            cursor.finish().unwrap();
            mask.inspect(|mask| mask.for_each(|at| decoded[at] = codes[at]));
            assert_eq!(decoded, codes);
            bytes
        });
        bytes.len()
    });
    8.0 * length as f64 / codes.len() as f64
}

#[test]
fn every_packing_gives_back_the_codes_that_are_not_masked() {
    // Stripes on a slant, which only a fitted predictor follows.
    let stripes = Random(1).residuals::<u32>(110, 5);
    let code = |at: u32| stripes[(at % 47 + at / 47) as usize].plus(at * at / 999 + 9);
    let codes: Vec<u32> = (0..3 * 21 * 47).map(code).collect();
    for (packing, direct) in cases([
        (Packing::Plain, Direct::Plain),
        (Packing::Fast, Direct::Fast),
        (Packing::Small, Direct::Small),
        (Packing::Smallest, Direct::Fitted),
    ]) {
        round_trip(&codes, 0, &[3, 21, 47], packing, Coding::Direct(direct));
    }
}

const COUNT: usize = 5000;

fn single(value: f64) -> u32 {
    let bits = (value as f32).to_bits();
    bits ^ bits.sign_mask() >> 1
}

fn double(value: f64) -> u64 {
    value.to_bits() ^ value.to_bits().sign_mask() >> 1
}

/// Whole numbers that move by 32 at most, or 6 bits, through both signs.
fn walk<L>(code: impl Fn(f64) -> L) -> Vec<L> {
    let mut place = 0.0;
    let steps = Random(2).residuals::<u32>(COUNT, 6).into_iter();
    steps
        .map(|step| {
            code({
                place += f64::from(step as i32);
                place
            })
        })
        .collect()
}

#[track_caller]
fn assert_mapped<L: Word + core::fmt::Debug>(
    codes: &[L],
    fraction_bits: u32,
    map: Map,
    most_bits: f64,
) {
    for packing in cases([Packing::Small, Packing::Smallest, Packing::Fast]) {
        let bits = round_trip(codes, fraction_bits, &[COUNT as u64], packing, Coding::Mapped(map));
        assert!(bits < most_bits + if packing == Packing::Fast { 1.5 } else { 0.0 }, "{bits}");
    }
}

#[test]
fn few_codes_get_a_table() {
    let (few, picks) = (Random(3).words::<u64>(4), Random(4).words::<u8>(COUNT));
    let codes: Vec<u64> = picks.iter().map(|&pick| few[usize::from(pick % 4)]).collect();
    assert_mapped(&codes, 0, Map::Table, 2.1);
    assert_mapped(&codes.iter().map(|&code| code as u32).collect::<Vec<_>>(), 0, Map::Table, 2.1);
}

#[test]
fn each_kind_of_rounding_gets_its_lattice() {
    assert_mapped(&walk(|k| (k as i32 * 77 + 5) as u32), 0, Map::Lattice, 6.4);
    assert_mapped(&walk(|k| (k as i64 * 1_000_000_000) as u64), 0, Map::Lattice, 6.4);
    assert_mapped(&walk(|k| (k * 123.456 + 1e6) as u32), 0, Map::Lattice, 7.0);
    assert_mapped(&walk(|k| single(k / 100.0)), 23, Map::Lattice, 6.4);
    assert_mapped(&walk(|k| single(k / 32.0 + 280.0)), 23, Map::Lattice, 6.4);
    assert_mapped(&walk(|k| double(k / 1000.0)), 52, Map::Lattice, 6.4);
    assert_mapped(&walk(|k| double(k * 0.000_841_082_39 + 273.0)), 52, Map::Lattice, 8.0);
}

#[test]
fn a_sentinel_is_masked() {
    let mut codes = walk(|k| k as i32 as u32);
    codes.chunks_mut(100).for_each(|part| part[..20].fill(1 << 30));
    assert_mapped(&codes, 0, Map::Common, 5.6);
}

#[test]
fn a_clock_loses_its_step() {
    let mut time = 0;
    let steps = Random(5).residuals::<u64>(COUNT, 2).into_iter();
    let codes: Vec<u64> = steps
        .map(|step| {
            time += step.plus(1000);
            time
        })
        .collect();
    assert_mapped(&codes, 0, Map::Trend, 2.2);
}

#[test]
fn noise_has_its_exponents_coded_apart_even_in_a_wider_type() {
    let mut random = Random(6);
    let noise: Vec<f64> = (0..COUNT).map(|_| (random.share() - random.share()) * 0.1).collect();
    assert_mapped(&noise.iter().map(|&it| single(it)).collect::<Vec<_>>(), 23, Map::Split, 26.8);
    assert_mapped(&noise.iter().map(|&it| double(it)).collect::<Vec<_>>(), 52, Map::Split, 55.8);
    let widened: Vec<u64> = noise.iter().map(|&it| double((it as f32).into())).collect();
    assert_mapped(&widened, 52, Map::Lattice, 26.8);
}

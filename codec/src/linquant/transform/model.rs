//! The odds of one kind of code, by the class of the sum of the sizes around it.

use super::binary::{CERTAIN, Odds};

/// No sum reaches beyond these.
const CLASSES: usize = 32;

/// A magnitude's upper part is counted out up to this, and then escapes.
pub const UNARY: usize = 8;

/// With the low bits, so that a magnitude stays below 2^31.
pub const LONGEST_ESCAPE: usize = 29;

/// From how many steps a coefficient is worth its bits, in each class. The last holds for the rest.
const THRESHOLDS: [f32; 10] = [0.83, 0.78, 0.75, 0.71, 0.68, 0.64, 0.61, 0.58, 0.55, 0.53];

/// Two to each doubling.
#[inline(always)]
pub fn class(sum: u32) -> usize {
    let dropped = (sum + 8).ilog2() - 1;
    (2 * dropped + ((sum + 8) >> dropped) - 6) as usize % CLASSES
}

#[derive(Clone, Copy)]
pub struct Class {
    /// That the upper part of a magnitude is above each number.
    pub above: [Odds; UNARY],
    /// That a quiet group has a code other than 0.
    pub any: Odds,
    /// The low bits of a magnitude, which are not worth a model.
    pub low_bits: u32,
    /// The encoder takes less than this many steps for none.
    pub threshold: f32,
}

pub struct Model {
    pub classes: [Class; CLASSES],
    pub escapes: [Odds; LONGEST_ESCAPE],
    /// For each band of a level, by the signs to the left and above.
    pub signs: [[Odds; 16]; 3],
    /// That a band has codes at all.
    pub is_used: Odds,
    /// A group whose sums come to less than this is quiet. It is at most 4,096.
    pub quiet: u32,
    /// A magnitude stands for itself less `shortfall`, times `step`.
    pub step: f32,
    pub shortfall: f32,
}

impl Model {
    pub fn of_coefficients(step: f32) -> Self {
        Self::new(step, 0.0, 64, [140, 140], 5)
    }

    /// Most misses are just out of bounds, so a correction falls short of twice the bound.
    pub fn of_corrections() -> Self {
        Self::new(2.0, 0.25, 3072, [3000, 20_000], CLASSES as u32)
    }

    /// At first, a one is as likely as not where the sum is `even_at`: for a first bit, and later ones.
    fn new(step: f32, shortfall: f32, quiet: u32, even_at: [u64; 2], whole_octaves: u32) -> Self {
        let classes = core::array::from_fn(|class| {
            let (least, octave) = ((2 + class as u64 % 2) << (class / 2 + 2), class as u32 / 2);
            let low_bits = octave.saturating_sub(whole_octaves);
            let usual = (least + least / 4 - 7) >> low_bits;
            let [first, later] = even_at
                .map(|even| Odds::new((u64::from(CERTAIN) * usual / (usual + even)) as u32, 8));
            let (mut above, threshold) =
                ([later; UNARY], THRESHOLDS[class.min(THRESHOLDS.len() - 1)]);
            above[0] = first;
            Class { above, any: first, low_bits, threshold }
        });
        let even = Odds::new(CERTAIN / 2, 4);
        Self {
            classes,
            escapes: [even; _],
            signs: [[even; _]; _],
            is_used: even,
            quiet,
            step,
            shortfall,
        }
    }
}

//! The contexts of tokens, and the odds that each starts with.

/// A number below this is its own token.
pub const DIRECT: u32 = 14;

/// The token of any greater number.
pub const ESCAPE: u32 = DIRECT;

/// The token of the tile's usual level, where another would have low bits.
pub const USUAL: u32 = 15;

pub const TOKENS: usize = 16;

/// No miss is expected to be smaller. The classes of scale are half-octaves from here up.
pub const LEAST_SCALE: f32 = 1.0 / 16.0;

/// In this many classes, the prediction's fraction is part of the context, and no bits are plain.
pub const FINE_CLASSES: u32 = 10;
pub const FRACTIONS: u32 = 8;

/// How many contexts differ only in how much of the neighbourhood is at the usual level.
pub const USUAL_SHARES: u32 = 4;

/// The context of a masked cell, whose token is 0 and costs nothing.
pub const SKIPPED: u32 = 0;

/// The first other context. With this one, the plain bits of a context are a shift away.
pub const FIRST: u32 = 2 * USUAL_SHARES;

/// Above this many, classes start with the odds of those a whole number of octaves lower.
const OWN_CLASSES: u32 = 16;

const FINE_KINDS: u32 = FINE_CLASSES * FRACTIONS;
const KINDS: usize = (FINE_KINDS + OWN_CLASSES - FINE_CLASSES) as usize;

/// The weights of a context start with about this sum.
const TOTAL: f64 = 32768.0;

#[inline(always)]
pub fn class(scale: f32) -> u32 {
    (scale.to_bits() >> 22) - (LEAST_SCALE.to_bits() >> 22)
}

#[inline(always)]
pub fn context(class: u32, fraction: u32, usual_share: u32) -> u32 {
    let kind = match class < FINE_CLASSES {
        true => FRACTIONS * class + fraction,
        false => FINE_KINDS - FINE_CLASSES + class,
    };
    FIRST + USUAL_SHARES * kind + usual_share
}

/// The first context whose numbers have plain bits.
pub const FIRST_COARSE: u32 = FIRST + USUAL_SHARES * FINE_KINDS;

/// How many low bits of a number are stored as they are: one for each octave above the fine classes.
#[inline(always)]
pub fn plain_bits(context: u32) -> u32 {
    (context / FIRST).saturating_sub(FIRST_COARSE / FIRST - 1)
}

/// For any context but [`SKIPPED`].
pub fn weights(context: u32) -> [u32; TOKENS] {
    let (kind, usual_share) = ((context - FIRST) / USUAL_SHARES, context % USUAL_SHARES);
    let kind = (kind as usize).min(KINDS - 2 + kind as usize % 2);
    let mut weights = [0; TOKENS];
    weights.iter_mut().zip(&WEIGHTS[kind]).for_each(|(to, &from)| *to = from.into());
    if context >= FIRST_COARSE {
        weights[USUAL as usize] = if usual_share > 0 { 8192 } else { 128 };
    }
    weights
}

static WEIGHTS: [[u16; TOKENS]; KINDS] = {
    let (mut table, mut kind) = ([[0; TOKENS]; KINDS], 0);
    while kind < KINDS as u32 {
        let (class, fraction, plain_bits) = match kind.checked_sub(FINE_KINDS) {
            None => (kind / FRACTIONS, ((kind % FRACTIONS) as f64 + 0.5) / 16.0, 0),
            Some(above) => (FINE_CLASSES + above, 0.25, above / 2 + 1),
        };
        // The mean miss in the middle of the class. Rounding alone makes much of a small one.
        let miss = (((5 + 2 * (class % 2)) << (class / 2)) - 4) as f64 / 64.0;
        let spread = 0.72 * miss * miss / (miss + 0.15) + 0.04;
        let (mut token, mut left) = (0, 1.0);
        while token < DIRECT {
            let numbers = (token + 1) << plain_bits;
            let (up, down) = ((numbers / 2) as f64 + 0.5, ((numbers - 1) / 2) as f64 + 0.5);
            let beyond = tail((up - fraction) / spread) + tail((down + fraction) / spread);
            table[kind as usize][token as usize] = (TOTAL * (left - beyond)) as u16;
            (token, left) = (token + 1, beyond);
        }
        table[kind as usize][ESCAPE as usize] = (TOTAL * left) as u16;
        kind += 1;
    }
    table
};

/// Like the logistic distribution's, but heavier.
const fn tail(x: f64) -> f64 {
    let first = 1.0 + x / 8.0;
    let second = first * first;
    let fourth = second * second;
    1.0 / (1.0 + fourth * fourth)
}

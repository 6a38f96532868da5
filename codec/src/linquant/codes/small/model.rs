//! How likely each token is in each context.

use alloc::{vec, vec::Vec};

use super::context::{CONTEXTS, SERIES};
use crate::error::Result;
use crate::linquant::wire::bits::{BitReader, BitWriter, low_bits};
use crate::linquant::wire::cursor::{Cursor, malformed};
use crate::word::Word;

const MIN_TABLE_BITS: u32 = 5;
pub const MAX_TABLE_BITS: u32 = 12;
const MAX_ROOT: u32 = 255;

/// A context with fewer tokens than this shares a table: its own would cost more than it saves.
const TOKENS_PER_TABLE: u32 = 320;

/// Up to this many tokens, building the tables takes as long as using them.
const FEW_TOKENS: u32 = 8192;

pub struct Model {
    /// Each table has 2 to this power states, from 5 to 12.
    pub table_bits: u32,
    /// The table of each context. Table 0 is for skipped tokens, and costs no bits.
    pub table_of: [u8; CONTEXTS],
    /// For each table from 1, the square root of each token's weight.
    roots: Vec<Vec<u32>>,
}

impl Model {
    /// `counts` has `alphabet` tokens for each context.
    pub fn fit(counts: &[u32], alphabet: usize) -> Self {
        let (table_of, tables) = share_tables(counts, alphabet);
        let total: u32 = counts.iter().sum();
        let zeros: u32 = tables.iter().map(|counts| counts[0]).sum();
        // Finer tables take longer to build and to consult, and pay only when one token is rife.
        let others_in_64 = (64 * u64::from(total - zeros)).checked_div(total.into()).unwrap_or(0);
        let wanted = match others_in_64 {
            0 => MAX_TABLE_BITS,
            1..4 => 11,
            4..16 => 10,
            16..28 => 9 - u32::from(total <= FEW_TOKENS),
            _ => 8 - u32::from(total <= FEW_TOKENS),
        };
        let distinct = |counts: &Vec<u32>| counts.iter().filter(|&&count| count > 0).count() as u32;
        let needed = tables.iter().map(distinct).max().unwrap_or(0).bit_length() + 1;
        let affordable = (total / 16).bit_length();
        let table_bits = affordable.min(wanted).max(needed).max(MIN_TABLE_BITS);
        let roots = tables.iter().map(|counts| roots(counts, table_bits)).collect();
        Self { table_bits, table_of, roots }
    }

    /// For each table from 0, each token's share of the states.
    pub fn frequencies(&self) -> impl Iterator<Item = Vec<u32>> {
        let states = 1 << self.table_bits;
        let shares = self.roots.iter().map(move |roots| normalise(roots, states));
        [vec![states]].into_iter().chain(shares)
    }

    pub fn table_count(&self) -> usize {
        1 + self.roots.len()
    }

    pub fn write(&self, output: &mut Vec<u8>) {
        let mut bits = BitWriter::new(output);
        bits.put((self.table_bits - MIN_TABLE_BITS).into(), 3);
        for pair in self.table_of.windows(2) {
            bits.put((pair[0] != pair[1]).into(), 1);
        }
        for roots in &self.roots {
            bits.gamma(roots.len() as u64);
            let mut previous = 0;
            for &root in roots {
                let (change, plain) =
                    (u64::from(root.minus(previous).zigzag()), plain_bits(previous));
                bits.gamma((change >> plain) + 1);
                bits.put(change & low_bits(plain), plain);
                previous = root;
            }
        }
        bits.finish();
    }

    pub fn read(cursor: &mut Cursor, alphabet: usize) -> Result<Self> {
        BitReader::with(cursor, |bits| {
            let table_bits = MIN_TABLE_BITS + bits.get(3) as u32;
            let mut table_of = [1; CONTEXTS];
            for context in 1..CONTEXTS {
                table_of[context] = table_of[context - 1] + bits.get(1) as u8;
            }
            let roots = (0..table_of[CONTEXTS - 1]).map(|_| read_roots(bits, alphabet, table_bits));
            Ok(Self { table_bits, table_of, roots: roots.collect::<Result<_>>()? })
        })
    }
}

/// A little less than the entropy of the tokens, which no model beats. `counts` is as for a fit.
#[inline(never)]
pub fn least_bytes(counts: &[u32], alphabet: usize) -> usize {
    let mut bits = 0.0;
    for counts in counts.chunks_exact(alphabet) {
        let total = counts.iter().sum::<u32>() as f32;
        for &count in counts.iter().filter(|&&count| count > 0) {
            // A float's bits are a broken line below its logarithm, and this parabola stays below too.
            let line = (total / count as f32).to_bits() - 1f32.to_bits();
            let [line, fraction] = [line, line % (1 << 23)].map(|it| it as f32 / (1 << 23) as f32);
            bits += count as f32 * (line + 0.275 * fraction * (1.0 - fraction));
        }
    }
    // The states of tANS can favour a run of tokens by a few percent.
    (0.97 * bits) as usize / 8
}

/// The low bits of a change of root that are stored as they are.
fn plain_bits(previous: u32) -> u32 {
    (previous / 4).bit_length()
}

fn read_roots(bits: &mut BitReader, alphabet: usize, table_bits: u32) -> Result<Vec<u32>> {
    let (length, mut root) = (bits.gamma()?, 0);
    let mut roots = Vec::with_capacity(length.min(alphabet));
    while roots.len() < length.min(alphabet) && root <= MAX_ROOT {
        let plain = plain_bits(root);
        root = root.plus(((bits.gamma()? as u32 - 1) << plain | bits.get(plain) as u32).unzigzag());
        roots.push(root);
    }
    let distinct = roots.iter().filter(|&&root| root > 0).count();
    if length > alphabet || root > MAX_ROOT || !(1..=1 << table_bits).contains(&distinct) {
        return Err(malformed("a table of its tokens is out of range"));
    }
    Ok(roots)
}

/// Gives runs of neighbouring contexts a table each, and sums their counts.
fn share_tables(counts: &[u32], alphabet: usize) -> ([u8; CONTEXTS], Vec<Vec<u32>>) {
    let counts = |context: usize| &counts[context * alphabet..][..alphabet];
    let totals: [u32; CONTEXTS] = core::array::from_fn(|context| counts(context).iter().sum());
    let (mut table_of, mut tables) = ([0; CONTEXTS], vec![vec![0; alphabet]]);
    let mut held = 0;
    for context in 0..CONTEXTS {
        let series_end = SERIES.into_iter().find(|&start| start > context).unwrap_or(CONTEXTS);
        let ahead: u32 = totals[context..series_end].iter().sum();
        let worth_one = match SERIES.contains(&context) {
            true => held > 0 && ahead >= TOKENS_PER_TABLE / 8,
            false => held >= TOKENS_PER_TABLE && ahead >= TOKENS_PER_TABLE / 2,
        };
        if worth_one {
            tables.push(vec![0; alphabet]);
            held = 0;
        }
        held += totals[context];
        table_of[context] = tables.len() as u8;
        if let Some(table) = tables.last_mut().filter(|_| totals[context] > 0) {
            table.iter_mut().zip(counts(context)).for_each(|(sum, count)| *sum += count);
        }
    }
    (table_of, tables)
}

/// A count is uncertain by about its square root, so even steps of the root waste least.
fn roots(counts: &[u32], table_bits: u32) -> Vec<u32> {
    let total = counts.iter().sum::<u32>().max(1);
    let scale = ((4 << table_bits) as f32 / total as f32).min(0.5);
    let root = |&count: &u32| ((libm::sqrtf(count as f32 * scale) + 0.5) as u32).max(count.min(1));
    match counts.iter().rposition(|&count| count > 0) {
        Some(last) if counts[last] < total => counts[..=last].iter().map(root).collect(),
        // One token has all the states, whatever its weight.
        last => {
            (0..=last.unwrap_or(0)).map(|token| (Some(token) == last.or(Some(0))).into()).collect()
        }
    }
}

/// Shares out the states in proportion to the weights, with at least one for each token that has any.
fn normalise(roots: &[u32], states: u32) -> Vec<u32> {
    let total: u32 = roots.iter().map(|root| root * root).sum();
    let share = |&root: &u32| ((root * root * states + total / 2) / total).max(root.min(1));
    let mut shares: Vec<u32> = roots.iter().map(share).collect();
    let mut given: u32 = shares.iter().sum();
    while given != states
        && let Some(largest) = shares.iter_mut().rev().max()
    {
        let corrected = if given < states { states } else { given - 1 };
        (*largest, given) = (*largest + corrected - given, corrected);
    }
    shares
}

//! From codes to bytes: through the maps that suit them, and then a direct coding.

use alloc::vec::Vec;

use super::block::room;
use super::coding::{Coding, Direct, Layout, Map, Packing, WIDE};
use super::maps::{Lattice, Sample, Table, common, split, trend};
use super::outline;
use super::write::{Source, push_base, write, write_plain};
use crate::dtype::Number;
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::geometry::Geometry;
use crate::linquant::numbers::scalar::Scalar;
use crate::linquant::numbers::scratch::Scratch;
use crate::linquant::wire::cursor::push_varint;
use crate::word::Word;

/// Appends the codes to `output`.
#[inline(never)]
pub fn encode<L: Word>(
    source: impl Source<L>,
    packing: Packing,
    layout: Layout,
    output: &mut Vec<u8>,
) -> Coding {
    let (count, range) = (layout.geometry.count, source.range());
    if range[0] == range[1] || packing == Packing::Plain && layout.mask.is_none() {
        write_plain(source, count, output);
        return Coding::Direct(Direct::Plain);
    }
    let mut codes = Scratch::new(room(count));
    source.fill(0, &mut codes[..count]);
    let plan = Plan { packing, layout, fraction_bits: source.fraction_bits(), after: None };
    drop(source);
    plan.write(&mut codes, range, output)
}

/// How some codes may be written, and what is known of them.
#[derive(Clone, Copy)]
struct Plan<'a> {
    packing: Packing,
    layout: Layout<'a>,
    /// As [`Source::fraction_bits`].
    fraction_bits: u32,
    /// Only the maps after this one may be used.
    after: Option<Map>,
}

impl Plan<'_> {
    /// Leaves the codes spoilt. `codes` has room for whole groups.
    #[inline(never)]
    fn write<L: Word>(self, codes: &mut [L], range: [L; 2], output: &mut Vec<u8>) -> Coding {
        let may_map = self.packing != Packing::Plain && self.allows(Map::Trend);
        let sample = may_map.then(|| Sample::take(codes, range, self.packing, self.layout));
        match sample.flatten().and_then(|sample| self.write_mapped(codes, &sample, output)) {
            Some(map) => Coding::Mapped(map),
            None => Coding::Direct(write(codes, range, self.packing, self.layout, output)),
        }
    }

    fn allows(self, map: Map) -> bool {
        self.after < Some(map)
    }

    /// For a part that holds integers.
    fn after(self, map: Map) -> Self {
        Self { after: Some(map), fraction_bits: 0, ..self }
    }

    /// Changes nothing unless it names a map. No choice here tells `small` from `smallest`.
    #[inline(never)]
    fn write_mapped<L: Word>(
        self,
        codes: &mut [L],
        sample: &Sample,
        output: &mut Vec<u8>,
    ) -> Option<Map> {
        let count = self.layout.geometry.count;
        let spacing = sample.spacing();
        let lattice = (self.allows(Map::Lattice) && !spacing.is_dense)
            .then(|| Lattice::find::<L>(sample, self.fraction_bits))
            .flatten();
        // A lattice that leaves no gaps and needs no corrections is quicker than a table, and free.
        let table_limit = match &lattice {
            _ if !self.allows(Map::Table) || !spacing.has_gaps => 0,
            Some(fit) if fit.leaves_gaps => count / 2,
            Some(fit) if fit.is_exact => 0,
            Some(_) => count / 8,
            None => count / 4 * 3,
        };
        if table_limit > 0 && self.write_table(codes, sample, table_limit, output).is_some() {
            return Some(Map::Table);
        }
        if let Some(code) = common::find(sample).filter(|_| self.allows(Map::Common))
            && (code != 0 || lattice.is_none())
        {
            let mut mask = common::mask(&codes[..count], L::wrap(code), self.layout);
            push_base(L::wrap(code), output);
            outline::write(&mask, self.layout.geometry.row, output);
            self.layout.mask.inspect(|other| mask.add(other));
            mask.cover(L::BYTES, bytemuck::cast_slice_mut(&mut codes[..count]));
            let layout = Layout { mask: Some(&mask), ..self.layout };
            Plan { layout, after: Some(Map::Common), ..self }.write_part(codes, output);
            return Some(Map::Common);
        }
        let mut other = Scratch::<L>::new(if lattice.is_some() { codes.len() } else { 0 });
        if let Some(lattice) = lattice.map(|fit| fit.lattice)
            && let Some(is_exact) = lattice.split(&mut codes[..count], &mut other[..count], sample)
        {
            lattice.write(!is_exact, output);
            if !is_exact {
                self.unfitted().after(Map::Trend).write_part(codes, output);
            }
            let fraction_bits = lattice.fraction_bits_left(self.fraction_bits);
            Self { fraction_bits, ..self.after(Map::Lattice) }.write_part(&mut other, output);
            return Some(Map::Lattice);
        }
        if self.allows(Map::Split)
            && split::pays(&codes[..count], sample, self.fraction_bits, self.packing, self.layout)
        {
            let mut low = Scratch::<L>::new(codes.len());
            split::split(&mut codes[..count], self.fraction_bits, &mut low);
            output.push(self.fraction_bits as u8);
            Self { packing: Packing::Plain, ..self.after(Map::Split) }.write_part(&mut low, output);
            self.after(Map::Split).write_part(codes, output);
            return Some(Map::Split);
        }
        let step = L::wrap(trend::find(sample, self.layout.geometry)?);
        push_base(step, output);
        trend::add(&mut codes[..count], 0, L::ZERO.minus(step));
        self.after(Map::Trend).write_part(codes, output);
        Some(Map::Trend)
    }

    #[inline(never)]
    fn write_table<L: Word>(
        self,
        codes: &[L],
        sample: &Sample,
        limit: usize,
        output: &mut Vec<u8>,
    ) -> Option<()> {
        let count = self.layout.geometry.count;
        let mut ranks = Scratch::<u32>::new(codes.len());
        let table = Table::gather(&codes[..count], sample.range.map(L::wrap), limit, &mut ranks)?;
        let (mut entries, length) = (table.entries(), table.len());
        let (geometry, mut written) = (Geometry::new([length as u64].into_iter()), output.clone());
        let layout = Layout { geometry: &geometry, mask: None };
        push_varint(length as u64, &mut written);
        Plan { layout, after: Some(Map::Common), ..self.unfitted() }
            .write_part(&mut entries, &mut written);
        if table.saving(sample) <= 8 * (written.len() - output.len()) as u64 {
            return None;
        }
        *output = written;
        table.rank(&mut ranks[..count]);
        self.after(Map::Split).write_kind(&mut ranks, [0, length as u32 - 1], output);
        Some(())
    }

    /// For a part that is too small, or too like noise, to repay a fit.
    fn unfitted(self) -> Self {
        let packing = if self.packing == Packing::Smallest { Packing::Small } else { self.packing };
        Self { packing, ..self }
    }

    /// Writes a part with 32-bit codes if they hold it.
    #[inline(never)]
    fn write_part<L: Word>(self, codes: &mut [L], output: &mut Vec<u8>) {
        let (count, scalar) =
            (self.layout.geometry.count, Scalar { bytes: L::BYTES, number: Number::Signed });
        let Extent { min, max } = Extent::of(scalar, bytemuck::cast_slice(&codes[..count]));
        if L::BITS == 32 || [min, max].iter().any(|&end| (end as u32).sign_extend() != end) {
            return self.write_kind(codes, [min, max].map(L::wrap), output);
        }
        let mut narrow = Scratch::<u32>::new(codes.len());
        narrow.iter_mut().zip(&*codes).for_each(|(to, &from)| *to = from.into() as u32);
        self.write_kind(&mut narrow, [min as u32, max as u32], output);
    }

    fn write_kind<L: Word>(self, codes: &mut [L], range: [L; 2], output: &mut Vec<u8>) {
        let start = output.len();
        output.push(0);
        let coding = self.write(codes, range, output);
        output[start] = coding.number() | if L::BITS == 64 { WIDE } else { 0 };
    }
}

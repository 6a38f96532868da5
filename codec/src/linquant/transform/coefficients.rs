//! The walk over all bands of a tile, from the coarsest level to the finest.

use alloc::{vec, vec::Vec};

use super::band::{self, Band};
use super::binary::Coder;
use super::levels::{Plan, plane_order};
use super::model::Model;
use super::neighbours::{Frame, add_hints};

/// The eighths that each of a level's bands takes of the spreads of other bands.
const OF_PARENT: [u16; 3] = [8, 6, 5];
const OF_EACH_SIBLING: [u16; 3] = [0, 8, 4];
const OF_PLANE_BEFORE: u16 = 15;

/// Of each band of a level, in one plane.
type Spreads = [Vec<u16>; 3];

/// Returns the coefficients as they decode. A decoder has none that are `wanted`.
pub fn code<C: Coder>(mut coder: C, plan: &Plan, wanted: &[f32]) -> (C, Vec<f32>) {
    let (block, mut model) = (plan.block, Model::of_coefficients(plan.step()));
    let mut values = vec![0.0; block.count()];
    let (mut parents, mut parent_frame) = (Vec::<Spreads>::new(), Frame::default());
    for level in plan.levels.iter().rev() {
        let frame = Frame::new(level.low.rows, level.low.columns);
        let mut spreads: Vec<Spreads> = (0..block.planes).map(|_| Spreads::default()).collect();
        let mut before = 0;
        for plane in plane_order(block.planes, level.plane_splits) {
            for (kind, &patch) in level.bands.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
                let mut hints = frame.zeros();
                if let Some(parents) = parents.get(plane) {
                    frame.add_parent(&mut hints, parent_frame, &parents[kind], OF_PARENT[kind]);
                }
                for sibling in &spreads[plane][..kind] {
                    add_hints(&mut hints, sibling, OF_EACH_SIBLING[kind]);
                }
                // The first plane meets its own spread, which is still empty.
                add_hints(&mut hints, &spreads[before][kind], OF_PLANE_BEFORE);
                let (band, start) =
                    (Band { patch, frame, kind, hints: &hints }, plane * block.area());
                let (wanted, sizes) = (wanted.get(start..).unwrap_or_default(), &mut Vec::new());
                (coder, *sizes) = band::code(coder, &mut model, band, &mut values[start..], wanted);
                spreads[plane][kind] = frame.spread(sizes);
            }
            before = plane;
        }
        let has_children = level.splits_rows() && level.splits_columns();
        (parents, parent_frame) = (if has_children { spreads } else { Vec::new() }, frame);
    }
    (coder, values)
}

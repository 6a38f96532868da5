//! Which format version each feature needs. A stream has the least that its settings allow, so
//! that as many readers as possible can open it.

use super::body::Recipe;
use super::codes::Packing;
use super::values::Precision;

/// The newest version that this release reads.
pub const NEWEST: u8 = 1;

pub fn needed(recipe: &Recipe) -> u8 {
    let Recipe { precision, packing, fills: _ } = recipe;
    let for_precision = match precision {
        Precision::Within(_) | Precision::Bits(_) => 1,
    };
    let for_packing = match packing {
        Packing::Plain | Packing::Fast | Packing::Small => 1,
    };
    u8::max(for_precision, for_packing)
}

//! Between a tile's codes and bytes. Nothing here loses anything.

mod block;
mod coding;
mod decode;
mod encode;
mod fast;
mod plain;
mod predict;
mod small;

pub use self::coding::{Coding, Layout, Packing};
pub use self::decode::{Sink, decode};
pub use self::encode::{Source, encode};

#[cfg(test)]
mod tests {
    use alloc::{vec, vec::Vec};

    use super::*;
    use crate::linquant::numbers::{geometry::Geometry, mask::Mask};
    use crate::linquant::wire::cursor::Cursor;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    #[test]
    fn every_packing_gives_back_the_codes_that_are_not_masked() {
        let (mut random, geometry) = (Random(1), Geometry::new([3, 11, 37].into_iter()));
        let count = geometry.count;
        let holes = Mask::matching(&random.words::<u8>(count), 1, 7, 0);
        for (packing, coding) in [
            (Packing::Plain, Coding::Plain),
            (Packing::Fast, Coding::Fast),
            (Packing::Small, Coding::Small),
        ] {
            for mask in cases([Some(&holes), None]) {
                let noise = random.residuals::<u32>(count, 3);
                let codes: Vec<u32> =
                    (9..).zip(noise).map(|(at, by)| by.wrapping_add(at)).collect();
                let layout = Layout { geometry: &geometry, mask };
                let mut decoded = agreed(|| {
                    let (mut bytes, mut decoded) = (Vec::new(), vec![]);
                    assert_eq!(encode(&codes[..], packing, layout, &mut bytes), coding);
                    let mut cursor = Cursor::new(bytes.clone());
                    decode::<u32>(&mut cursor, coding, layout, &mut decoded).unwrap();
                    cursor.finish().unwrap();
                    (bytes, decoded)
                })
                .1;
                mask.inspect(|mask| mask.for_each(|at| decoded[at] = codes[at]));
                assert_eq!(decoded, codes);
            }
        }
    }

    impl Source<u32> for &[u32] {
        fn range(&self) -> [u32; 2] {
            [*self.iter().min().unwrap(), *self.iter().max().unwrap()]
        }

        fn fill(&self, first: usize, codes: &mut [u32]) {
            codes.copy_from_slice(&self[first..][..codes.len()]);
        }
    }

    impl Sink<u32> for Vec<u32> {
        fn push_codes(&mut self, codes: &[u32]) {
            self.extend_from_slice(codes);
        }
    }
}

//! Finds the chunks in which zero must be kept apart from the data, as a fill is.
//!
//! HDF5 shows a filter neither where a chunk lies nor any attribute, so only the numbers can tell.

use linquant::half::{bf16, f16};
use linquant::{ArrayType, Dtype, Endian};

/// A chunk of numbers.
pub struct Numbers<'a> {
    pub elements: &'a [u8],
    pub array_type: &'a ArrayType,
    pub dtype: Dtype,
    pub endian: Endian,
    /// The `abs_error`: what lies within it of zero may round to zero.
    pub bound: f64,
}

impl Numbers<'_> {
    /// Whether a negative integer may round to zero. Under netCDF's `_Unsigned` it stands for one of
    /// the largest, so 255 would become 0.
    pub fn may_wrap(&self) -> bool {
        use Dtype::{Int8, Int16, Int32, Int64};
        matches!(self.dtype, Int8 | Int16 | Int32 | Int64) && self.has_small_negatives()
    }

    /// Whether zeros pad the chunk's far sides, and may pass for the data's least or greatest value.
    pub fn has_misleading_padding(&self) -> bool {
        let width = self.dtype.swap_unit() as usize;
        let is_zero = |at: usize| self.elements[at..][..width].iter().all(|&byte| byte == 0);
        if is_zero(0) || !is_zero(self.elements.len() - width) {
            return false;
        }
        // Data with no zero of its own fills the box that ends at the first zero along each axis.
        let (mut stride, mut inside) = (self.elements.len(), 1);
        for side in self.array_type.shape().iter().map(|&side| side as usize) {
            stride /= side;
            inside *= (0..side).take_while(|step| !is_zero(step * stride)).count();
        }
        let passes_zero =
            || self.has_small_negatives() && self.count(|x| (0.0 < x) & (x <= self.bound)) > 0;
        self.count(|x| x != 0.0) == inside && !passes_zero()
    }

    /// Whether so many numbers are near zero that keeping those may cost more than keeping all.
    pub fn crowd_zero(&self) -> bool {
        self.count(|x| x.abs() <= self.bound) as u64 > self.array_type.element_count() / 16
    }

    fn has_small_negatives(&self) -> bool {
        self.count(|x| (-self.bound <= x) & (x < 0.0)) > 0
    }

    fn count(&self, test: impl Fn(f64) -> bool) -> usize {
        macro_rules! count {
            ($type:ty, $widen:expr) => {{
                let (elements, passes) =
                    (self.elements.as_chunks().0.iter(), |&x: &$type| test($widen(x)));
                match self.endian {
                    Endian::Little => {
                        elements.map(|&it| <$type>::from_le_bytes(it)).filter(passes).count()
                    }
                    Endian::Big => {
                        elements.map(|&it| <$type>::from_be_bytes(it)).filter(passes).count()
                    }
                }
            }};
        }
        match self.dtype {
            Dtype::Int8 => count!(i8, f64::from),
            Dtype::Int16 => count!(i16, f64::from),
            Dtype::Int32 => count!(i32, f64::from),
            Dtype::Int64 => count!(i64, |x| x as f64),
            Dtype::Uint8 => count!(u8, f64::from),
            Dtype::Uint16 => count!(u16, f64::from),
            Dtype::Uint32 => count!(u32, f64::from),
            Dtype::Uint64 => count!(u64, |x| x as f64),
            Dtype::Float16 => count!(f16, f64::from),
            Dtype::Bfloat16 => count!(bf16, f64::from),
            Dtype::Float32 => count!(f32, f64::from),
            Dtype::Float64 => count!(f64, f64::from),
            other => unreachable!("the filter's parameters cannot name {other}"),
        }
    }
}

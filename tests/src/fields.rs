//! Arrays to measure and check: a user's, or a generated one.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use ndarray::{Array2, ArrayD, ShapeBuilder};

/// Reads a `.npy` file of float32 into C order.
pub fn read(path: &Path) -> io::Result<ArrayD<f32>> {
    let file = npyz::NpyFile::new(BufReader::new(File::open(path)?))?;
    let shape: Vec<usize> = file.shape().iter().map(|&length| length as usize).collect();
    let fortran = file.order() == npyz::Order::Fortran;
    let array = ArrayD::from_shape_vec(shape.set_f(fortran), file.into_vec()?);
    Ok(array.map_err(io::Error::other)?.as_standard_layout().into_owned())
}

/// Something like a global temperature map: a trend, waves at several scales, and noise.
pub fn generated() -> ArrayD<f32> {
    let mut state = 1u32;
    let field = Array2::from_shape_fn((721, 1440), |(row, column)| {
        let (y, x) = (row as f32 / 720.0, column as f32 / 1440.0);
        let wave = |k: f32| 40.0 / k * (k * (x + 0.3 * y)).sin() * (k * y + k.sqrt()).cos();
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let waves: f32 = [7.0, 19.0, 53.0, 149.0, 421.0].into_iter().map(wave).sum();
        240.0 + 240.0 * y * (1.0 - y) + waves + 0.2 * (state as f32 / u32::MAX as f32)
    });
    field.into_dyn()
}

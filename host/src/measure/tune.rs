//! Tabulates size against error, to choose a bound from.
//!
//! ```
//! use linquant::{Sandbox, compare::Operand, tune::Options};
//!
//! let values: Vec<f32> = (0..10_000).map(|at| (at as f32).sqrt()).collect();
//! let tuning = Sandbox::new()?.tune(Operand::view(&values), Options::new())?;
//! let finest_at_ratio_8 = tuning.rows.iter().rfind(|row| row.fast.ratio >= 8.0);
//! assert!(finest_at_ratio_8.is_some_and(|row| row.abs_error <= 0.1));
//! # Ok::<(), linquant::Error>(())
//! ```

use std::fs::File;
use std::io::{self, Seek};

use serde::Serialize;

use super::compare::measure::measure;
use super::compare::promises::Promises;
use super::compare::requirement::Requirement;
use super::compare::results::{dtype_and_shape, unbounded};
use super::compare::statistics::Statistics;
use super::compare::{Errors, Operand, Size};
use crate::array::ArrayType;
use crate::array::dtype::Dtype;
use crate::coding::stream::{Source, TemporaryFile};
use crate::error::Result;
use crate::sandbox::Sandbox;
use crate::sandbox::config::{Config, Packing, Transform};
use crate::sandbox::stream_info::Hints;

/// The pointwise bounds that are tried.
const SHARES: [f64; 5] = [0.1, 0.01, 1e-3, 1e-4, 1e-5];
/// A trial encodes up to four times, and measures up to twice.
const PASSES_PER_TRIAL: u64 = 6;

/// What [`Sandbox::tune`] is told beside the array.
#[derive(Clone, Debug, Default)]
pub struct Options {
    config: Option<Config>,
    pointwise: bool,
}

impl Options {
    /// Absolute bounds, with no fills or limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives settings of the `linquant` codec, whose fills, limits and tile shape every trial keeps.
    /// They need no mode: the trials choose their own, their packing and their transform.
    #[must_use]
    pub fn with_config(self, config: Config) -> Self {
        Self { config: Some(config), ..self }
    }

    /// Says whether to try `pointwise_error`, from 0.1 to 0.00001, instead of `abs_error`.
    #[must_use]
    pub fn with_pointwise(self, pointwise: bool) -> Self {
        Self { pointwise, ..self }
    }
}

/// What several bounds give. It serialises to the report of `linquant tune --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tuning {
    /// The type of the array, serialised as `dtype` and `shape`.
    #[serde(flatten, serialize_with = "dtype_and_shape")]
    pub array_type: ArrayType,
    /// The greatest value less the least, of those that are neither missing nor sentinels.
    #[serde(serialize_with = "unbounded")]
    pub range: f64,
    /// The largest bound first, and the lossless trial last.
    pub rows: Vec<Trial>,
    /// What is probably a mistake in the given config, for people. It is not serialised.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// What one bound gives.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The share of each value, if pointwise bounds were tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointwise_error: Option<f64>,
    /// The absolute bound; 0 beside a pointwise one.
    pub abs_error: f64,
    /// The same, as a share of the range.
    pub rel_error: f64,
    /// The stream with [`Packing::Fast`].
    pub fast: Size,
    /// The stream with [`Packing::Small`].
    pub small: Size,
    /// The stream with [`Packing::Smallest`].
    pub smallest: Size,
    /// The stream with [`Packing::Smallest`] and [`Transform::Wavelet`], where that applies.
    pub wavelet: Option<Transformed>,
    /// The error of the decoded values, which without a transform is the same for every packing.
    #[serde(flatten)]
    pub errors: Errors,
}

/// What one bound gives with a transform.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Transformed {
    /// The stream.
    #[serde(flatten)]
    pub size: Size,
    /// The error of the values that it decodes to.
    #[serde(flatten)]
    pub errors: Errors,
}

impl Sandbox {
    /// Encodes and decodes the whole of an array at up to five round bounds, and losslessly.
    ///
    /// Memory is constant, as each trial's stream goes to a temporary file. The array must not be
    /// an encoded one.
    pub fn tune(&self, mut array: Operand<'_>, options: Options) -> Result<Tuning> {
        let contents = array.examine(self)?;
        let (array_type, dtype) = (contents.array_type, contents.dtype);
        let given = Requirement::given(options.config.as_ref(), dtype)?;
        let pointwise = options.pointwise;
        let mut tuner =
            Tuner { sandbox: self, array, array_type, dtype, given, pointwise, passes: 0 };

        let (lossless, statistics) = tuner.try_bound(0.0)?;
        let half_range = statistics.half_range();
        let bounds = match pointwise {
            true => SHARES.to_vec(),
            false => {
                Sandbox::new()?.lease()?.run_tiles(|guest| guest.trial_bounds(2.0 * half_range))?
            }
        };
        let mut rows = bounds
            .into_iter()
            .filter(|&bound| pointwise || !statistics.is_integer() || bound >= 1.0)
            .map(|bound| Ok(tuner.try_bound(bound)?.0))
            .collect::<Result<Vec<_>>>()?;
        rows.push(lossless);
        self.progress(tuner.most_work())(u64::MAX);
        let Tuner { array_type, given, .. } = tuner;
        Ok(Tuning { array_type, range: 2.0 * half_range, rows, warnings: given.warnings })
    }
}

struct Tuner<'a, 'array> {
    sandbox: &'a Sandbox,
    array: Operand<'array>,
    array_type: ArrayType,
    dtype: Dtype,
    given: Requirement,
    pointwise: bool,
    /// How many passes over the array have begun.
    passes: u64,
}

impl Tuner<'_, '_> {
    /// Encodes with each packing that compresses, and measures what one of them decodes to.
    fn try_bound(&mut self, bound: f64) -> Result<(Trial, Statistics)> {
        let mode = if self.pointwise { "pointwise_error" } else { "abs_error" };
        let settings = Config::from_value(self.given.constraints.clone()).with(mode, bound);
        let with = |packing| settings.clone().with_packing(packing);
        let mut file = TemporaryFile::new()?;
        let fast = self.encode(&with(Packing::Fast), &mut file)?;
        let statistics = self.measure(file.rewound()?)?;
        let small = self.encode(&with(Packing::Small), &mut io::sink())?;
        let (smallest, wavelet) = self.try_smallest(with(Packing::Smallest))?;
        self.passes = self.passes.next_multiple_of(PASSES_PER_TRIAL);

        let (pointwise_error, abs_error) =
            if self.pointwise { (Some(bound), 0.0) } else { (None, bound) };
        let rel_error =
            if abs_error == 0.0 { 0.0 } else { abs_error / 2.0 / statistics.half_range() };
        let errors = statistics.errors();
        let trial =
            Trial { pointwise_error, abs_error, rel_error, fast, small, smallest, wavelet, errors };
        Ok((trial, statistics))
    }

    /// Encodes without the wavelet, and with it if it applies.
    fn try_smallest(&mut self, config: Config) -> Result<(Size, Option<Transformed>)> {
        if self.pointwise {
            return Ok((self.encode(&config, &mut io::sink())?, None));
        }
        let mut file = TemporaryFile::new()?;
        let size = self.encode(&config.clone().with_transform(Transform::Wavelet), &mut file)?;
        let mut file = file.rewound()?;
        // Where it does not apply, the stream is the one without it, and says so.
        let quiet = self.sandbox.clone().with_progress(|_, _| {});
        if !quiet
            .decoder(Source::seekable(&mut file), &Hints::new())?
            .info()
            .config()
            .has_transform()
        {
            return Ok((size, None));
        }
        file.rewind()?;
        let errors = self.measure(file)?.errors();
        Ok((self.encode(&config, &mut io::sink())?, Some(Transformed { size, errors })))
    }

    fn encode(&mut self, config: &Config, output: &mut dyn io::Write) -> Result<Size> {
        let sandbox = self.next_pass();
        Ok(Size::new(&self.array_type, self.array.encode(&sandbox, config, output)?))
    }

    /// Holds the stream that follows in this file against the array.
    fn measure(&mut self, file: File) -> Result<Statistics> {
        let mut stream = Operand::encoded(file, Hints::new())?.with_name("a temporary file");
        let promises = Promises::new(None, self.given.range, false);
        let mut statistics = Statistics::new(self.dtype, &self.given.fills, promises)?;
        let sandbox = self.next_pass();
        measure(&sandbox, (&mut self.array, &mut stream), &self.array_type, &mut statistics, None)?;
        statistics.settle_range()?;
        Ok(statistics)
    }

    /// The bytes of elements in all passes, if every bound is tried.
    fn most_work(&self) -> u64 {
        self.array_type.byte_len().saturating_mul((SHARES.len() as u64 + 1) * PASSES_PER_TRIAL)
    }

    /// A sandbox that reports its progress as part of the whole.
    fn next_pass(&mut self) -> Sandbox {
        let before = self.array_type.byte_len().saturating_mul(self.passes);
        let (whole, total) = (self.sandbox.clone(), self.most_work());
        self.passes += 1;
        let report = move |done, _| whole.progress(total)(before.saturating_add(done));
        self.sandbox.clone().with_progress(report)
    }
}

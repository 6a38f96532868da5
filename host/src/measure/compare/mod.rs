//! Measures how two arrays differ, and judges whether one is within a bound of the other.
//!
//! ```
//! use linquant::compare::{Operand, Options};
//! use linquant::{Config, Hints, Sandbox};
//!
//! let (sandbox, original) = (Sandbox::new()?, [273.15_f32, 280.4, f32::NAN]);
//! let encoded = sandbox.encode(&Config::abs_error(0.01), &original)?;
//! let stream = Operand::encoded(std::io::Cursor::new(encoded), Hints::new())?;
//! let comparison = sandbox.compare(Operand::view(&original), stream, Options::new())?;
//! assert!(comparison.errors.max_error.to_f64() <= 0.01);
//! assert!(comparison.check.is_some_and(|verdict| verdict.passed));
//! # Ok::<(), linquant::Error>(())
//! ```

mod exact;
pub(crate) mod measure;
mod operand;
pub(crate) mod promises;
mod range;
pub(crate) mod requirement;
pub(crate) mod results;
pub(crate) mod statistics;
pub(crate) mod tolerance;

use std::fmt;
use std::ops::Range;

use self::measure::{Watch, measure};
pub use self::operand::Operand;
use self::promises::Promises;
use self::requirement::Requirement;
pub use self::results::{Comparison, Errors, Magnitude, Pair, Size, Verdict};
use self::statistics::Statistics;
use crate::error::{Result, ensure};
use crate::sandbox::Sandbox;
use crate::sandbox::config::Config;

/// What [`Sandbox::compare`] is told beside the two arrays.
#[derive(Default)]
pub struct Options<'a> {
    config: Option<Config>,
    watch: Option<Watch<'a>>,
}

impl<'a> Options<'a> {
    /// Only what the operands record: their fills, and B's bound and limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives settings of the `linquant` codec. Their fills are missing values too, and their
    /// bound and their `valid_range` each take the place of the one that B records. They need no
    /// mode, and `bits`, `packing`, `transform` and `tile_shape`, which state no bound, change
    /// nothing.
    #[must_use]
    pub fn with_config(self, config: Config) -> Self {
        Self { config: Some(config), ..self }
    }

    /// Has `visit(index, pair)` called on the calling thread for each element whose index in C
    /// order is among `indices`. It sees the real part of a complex element.
    #[must_use]
    pub fn with_watch(self, indices: Range<u64>, visit: impl FnMut(u64, &Pair) + 'a) -> Self {
        Self { watch: Some(Watch { indices, visit: Box::new(visit) }), ..self }
    }
}

impl fmt::Debug for Options<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Options").field("config", &self.config).finish_non_exhaustive()
    }
}

impl Sandbox {
    /// Holds `b` against the original, `a`, in constant memory. They must have one dtype and shape.
    ///
    /// Each is read on a thread of its own. This sandbox decodes those that are encoded, and
    /// reports the progress.
    pub fn compare(
        &self,
        mut a: Operand<'_>,
        mut b: Operand<'_>,
        options: Options<'_>,
    ) -> Result<Comparison> {
        a.name.get_or_insert_with(|| "A".into());
        b.name.get_or_insert_with(|| "B".into());
        let (of_a, of_b) = (a.examine(self)?, b.examine(self)?);
        let (array_type, dtype) = (of_a.array_type, of_a.dtype);
        ensure!(
            array_type == of_b.array_type,
            InvalidInput,
            "{} holds {array_type}, but {} holds {}; compare arrays of one dtype and shape",
            a.name.unwrap_or_default(),
            b.name.unwrap_or_default(),
            of_b.array_type
        );

        let given = Requirement::given(options.config.as_ref(), dtype)?;
        let required = given.or(of_b.recorded);
        let fills = [&required.fills[..], &of_a.recorded.fills].concat();
        let bound = required.bound;
        let mut statistics = Statistics::new(dtype, &fills, required.promises())?;
        if let Some(bound) = bound {
            statistics.keep_exact_from(bound.least());
        }
        measure(self, (&mut a, &mut b), &array_type, &mut statistics, options.watch)?;
        // The extremes are known only now, so holding the values to them takes a second pass.
        let mut measure_again = |promises| {
            let mut again = Statistics::new(dtype, &fills, promises)?;
            let quiet = self.clone().with_progress(|_, _| {});
            measure(&quiet, (&mut a, &mut b), &array_type, &mut again, None).map(|()| again)
        };
        if let Some(extremes) = statistics.settle_range()?.filter(|_| required.keep_extremes) {
            let again = measure_again(required.promises_within(extremes))?;
            // It has taken what is outside the valid range as the first pass did, and sentinels too.
            (statistics.promises, statistics.mismatched) = (again.promises, again.mismatched);
        } else if let Some(promises) = &mut statistics.promises
            && let Some(extremes) = promises.exceeded_extremes()
        {
            let again = measure_again(Promises::new(None, extremes, false))?;
            promises.beyond_limits = again.promises.map_or(0, |it| it.beyond_limits);
        }
        let limits = statistics.promises.as_ref().filter(|promises| promises.has_limits());

        Ok(Comparison {
            a: Size::new(&array_type, a.bytes),
            b: Size::new(&array_type, b.bytes),
            array_type,
            identical: statistics.identical,
            missing: statistics.missing,
            mismatched: statistics.mismatched,
            beyond_limits: limits.map(|promises| promises.beyond_limits),
            errors: statistics.errors(),
            check: bound.map(|bound| bound.judge(&statistics)).transpose()?,
            warnings: required.warnings,
        })
    }
}

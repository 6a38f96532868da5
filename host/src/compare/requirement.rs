//! What a config or a stream asks of decoded values, and whether they meet it.
//!
//! The built-in component reads the settings, so that none of its rules is repeated here, whichever
//! component decodes.

use serde_json::{Value, json};

use super::exact::Exact;
use super::results::{Magnitude, Verdict};
use super::statistics::Statistics;
use crate::config::Config;
use crate::dtype::Dtype;
use crate::error::{Result, ensure, error};
use crate::sandbox::Sandbox;
use crate::stream_info::{Hints, StreamInfo};

const MODES: [&str; 3] = ["abs_error", "rel_error", "bits"];

#[derive(Default)]
pub(crate) struct Requirement {
    pub bound: Option<Bound>,
    /// Little-endian elements.
    pub fills: Vec<Vec<u8>>,
    /// The same, as a config spells them.
    pub fill_value: Value,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Bound {
    Absolute(Magnitude),
    ShareOfRange(f64),
}

impl Requirement {
    /// From settings of the `linquant` codec, which may lack a mode.
    pub fn given(config: Option<&Config>, dtype: Dtype) -> Result<Self> {
        let Some(config) = config else { return Ok(Self::default()) };
        let spelled = config.settings().map_or(Value::Null, Value::Object);
        let lacks_mode = spelled.is_object() && MODES.iter().all(|mode| spelled[mode].is_null());
        let whole = if lacks_mode { config.clone().with("abs_error", 1) } else { config.clone() };
        let resolved = Sandbox::new()?.resolve(&whole, dtype, None)?;
        let mut settings = parse(resolved.config().as_json());
        let id = &settings["id"];
        ensure!(id == "linquant", InvalidConfig, "give settings of `linquant`, not of {id}");

        // The codec rounds a long integer down, but an error may be as large as the integer itself.
        let whole_number = spelled["abs_error"].as_u64().map(Magnitude::Integer);
        let absolute = whole_number.or(settings["abs_error"].as_f64().map(Magnitude::Float));
        let relative = settings["rel_error"].as_f64().map(Bound::ShareOfRange);
        Ok(Self {
            bound: absolute.map(Bound::Absolute).or(relative).filter(|_| !lacks_mode),
            fills: resolved.fills().to_vec(),
            fill_value: settings["fill_value"].take(),
            warnings: resolved.warnings().to_vec(),
        })
    }

    /// From the header of a stream of any codec.
    pub fn recorded(info: &StreamInfo, dtype: Dtype) -> Result<Self> {
        let settings = parse(info.config().as_json());
        if settings["id"] != "linquant" {
            return Ok(Self::default());
        }
        let fills = Config::from_json(json!({ "fill_value": settings["fill_value"] }).to_string());
        let bound = error_bound(info).map(Bound::Absolute);
        Ok(Self { bound, ..Self::given(Some(&fills), dtype)? })
    }
}

impl Bound {
    /// A float that the nearest one to the bound is not below, whatever the array.
    pub fn least(self) -> f64 {
        match self {
            Self::Absolute(bound) => bound.to_f64(),
            Self::ShareOfRange(_) => 0.0,
        }
    }

    pub fn judge(self, statistics: &Statistics) -> Result<Verdict> {
        let error_bound = match self {
            Self::Absolute(bound) => bound,
            Self::ShareOfRange(share) => bound_of_share(share, statistics)?,
        };
        let mut failures = Vec::new();
        if statistics.exact_max_error() > Exact::from(error_bound) {
            let largest = statistics.errors().max_error;
            failures.push(match Exact::from(largest) > error_bound.into() {
                true => format!("the largest error, {largest}, is above the bound {error_bound}"),
                false => format!("the largest error is just above the bound {error_bound}"),
            });
        }
        match statistics.mismatched {
            0 => {}
            1 => failures.push("1 missing value differs".to_owned()),
            count => failures.push(format!("{count} missing values differ")),
        }
        Ok(Verdict { passed: failures.is_empty(), error_bound, failures })
    }
}

/// What `rel_error` comes to for A, learnt by encoding its least and greatest values.
fn bound_of_share(share: f64, statistics: &Statistics) -> Result<Magnitude> {
    let (builtin, extremes) = (Sandbox::new()?, statistics.extremes());
    let stream = builtin.encode(&Config::rel_error(share), &extremes)?;
    error_bound(builtin.decoder(&stream, &Hints::new())?.info())
        .ok_or_else(|| error!(ComponentFault, "the component recorded no bound for `rel_error`"))
}

fn error_bound(info: &StreamInfo) -> Option<Magnitude> {
    parse(info.details())["error_bound"].as_f64().map(Magnitude::Float)
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_default()
}

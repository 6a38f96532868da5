//! The parameters of the HDF5 filter, which `liblinquant` holds.
//!
//! ```
//! use linquant::{Config, Sandbox, hdf5};
//!
//! let words = hdf5::parameters(&Sandbox::new()?, &Config::abs_error(0.5))?;
//! assert_eq!((hdf5::FILTER_ID, words), (52305, vec![69889, 0, 1071644672]));
//! # Ok::<(), linquant::Error>(())
//! ```

pub(crate) mod words;

use serde_json::{Map, Number, Value};

use super::rewriting::refuse_transform;
use crate::error::{Result, ensure, error};
use crate::sandbox::Sandbox;
use crate::sandbox::config::Config;
use words::Parameters;

/// The filter's id in an HDF5 pipeline.
pub const FILTER_ID: u32 = 52305;

/// The words that ask the filter for these settings, as `H5Pset_filter` takes them.
///
/// It takes `abs_error`, `pointwise_error`, `valid_range`, `fill_value`, `packing` and
/// `keep_extremes`, which is on here unless the config turns it off.
pub fn parameters(sandbox: &Sandbox, config: &Config) -> Result<Vec<u32>> {
    let given = settings(config)?;
    let has = |key: &str| given.get(key).is_some_and(|value| !value.is_null());
    ensure!(
        !has("id") || given["id"] == "linquant",
        InvalidConfig,
        "the HDF5 filter runs only the `linquant` codec"
    );
    refuse_transform(config, "the HDF5 filter")?;
    for key in ["rel_error", "bits"] {
        ensure!(
            !has(key),
            InvalidConfig,
            "the HDF5 filter refuses `{key}`: values would drift each time that HDF5 rewrites a \
             chunk; give `abs_error` or `pointwise_error`"
        );
    }
    ensure!(
        !has("tile_shape"),
        InvalidConfig,
        "the HDF5 filter takes no `tile_shape`: HDF5 reads whole chunks, so shape those instead"
    );
    ensure!(
        has("abs_error") || has("pointwise_error"),
        InvalidConfig,
        "the HDF5 filter needs `abs_error`, `pointwise_error` or both"
    );
    let checked = Value::Object(settings(&sandbox.check_config(config)?)?);
    let number = |value: &Value| value.as_number().cloned();
    let packing = words::PACKINGS.iter().position(|name| checked["packing"] == *name);
    let parameters = Parameters {
        packing: packing.ok_or_else(|| error!(Unsupported, "the filter lacks this `packing`"))?,
        keep_extremes: given.get("keep_extremes") != Some(&Value::Bool(false)),
        bounds: ["abs_error", "pointwise_error"].map(|key| number(&checked[key])),
        limits: [0, 1].map(|end| number(&checked["valid_range"][end])),
        fills: fills(&checked["fill_value"])?,
        chunk: None,
    };
    Ok(parameters.to_words())
}

fn settings(config: &Config) -> Result<Map<String, Value>> {
    config.settings().ok_or_else(|| error!(InvalidConfig, "the config is not a JSON object"))
}

/// Parameters pass from one dtype to another, so a fill must be a number, not bits.
fn fills(fill_value: &Value) -> Result<Vec<Number>> {
    let listed = fill_value.as_array().map_or(std::slice::from_ref(fill_value), Vec::as_slice);
    let is_kept_anyway =
        |fill: &Value| matches!(fill.as_str(), Some("NaN" | "Infinity" | "-Infinity"));
    let number = |fill: &Value| {
        fill.as_number().cloned().ok_or_else(|| {
            error!(InvalidConfig, "the HDF5 filter takes each `fill_value` as a number, not {fill}")
        })
    };
    listed.iter().filter(|fill| !fill.is_null() && !is_kept_anyway(fill)).map(number).collect()
}

//! Reading a config's JSON.

use alloc::{borrow::Cow, string::String};
use core::{fmt, ops::RangeInclusive};

use serde::Deserializer;
use serde::de::{self, MapAccess, Visitor};
use serde_json::Value;

use crate::error::{Result, ensure, error};

/// The keys and values of a config.
pub type Settings = serde_json::Map<String, Value>;

const MAX_CONFIG_BYTES: usize = 64 << 10;

/// Splits a config into its `id`, if it has one, and its other settings.
pub(crate) fn parse(config: &str) -> Result<(Option<String>, Settings)> {
    ensure!(
        config.len() <= MAX_CONFIG_BYTES,
        InvalidConfig,
        "a config takes at most {MAX_CONFIG_BYTES} bytes, not {}",
        config.len()
    );
    let config = quote_non_finite(config.trim_start_matches('\u{feff}'));
    let mut parser = serde_json::Deserializer::from_str(&config);
    let mut settings = parser
        .deserialize_map(UniqueKeys)
        .and_then(|settings| parser.end().map(|()| settings))
        .map_err(|cause| error!(InvalidConfig, "the config is not a valid JSON object: {cause}"))?;
    match settings.remove("id") {
        None => Ok((None, settings)),
        Some(Value::String(id)) => Ok((Some(id), settings)),
        Some(other) => Err(error!(InvalidConfig, "`id` must be a string, not {other}")),
    }
}

/// Python's `json` writes `NaN` and `Infinity` bare. Quoted, they are Zarr's spellings.
fn quote_non_finite(config: &str) -> Cow<'_, str> {
    let mut quoted = String::new();
    let (mut copied, mut in_string, mut escaped) = (0, false, false);
    for (at, byte) in config.bytes().enumerate() {
        if in_string {
            in_string = escaped || byte != b'"';
            escaped = !escaped && byte == b'\\';
        } else if byte == b'"' {
            in_string = true;
        } else if at >= copied
            && let Some(word) = ["NaN", "Infinity", "-Infinity"]
                .into_iter()
                .find(|word| config.as_bytes()[at..].starts_with(word.as_bytes()))
        {
            quoted.extend([&config[copied..at], "\"", word, "\""]);
            copied = at + word.len();
        }
    }
    if copied == 0 { config.into() } else { (quoted + &config[copied..]).into() }
}

struct UniqueKeys;

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Settings;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> core::result::Result<Settings, A::Error> {
        let mut settings = Settings::new();
        while let Some((key, value)) = map.next_entry::<String, Value>()? {
            if settings.contains_key(&key) {
                return Err(de::Error::custom(format_args!("`{key}` is given twice")));
            }
            settings.insert(key, value);
        }
        Ok(settings)
    }
}

/// Refuses any key that the codec `id` does not know.
pub(crate) fn allow_only(settings: &Settings, id: &str, known: &[&str]) -> Result<()> {
    match settings.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(error!(
            InvalidConfig,
            "the `{id}` codec has no setting `{key}`; it has `{}`",
            known.join("`, `")
        )),
        None => Ok(()),
    }
}

/// An integer setting; `None` if it is absent or null.
pub(crate) fn integer(
    settings: &Settings,
    key: &str,
    range: RangeInclusive<u8>,
) -> Result<Option<u8>> {
    let Some(value) = settings.get(key).filter(|value| !value.is_null()) else { return Ok(None) };
    match value.as_f64() {
        Some(number) if f64::from(number as u8) == number && range.contains(&(number as u8)) => {
            Ok(Some(number as u8))
        }
        _ => Err(error!(
            InvalidConfig,
            "`{key}` must be an integer from {} to {}, not {value}",
            range.start(),
            range.end()
        )),
    }
}

/// The index in `names` of a setting; `None` if it is absent or null.
pub(crate) fn choice(settings: &Settings, key: &str, names: &[&str]) -> Result<Option<usize>> {
    let Some(value) = settings.get(key).filter(|value| !value.is_null()) else { return Ok(None) };
    match names.iter().position(|name| value == name) {
        None => Err(error!(
            InvalidConfig,
            "`{key}` must be one of \"{}\", not {value}",
            names.join("\", \"")
        )),
        index => Ok(index),
    }
}

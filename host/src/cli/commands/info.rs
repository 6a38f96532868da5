//! `linquant info`.

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::cli::failure::explain;
use crate::cli::files::array_file;
use crate::cli::files::stream_file::{StreamFile, decoded_dtype};
use crate::cli::options::args::InfoArgs;
use crate::cli::options::settings::{Settings, to_value};
use crate::cli::report::progress::Progress;
use crate::cli::report::{self, Report, array_json};
use crate::compare::Size;

pub fn run(args: &InfoArgs) -> Result<Report> {
    let settings = Settings::new(&args.codec, &args.raw, &args.sandbox)?;
    if !settings.takes_endian() {
        array_file::check_endian(&args.raw, &[])?;
    }
    let mut stream = StreamFile::from_args(args, &settings)?;
    let name = stream.input.name().to_owned();
    let sandbox = Progress::new("checking").follow(args.sandbox.load()?);
    let info = stream.decoder(&sandbox)?.check().map_err(|error| explain(&name, error))?;

    let array_type = info.array_type();
    let dtype = decoded_dtype(&name, array_type, &args.raw)?;
    settings.check_used(&[&info], &sandbox)?;
    let size = Size::new(array_type, stream.input.size());
    let details: Map<String, Value> = serde_json::from_str(info.details()).unwrap_or_default();
    let config = to_value(info.config());
    let promises = ["pointwise_error", "valid_range", "keep_extremes", "transform"]
        .map(|key| (key, &config[key]));
    let promises = promises.into_iter().filter(|(key, _)| !details.contains_key(*key));
    let known = details.iter().map(|(key, value)| (key.as_str(), value)).chain(promises);
    let known = known.filter(|(_, value)| !value.is_null());
    let known: Vec<_> = known.map(|(key, value)| (key.replace('_', " "), value)).collect();
    let facts = [
        ("dtype", dtype.to_string()),
        ("shape", format!("{:?}", array_type.shape())),
        ("config", info.config().as_json().to_owned()),
        ("size", report::size_and_ratio(&size)),
    ];
    let further = known.iter().map(|(label, value)| (label.as_str(), value.to_string()));
    let verdict = [("integrity", "decoded in full without error".to_owned())];
    let text = report::facts(facts.into_iter().chain(further).chain(verdict));
    let json = json!({ "config": config, "details": details });
    Ok(Report::new(text, array_json(array_type, [json!(size), json])))
}

//! `linquant encode`.

use anyhow::Result;
use serde_json::json;

use super::args::{Codec, EncodeArgs};
use super::array_file::ArrayFile;
use super::config::{self, Settings};
use super::failure::{explain_plainly, usage};
use super::input::Input;
use super::output::Output;
use super::progress::Progress;
use super::report::{MODE_ADVICE, Report, Sizes, array_json};
use super::spelling::endian_name;
use crate::ErrorKind;

pub fn run(args: &EncodeArgs) -> Result<Report> {
    let settings = Settings::new(&args.codec, &args.raw, &args.sandbox)?;
    let has_mode = ["abs_error", "rel_error", "bits"].iter().any(|mode| settings.has(mode));
    let is_builtin = args.sandbox.component.is_none();
    if is_builtin && settings.is_linquant() && !has_mode && args.codec.config.is_none() {
        return Err(usage!(
            "choose --abs-error E, --rel-error R or --bits N; `linquant tune` shows what each bound costs.\n{MODE_ADVICE}"
        ));
    }
    let mut array = ArrayFile::open(Input::open(&args.input)?, &args.raw)?;
    if args.raw.endian.is_some_and(|endian| endian != array.endian)
        && array.dtype.swap_unit() > 1
        && settings.codec() != Some(Codec::Bytes)
    {
        let (name, endian) = (array.input.name(), endian_name(array.endian));
        return Err(usage!(
            "{name} says that it is {endian}-endian; a .npy file needs no --endian"
        ));
    }

    let sandbox = Progress::new("encoding").follow(args.sandbox.load()?);
    let config = settings.config(Some(array.dtype))?;
    let canonical = sandbox.check_config(&config).map_err(|error| match error.kind() {
        ErrorKind::InvalidConfig if !is_builtin => {
            usage!("the component refuses the config: {error}; give its settings with --config")
        }
        _ => explain_plainly(error),
    })?;
    let mut output = Output::create(&args.target.output, args.target.force, &[&args.input])?;
    array.encode(&sandbox, &config, &mut output)?;

    let array_type = &array.array_type;
    Report::commit(output, |name, bytes| {
        let sizes = Sizes { array_type, bytes };
        let config = json!({ "config": config::to_value(&canonical) });
        (
            format!("{name}: {array_type}, {}", sizes.text()),
            array_json(array_type, [sizes.json(), config]),
        )
    })
}

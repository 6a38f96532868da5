//! Notes on options that changed nothing. They are not errors, so that scripts keep working.

use super::args::{ConstraintArgs, RawArgs};
use super::array_file::ArrayFile;
use super::config::Settings;
use crate::{Dtype, Sandbox, StreamInfo};

pub const NO_STREAM: &str = "neither array is encoded";

pub fn note(option: &str, reason: &str) -> String {
    format!("{option} has no effect: {reason}")
}

/// For each setting that has no bearing on these streams.
pub fn settings(settings: &Settings, streams: &[&StreamInfo], sandbox: &Sandbox) -> Vec<String> {
    let reason = match streams {
        [] => NO_STREAM,
        _ => "a linquant stream is read with the settings that it records, which `info` shows",
    };
    settings.unused(streams, sandbox).iter().map(|option| note(option, reason)).collect()
}

/// If `--valid-range` limits nothing in an array of this dtype.
pub fn valid_range(args: &ConstraintArgs, dtype: Option<Dtype>) -> Option<String> {
    let limits = args.valid_range.as_ref()?;
    let reason = match dtype {
        Some(Dtype::Bool | Dtype::Bitmask) => "truth values have no limits",
        _ if !limits[0].is_number() && !limits[1].is_number() => "both of its ends are open",
        _ => return None,
    };
    Some(note("--valid-range", reason))
}

/// If `--endian` is the byte order of none of these arrays.
pub fn endian(raw: &RawArgs, arrays: &[&ArrayFile]) -> Option<String> {
    let endian = raw.endian?;
    let has_it = |array: &&ArrayFile| array.endian == endian || array.dtype.swap_unit() == 1;
    (!arrays.iter().any(has_it)).then(|| note("--endian", "the byte order is already known"))
}

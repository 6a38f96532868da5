//! Points to `linquant dataset`, which the Python package runs.

use std::ffi::OsString;

use clap::Args;

/// How to get the commands, from a checkout.
pub const HOW_TO_GET: &str = "`linquant dataset tune | shrink | check | info | expand` come with the Python package: run `pip install './bindings/python[datasets]'` in linquant's source, then `python -m linquant dataset --help`";

#[derive(Args)]
pub struct DatasetArgs {
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

impl DatasetArgs {
    /// All that followed `dataset`. A `--json` from before goes after the action's name.
    pub fn words(mut self, json: bool) -> Vec<OsString> {
        if json {
            self.words.insert(self.words.len().min(1), "--json".into());
        }
        self.words
    }
}

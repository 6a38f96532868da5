//! The host library, through its public API.

mod cache;
mod comparing_sentinels;
mod examples;
mod imports;
mod layouts;
mod limits;
mod loading;
mod misbehaviour;
mod numcodecs_plugins;
mod numcodecs_trait;
mod own_process;
mod process_model;
mod puppets;
mod resolving;
mod rules;
mod samples;
mod settings;
mod streaming;
mod threads;
mod warnings;
mod wavelet;
mod zarrs_codec;

/// Checks that a call failed with this kind of error, in a message that has these words.
#[track_caller]
fn assert_fails<T>(outcome: linquant::Result<T>, kind: linquant::ErrorKind, words: &str) {
    let Err(error) = outcome else { panic!("expected an error about {words:?}") };
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "expected {kind:?} about {words:?}, found {error:?}"
    );
}

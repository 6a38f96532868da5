//! Small components that behave until they are provoked.

use linquant::Loader;

/// A function that a puppet imports, and calls as `$imported`.
#[derive(Clone, Copy)]
pub struct Import {
    pub interface: &'static str,
    pub name: &'static str,
    pub signature: &'static str,
    pub core_signature: &'static str,
}

/// A loader that leaves the user's cache alone.
pub fn loader() -> Loader {
    linquant::Sandbox::loader().with_cache(None)
}

pub fn numcodecs(misdeed: &str, import: Option<Import>) -> Vec<u8> {
    let parts = import.map(|Import { interface, name, signature, core_signature }| {
        [
            format!(
                r#"(import "{interface}" (instance $import (export "{name}" (func {signature}))))"#
            ),
            format!(
                r#"(core func $imported (canon lower (func $import "{name}") {CANON_OPTIONS}))"#
            ),
            format!(r#"(import "codec" "imported" (func $imported {core_signature}))"#),
            r#"(export "imported" (func $imported))"#.into(),
            format!(r#"(with "{interface}" (instance $import))"#),
        ]
    });
    let gaps = ["IMPORTS", "LOWERINGS", "CORE_DECLARATIONS", "CORE_ARGUMENTS", "ARGUMENTS"];
    let text = include_str!("numcodecs.wat").replace("MISDEED))", &format!("{misdeed}))"));
    let parts = gaps.iter().zip(parts.unwrap_or_default());
    assemble(&parts.fold(text, |text, (gap, part)| text.replace(gap, &part)))
}

pub fn tiles(hook: &str, misdeed: &str) -> Vec<u8> {
    let hooks = ["ON_OUTLINE", "ON_PLACE", "ON_PLAN", "ON_TILE", "ON_OPENED", "ON_JOB"];
    assert!(hooks.contains(&hook));
    let text = include_str!("tiles.wat").replace(hook, misdeed);
    assemble(&hooks.iter().fold(text, |text, hook| text.replace(hook, "")))
}

const CANON_OPTIONS: &str = "(memory $memory) (realloc (core func $realloc))";

/// Spells out each `LIFT(name)`.
fn assemble(text: &str) -> Vec<u8> {
    let mut pieces = text.split("LIFT(");
    let mut text = pieces.next().unwrap().to_owned();
    for (name, rest) in pieces.map(|piece| piece.split_once(')').unwrap()) {
        text += &format!(
            r#"(canon lift (core func $code "{name}") {CANON_OPTIONS} (post-return (core func $free))){rest}"#
        );
    }
    wat::parse_str(text).unwrap_or_else(|error| panic!("{error}"))
}

//! The code that is generated from the WIT.

#![allow(missing_docs, clippy::all, clippy::undocumented_unsafe_blocks)]

wit_bindgen::generate!({
    path: ["../wit", "../wit/config"],
    world: "linquant:config/codec",
    generate_all,
});
export!(Component);

/// What implements the exports.
pub struct Component;

//! The component's exports: translation between the WIT's types and this crate's, and no more.

mod arrays;
mod numcodecs;
mod resolver;
mod runtime;
mod tiles;
mod types;

#[allow(missing_docs, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    use super::Component;

    wit_bindgen::generate!({
        path: ["../wit", "../wit/config"],
        world: "linquant:config/codec",
        generate_all,
    });
    export!(Component);
}

struct Component;

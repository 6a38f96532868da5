//! The C API. `include/linquant.h` is generated from these files, comments and all.
//!
//! Every function is unsafe for one reason, which the header's opening states: a pointer that is
//! not null must point to what its parameter describes. All else is checked.

#![allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "the names are C's")]

// cbindgen keeps this order, so the blank lines put the simple calls first.
mod status;

mod array_type;

mod encode;

mod decode;

mod sandbox;

mod text;

mod buffer;
mod pointer;

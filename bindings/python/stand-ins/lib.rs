//! Definitions of Python's symbols, so that `ncdump` can load the module as an HDF5 filter.
//!
//! The loader refuses a library with a symbol that nothing defines. It looks in the program first,
//! so under Python none of these is chosen; and the filter uses none. This is a crate of its own so
//! that the compiler never sees a definition beside a use, and leaves the choice to the loader.

use std::ffi::c_int;

macro_rules! stand_ins {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        static $name: u8 = 0;
    )*};
}

include!("stable_abi.rs");

/// The one that is called: its answer tells the module that it has the stand-ins.
#[unsafe(no_mangle)]
extern "C" fn Py_IsInitialized() -> c_int {
    0
}

//! Shrinks numeric arrays within an error that you choose.

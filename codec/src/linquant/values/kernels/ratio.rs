//! An exact map between two ranges of integers.

/// `to + ⌊((integer − from) × numerator + offset) / denominator⌋`, for integers up to `from + span`.
#[derive(Clone, Copy)]
pub struct Rescale {
    /// Sign-extended, if the integers are signed.
    pub from: u64,
    pub span: u64,
    pub to: u64,
    pub numerator: u64,
    pub denominator: u64,
    /// Less than the denominator.
    pub offset: u64,
}

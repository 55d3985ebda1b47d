//! Counts, sizes and classes, which pandas and NumPy often write as `3.0`.

/// The number, if it is whole and not below 0.
pub(super) fn whole(number: f64) -> Option<usize> {
    let count = number as usize;
    (count as f64 == number).then_some(count)
}

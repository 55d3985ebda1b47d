//! Vector helpers that the kernels share.
//!
//! Whatever handles vectors is `#[inline(always)]`: code takes on a CPU level's instructions only when it
//! is inlined into the `dispatch!` that chose the level, or into [`isolated`].

use fearless_simd::prelude::*;

#[cfg(target_arch = "x86_64")]
use super::x86;

/// The most f32 lanes of any CPU level.
pub(crate) const MAX_LANES: usize = 16;

/// The most values in a block at any CPU level.
pub(crate) const MAX_BLOCK: usize = 4 * MAX_LANES;

pub(crate) type Floats<S> = <S as Simd>::f32s;

/// As many floats as one vector holds bytes.
pub(crate) type Block<S> = [Floats<S>; 4];

#[inline(always)]
pub(crate) fn block_len<S: Simd>() -> usize {
    4 * Floats::<S>::LEN
}

/// Runs a hot loop as a function of its own, so that its neighbours do not compete for registers.
/// Mark `work` `#[inline(always)]`.
#[inline(never)]
pub(crate) fn isolated<S: Simd>(simd: S, work: impl FnOnce()) {
    simd.vectorize(work);
}

/// Runs plain loops with the best instructions that this CPU has. Mark `work` `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    fearless_simd::dispatch!(fearless_simd::Level::new(), _simd => work())
}

/// Asks for the memory at `index` ahead of its use. That may lie past the end of `values`.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch<S: Simd, T>(simd: S, values: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        x86::prefetch(sse2, values.as_ptr().wrapping_add(index).cast());
    }
}

/// Where the vectors that cover `len` values start. The last may overlap the one before it.
#[inline(always)]
pub(crate) fn starts(len: usize, lanes: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(lanes)).map(move |vector| (vector * lanes).min(len.saturating_sub(lanes)))
}

/// A number type that pictures are stored in.
pub(crate) trait Stored: Copy + Default {
    /// Converts exactly one vector's worth of values.
    fn widen<S: Simd>(simd: S, values: &[Self]) -> Floats<S>;
}

impl Stored for u8 {
    #[inline(always)]
    fn widen<S: Simd>(simd: S, values: &[Self]) -> Floats<S> {
        S::i32s::from_fn(
            simd,
            #[inline(always)]
            |lane| values[lane].into(),
        )
        .to_float()
    }
}

impl Stored for f32 {
    #[inline(always)]
    fn widen<S: Simd>(simd: S, values: &[Self]) -> Floats<S> {
        Floats::<S>::from_slice(simd, values)
    }
}

/// The vector that starts at `at`. Lanes past the end of `values` are zero.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> Floats<S> {
    Floats::<S>::from_slice(
        simd,
        padded(values, at, Floats::<S>::LEN, &mut [0.0; MAX_LANES]),
    )
}

/// `len` values from `at` on. Where they reach past the end, those that exist are copied over the start of `spare`.
#[inline(always)]
pub(crate) fn padded<'a, T: Copy>(
    values: &'a [T],
    at: usize,
    len: usize,
    spare: &'a mut [T],
) -> &'a [T] {
    match values.get(at..at + len) {
        Some(values) => values,
        None => {
            std::hint::cold_path();
            let rest = values.get(at..).unwrap_or_default();
            spare[..rest.len()].copy_from_slice(rest);
            &spare[..len]
        }
    }
}

/// Writes a vector at `at`.
#[inline(always)]
pub(crate) fn store<S: Simd>(vector: Floats<S>, values: &mut [f32], at: usize) {
    vector.store_slice(&mut values[at..at + Floats::<S>::LEN]);
}

/// Rounds to the nearest of the 256 levels of a byte.
#[inline(always)]
pub(crate) fn to_levels<S: Simd>(values: Floats<S>) -> Floats<S> {
    values.max(0.0).min(255.0).round_ties_even()
}

/// Like `to_levels`, in the lowest byte of each lane. Of the other bytes, only the highest is not zero.
#[inline(always)]
fn level_bits<S: Simd>(simd: S, values: Floats<S>) -> S::u32s {
    // Adding 2^23 rounds to a whole number and leaves it in the lowest bits.
    (values.max(0.0).min(255.0) + Floats::<S>::splat(simd, 8_388_608.0)).bitcast()
}

/// Like `to_levels`, as bytes at the start of the result.
#[inline(always)]
pub(crate) fn to_bytes<S: Simd>(simd: S, values: Floats<S>) -> S::u8s {
    let gather = S::u8s::from_fn(
        simd,
        #[inline(always)]
        |lane| (4 * lane % S::u8s::LEN) as u8,
    );
    level_bits(simd, values).to_bytes().swizzle_dyn(gather)
}

/// Rounds four vectors to levels, and puts them side by side in the four bytes of each lane.
#[inline(always)]
pub(crate) fn pack_bytes<S: Simd>(simd: S, block: Block<S>) -> Floats<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = x86::exactly_avx2(simd) {
        return x86::pack_bytes(simd, avx2, block);
    }
    let [a, b, c, d] = block;
    let low = (level_bits(simd, a) & 255) | level_bits(simd, b) << 8;
    (low | level_bits(simd, c) << 16 | level_bits(simd, d) << 24).bitcast()
}

/// Turns a square of values, a vector on each side, from the rows that `row` gives into columns.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(
    simd: S,
    row: impl Fn(usize) -> Floats<S>,
    mut column: impl FnMut(usize, Floats<S>),
) {
    let lanes = Floats::<S>::LEN;
    let mut vectors = [Floats::<S>::splat(simd, 0.0); MAX_LANES];
    for (index, vector) in vectors[..lanes].iter_mut().enumerate() {
        *vector = row(index);
    }
    transpose_in_place(simd, &mut vectors);
    for (index, vector) in vectors[..lanes].iter().enumerate() {
        column(index, *vector);
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn transpose_in_place<S: Simd>(simd: S, vectors: &mut [Floats<S>; MAX_LANES]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = x86::exactly_avx2(simd) {
        return x86::transpose(simd, avx2, vectors);
    }
    let lanes = Floats::<S>::LEN;
    // A perfect shuffle rotates the bits of (row, column) by one, so log2(lanes) of them swap the two.
    for _ in 0..lanes.ilog2() {
        let before = *vectors;
        for pair in 0..lanes / 2 {
            let (low, high) = before[pair].interleave(before[pair + lanes / 2]);
            vectors[2 * pair] = low;
            vectors[2 * pair + 1] = high;
        }
    }
}

/// The vector at `at`, which must lie wholly within `values`.
#[inline(always)]
pub(crate) fn vector<S: Simd>(simd: S, values: &[f32], at: usize) -> Floats<S> {
    Floats::<S>::from_slice(simd, &values[at..at + Floats::<S>::LEN])
}

/// 2 to the power of each lane, to about six digits. Exponents are limited to ±126.
#[inline(always)]
pub(crate) fn exp2<S: Simd>(simd: S, exponent: Floats<S>) -> Floats<S> {
    let exponent = exponent.max(-126.0).min(126.0);
    let whole = exponent.round_ties_even();
    let x = (exponent - whole) * std::f32::consts::LN_2;
    let mut series = Floats::<S>::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(x, coefficient);
    }
    series * ((whole.to_int::<S::i32s>() + 127) << 23).bitcast::<Floats<S>>()
}

/// Each lane to the power of `exponent`. Lanes below 1e-30 count as 1e-30.
#[inline(always)]
pub(crate) fn pow<S: Simd>(simd: S, base: Floats<S>, exponent: f32) -> Floats<S> {
    // Split into 2^whole times a mantissa near 1, whose logarithm is a short series of artanh.
    let bits = base.max(1e-30).bitcast::<S::i32s>();
    let whole = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = (bits - (whole << 23)).bitcast::<Floats<S>>();
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let square = z * z;
    let series = square
        .mul_add(1.0 / 7.0, 0.2)
        .mul_add(square, 1.0 / 3.0)
        .mul_add(square, 1.0);
    let log2 = (series * z).mul_add(
        2.0 * std::f32::consts::LOG2_E,
        whole.to_float::<Floats<S>>(),
    );
    exp2(simd, log2 * exponent)
}

//! Vector helpers that the kernels share.
//!
//! Everything here and in the kernels is `#[inline(always)]`: code takes on a CPU level's
//! instructions only when it is inlined into the `dispatch!` that chose the level.

use fearless_simd::prelude::*;

/// The most f32 lanes of any CPU level. Scratch rows are padded to multiples of it.
pub(crate) const MAX_LANES: usize = 16;

pub(crate) type Floats<S> = <S as Simd>::f32s;

/// Runs plain loops with the best instructions that this CPU has. Mark `work` `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    fearless_simd::dispatch!(fearless_simd::Level::new(), _simd => work())
}

/// Where the vectors that cover `len` values start. The last may overlap the one before it.
#[inline(always)]
pub(crate) fn starts(len: usize, lanes: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(lanes)).map(move |vector| (vector * lanes).min(len - lanes))
}

/// A number type that pictures are stored in.
pub(crate) trait Stored: Copy + Default {
    /// Converts exactly one vector's worth of values.
    fn widen<S: Simd>(simd: S, values: &[Self]) -> Floats<S>;
}

macro_rules! stored_integers {
    ($($integer:ty),+) => {$(
        impl Stored for $integer {
            #[inline(always)]
            fn widen<S: Simd>(simd: S, values: &[Self]) -> Floats<S> {
                S::i32s::from_fn(simd, #[inline(always)] |lane| values[lane].into()).to_float()
            }
        }
    )+};
}
stored_integers!(u8, u16);

impl Stored for f32 {
    #[inline(always)]
    fn widen<S: Simd>(simd: S, values: &[Self]) -> Floats<S> {
        Floats::<S>::from_slice(simd, values)
    }
}

/// The vector that starts at `at`. Lanes past the end of `values` are zero.
#[inline(always)]
pub(crate) fn load<S: Simd, T: Stored>(simd: S, values: &[T], at: usize) -> Floats<S> {
    match values.get(at..at + Floats::<S>::LEN) {
        Some(values) => T::widen(simd, values),
        None => T::widen(simd, &padded(values, at)[..Floats::<S>::LEN]),
    }
}

#[cold]
fn padded<T: Stored>(values: &[T], at: usize) -> [T; MAX_LANES] {
    std::array::from_fn(|lane| values.get(at + lane).copied().unwrap_or_default())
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

/// Like `to_levels`, as bytes at the start of the result.
#[inline(always)]
pub(crate) fn to_bytes<S: Simd>(simd: S, values: Floats<S>) -> S::u8s {
    // Adding 2^23 rounds to a whole number and leaves it in the lowest bits.
    let gather = S::u8s::from_fn(
        simd,
        #[inline(always)]
        |lane| (4 * lane % S::u8s::LEN) as u8,
    );
    (values.max(0.0).min(255.0) + 8_388_608.0).to_bytes().swizzle_dyn(gather)
}

/// Rounds four vectors to levels, and puts them side by side in the four bytes of each lane.
#[inline(always)]
pub(crate) fn pack_bytes<S: Simd>([a, b, c, d]: [Floats<S>; 4]) -> Floats<S> {
    let low = to_levels::<S>(b).mul_add(256.0, to_levels::<S>(a)).to_int::<S::i32s>();
    let high = to_levels::<S>(d).mul_add(256.0, to_levels::<S>(c)).to_int::<S::i32s>();
    (low | high << 16).bitcast()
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
    // A perfect shuffle rotates the bits of (row, column) by one, so log2(lanes) of them swap the two.
    for _ in 0..lanes.ilog2() {
        let before = vectors;
        for pair in 0..lanes / 2 {
            let (low, high) = before[pair].interleave(before[pair + lanes / 2]);
            vectors[2 * pair] = low;
            vectors[2 * pair + 1] = high;
        }
    }
    for (index, vector) in vectors[..lanes].iter().enumerate() {
        column(index, *vector);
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
    let series = square.mul_add(1.0 / 7.0, 0.2).mul_add(square, 1.0 / 3.0).mul_add(square, 1.0);
    let log2 = (series * z).mul_add(2.0 * std::f32::consts::LOG2_E, whole.to_float::<Floats<S>>());
    exp2(simd, log2 * exponent)
}

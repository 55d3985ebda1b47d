//! What the portable vectors lack on x86: prefetching, and AVX2's short ways to transpose and to pack bytes.
//!
//! Most of AVX2's shuffles work within each half of a vector, so a portable shuffle takes two steps there.

use std::arch::x86_64::*;

use fearless_simd::{Avx2, f32x8, kernel, prelude::*};

use super::lanes::Floats;

/// The token, if this is AVX2 and not a level above it.
#[inline(always)]
pub(super) fn exactly_avx2<S: Simd>(simd: S) -> Option<Avx2> {
    if Floats::<S>::LEN == 8 {
        simd.level().as_avx2()
    } else {
        None
    }
}

#[inline(always)]
fn native<S: Simd>(avx2: Avx2, vector: Floats<S>) -> __m256 {
    f32x8::from_slice(avx2, vector.as_slice()).into()
}

#[inline(always)]
fn portable<S: Simd>(simd: S, avx2: Avx2, vector: __m256) -> Floats<S> {
    Floats::<S>::from_slice(simd, f32x8::simd_from(avx2, vector).as_slice())
}

/// Transposes the first eight vectors.
#[inline(always)]
pub(super) fn transpose<S: Simd>(simd: S, avx2: Avx2, vectors: &mut [Floats<S>]) {
    let mut rows = [native::<S>(avx2, vectors[0]); 8];
    for y in 0..8 {
        rows[y] = native::<S>(avx2, vectors[y]);
    }
    let upper = transpose_halves(avx2, rows[0], rows[1], rows[2], rows[3]);
    let lower = transpose_halves(avx2, rows[4], rows[5], rows[6], rows[7]);
    for x in 0..4 {
        let [left, right] = pair_halves(avx2, upper[x], lower[x]);
        vectors[x] = portable(simd, avx2, left);
        vectors[x + 4] = portable(simd, avx2, right);
    }
}

kernel!(
    /// Transposes the square of four by four in the low halves, and that in the high halves.
    #[inline(always)]
    fn transpose_halves(avx2: Avx2, a: __m256, b: __m256, c: __m256, d: __m256) -> [__m256; 4] {
        let first = [_mm256_unpacklo_ps(a, c), _mm256_unpacklo_ps(b, d)];
        let second = [_mm256_unpackhi_ps(a, c), _mm256_unpackhi_ps(b, d)];
        [
            _mm256_unpacklo_ps(first[0], first[1]),
            _mm256_unpackhi_ps(first[0], first[1]),
            _mm256_unpacklo_ps(second[0], second[1]),
            _mm256_unpackhi_ps(second[0], second[1]),
        ]
    }
);

kernel!(
    /// Both low halves, and both high halves.
    #[inline(always)]
    fn pair_halves(avx2: Avx2, a: __m256, b: __m256) -> [__m256; 2] {
        [
            _mm256_permute2f128_ps::<0x20>(a, b),
            _mm256_permute2f128_ps::<0x31>(a, b),
        ]
    }
);

/// See [`super::lanes::pack_bytes`].
#[inline(always)]
pub(super) fn pack_bytes<S: Simd>(simd: S, avx2: Avx2, [a, b, c, d]: [Floats<S>; 4]) -> Floats<S> {
    let vectors = [
        native::<S>(avx2, a),
        native::<S>(avx2, b),
        native::<S>(avx2, c),
        native::<S>(avx2, d),
    ];
    portable(simd, avx2, saturate(avx2, vectors))
}

kernel!(
    #[inline(always)]
    fn saturate(avx2: Avx2, vectors: [__m256; 4]) -> __m256 {
        // What is too large for an i32 would become the least one. So does NaN, which should give 0.
        let whole = |vector| _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(255.0), vector));
        let low = _mm256_packs_epi32(whole(vectors[0]), whole(vectors[1]));
        let high = _mm256_packs_epi32(whole(vectors[2]), whole(vectors[3]));
        let order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
        let bytes = _mm256_shuffle_epi8(
            _mm256_packus_epi16(low, high),
            _mm256_broadcastsi128_si256(order),
        );
        _mm256_castsi256_ps(bytes)
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn prefetch(sse2: Sse2, address: *const i8) {
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
);

//! The kernel's output: the caller's memory, in its final number type and layout.

use fearless_simd::prelude::*;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::lanes::{Floats, MAX_LANES, load, to_bytes};

/// Output values of any supported type.
pub(crate) enum Values<'a> {
    U8(&'a mut [u8]),
    F16(&'a mut [f16]),
    Bf16(&'a mut [bf16]),
    F32(&'a mut [f32]),
}

/// Where one frame goes within the output, in values.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placement {
    pub offset: usize,
    pub channel_stride: usize,
    pub row_stride: usize,
    pub column_stride: usize,
}

impl Placement {
    /// Whether each pixel's channels lie together, with no gap before the next pixel.
    pub(super) fn is_packed(self, channels: usize) -> bool {
        self.channel_stride == 1 && self.column_stride == channels
    }

    /// The place of the part of the frame from row `y` and column `x` on.
    pub(super) fn starting_at(self, y: usize, x: usize) -> Self {
        Self {
            offset: self.offset + y * self.row_stride + x * self.column_stride,
            ..self
        }
    }

    /// The place of one frame in `[T, H, W, C]`.
    #[cfg(any(feature = "video", feature = "image"))]
    pub fn interleaved(frame: usize, size: crate::Size, channels: usize) -> Self {
        let row_stride = size.width * channels;
        Self {
            offset: frame * size.height * row_stride,
            channel_stride: 1,
            row_stride,
            column_stride: channels,
        }
    }
}

/// Runs the same expression on whichever slice a `Values` holds.
macro_rules! with_slice {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            Values::U8($slice) => $body,
            Values::F16($slice) => $body,
            Values::Bf16($slice) => $body,
            Values::F32($slice) => $body,
        }
    };
}

impl Values<'_> {
    pub fn reborrow(&mut self) -> Values<'_> {
        match self {
            Self::U8(values) => Values::U8(values),
            Self::F16(values) => Values::F16(values),
            Self::Bf16(values) => Values::Bf16(values),
            Self::F32(values) => Values::F32(values),
        }
    }

    /// Writes `len` values from `at` on, `stride` apart. `floats` may be longer, which is faster.
    #[inline(always)]
    pub(super) fn write<S: Simd>(
        &mut self,
        simd: S,
        floats: &[f32],
        len: usize,
        at: usize,
        stride: usize,
    ) {
        if stride == 1 {
            with_slice!(self, out => Output::convert(simd, floats, &mut out[at..at + len]));
        } else {
            with_slice!(self, out => scatter(simd, floats, len, &mut out[at..], stride));
        }
    }
}

#[inline(always)]
fn scatter<S: Simd, T: Output>(simd: S, floats: &[f32], len: usize, out: &mut [T], stride: usize) {
    let mut converted = [T::default(); MAX_LANES];
    for start in (0..len).step_by(MAX_LANES) {
        let converted = &mut converted[..MAX_LANES.min(len - start)];
        T::convert(simd, &floats[start..], converted);
        for (index, value) in converted.iter().enumerate() {
            out[(start + index) * stride] = *value;
        }
    }
}

trait Output: Copy + Default {
    /// Fills `out` from the start of `floats`, rounding to the nearest value.
    fn convert<S: Simd>(simd: S, floats: &[f32], out: &mut [Self]);
}

impl Output for f32 {
    #[inline(always)]
    fn convert<S: Simd>(_: S, floats: &[f32], out: &mut [Self]) {
        out.copy_from_slice(&floats[..out.len()]);
    }
}

impl Output for f16 {
    #[inline(always)]
    fn convert<S: Simd>(_: S, floats: &[f32], out: &mut [Self]) {
        out.convert_from_f32_slice(&floats[..out.len()]);
    }
}

impl Output for bf16 {
    #[inline(always)]
    fn convert<S: Simd>(_: S, floats: &[f32], out: &mut [Self]) {
        for (out, value) in out.iter_mut().zip(floats) {
            *out = bf16::from_f32(*value);
        }
    }
}

impl Output for u8 {
    #[inline(always)]
    fn convert<S: Simd>(simd: S, floats: &[f32], out: &mut [Self]) {
        let lanes = Floats::<S>::LEN;
        let rest = out.len() % lanes;
        let whole = out.len() - rest;
        for (out, floats) in out.chunks_exact_mut(lanes).zip(floats.chunks_exact(lanes)) {
            out.copy_from_slice(
                &to_bytes(simd, Floats::<S>::from_slice(simd, floats)).as_slice()[..lanes],
            );
        }
        if rest > 0 {
            out[whole..]
                .copy_from_slice(&to_bytes(simd, load(simd, floats, whole)).as_slice()[..rest]);
        }
    }
}

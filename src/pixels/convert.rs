//! From a row of a decoder's planes to a row of RGB bytes.
//!
//! # Note: phases
//!
//! A block of pixels is held as four vectors, its phases: lane `i` of phase `p` is pixel `4i + p`. Shifts and
//! masks take the phases out of the stored values and put the bytes back, so no value changes its lane.
//! Chroma of half the width has two phases, and each serves two of luma's.

use fearless_simd::prelude::*;

use super::colour::{ColourMatrix, ToneMap};
use super::lanes::{Block, Floats, MAX_BLOCK, block_len, isolated, pack_bytes, padded};
use super::picture::{Planes, RowLayout};

/// A number type that a decoder's planes are stored in. See "Note: phases".
pub(super) trait Code: Copy + Default {
    /// The phases of exactly one block.
    fn four_phases<S: Simd>(simd: S, values: &[Self]) -> Block<S>;
    /// The even and the odd values of exactly half a block.
    fn two_phases<S: Simd>(simd: S, values: &[Self]) -> [Floats<S>; 2];
}

#[inline(always)]
fn floats<S: Simd>(whole: S::u32s) -> Floats<S> {
    // Converting from a signed type is one instruction on every CPU.
    whole.bitcast::<S::i32s>().to_float()
}

impl Code for u8 {
    #[inline(always)]
    fn four_phases<S: Simd>(simd: S, values: &[u8]) -> Block<S> {
        let words: S::u32s = S::u8s::from_slice(simd, values).bitcast();
        [
            floats::<S>(words & 255),
            floats::<S>(words >> 8 & 255),
            floats::<S>(words >> 16 & 255),
            floats::<S>(words >> 24),
        ]
    }

    #[inline(always)]
    fn two_phases<S: Simd>(simd: S, values: &[u8]) -> [Floats<S>; 2] {
        let (pairs, _) = values.as_chunks();
        let words = S::u32s::from_fn(
            simd,
            #[inline(always)]
            |lane| u16::from_le_bytes(pairs[lane]).into(),
        );
        [floats::<S>(words & 255), floats::<S>(words >> 8)]
    }
}

impl Code for u16 {
    #[inline(always)]
    fn four_phases<S: Simd>(simd: S, values: &[u16]) -> Block<S> {
        let (left, right) = values.split_at(S::u16s::LEN);
        let left: S::u32s = S::u16s::from_slice(simd, left).bitcast();
        let right: S::u32s = S::u16s::from_slice(simd, right).bitcast();
        let (even, odd) = left.deinterleave(right);
        [
            floats::<S>(even & 0xFFFF),
            floats::<S>(even >> 16),
            floats::<S>(odd & 0xFFFF),
            floats::<S>(odd >> 16),
        ]
    }

    #[inline(always)]
    fn two_phases<S: Simd>(simd: S, values: &[u16]) -> [Floats<S>; 2] {
        let words: S::u32s = S::u16s::from_slice(simd, values).bitcast();
        [floats::<S>(words & 0xFFFF), floats::<S>(words >> 16)]
    }
}

/// Converts the wanted columns of row `y` into a run each of red, green and blue.
#[inline(always)]
pub(super) fn convert_row<S: Simd, T: Code>(
    simd: S,
    planes: &Planes<T>,
    y: usize,
    layout: &RowLayout,
    out: &mut [u8],
) {
    let from = |plane: usize, y: usize, x: usize| {
        let (values, row_stride) = planes.planes[plane];
        &values[y * row_stride + x..]
    };
    let chroma_y = y >> planes.chroma_row_shift;
    let chroma_x = layout.first_column >> u32::from(planes.half_width_chroma);
    let row = [
        from(0, y, layout.first_column),
        from(1, chroma_y, chroma_x),
        from(2, chroma_y, chroma_x),
    ];
    let Planes {
        matrix,
        tone_map,
        half_width_chroma,
        ..
    } = *planes;
    if half_width_chroma && tone_map.is_none() {
        // Nearly all video is of this kind, so it has a loop of its own.
        isolated(
            simd,
            #[inline(always)]
            || convert(simd, row, true, matrix, None, out),
        );
    } else {
        isolated(
            simd,
            #[inline(always)]
            || convert(simd, row, half_width_chroma, matrix, tone_map, out),
        );
    }
}

#[inline(always)]
fn convert<S: Simd, T: Code>(
    simd: S,
    [luma, blue, red]: [&[T]; 3],
    half_width_chroma: bool,
    ColourMatrix(matrix): ColourMatrix,
    tone_map: Option<ToneMap>,
    out: &mut [u8],
) {
    let len = block_len::<S>();
    let (reds, rest) = out.split_at_mut(out.len() / 3);
    let (greens, blues) = rest.split_at_mut(reds.len());
    let outs = reds
        .chunks_exact_mut(len)
        .zip(greens.chunks_exact_mut(len))
        .zip(blues.chunks_exact_mut(len));
    let mut spare = [T::default(); MAX_BLOCK];
    for (block, ((reds, greens), blues)) in outs.enumerate() {
        let x = block * len;
        let luma = T::four_phases(simd, padded(luma, x, len, &mut spare));
        let blue = chroma_phases(simd, blue, x, half_width_chroma, &mut spare);
        let red = chroma_phases(simd, red, x, half_width_chroma, &mut spare);
        let planes = [luma, blue, red];
        if let Some(tone_map) = tone_map {
            let mut rgb = [
                weigh::<S>(planes, matrix[0]),
                weigh::<S>(planes, matrix[1]),
                weigh::<S>(planes, matrix[2]),
            ];
            for phase in 0..4 {
                let mapped = tone_map.apply(simd, [rgb[0][phase], rgb[1][phase], rgb[2][phase]]);
                for (channel, value) in rgb.iter_mut().zip(mapped) {
                    channel[phase] = value;
                }
            }
            store_bytes(simd, rgb[0], reds);
            store_bytes(simd, rgb[1], greens);
            store_bytes(simd, rgb[2], blues);
        } else {
            store_bytes(simd, weigh::<S>(planes, matrix[0]), reds);
            store_bytes(simd, weigh::<S>(planes, matrix[1]), greens);
            store_bytes(simd, weigh::<S>(planes, matrix[2]), blues);
        }
    }
}

/// The chroma of the block of pixels from `x` on.
#[inline(always)]
fn chroma_phases<S: Simd, T: Code>(
    simd: S,
    values: &[T],
    x: usize,
    half_width: bool,
    spare: &mut [T; MAX_BLOCK],
) -> Block<S> {
    let len = block_len::<S>();
    if half_width {
        let [even, odd] = T::two_phases(simd, padded(values, x / 2, len / 2, spare));
        [even, even, odd, odd]
    } else {
        T::four_phases(simd, padded(values, x, len, spare))
    }
}

/// One of red, green and blue, by its row of the matrix.
#[inline(always)]
fn weigh<S: Simd>(
    [luma, blue, red]: [Block<S>; 3],
    [from_luma, from_blue, from_red, offset]: [f32; 4],
) -> Block<S> {
    let mut channel = luma;
    for phase in 0..4 {
        let chroma = blue[phase].mul_add(from_blue, red[phase].mul_add(from_red, offset));
        channel[phase] = luma[phase].mul_add(from_luma, chroma);
    }
    channel
}

#[inline(always)]
fn store_bytes<S: Simd>(simd: S, phases: Block<S>, out: &mut [u8]) {
    pack_bytes(simd, phases).to_bytes().store_slice(out);
}

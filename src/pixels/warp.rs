//! Shears, shifts and turns of u8 frames.

use fearless_simd::{Level, dispatch, prelude::*};

use super::photometric::truncated;
use super::{Canvas, vectorised};
use crate::geometry::Size;

/// Where each output point reads: `[a, b, c]` in each row gives `a·x + b·y + c`, for x and then y.
/// The origin is the frame's top left corner, so pixel centres are at halves.
pub(crate) type Affine = [[f64; 3]; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sampling {
    /// Only for shifts, and shears along one axis.
    Nearest,
    Bilinear,
    /// Bilinear, and then blended with the fill once more at the edge, as torchvision does.
    BilinearMasked,
}

pub(crate) struct Warp {
    size: Size,
    fill: [u8; 3],
    map: Map,
}

enum Map {
    /// Each row reads from this many columns to its right, and then each column from this many rows below.
    Slides {
        rows: Vec<isize>,
        columns: Vec<isize>,
    },
    /// `bordered` holds three planes, a byte for each, with a border of the fill: one pixel before and two after.
    Bilinear {
        affine: Affine,
        masks: bool,
        bordered: Vec<u32>,
    },
}

impl Warp {
    pub fn new(affine: Affine, sampling: Sampling, size: Size, fill: [u8; 3]) -> Self {
        let map = if sampling == Sampling::Nearest {
            let [[_, shear_x, across], [shear_y, _, down]] = affine;
            let slides = |len: usize, shear: f64, shift: f64| {
                (0..len)
                    .map(|at| (0.5 + shear * (at as f64 + 0.5) + shift).floor() as isize)
                    .collect()
            };
            Map::Slides {
                rows: slides(size.height, shear_x, across),
                columns: slides(size.width, shear_y, down),
            }
        } else {
            Map::Bilinear {
                affine,
                masks: sampling == Sampling::BilinearMasked,
                bordered: Vec::new(),
            }
        };
        Self { size, fill, map }
    }

    pub fn apply(&mut self, canvas: &mut Canvas) {
        let Self { size, fill, .. } = *self;
        match &mut self.map {
            Map::Slides { rows, columns } => {
                for (plane, &fill) in canvas.planes().zip(fill.iter().cycle()) {
                    slide_rows(plane, rows, fill);
                    slide_columns(plane, columns, fill);
                }
            }
            Map::Bilinear {
                affine,
                masks,
                bordered,
            } => {
                for planes in canvas.values.chunks_mut(3 * size.area()) {
                    gather_planes(planes, size, fill, bordered);
                    vectorised(
                        #[inline(always)]
                        || interpolate(planes, size, fill, bordered, *affine, *masks),
                    );
                }
            }
        }
    }
}

fn slide_rows(plane: &mut [u8], slides: &[isize], fill: u8) {
    let width = plane.len() / slides.len();
    for (row, &slide) in plane
        .chunks_exact_mut(width)
        .zip(slides)
        .filter(|(_, slide)| **slide != 0)
    {
        let gap = slide.unsigned_abs().min(width);
        if slide > 0 {
            row.copy_within(gap.., 0);
            row[width - gap..].fill(fill);
        } else {
            row.copy_within(..width - gap, gap);
            row[..gap].fill(fill);
        }
    }
}

/// Columns cannot be copied, so each moves by the powers of two that add up to its slide, a whole row at a time.
fn slide_columns(plane: &mut [u8], slides: &[isize], fill: u8) {
    let width = slides.len();
    let height = plane.len() / width;
    if slides.iter().all(|&slide| slide == slides[0]) {
        return slide_rows(plane, &[slides[0] * width as isize], fill);
    }
    let fills = vec![fill; width];
    let farthest = slides
        .iter()
        .map(|slide| slide.unsigned_abs())
        .max()
        .unwrap_or(0);
    for distance in (0..usize::BITS)
        .map(|bit| 1 << bit)
        .take_while(|&distance| distance <= farthest)
    {
        for reads_below in [true, false] {
            let moves =
                |slide: &isize| (*slide > 0) == reads_below && slide.unsigned_abs() & distance != 0;
            if !slides.iter().any(moves) {
                continue;
            }
            let masks: Vec<u8> = slides
                .iter()
                .map(|slide| if moves(slide) { 0xFF } else { 0 })
                .collect();
            dispatch!(Level::new(), simd => {
                for step in 0..height {
                    let y = if reads_below { step } else { height - 1 - step };
                    let (above, rest) = plane.split_at_mut(y * width);
                    let (row, below) = rest.split_at_mut(width);
                    let source = if step + distance >= height {
                        &fills[..]
                    } else if reads_below {
                        &below[(distance - 1) * width..]
                    } else {
                        &above[above.len() - distance * width..]
                    };
                    copy_masked(simd, row, source, &masks);
                }
            });
        }
    }
}

#[inline(always)]
fn copy_masked<S: Simd>(simd: S, row: &mut [u8], source: &[u8], masks: &[u8]) {
    let lanes = S::u8s::LEN;
    if row.len() < lanes {
        for x in 0..row.len() {
            if masks[x] != 0 {
                row[x] = source[x];
            }
        }
        return;
    }
    // The last vector is read first, since reading it after the store that it overlaps would stall.
    let last = row.len() - lanes;
    let end = select_at(simd, [row, source, masks], last);
    for x in (0..last).step_by(lanes) {
        select_at(simd, [row, source, masks], x).store_slice(&mut row[x..][..lanes]);
    }
    end.store_slice(&mut row[last..]);
}

#[inline(always)]
fn select_at<S: Simd>(simd: S, [old, new, masks]: [&[u8]; 3], x: usize) -> S::u8s {
    let span = x..x + S::u8s::LEN;
    let kept = S::u8s::from_slice(simd, &masks[span.clone()]).simd_eq(0);
    kept.select(
        S::u8s::from_slice(simd, &old[span.clone()]),
        S::u8s::from_slice(simd, &new[span]),
    )
}

/// With a pixel's channels side by side, one fetch serves them all.
fn gather_planes(planes: &[u8], size: Size, [red, green, blue]: [u8; 3], bordered: &mut Vec<u32>) {
    let stride = size.width + 3;
    bordered.resize(
        (size.height + 3) * stride,
        u32::from_le_bytes([red, green, blue, 0]),
    );
    let plane = |channel: usize| {
        planes
            .get(channel * size.area()..)
            .filter(|plane| !plane.is_empty())
            .unwrap_or(planes)
    };
    vectorised(
        #[inline(always)]
        || {
            for (y, row) in bordered[stride + 1..]
                .chunks_mut(stride)
                .take(size.height)
                .enumerate()
            {
                let [reds, greens, blues] =
                    [0, 1, 2].map(|channel| &plane(channel)[y * size.width..][..size.width]);
                for (((pixel, &red), &green), &blue) in
                    row.iter_mut().zip(reds).zip(greens).zip(blues)
                {
                    *pixel = u32::from(red) | u32::from(green) << 8 | u32::from(blue) << 16;
                }
            }
        },
    );
}

#[inline(always)]
fn interpolate(
    planes: &mut [u8],
    size: Size,
    fill: [u8; 3],
    bordered: &[u32],
    affine: Affine,
    masks: bool,
) {
    // Loops of a fixed length vectorise with no remainder.
    const RUN: usize = 32;
    let stride = size.width + 3;
    let step = [affine[0][0] as f32, affine[1][0] as f32];
    for y in 0..size.height {
        let start = affine.map(|[a, b, c]| (a * 0.5 + b * (y as f64 + 0.5) + c - 0.5) as f32);
        for left in (0..size.width).step_by(RUN) {
            let mut places = [0u32; RUN];
            let mut across = [0f32; RUN];
            let mut down = [0f32; RUN];
            let mut cover = [1f32; RUN];
            for x in 0..RUN {
                let steps = (left + x) as i32 as f32;
                let column = locate(start[0] + step[0] * steps, size.width as f32);
                let row = locate(start[1] + step[1] * steps, size.height as f32);
                places[x] = row.pixel * stride as u32 + column.pixel;
                across[x] = column.fraction;
                down[x] = row.fraction;
                cover[x] = if masks { column.cover * row.cover } else { 1.0 };
            }
            // Fetching cannot be vectorised, so it has a loop of its own.
            let mut upper = [[0u32; 2]; RUN];
            let mut lower = [[0u32; 2]; RUN];
            for x in 0..RUN {
                let around = &bordered[places[x] as usize..][..stride + 2];
                upper[x].copy_from_slice(&around[..2]);
                lower[x].copy_from_slice(&around[stride..]);
            }
            for (channel, plane) in planes.chunks_exact_mut(size.area()).enumerate() {
                let fill = f32::from(fill[channel]);
                let mut levels = [0u8; RUN];
                for x in 0..RUN {
                    let top = between(upper[x], channel, across[x]);
                    let bottom = between(lower[x], channel, across[x]);
                    let value = top + (bottom - top) * down[x];
                    levels[x] = truncated(fill + (value - fill) * cover[x] + 0.5);
                }
                let out = &mut plane[y * size.width + left..(y + 1) * size.width];
                match out.first_chunk_mut() {
                    Some(whole) => *whole = levels,
                    None => out.copy_from_slice(&levels[..out.len()]),
                }
            }
        }
    }
}

/// Where a point lies along one axis of the bordered frame.
struct Location {
    /// The pixel at or before the point.
    pixel: u32,
    /// How far past that pixel it lies.
    fraction: f32,
    /// The frame's weight against the fill.
    cover: f32,
}

#[inline(always)]
fn locate(point: f32, limit: f32) -> Location {
    let point = point.max(-1.0).min(limit);
    Location {
        // Adding 2^23 leaves a whole number in the lowest bits, and one more skips the border.
        pixel: (point.floor() + 8_388_609.0).to_bits() & 0x7F_FFFF,
        fraction: point - point.floor(),
        cover: (point + 1.0).min(limit - point).min(1.0),
    }
}

#[inline(always)]
fn between([left, right]: [u32; 2], channel: usize, share: f32) -> f32 {
    let left = (left >> (8 * channel) & 255) as i32 as f32;
    let right = (right >> (8 * channel) & 255) as i32 as f32;
    left + (right - left) * share
}

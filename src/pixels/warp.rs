//! Shears, shifts and turns of u8 frames. The map is worked out once, for all frames and channels.

use super::photometric::truncated;
use super::{Canvas, vectorised};
use crate::geometry::Size;

/// Where each output point reads: `[a, b, c]` in each row gives `a·x + b·y + c`, for x and then y.
/// The origin is the frame's top left corner, so pixel centres are at halves.
pub(crate) type Affine = [[f64; 3]; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sampling {
    Nearest,
    Bilinear,
    /// Bilinear, and then blended with the fill once more at the edge, as torchvision does.
    BilinearMasked,
}

pub(crate) struct Warp {
    size: Size,
    fill: [u8; 3],
    map: Map,
    /// One plane, with a border of the fill: one pixel before it and two after, each way.
    bordered: Vec<u8>,
}

enum Map {
    /// Each row is a run of another: its row, and its first column.
    Rows(Vec<(isize, isize)>),
    /// Each pixel's place in the bordered plane.
    Points(Vec<u32>),
    /// The place of each pixel's top left neighbour, how far past it the point lies, and its weight against the fill.
    Squares { places: Vec<u32>, across: Vec<f32>, down: Vec<f32>, cover: Vec<f32> },
}

impl Warp {
    pub fn new(affine: Affine, sampling: Sampling, size: Size, fill: [u8; 3]) -> Self {
        let at_row = |y: usize| affine.map(|[a, b, c]| a * 0.5 + b * (y as f64 + 0.5) + c);
        let map = if sampling == Sampling::Nearest && (affine[0][0], affine[1][0]) == (1.0, 0.0) {
            Map::Rows(
                (0..size.height).map(at_row).map(|[x, y]| (y.floor() as isize, x.floor() as isize)).collect(),
            )
        } else {
            let (mut places, mut across, mut down) =
                (vec![0; size.area()], vec![0.0; size.area()], vec![0.0; size.area()]);
            let mut cover = vec![1.0; size.area()];
            let (step, limits) =
                ([affine[0][0] as f32, affine[1][0] as f32], [size.width as f32, size.height as f32]);
            let (centre, masks) =
                (if sampling == Sampling::Nearest { 0.0 } else { 0.5 }, sampling == Sampling::BilinearMasked);
            let rows = places
                .chunks_mut(size.width)
                .zip(across.chunks_mut(size.width))
                .zip(down.chunks_mut(size.width))
                .zip(cover.chunks_mut(size.width));
            for (y, (((places, across), down), cover)) in rows.enumerate() {
                let start = at_row(y).map(|coordinate| (coordinate - centre) as f32);
                vectorised(
                    #[inline(always)]
                    || {
                        for (x, (((place, across), down), cover)) in
                            places.iter_mut().zip(across).zip(down).zip(cover).enumerate()
                        {
                            let locate = |axis: usize| {
                                let point =
                                    (start[axis] + step[axis] * x as i32 as f32).max(-1.0).min(limits[axis]);
                                let inside = (point + 1.0).min(limits[axis] - point).min(1.0);
                                (
                                    (point.floor() + 8_388_609.0).to_bits() & 0x7F_FFFF,
                                    point - point.floor(),
                                    inside,
                                )
                            };
                            let (column, row) = (locate(0), locate(1));
                            (*place, *across, *down) =
                                (row.0 * (size.width as u32 + 3) + column.0, column.1, row.1);
                            *cover = if masks { column.2 * row.2 } else { 1.0 };
                        }
                    },
                );
            }
            if sampling == Sampling::Nearest {
                Map::Points(places)
            } else {
                Map::Squares { places, across, down, cover }
            }
        };
        Self { size, fill, map, bordered: Vec::new() }
    }

    pub fn apply(&mut self, canvas: &mut Canvas) {
        let (Size { height, width }, stride) = (self.size, self.size.width + 3);
        for (plane, &fill) in canvas.planes().zip(self.fill.iter().cycle()) {
            self.bordered.clear();
            self.bordered.resize((height + 3) * stride, fill);
            for (row, bordered) in
                plane.chunks_exact(width).zip(self.bordered[stride + 1..].chunks_mut(stride))
            {
                bordered[..width].copy_from_slice(row);
            }
            let source = &self.bordered[..];
            match &self.map {
                Map::Points(places) => {
                    plane.iter_mut().zip(places).for_each(|(out, &place)| *out = source[place as usize])
                }
                Map::Rows(rows) => {
                    plane.fill(fill);
                    for (out, &(y, x)) in plane
                        .chunks_exact_mut(width)
                        .zip(rows)
                        .filter(|(_, (y, _))| (0..height as isize).contains(y))
                    {
                        let (len, from) = (
                            width.saturating_sub(x.unsigned_abs()),
                            &source[(y as usize + 1) * stride + 1..],
                        );
                        out[(-x).clamp(0, width as isize) as usize..][..len]
                            .copy_from_slice(&from[x.clamp(0, width as isize) as usize..][..len]);
                    }
                }
                Map::Squares { places, across, down, cover } => {
                    const RUN: usize = 1024;
                    let mut squares = [0u32; RUN];
                    for (run, out) in plane.chunks_mut(RUN).enumerate() {
                        // Fetching cannot be vectorised, so it has a loop of its own.
                        for (square, &place) in squares.iter_mut().zip(&places[run * RUN..]) {
                            let around = &source[place as usize..][..stride + 2];
                            *square = u32::from_le_bytes([
                                around[0],
                                around[1],
                                around[stride],
                                around[stride + 1],
                            ]);
                        }
                        interpolate(
                            out,
                            &squares,
                            [&across[run * RUN..], &down[run * RUN..], &cover[run * RUN..]],
                            fill.into(),
                        );
                    }
                }
            }
        }
    }
}

fn interpolate(out: &mut [u8], squares: &[u32], [across, down, cover]: [&[f32]; 3], fill: f32) {
    vectorised(
        #[inline(always)]
        || {
            for ((((out, square), across), down), cover) in
                out.iter_mut().zip(squares).zip(across).zip(down).zip(cover)
            {
                let corner = |shift: u32| (square >> shift & 255) as i32 as f32;
                let (top, bottom) = (
                    corner(0) + (corner(8) - corner(0)) * across,
                    corner(16) + (corner(24) - corner(16)) * across,
                );
                *out = truncated(fill + (top + (bottom - top) * down - fill) * cover + 0.5);
            }
        },
    );
}

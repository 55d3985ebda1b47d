//! Every CPU level against a plain reference, on odd sizes.

use fearless_simd::Level;
use half::{bf16, f16};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};

use super::colour::{ColourMatrix, Encoding, HdrTransfer, ToneMap};
use super::packing::{self, Rows};
use super::picture::Planes;
use super::*;
use crate::geometry::{Filter, PadMode, Rect, Size, TapTables};
use crate::random::Generator;

pub(super) fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = {
        use fearless_simd::Simd;
        [
            best.as_sse2().map(Simd::level),
            best.as_sse4_2().map(Simd::level),
            best.as_avx2().map(Simd::level),
        ]
    };
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [None];
    [Level::fallback(), best]
        .into_iter()
        .chain(lower.into_iter().flatten())
        .collect()
}

fn grid_value<T: Copy + Into<f64>>(grid: &Grid<T>, channel: usize, y: usize, x: usize) -> f64 {
    let within_row = grid
        .plane_stride
        .map_or(x * grid.channels + channel, |plane| channel * plane + x);
    grid.values[y * grid.row_stride + within_row].into()
}

fn planes_value<T: Copy + Into<f64>>(
    planes: &Planes<T>,
    channel: usize,
    y: usize,
    x: usize,
) -> f64 {
    let at = |plane: usize, y: usize, x: usize| {
        planes.planes[plane].0[y * planes.planes[plane].1 + x].into()
    };
    let chroma_y = y >> planes.chroma_row_shift;
    let chroma_x = x >> u32::from(planes.half_width_chroma);
    let [a, b, c, offset] = planes.matrix.0[channel].map(f64::from);
    (a * at(0, y, x) + b * at(1, chroma_y, chroma_x) + c * at(2, chroma_y, chroma_x) + offset)
        .clamp(0.0, 255.0)
}

fn reference(picture: &Picture, recipe: Recipe, channel: usize, y: usize, x: usize) -> f64 {
    let map = recipe.values.channels[channel];
    let value = |y, x| match picture {
        Picture::Bytes(grid) => grid_value(grid, map.source, y, x),
        Picture::Floats(grid) => grid_value(grid, map.source, y, x),
        Picture::Planes8(planes) => planes_value(planes, map.source, y, x),
        Picture::Planes16(planes) => planes_value(planes, map.source, y, x),
    };
    let mut sum = f64::from(map.fill);
    for (row, row_weight) in recipe.rows.terms(y) {
        for (column, weight) in recipe.columns.terms(x) {
            sum += f64::from(row_weight * weight) * (value(row, column) - f64::from(map.fill));
        }
    }
    sum * f64::from(map.scale) + f64::from(map.offset)
}

/// The output in one number type.
struct Rendered {
    values: Vec<f32>,
    /// The least and the greatest value of the type.
    bounds: [f64; 2],
    /// How far the type may round.
    rounding: f64,
}

impl Rendered {
    fn new<T: Into<f32>>(values: Vec<T>, bounds: [f64; 2], rounding: f64) -> Self {
        Self {
            values: values.into_iter().map(Into::into).collect(),
            bounds,
            rounding,
        }
    }
}

fn in_each_type(len: usize, mut render: impl FnMut(&mut Values)) -> [Rendered; 4] {
    let mut bytes = vec![0; len];
    let mut halves = vec![f16::NAN; len];
    let mut brain_floats = vec![bf16::NAN; len];
    let mut floats = vec![f32::NAN; len];
    render(&mut Values::U8(&mut bytes));
    render(&mut Values::F16(&mut halves));
    render(&mut Values::Bf16(&mut brain_floats));
    render(&mut Values::F32(&mut floats));
    let any = [f64::MIN, f64::MAX];
    [
        Rendered::new(bytes, [0.0, 255.0], 0.5),
        Rendered::new(halves, any, 0.125),
        Rendered::new(brain_floats, any, 1.0),
        Rendered::new(floats, any, 0.0),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 500, failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_level_equals_the_reference(
        seed: u64,
        stored in (1..50usize, 1..150usize),
        size in (1..40usize, 1..150usize),
        kind in 0..6,
        filter in prop::sample::select(&[Filter::Nearest, Filter::Bilinear, Filter::BilinearAntialiased, Filter::Bicubic][..]),
        axes in Just(vec![0usize, 1, 2]).prop_shuffle(),
    ) {
        let mut rng = Generator::seed_from_u64(seed);
        let stored = Size::from(stored);
        let size = Size::from(size);
        let channels = if kind < 4 { rng.random_range(1..5) } else { 3 };
        let bytes: Vec<u8> = (0..stored.area() * channels).map(|_| rng.random()).collect();
        let floats: Vec<f32> = bytes.iter().map(|&byte| f32::from(byte) * 0.7).collect();
        let words: Vec<u16> = bytes.iter().map(|&byte| u16::from(byte) * 4 + 1).collect();
        fn grid<T>(values: &[T], size: Size, channels: usize, planar: bool) -> Grid<'_, T> {
            let row_stride = if planar { size.width } else { size.width * channels };
            Grid { values, row_stride, channels, plane_stride: planar.then_some(size.area()), missing: 0 }
        }
        fn planes<'a, T>(values: &'a [T], size: Size, bits: u32, rng: &mut Generator) -> Planes<'a, T> {
            Planes {
                planes: [0, 1, 2].map(|plane| (&values[plane * size.area()..][..size.area()], size.width)),
                half_width_chroma: rng.random(),
                chroma_row_shift: rng.random_range(0..2),
                matrix: ColourMatrix::new(Encoding::BT709, bits, rng.random()),
                tone_map: None,
            }
        }
        let picture = match kind {
            0 | 1 => Picture::Bytes(grid(&bytes, stored, channels, kind == 0)),
            2 | 3 => Picture::Floats(grid(&floats, stored, channels, kind == 2)),
            4 => Picture::Planes8(planes(&bytes, stored, 8, &mut rng)),
            _ => Picture::Planes16(planes(&words, stored, 10, &mut rng)),
        };

        let window = Rect { top: rng.random_range(-3..4i32) as isize, left: rng.random_range(-3..4i32) as isize, size };
        let taps = match rng.random_range(0..5) {
            0 => TapTables::window(stored, window, PadMode::Constant),
            1 => TapTables::resize(stored, Size::new(size.height, stored.width), filter),
            2 => TapTables::resize(stored, size, filter).then(&TapTables::window(size, window, PadMode::Constant)),
            3 => TapTables::whole(stored),
            _ => TapTables::window(stored, Rect::centred(stored.scaled(0.5), stored), PadMode::Constant),
        };
        let taps = taps.then(&TapTables::mirror(taps.size(), rng.random_ratio(1, 4), rng.random_ratio(1, 4)));
        let mut values = ValueMap::identity(channels);
        if rng.random() {
            values.channels.reverse();
        }
        let fill = if rng.random() { 0.0 } else { 99.0 };
        if rng.random() {
            for map in &mut values.channels {
                map.fill = fill;
                map.scale = rng.random_range(0.5..1.0);
                map.offset = rng.random_range(-9.0..9.0);
            }
        }
        let recipe = Recipe { rows: &taps.rows, columns: &taps.columns, values: &values };

        let lens = [channels, taps.size().height, taps.size().width];
        let mut strides = [0; 3];
        let mut len = 1;
        for axis in axes {
            strides[axis] = len;
            len *= lens[axis];
        }
        let place = Placement { offset: 0, channel_stride: strides[0], row_stride: strides[1], column_stride: strides[2] };
        let expected: Vec<f64> = (0..len).map(|at| {
            let [channel, y, x] = [0, 1, 2].map(|axis| at / strides[axis] % lens[axis]);
            reference(&picture, recipe, channel, y, x)
        }).collect();

        // The kernel rounds converted colours to levels, and bicubic weights magnify that.
        let slack = if kind < 4 { 0.01 } else { 1.0 };
        for level in levels() {
            let mut resampler = Resampler::with_level(level);
            for rendered in in_each_type(len, |out| resampler.render(&picture, recipe, out, place)) {
                let [low, high] = rendered.bounds;
                for (got, expected) in rendered.values.into_iter().zip(&expected) {
                    let error = (f64::from(got) - expected.clamp(low, high)).abs();
                    prop_assert!(error <= rendered.rounding + slack, "{level:?}: {got} for {expected}");
                }
            }
        }
    }
}

/// Renders one channel into rows.
fn render_plane(resampler: &mut Resampler, picture: Picture, taps: &TapTables, mut out: Values) {
    let recipe = Recipe {
        rows: &taps.rows,
        columns: &taps.columns,
        values: &ValueMap::identity(1),
    };
    let place = Placement {
        offset: 0,
        channel_stride: 0,
        row_stride: taps.columns.len(),
        column_stride: 1,
    };
    resampler.render(&picture, recipe, &mut out, place);
}

fn plane<T>(values: &[T], width: usize) -> Grid<'_, T> {
    Grid {
        values,
        row_stride: width,
        channels: 1,
        plane_stride: Some(0),
        missing: 0,
    }
}

#[test]
fn a_value_that_is_not_a_number_spoils_only_the_outputs_that_read_it() {
    let taps = TapTables::resize(Size::from(40), Size::from(33), Filter::BilinearAntialiased);
    let mut floats = [1.0; 40 * 40];
    floats[20 * 40 + 20] = f32::NAN;
    let reads_it = |output: usize| taps.rows.terms(output).any(|(input, _)| input == 20);
    for level in levels() {
        let mut out = [0.0; 33 * 33];
        render_plane(
            &mut Resampler::with_level(level),
            Picture::Floats(plane(&floats, 40)),
            &taps,
            Values::F32(&mut out),
        );
        for (at, value) in out.iter().enumerate() {
            assert_eq!(
                value.is_nan(),
                reads_it(at / 33) && reads_it(at % 33),
                "{level:?} at {at}"
            );
        }
    }
}

#[test]
fn an_earlier_picture_leaves_no_trace() {
    let larger = TapTables::resize(Size::from(90), Size::from(33), Filter::BilinearAntialiased);
    let smaller = TapTables::resize(Size::from(32), Size::from(27), Filter::BilinearAntialiased);
    for level in levels() {
        let mut resampler = Resampler::with_level(level);
        let mut out = [0.0; 33 * 33];
        render_plane(
            &mut resampler,
            Picture::Floats(plane(&[f32::NAN; 90 * 90], 90)),
            &larger,
            Values::F32(&mut out),
        );
        render_plane(
            &mut resampler,
            Picture::Bytes(plane(&[7; 32 * 32], 32)),
            &smaller,
            Values::F32(&mut out),
        );
        assert!(
            out[..27 * 27]
                .iter()
                .all(|value| (value - 7.0).abs() < 1e-4),
            "{level:?}"
        );
    }
}

#[test]
fn bytes_saturate_and_round_halves_to_even() {
    let floats = [
        f32::NEG_INFINITY,
        -1e20,
        -0.6,
        0.5,
        1.5,
        254.5,
        1e20,
        f32::INFINITY,
    ]
    .repeat(8 * 16);
    let taps = TapTables::mirror(Size::new(16, 64), false, true);
    for level in levels() {
        let mut out = vec![9; floats.len()];
        render_plane(
            &mut Resampler::with_level(level),
            Picture::Floats(plane(&floats, 64)),
            &taps,
            Values::U8(&mut out),
        );
        assert_eq!(
            out,
            [255, 255, 254, 2, 0, 0, 0, 0].repeat(8 * 16),
            "{level:?}"
        );
    }
}

#[test]
fn tone_mapping_follows_the_published_curves_at_every_level() {
    // BT.2408's reference white is 203 cd/m²: 58% in PQ and 75% in HLG.
    let expected = 255.0 * (2.03f64 / 3.03 * 1.1).powf(1.0 / 2.4);
    for (transfer, signal) in [(HdrTransfer::Pq, 0.5807), (HdrTransfer::Hlg, 0.75)] {
        let luma = [0, (signal * 65535.0) as u16, 65535];
        let picture = Picture::Planes16(Planes {
            planes: [(&luma, 3); 3],
            half_width_chroma: false,
            chroma_row_shift: 0,
            matrix: ColourMatrix::new(Encoding::Grey, 16, true),
            tone_map: Some(ToneMap {
                transfer,
                wide_gamut: true,
            }),
        });
        let taps = TapTables::whole(Size::new(1, 3));
        let recipe = Recipe {
            rows: &taps.rows,
            columns: &taps.columns,
            values: &ValueMap::identity(1),
        };
        for level in levels() {
            let mut out = [9; 3];
            let place = Placement {
                offset: 0,
                channel_stride: 3,
                row_stride: 3,
                column_stride: 1,
            };
            Resampler::with_level(level).render(&picture, recipe, &mut Values::U8(&mut out), place);
            assert_eq!(
                out,
                [0, expected.round() as u8, 255],
                "{transfer:?} {level:?}"
            );
        }
    }
}

#[test]
fn packing_agrees_with_plain_loops_at_every_level() {
    for level in levels() {
        for width in [1, 15, 16, 33, 64, 131] {
            let rows = Rows {
                count: 1,
                width,
                source_stride: 0,
                out_stride: 0,
            };
            let packed: Vec<u8> = (0..3 * width).map(|at| (at * 7 % 251) as u8).collect();
            let mut planes = [(); 3].map(|()| vec![0; width]);
            packing::split(
                level,
                &packed,
                planes.each_mut().map(|plane| &mut plane[..]),
                rows,
            );
            assert!((0..3 * width).all(|at| planes[at % 3][at / 3] == packed[at]));

            let mut out = vec![0; 3 * width];
            packing::join(
                level,
                planes.each_ref().map(|plane| &plane[..]),
                &mut out,
                rows,
            );
            assert_eq!(out, packed);
            packing::mirror(level, &packed, &mut out, rows);
            assert!(out.chunks(3).eq(packed.rchunks(3)));
        }
    }
}

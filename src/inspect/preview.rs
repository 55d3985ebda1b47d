use candle_core::{DType, Tensor};

use super::drawing::{Tile, hue};
use crate::error::{Result, ensure};
use crate::geometry::Size;
use crate::media::encode_png;
use crate::pipeline::Pipeline;
use crate::random::Seed;
use crate::sample::layout::Axis;
use crate::sample::{Field, Frames, Record, Sample, Skeletons};
use crate::skeleton::{Channels, Keypoints};

const MAX_COLUMNS: usize = 8;
const MAX_ROWS: usize = 12;
/// Tiles are resized into this range of sides.
const SIDES: (usize, usize) = (128, 256);

/// A PNG of what the model would see, with normalisation undone: a row of frames for each clip and
/// crop, for each of `draws` seeds from `seed` on.
///
/// Heatmaps have a colour for each channel. Skeletons are drawn as joints, whichever stream the
/// pipeline makes of them. At most 8 frames and 12 rows of a draw are shown, evenly spread.
pub fn preview(pipeline: &Pipeline, record: &Record, seed: u64, draws: usize) -> Result<Vec<u8>> {
    ensure!(
        (1..=64).contains(&draws),
        config,
        "a preview shows from 1 to 64 draws"
    );
    let pipeline =
        pipeline.without_steps(&["JointToBone", "ToMotion", "MergeSkeFeat", "GenSkeFeat"]);
    let draw = |number: usize| {
        let sample = pipeline.open(record)?;
        let planned = pipeline.plan(sample, Seed::from(seed.wrapping_add(number as u64)), 1)?;
        Ok(Tile::sheet(&rows_of(&planned[0])?, 2))
    };
    let sheets = (0..draws)
        .map(draw)
        .collect::<Result<Vec<_>>>()
        .map_err(|error| error.at(&record.input))?;
    let across = (MAX_COLUMNS * SIDES.1 / sheets[0].size.width).clamp(1, 4);
    let whole = Tile::sheet(
        &sheets.chunks(across).map(<[_]>::to_vec).collect::<Vec<_>>(),
        4,
    );
    encode_png(whole.pixels.as_flattened(), whole.size)
}

/// At most `limit` of `count` positions, the first and last among them.
fn spread(count: usize, limit: usize) -> impl Iterator<Item = usize> + Clone {
    let shown = count.min(limit);
    (0..shown).map(move |at| at * (count - 1) / (shown - 1).max(1))
}

/// The frames to show of `count` in clips of `clip_len`. Clips of one frame stand side by side.
fn grid(count: usize, clips: usize, clip_len: usize) -> Vec<Vec<usize>> {
    let row_len = if clip_len > 1 {
        clip_len
    } else if clips > 1 {
        clips
    } else {
        count
    };
    spread(count / row_len, MAX_ROWS)
        .map(|row| {
            spread(row_len, MAX_COLUMNS)
                .map(|column| row * row_len + column)
                .collect()
        })
        .collect()
}

fn rows_of(sample: &Sample) -> Result<Vec<Vec<Tile>>> {
    let mut rows = Vec::new();
    let has_frames = sample
        .fields
        .iter()
        .any(|(_, field)| matches!(field, Field::Frames(_)));
    for slot in sample.fields.slots() {
        let is_main = slot.id == sample.fields.main();
        match &slot.value {
            Field::Frames(frames) => rows.extend(frame_rows(frames, sample)?),
            Field::Skeletons(skeletons) if !has_frames && is_main => {
                rows.extend(skeleton_rows(skeletons)?)
            }
            field if is_main => {
                rows.extend(field.to_tensor()?.as_ref().map(feature_row).transpose()?)
            }
            _ => {}
        }
    }
    Ok(rows)
}

fn frame_rows(frames: &Frames, sample: &Sample) -> Result<Vec<Vec<Tile>>> {
    let lens = frames.lens();
    let original = frames.size();
    let size = original
        .scaled(original.long_side().clamp(SIDES.0, SIDES.1) as f64 / original.long_side() as f64);
    let size = Size::new(size.height.max(1), size.width.max(1));
    let scale = size.long_side() as f32 / original.long_side() as f32;
    let levels = frames.to_levels(size)?;
    let channels = frames.channels();
    let tile = |frame: usize| -> Result<Tile> {
        let values = levels.get(frame)?.flatten_all()?.to_vec1::<u8>()?;
        let colour = |pixel: &[u8]| match *pixel {
            [grey] => [grey; 3],
            [x, y] if frames.is_flow => [x, y, 128],
            [red, green, blue] => [red, green, blue],
            _ => [0, 1, 2].map(|part| {
                (0..channels)
                    .map(|channel| hue(channel, channels)[part] * f32::from(pixel[channel]) / 255.0)
                    .fold(0.0, f32::max) as u8
            }),
        };
        let mut tile = Tile {
            size,
            pixels: values.chunks(channels).map(colour).collect(),
        };
        for (_, field) in sample.fields.iter().filter(|_| lens[Axis::Crop] == 1) {
            match field {
                Field::Boxes(own) => {
                    tile.boxes(&own.boxes, scale, hue(if own.are_true { 2 } else { 1 }, 6))
                }
                Field::Skeletons(skeletons) => {
                    let keypoints = skeletons.keypoints()?;
                    let moment = (2 * frame + 1) * keypoints.frames / (2 * frames.count());
                    tile.skeletons(keypoints, moment, |joint| {
                        is_present(keypoints, joint).then(|| [joint[0] * scale, joint[1] * scale])
                    });
                }
                _ => {}
            }
        }
        Ok(tile)
    };
    grid(frames.count(), lens[Axis::Clip], lens[Axis::Time])
        .into_iter()
        .map(|row| row.into_iter().map(tile).collect())
        .collect()
}

fn is_present(keypoints: &Keypoints, joint: &[f32]) -> bool {
    if keypoints.channels == Channels::XyScore {
        joint[2] > 0.0
    } else {
        joint.iter().any(|&value| value != 0.0)
    }
}

fn skeleton_rows(skeletons: &Skeletons) -> Result<Vec<Vec<Tile>>> {
    let keypoints = skeletons.keypoints()?;
    let ranges: Vec<_> = (0..keypoints.channels.count())
        .map(|axis| keypoints.range(axis, |joint| is_present(keypoints, joint)))
        .collect();
    let extent = |axis: usize| ranges[axis][1] - ranges[axis][0];
    // In space, up is whichever of y and z the body is longer in. In a picture, y runs down.
    let has_depth = keypoints.channels.or(Channels::Xyz) == Channels::Xyz;
    let (vertical, direction) = if has_depth {
        (if extent(2) > extent(1) { 2 } else { 1 }, -1.0)
    } else {
        (1, 1.0)
    };
    let side = (SIDES.0 + SIDES.1) / 2;
    let scale = 0.9 * side as f32 / extent(0).max(extent(vertical)).max(1e-6);
    let place = |joint: &[f32], axis: usize, direction: f32| {
        side as f32 / 2.0 + direction * scale * (joint[axis] - ranges[axis][0] - extent(axis) / 2.0)
    };
    let tile = |frame| {
        let mut tile = Tile::filled(side.into(), [0; 3]);
        tile.skeletons(keypoints, frame, |joint| {
            is_present(keypoints, joint)
                .then(|| [place(joint, 0, 1.0), place(joint, vertical, direction)])
        });
        tile
    };
    Ok(grid(
        keypoints.frames,
        skeletons.clips,
        keypoints.frames / skeletons.clips,
    )
    .into_iter()
    .map(|row| row.into_iter().map(tile).collect())
    .collect())
}

/// Audio features, with time across and low frequencies at the bottom.
fn feature_row(features: &Tensor) -> Result<Vec<Tile>> {
    let times = features.dim(candle_core::D::Minus2)?;
    let bins = features.dim(candle_core::D::Minus1)?;
    let values = features
        .to_dtype(DType::F32)?
        .flatten_all()?
        .to_vec1::<f32>()?;
    let low = values.iter().copied().fold(f32::MAX, f32::min);
    let high = values.iter().copied().fold(f32::MIN, f32::max);
    let tile = |clip: usize| {
        let level = |at: usize| {
            (values[(clip * times + at % times) * bins + bins - 1 - at / times] - low)
                / (high - low)
                * 255.0
        };
        Tile {
            size: Size::new(bins, times),
            pixels: (0..bins * times).map(|at| [level(at) as u8; 3]).collect(),
        }
    };
    Ok(spread(values.len() / (times * bins), MAX_COLUMNS)
        .map(tile)
        .collect())
}

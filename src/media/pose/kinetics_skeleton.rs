//! Kinetics-skeleton, as ST-GCN converts it: each frame at its `frame_index`, and coordinates from the
//! picture's centre.

use serde::Deserialize;

use super::clip::Units;
use super::detections::{Detection, arrange};
use super::json::{Whole, numbers, parse};
use super::labels::class_of;
use super::{Entry, Pose};
use crate::error::{Result, ensure};

const USUAL_JOINTS: usize = 18;

#[derive(Deserialize)]
struct Clip {
    data: Vec<Frame>,
    label_index: Option<f64>,
}

#[derive(Deserialize)]
struct Frame {
    frame_index: Whole,
    skeleton: Vec<Person>,
}

#[derive(Deserialize)]
struct Person {
    #[serde(deserialize_with = "numbers")]
    pose: Vec<f32>,
    #[serde(deserialize_with = "numbers")]
    score: Vec<f32>,
}

pub(super) fn read(text: &str, mut entry: Entry) -> Result<(Entry, Pose)> {
    let clip: Clip = parse(text)?;
    let mut detections = Vec::new();
    let mut frames = 0;
    for Frame {
        frame_index: Whole(frame),
        skeleton,
    } in clip.data
    {
        frames = frames.max(frame.saturating_add(1));
        for Person { pose, score } in skeleton {
            ensure!(
                pose.len() == 2 * score.len(),
                bad_sample,
                "frame {frame}: {} coordinates do not go with {} scores",
                pose.len(),
                score.len()
            );
            let mut values = Vec::new();
            for ([x, y], score) in pose.as_chunks().0.iter().zip(score) {
                values.extend(if score == 0.0 {
                    [0.0; 3]
                } else {
                    [x - 0.5, y - 0.5, score]
                });
            }
            detections.push(Detection {
                frame,
                track: None,
                values,
            });
        }
    }
    if let Some(label) = clip.label_index {
        entry.classes.extend(class_of(label)?);
    }
    let keypoints = arrange(detections, frames, USUAL_JOINTS)?;
    Ok((
        entry,
        Pose {
            units: Some(Units::Centred),
            ..keypoints.into()
        },
    ))
}

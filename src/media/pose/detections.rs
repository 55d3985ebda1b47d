//! From a detector's people in frames to keypoints over time.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::error::{Result, bail};
use crate::limits::{MAX_FRAMES, product_within};
use crate::skeleton::{Channels, Keypoints};

/// One person in one frame.
pub(super) struct Detection {
    pub frame: usize,
    /// Who it is, if the file follows people over time.
    pub track: Option<String>,
    /// x, y and score for each joint.
    pub values: Vec<f32>,
}

impl Detection {
    fn score(&self) -> f32 {
        self.values
            .iter()
            .skip(2)
            .step_by(3)
            .filter(|score| score.is_finite())
            .sum()
    }
}

/// Detectors that track nobody give everyone one id, or none. Those who share a track in a frame
/// are therefore told apart by their rank in score.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Person<'a> {
    track: Option<&'a str>,
    rank: usize,
}

/// Lays detections out as people over time, in order of their summed scores.
pub(super) fn arrange(
    mut detections: Vec<Detection>,
    frames: usize,
    default_joints: usize,
) -> Result<Keypoints> {
    let joints = detections
        .first()
        .map_or(default_joints, |first| first.values.len() / 3);
    if let Some(odd) = detections
        .iter()
        .find(|detection| detection.values.len() != 3 * joints)
    {
        bail!(
            bad_sample,
            "frame {}: expected x, y and a score for each of {joints} joints, but a person has {} numbers",
            odd.frame,
            odd.values.len()
        );
    }
    detections.sort_by(|a, b| a.frame.cmp(&b.frame).then(b.score().total_cmp(&a.score())));

    let mut people = Vec::new();
    let mut totals = IndexMap::<Person, f32>::new();
    for in_frame in detections.chunk_by(|a, b| a.frame == b.frame) {
        let mut next_rank = HashMap::new();
        for detection in in_frame {
            let track = detection.track.as_deref();
            let rank = next_rank.entry(track).or_insert(0);
            let person = Person { track, rank: *rank };
            *rank += 1;
            *totals.entry(person).or_default() += detection.score();
            people.push(person);
        }
    }
    totals.sort_by(|_, a, _, b| b.total_cmp(a));

    let frames = product_within(&[frames], MAX_FRAMES, "frames")?;
    let mut keypoints = Keypoints::zeros([totals.len().max(1), frames, joints], Channels::XyScore)?;
    let places = people
        .iter()
        .filter_map(|person| totals.get_index_of(person));
    for (detection, place) in detections.iter().zip(places) {
        keypoints
            .pose_mut(place, detection.frame)
            .copy_from_slice(&detection.values);
    }
    Ok(keypoints)
}

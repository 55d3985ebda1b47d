//! One clip's keypoints, whichever file they came from.

use crate::error::{Result, bail, ensure};
use crate::geometry::Size;
use crate::skeleton::Keypoints;

/// One clip's keypoints, and what they are measured in.
#[derive(Clone, Debug)]
pub struct Pose {
    /// The joints.
    pub keypoints: Keypoints,
    /// The size of the picture that 2-D coordinates lie in, if that is known.
    pub frame_size: Option<Size>,
    /// Whether coordinates are shares of the picture, from its centre, and not pixels.
    pub(crate) is_centred: bool,
    /// Whether the file keeps scores beside the joints, where bones and motion leave them alone.
    pub(crate) has_scores_apart: bool,
    /// For a compressed clip, which has one detection in each place of its time axis.
    pub(crate) detections: Option<Detections>,
}

#[derive(Clone, Debug)]
pub(crate) struct Detections {
    /// The frame of each, ascending.
    pub frames: Vec<usize>,
    pub total_frames: usize,
}

impl From<Keypoints> for Pose {
    fn from(keypoints: Keypoints) -> Self {
        Self { keypoints, frame_size: None, is_centred: false, has_scores_apart: false, detections: None }
    }
}

/// Joins `[…, 2]` coordinates and `[…]` scores into `[…, 3]`.
pub(super) fn with_scores(keypoints: &Keypoints, scores: &[f32]) -> Result<Keypoints> {
    let shape @ [people, frames, joints, channels] = keypoints.shape();
    if scores.is_empty() && keypoints.is_blank() {
        return Keypoints::zeros([people, frames, joints], crate::Channels::XyScore);
    }
    ensure!(
        channels == 2 && scores.len() == people * frames * joints,
        bad_sample,
        "{} scores do not go with keypoints of {shape:?}",
        scores.len()
    );
    let joined: Vec<[f32; 3]> =
        keypoints.values().as_chunks().0.iter().zip(scores).map(|(&[x, y], &score)| [x, y, score]).collect();
    Keypoints::new(joined.into_flattened(), [people, frames, joints], crate::Channels::XyScore)
}

/// Keypoints from a bare `[M, T, V, C]` array.
pub(super) fn from_mtvc(values: Vec<f32>, shape: &[usize]) -> Result<Keypoints> {
    match *shape {
        [people, frames, joints, 2] => Keypoints::new(values, [people, frames, joints], crate::Channels::Xy),
        [people, frames, joints, 3] => {
            Keypoints::new(values, [people, frames, joints], crate::Channels::Unlabelled)
        }
        _ => bail!(
            bad_sample,
            "expected keypoints of [people, frames, joints, 2 or 3], but they are {shape:?}"
        ),
    }
}

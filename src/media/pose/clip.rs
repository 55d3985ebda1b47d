//! One clip's keypoints, whichever file they came from.

use super::{Coordinates, PoseOptions};
use crate::error::{Error, Result, bail, ensure};
use crate::geometry::Size;
use crate::skeleton::Keypoints;

/// One clip's keypoints, and what they are measured in.
#[derive(Clone, Debug)]
pub struct Pose {
    /// The joints.
    pub keypoints: Keypoints,
    /// The size of the picture that 2-D coordinates lie in, if that is known.
    pub frame_size: Option<Size>,
    /// Of 2-D coordinates. Few files say, so the first step that must know finds out.
    pub(crate) units: Option<Units>,
    /// For an array that was read with three channels, and may have two: the error that stands until
    /// a step says that it needs depth.
    pub(crate) unless_it_has_depth: Option<Error>,
    /// Whether the file keeps scores beside the joints, where bones and motion leave them alone.
    pub(crate) has_scores_apart: bool,
    /// For a compressed clip, which has one detection in each place of its time axis.
    pub(crate) detections: Option<Detections>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Units {
    Pixels,
    /// Shares of the picture, from its top left corner.
    Shares,
    /// Shares of the picture, from its centre.
    Centred,
}

#[derive(Clone, Debug)]
pub(crate) struct Detections {
    /// The frame of each, ascending.
    pub frames: Vec<usize>,
    pub total_frames: usize,
}

impl From<Keypoints> for Pose {
    fn from(keypoints: Keypoints) -> Self {
        Self {
            keypoints,
            frame_size: None,
            units: None,
            unless_it_has_depth: None,
            has_scores_apart: false,
            detections: None,
        }
    }
}

impl Pose {
    /// Takes from the options what the file did not say.
    pub(crate) fn fill_in(&mut self, options: &PoseOptions) {
        let units = options.coordinates.map(|coordinates| match coordinates {
            Coordinates::Pixels => Units::Pixels,
            Coordinates::Shares => Units::Shares,
        });
        self.units = self.units.or(units);
        self.frame_size = self.frame_size.or(options.frame_size);
    }

    /// Fails while it is not known which axis holds the people and which the channels.
    pub(crate) fn check_axes(&self) -> Result<()> {
        self.unless_it_has_depth.clone().map_or(Ok(()), Err)
    }

    /// The units of 2-D coordinates, judged by their values if nothing has said.
    pub(crate) fn settle_units(&mut self) -> Result<Units> {
        /// No skeleton in pixels lies wholly this close to the picture's corner.
        const NEAR: f32 = 4.0;
        /// Estimators put joints a little outside the picture.
        const SHARES: std::ops::RangeInclusive<f32> = -0.1..=1.5;

        if let Some(units) = self.units {
            return Ok(units);
        }
        let joints = self
            .keypoints
            .values()
            .chunks_exact(self.keypoints.channels().count());
        let mut coordinates = joints.flat_map(|joint| joint.iter().take(2));
        let is_tiny_picture = self
            .frame_size
            .is_some_and(|size| size.width.max(size.height) as f32 <= NEAR);
        let are_pixels = is_tiny_picture
            || coordinates.clone().any(|value| value.abs() > NEAR)
            || coordinates.clone().all(|value| value.fract() == 0.0);
        ensure!(
            are_pixels || coordinates.all(|value| SHARES.contains(value)),
            bad_sample,
            "the coordinates are too small for pixels, and not all are shares from 0 to 1; set `coordinates` under `pose:` to `shares` or `pixels`"
        );
        Ok(*self.units.insert(if are_pixels {
            Units::Pixels
        } else {
            Units::Shares
        }))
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
    let joined: Vec<[f32; 3]> = keypoints
        .values()
        .as_chunks()
        .0
        .iter()
        .zip(scores)
        .map(|(&[x, y], &score)| [x, y, score])
        .collect();
    Keypoints::new(
        joined.into_flattened(),
        [people, frames, joints],
        crate::Channels::XyScore,
    )
}

/// Keypoints from a bare `[M, T, V, C]` array.
pub(super) fn from_mtvc(values: Vec<f32>, shape: &[usize]) -> Result<Keypoints> {
    match *shape {
        [people, frames, joints, 2] => {
            Keypoints::new(values, [people, frames, joints], crate::Channels::Xy)
        }
        [people, frames, joints, 3] => Keypoints::new(
            values,
            [people, frames, joints],
            crate::Channels::Unlabelled,
        ),
        _ => bail!(
            bad_sample,
            "expected keypoints of [people, frames, joints, 2 or 3], but they are {shape:?}"
        ),
    }
}

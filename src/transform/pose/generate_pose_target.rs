use candle_core::DType;

use super::heatmaps::Heatmaps;
use crate::sample::layout::{Axis, Layout};
use crate::sample::{Encoded, Field, FieldType, Frames, FramesType, Progress, ValueScale};
use crate::skeleton::{JointLayout, Painter};
use crate::transform::prelude::*;

step! {
    /// Replaces 2-D keypoints by f32 heatmaps, `[T, C, H, W]`, with a channel for each joint or limb.
    ///
    /// The default limbs and pairs are COCO's, and are refused for other joints. From here on the heatmaps are frames like any others.
    GeneratePoseTarget() {
        /// The width of the Gaussians, in heatmap pixels.
        sigma: f32 = 0.6,
        /// Weigh each Gaussian by its score.
        use_score: bool = true,
        /// Draw a channel for each joint.
        with_kp: bool = true,
        /// Draw a channel for each limb, after those of the joints.
        with_limb: bool = false,
        /// The two joints of each limb.
        skeletons: Vec<[usize; 2]> = COCO_LIMBS.to_vec(),
        /// Add the mirror image as a second crop, with left and right channels exchanged.
        double: bool = false,
        /// For `double`: the left joints.
        left_kp: Vec<usize> = JointLayout::COCO.sides().0.to_vec(),
        /// For `double`: their partners on the right.
        right_kp: Vec<usize> = JointLayout::COCO.sides().1.to_vec(),
        /// For `double`: the left limbs.
        left_limb: Vec<usize> = vec![0, 2, 4, 5, 6, 10, 11, 12],
        /// For `double`: their partners on the right.
        right_limb: Vec<usize> = vec![1, 3, 7, 8, 9, 13, 14, 15],
        /// The heatmaps' size, as a share of the picture's.
        scaling: f64 = 1.0,
        /// Joints with a lower score are not drawn. PYSKL uses 0.001.
        min_score: f32 = 1e-4,
        /// The name of the heatmaps' field.
        name: String = "heatmaps".to_owned(),
    }
}

const COCO_LIMBS: [[usize; 2]; 17] = [
    [0, 1],
    [0, 2],
    [1, 3],
    [2, 4],
    [0, 5],
    [5, 7],
    [7, 9],
    [0, 6],
    [6, 8],
    [8, 10],
    [5, 11],
    [11, 13],
    [13, 15],
    [6, 12],
    [12, 14],
    [14, 16],
    [11, 12],
];

impl GeneratePoseTarget {
    /// The built-in layout whose limbs or pairs are in use. They would be wrong for any other skeleton.
    fn implied_layout(&self) -> Option<JointLayout> {
        if self.with_limb && self.skeletons == COCO_LIMBS {
            return Some(JointLayout::COCO);
        }
        JointLayout::with_sides(&self.left_kp, &self.right_kp)
            .filter(|_| self.double && self.with_kp)
    }

    fn mirrored_channels(&self, joints: usize, limbs: usize) -> Result<Vec<usize>> {
        let mut order = Vec::from_iter(0..joints + limbs);
        for (first, count, left, right) in [
            (0, joints, &self.left_kp, &self.right_kp),
            (joints, limbs, &self.left_limb, &self.right_limb),
        ] {
            for (&left, &right) in left.iter().zip(right).filter(|_| count > 0) {
                ensure!(
                    left.max(right) < count,
                    bad_sample,
                    "cannot exchange channels {left} and {right} of {count}"
                );
                order.swap(first + left, first + right);
            }
        }
        Ok(order)
    }
}

impl Step for GeneratePoseTarget {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            self.with_kp || (self.with_limb && !self.skeletons.is_empty()),
            config,
            "needs `with_kp`, or `with_limb` and some limbs"
        );
        ensure!(
            self.sigma.is_normal() && self.sigma > 0.0 && self.scaling > 0.0,
            config,
            "`sigma` and `scaling` must be above 0"
        );
        ensure!(
            (self.left_kp.len(), self.left_limb.len())
                == (self.right_kp.len(), self.right_limb.len()),
            config,
            "each left list must be as long as its right one"
        );
        let keypoints = outline.keypoints()?.clone();
        let mut heatmaps = FramesType::decoded(
            keypoints
                .frames
                .map(|frames| frames / keypoints.clips.unwrap_or(1)),
            None,
            Layout::tchw(),
        );
        let size = keypoints.size.map(|size| size.scaled(self.scaling));
        let limbs = if self.with_limb {
            self.skeletons.len()
        } else {
            0
        };
        heatmaps.extent[Axis::Crop] = Some(1 + usize::from(self.double));
        heatmaps.extent[Axis::Clip] = keypoints.clips.or(Some(1));
        heatmaps.extent[Axis::Channel] = if self.with_kp {
            keypoints.joints.map(|joints| joints + limbs)
        } else {
            Some(limbs)
        };
        heatmaps.extent.set_size(size);
        heatmaps.dtype = DType::F32;
        heatmaps.scale = ValueScale::Unknown;
        heatmaps.progress = Progress::Edited;
        outline.fields.replace(
            outline.keypoints_id()?,
            &self.name,
            FieldType::Frames(heatmaps),
        )
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let skeletons = sample.skeletons_mut()?;
        let clips = skeletons.clips;
        let mut keypoints = skeletons.pixels_mut()?.clone();
        if let Some(layout) = self.implied_layout() {
            let by = "by `skeletons`, or `left_kp` and `right_kp`";
            keypoints
                .expect_joints(layout.joints(), &layout)
                .map_err(|error| error.at(by))?;
        }
        let size = skeletons.size()?.scaled(self.scaling).checked()?;
        let joints = if self.with_kp { keypoints.joints } else { 0 };
        let limbs = if self.with_limb {
            &self.skeletons[..]
        } else {
            &[]
        };
        keypoints.check_joint_indices(limbs.iter().flatten().copied())?;
        let clip_len = keypoints.frames / clips;
        let heatmaps = Heatmaps {
            keypoints,
            painter: Painter {
                size,
                sigma: self.sigma,
            },
            strokes: (0..joints)
                .map(|joint| [joint; 2])
                .chain(limbs.iter().copied())
                .collect(),
            mirrored_channels: self
                .double
                .then(|| self.mirrored_channels(joints, limbs.len()))
                .transpose()?,
            uses_scores: self.use_score,
            min_score: self.min_score,
            scaling: self.scaling as f32,
        };
        let mut frames = Frames::encoded(&Encoded::new(Box::new(heatmaps)), Layout::tchw());
        frames.regroup(1, clips, clip_len)?;
        sample
            .fields
            .replace(sample.keypoints_id()?, &self.name, Field::Frames(frames))
    }
}

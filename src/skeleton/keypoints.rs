use crate::error::{Result, ensure};
use crate::limits::{MAX_POSE_VALUES, product_within};
use crate::pixels::vectorised;

/// What the numbers of one joint mean.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Channels {
    /// A point in the picture.
    Xy,
    /// A point in the picture, and the detector's confidence in it.
    XyScore,
    /// A point in space.
    Xyz,
    /// Three numbers from a bare array. The first step that needs to know decides whether the
    /// third is depth or a score.
    Unlabelled,
    /// Several streams side by side.
    Features(usize),
}

impl Channels {
    /// Numbers for each joint.
    pub fn count(self) -> usize {
        match self {
            Self::Xy => 2,
            Self::XyScore | Self::Xyz | Self::Unlabelled => 3,
            Self::Features(count) => count,
        }
    }

    pub(crate) fn or(self, if_unlabelled: Self) -> Self {
        if self == Self::Unlabelled {
            if_unlabelled
        } else {
            self
        }
    }
}

/// The joints of some people over time, as f32 `[M, T, V, C]`. A missing joint is all zeros.
#[derive(Clone, Debug, PartialEq)]
pub struct Keypoints {
    pub(crate) values: Vec<f32>,
    pub(crate) people: usize,
    pub(crate) frames: usize,
    pub(crate) joints: usize,
    pub(crate) channels: Channels,
}

impl Keypoints {
    /// Keypoints from their values, and the numbers of people, frames and joints.
    pub fn new(
        values: Vec<f32>,
        [people, frames, joints]: [usize; 3],
        channels: Channels,
    ) -> Result<Self> {
        let shape = [people, frames, joints, channels.count()];
        ensure!(
            Self::len_of(shape)? == values.len(),
            bad_sample,
            "{} values are not keypoints of {shape:?}",
            values.len()
        );
        if values.is_empty() {
            // With nobody in it, a clip is one missing person.
            ensure!(
                joints * channels.count() > 0,
                bad_sample,
                "keypoints of {shape:?} have no joints"
            );
            return Self::zeros([people.max(1), frames.max(1), joints], channels);
        }
        Ok(Self {
            values,
            people,
            frames,
            joints,
            channels,
        })
    }

    pub(crate) fn zeros([people, frames, joints]: [usize; 3], channels: Channels) -> Result<Self> {
        let len = Self::len_of([people, frames, joints, channels.count()])?;
        Self::new(vec![0.0; len], [people, frames, joints], channels)
    }

    fn len_of(shape: [usize; 4]) -> Result<usize> {
        product_within(&shape, MAX_POSE_VALUES, "keypoint values in one sample")
    }

    /// People, frames, joints and channels.
    pub fn shape(&self) -> [usize; 4] {
        [self.people, self.frames, self.joints, self.channels.count()]
    }

    /// What the channels mean.
    pub fn channels(&self) -> Channels {
        self.channels
    }

    /// All values, in the order of [`shape`](Self::shape).
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The channels of each joint of each frame of each person, to change.
    pub fn joints_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.channels.count())
    }

    /// Values in one person's pose in one frame.
    pub(crate) fn pose_len(&self) -> usize {
        self.joints * self.channels.count()
    }

    pub(crate) fn pose(&self, person: usize, frame: usize) -> &[f32] {
        &self.values[(person * self.frames + frame) * self.pose_len()..][..self.pose_len()]
    }

    pub(crate) fn pose_mut(&mut self, person: usize, frame: usize) -> &mut [f32] {
        let len = self.pose_len();
        &mut self.values[(person * self.frames + frame) * len..][..len]
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.values.iter().all(|&value| value == 0.0)
    }

    /// These people in these frames. One that is past the end is all zeros.
    pub(crate) fn select(&self, people: &[usize], frames: &[usize]) -> Result<Self> {
        let len = Self::len_of([
            people.len(),
            frames.len(),
            self.joints,
            self.channels.count(),
        ])?;
        let mut values = Vec::with_capacity(len);
        for &person in people {
            for &frame in frames {
                if person < self.people && frame < self.frames {
                    values.extend_from_slice(self.pose(person, frame));
                } else {
                    values.resize(values.len() + self.pose_len(), 0.0);
                }
            }
        }
        Self::new(
            values,
            [people.len(), frames.len(), self.joints],
            self.channels,
        )
    }

    pub(crate) fn select_frames(&self, frames: &[usize]) -> Result<Self> {
        self.select(&Vec::from_iter(0..self.people), frames)
    }

    /// Fails unless there are this many joints. A clip with nobody in it has any number.
    pub(crate) fn expect_joints(
        &mut self,
        joints: usize,
        by: &dyn std::fmt::Display,
    ) -> Result<()> {
        if self.joints != joints {
            ensure!(
                self.is_blank(),
                bad_sample,
                "{by} has {joints} joints, but the keypoints have {}",
                self.joints
            );
            *self = Self::zeros([self.people, self.frames, joints], self.channels)?;
        }
        Ok(())
    }

    pub(crate) fn check_joint_indices(
        &self,
        indices: impl IntoIterator<Item = usize>,
    ) -> Result<()> {
        let highest = indices.into_iter().max().unwrap_or(0);
        ensure!(
            highest < self.joints,
            bad_sample,
            "there is no joint {highest}: the keypoints have {}, numbered from 0",
            self.joints
        );
        Ok(())
    }

    /// Turns each joint with a value that is not finite into a missing joint, and counts them.
    pub(crate) fn remove_non_finite(&mut self) -> usize {
        if vectorised(
            #[inline(always)]
            || all_finite(&self.values),
        ) {
            return 0;
        }
        let mut removed = 0;
        for joint in self.joints_mut() {
            if !all_finite(joint) {
                joint.fill(0.0);
                removed += 1;
            }
        }
        removed
    }

    /// Exchanges pairs of joints in every pose.
    pub(crate) fn swap_joints(&mut self, left: &[usize], right: &[usize]) -> Result<()> {
        self.check_joint_indices(left.iter().chain(right).copied())?;
        let pose_len = self.pose_len();
        let channels = self.channels.count();
        for pose in self.values.chunks_exact_mut(pose_len) {
            for (left, right) in left.iter().zip(right) {
                for channel in 0..channels {
                    pose.swap(left * channels + channel, right * channels + channel);
                }
            }
        }
        Ok(())
    }

    /// The least and the greatest value of one channel, over the joints that `counts`.
    pub(crate) fn range(&self, channel: usize, counts: impl Fn(&[f32]) -> bool) -> [f32; 2] {
        let mut low = f32::INFINITY;
        let mut high = f32::NEG_INFINITY;
        for joint in self.values.chunks_exact(self.channels.count()) {
            if counts(joint) {
                low = low.min(joint[channel]);
                high = high.max(joint[channel]);
            }
        }
        [low, high]
    }
}

/// Unlike `Iterator::all`, this never stops early, and so it vectorises.
#[inline(always)]
fn all_finite(values: &[f32]) -> bool {
    let mut all = true;
    for value in values {
        all &= value.is_finite();
    }
    all
}

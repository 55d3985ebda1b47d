//! The streams that graph networks learn from: bones and motion.

use super::{Channels, JointLayout, Keypoints};
use crate::error::{Result, ensure};

impl Keypoints {
    /// Each joint minus its parent. Scores are averaged instead, or kept if `keeps_scores`.
    pub(crate) fn make_bones(&mut self, layout: &JointLayout, keeps_scores: bool) -> Result<()> {
        self.expect_joints(layout.joints(), layout)?;
        self.channels = self.channels.or(layout.third_channel());
        ensure!(
            !matches!(self.channels, Channels::Features(_)),
            bad_sample,
            "bones need joints, not several streams side by side"
        );
        let parents = layout.parents();
        match self.channels {
            Channels::Xy => combine_with_parents(&mut self.values, parents, |[x, y], [px, py]| {
                [x - px, y - py]
            }),
            Channels::XyScore => combine_with_parents(
                &mut self.values,
                parents,
                |[x, y, score], [px, py, other]| {
                    [
                        x - px,
                        y - py,
                        if keeps_scores {
                            score
                        } else {
                            (score + other) / 2.0
                        },
                    ]
                },
            ),
            _ => combine_with_parents(&mut self.values, parents, |[x, y, z], [px, py, pz]| {
                [x - px, y - py, z - pz]
            }),
        }
        Ok(())
    }

    /// Each frame's difference to the next. Scores are treated as for bones. The last frame is zeros.
    pub(crate) fn make_motion(&mut self, keeps_scores: bool) {
        let pose_len = self.pose_len();
        let has_scores = self.channels == Channels::XyScore;
        for person in self.values.chunks_exact_mut(self.frames * pose_len) {
            let last = person.len() - pose_len;
            for at in 0..person.len() {
                let is_score = has_scores && at % 3 == 2;
                if is_score && keeps_scores {
                    continue;
                }
                person[at] = if at >= last {
                    0.0
                } else if is_score {
                    (person[at + pose_len] + person[at]) / 2.0
                } else {
                    person[at + pose_len] - person[at]
                };
            }
        }
    }

    /// Joins streams of one shape along people, frames, joints or channels: `axis` 0 to 3.
    pub(crate) fn concatenate(mut streams: Vec<Self>, axis: usize) -> Result<Self> {
        ensure!(!streams.is_empty(), config, "there is no stream to join");
        if streams.len() == 1 {
            return Ok(streams.remove(0));
        }
        let mut shape = streams[0].shape();
        ensure!(
            streams.iter().all(|stream| stream.shape() == shape),
            bad_sample,
            "the streams to join differ in shape"
        );
        let run: usize = shape[axis..].iter().product();
        let mut values = Vec::with_capacity(streams.len() * streams[0].values.len());
        for start in (0..streams[0].values.len()).step_by(run) {
            for stream in &streams {
                values.extend_from_slice(&stream.values[start..start + run]);
            }
        }
        shape[axis] *= streams.len();
        let channels = if axis == 3 {
            Channels::Features(shape[3])
        } else {
            streams[0].channels
        };
        Self::new(values, [shape[0], shape[1], shape[2]], channels)
    }
}

fn combine_with_parents<const C: usize>(
    values: &mut [f32],
    parents: &[usize],
    combine: impl Fn([f32; C], [f32; C]) -> [f32; C],
) {
    let mut before = vec![[0.0; C]; parents.len()];
    for pose in values
        .as_chunks_mut::<C>()
        .0
        .chunks_exact_mut(parents.len())
    {
        before.copy_from_slice(pose);
        for ((joint, own), &parent) in pose.iter_mut().zip(&before).zip(parents) {
            *joint = combine(*own, before[parent]);
        }
    }
}

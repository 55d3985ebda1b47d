use crate::media::Detections;
use crate::skeleton::{Channels, Keypoints};
use crate::transform::prelude::*;

step! {
    /// Lays the detections of a compressed Kinetics pickle out as people over time.
    DecompressPose() {
        /// Leave out frames with nobody in them.
        squeeze: bool = true,
        /// The most people to keep. If any frame has more, each frame keeps its highest summed scores.
        max_person: usize = 10,
    }
}

impl Step for DecompressPose {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            self.max_person > 0,
            config,
            "`max_person` must be at least 1"
        );
        outline.require_keypoints()
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let pose = &mut sample.skeletons_mut()?.pose;
        let Some(Detections {
            frames,
            total_frames,
        }) = pose.detections.take()
        else {
            return Ok(());
        };
        let mut all = Vec::from_iter(0..frames.len());
        let mut groups: Vec<&mut [usize]> =
            all.chunk_by_mut(|&a, &b| frames[a] == frames[b]).collect();
        let people = groups.iter().map(|group| group.len()).max().unwrap_or(0);
        if people > self.max_person {
            let score = |&detection: &usize| {
                pose.keypoints
                    .pose(0, detection)
                    .iter()
                    .skip(2)
                    .step_by(3)
                    .sum::<f32>()
            };
            for group in groups.iter_mut() {
                group.sort_by(|a, b| score(b).total_cmp(&score(a)));
            }
        }
        let shape = [
            people.min(self.max_person),
            if self.squeeze {
                groups.len()
            } else {
                total_frames
            },
            pose.keypoints.joints,
        ];
        let mut keypoints = Keypoints::zeros(shape, Channels::XyScore)?;
        for (place, group) in groups.iter().enumerate() {
            for (person, &detection) in group.iter().take(self.max_person).enumerate() {
                let frame = if self.squeeze {
                    place
                } else {
                    frames[detection]
                };
                keypoints
                    .pose_mut(person, frame)
                    .copy_from_slice(pose.keypoints.pose(0, detection));
            }
        }
        pose.keypoints = keypoints;
        pose.has_scores_apart = true;
        Ok(())
    }
}

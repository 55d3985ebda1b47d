use crate::sample::{Field, FieldType, KEYPOINT};
use crate::skeleton::Keypoints;
use crate::transform::prelude::*;

step! {
    /// Joins several fields of keypoints into one, and removes them.
    MergeSkeFeat() {
        /// The fields, in order.
        feat_list: Vec<String> = vec![KEYPOINT.to_owned()],
        /// The name of the result.
        target: String = KEYPOINT.to_owned(),
        /// The dimension of `[M, T, V, C]` to join along. Negative numbers count from the end.
        axis: isize = -1,
    }
}

pub(super) fn dimension(axis: isize) -> Result<usize> {
    ensure!(
        (-4..4).contains(&axis),
        config,
        "`axis` must be from -4 to 3, but is {axis}"
    );
    Ok(axis.rem_euclid(4) as usize)
}

impl Step for MergeSkeFeat {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        let axis = dimension(self.axis)?;
        let mut merged = None;
        for name in &self.feat_list {
            let FieldType::Skeletons(stream) = outline.fields.remove(name)? else {
                bail!(config, "`{name}` does not hold keypoints")
            };
            merged = Some(stream);
        }
        let Some(mut merged) = merged else {
            bail!(config, "`feat_list` is empty")
        };
        merged.multiply(axis, self.feat_list.len());
        outline
            .fields
            .insert_for_removed(&self.target, FieldType::Skeletons(merged));
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let mut streams = Vec::new();
        let mut merged = None;
        for name in &self.feat_list {
            let Field::Skeletons(stream) = sample.fields.remove(name)? else {
                bail!(config, "`{name}` does not hold keypoints")
            };
            streams.push(stream.keypoints()?.clone());
            merged = Some(stream);
        }
        let Some(mut merged) = merged else {
            bail!(config, "`feat_list` is empty")
        };
        merged.pose.keypoints = Keypoints::concatenate(streams, dimension(self.axis)?)?;
        sample
            .fields
            .insert_for_removed(&self.target, Field::Skeletons(merged));
        Ok(())
    }
}

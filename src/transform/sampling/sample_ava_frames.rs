use super::clips::{check_span, is_testing};
use crate::transform::prelude::*;

step! {
    /// Takes one clip around the sample's `timestamp`, in seconds, as for AVA.
    ///
    /// The sample may also give `timestamp_start` (default 900), `fps` (30) and `start_index` (1),
    /// which MMAction2 adds to the middle frame.
    SampleAVAFrames(
        /// Frames in the clip.
        clip_len: usize,
    ) {
        /// The distance between them.
        frame_interval: usize = 2,
        /// Whether frames stay evenly spaced, not jittered. If unset, they do in `val` and `test` pipelines.
        test_mode: Option<bool> = None,
    }
}

impl Step for SampleAVAFrames {
    describe!(for Video);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        check_span("frame_interval", self.frame_interval)?;
        outline.draws_if(!is_testing(self.test_mode, outline.mode()));
        outline.sample_clips(1, self.clip_len)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let Some(timestamp) = sample.meta_as::<f64>("timestamp")? else {
            bail!(bad_sample, "the sample has no `timestamp`")
        };
        let [start, rate, shift] = [("timestamp_start", 900.0), ("fps", 30.0), ("start_index", 1.0)]
            .map(|(key, default)| sample.meta_as::<f64>(key).map(|value| value.unwrap_or(default)));
        let (middle, count) =
            ((rate? * (timestamp - start?) + shift?) as i32 as isize, sample.frame_count()? as isize);
        ensure!(
            (0..=count + 1).contains(&middle),
            bad_sample,
            "the timestamp {timestamp} is at frame {middle}, and there are {count} frames"
        );
        let (interval, jitters) = (self.frame_interval as isize, !is_testing(self.test_mode, context.mode()));
        let indices = (0..self.clip_len as isize).map(|at| {
            let reach = (interval + 1) / 2;
            let skip =
                if jitters { below(context.generator(), 2 * reach as usize) as isize - reach } else { 0 };
            (middle + (at - self.clip_len as isize / 2) * interval + skip).clamp(0, count - 1) as usize
        });
        sample.select_clips(indices.collect(), self.clip_len)
    }
}

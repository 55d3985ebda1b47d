use super::clips::is_testing;
use crate::transform::prelude::*;

step! {
    /// Divides the video into `clip_len` equal parts and takes one frame from each.
    UniformSample(
        /// Frames in each clip.
        clip_len: usize,
    ) {
        /// How many clips in test mode. Training always takes one.
        num_clips: usize = 1,
        /// Whether frames are at fixed places. If unset, they are in `val` and `test` pipelines.
        test_mode: Option<bool> = None,
    }
}

impl Step for UniformSample {
    describe!(for Video);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        let testing = is_testing(self.test_mode, outline.mode());
        outline.draws_if(!testing);
        outline.sample_clips(if testing { self.num_clips } else { 1 }, self.clip_len)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let last = sample.frame_count()? - 1;
        let part = last as f64 / self.clip_len as f64;
        let edge = |at: usize| (part * at as f64).round_ties_even() as usize;
        let indices = if is_testing(self.test_mode, context.mode()) {
            let shifts = (1..=self.num_clips)
                .map(|clip| (part / (self.num_clips + 1) as f64 * clip as f64) as usize);
            shifts
                .flat_map(|shift| (0..self.clip_len).map(move |at| last.min(edge(at) + shift)))
                .collect()
        } else {
            (0..self.clip_len)
                .map(|at| edge(at) + below(context.generator(), edge(at + 1) - edge(at) + 1))
                .collect()
        };
        sample.select_clips(indices, self.clip_len)
    }
}

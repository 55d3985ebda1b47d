use super::clips::{ClipShape, OutOfBounds, check_span, is_testing, spread};
use crate::transform::prelude::*;

step! {
    /// Draws clips from one short stretch of the video, or in test mode from several stretches.
    DenseSampleFrames(
        /// Frames in each clip.
        clip_len: usize,
    ) {
        /// The distance between a clip's frames.
        frame_interval: usize = 1,
        /// Clips in each stretch.
        num_clips: usize = 1,
        /// The length of a stretch, in frames.
        sample_range: usize = 64,
        /// How many stretches in test mode.
        num_sample_positions: usize = 10,
        /// Move each frame on by a draw below `frame_interval`.
        temporal_jitter: bool = false,
        /// What becomes of frames past the end.
        out_of_bound_opt: OutOfBounds = OutOfBounds::Loop,
        /// Whether stretches are spread evenly. If unset, they are in `val` and `test` pipelines.
        test_mode: Option<bool> = None,
    }
}

impl Step for DenseSampleFrames {
    describe!(for Video);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        check_span("frame_interval", self.frame_interval)?;
        check_span("sample_range", self.sample_range)?;
        let testing = is_testing(self.test_mode, outline.mode());
        outline.draws_if(!testing || (self.temporal_jitter && self.frame_interval > 1));
        let stretches = if testing {
            self.num_sample_positions
        } else {
            1
        };
        outline.sample_clips(self.num_clips.saturating_mul(stretches), self.clip_len)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let count = sample.frame_count()?;
        let room = count.saturating_sub(self.sample_range);
        let gap = self.sample_range / self.num_clips;
        let stretches = match is_testing(self.test_mode, context.mode()) {
            true => spread(room as f64, self.num_sample_positions).collect(),
            false => vec![below(context.generator(), room)],
        };
        let starts = stretches
            .iter()
            .flat_map(|start| (0..self.num_clips).map(move |clip| (clip * gap + start) % count));
        let shape = ClipShape {
            steps: (0..self.clip_len)
                .map(|frame| frame * self.frame_interval)
                .collect(),
            jitter: self.temporal_jitter.then_some(self.frame_interval),
            out_of_bounds: self.out_of_bound_opt,
        };
        shape.select(starts.collect(), sample, context)
    }
}

use super::clips::{ClipShape, OutOfBounds, check_span, is_testing, spread};
use crate::transform::prelude::*;

step! {
    /// Draws clips of evenly spaced frames: at random in training, and spread evenly in test mode.
    SampleFrames(
        /// Frames in each clip.
        clip_len: usize,
    ) {
        /// The distance between a clip's frames.
        frame_interval: usize = 1,
        /// How many clips.
        num_clips: usize = 1,
        /// Move each frame on by a draw below `frame_interval`.
        temporal_jitter: bool = false,
        /// In test mode, take twice as many clips.
        twice_sample: bool = false,
        /// What becomes of frames past the end.
        out_of_bound_opt: OutOfBounds = OutOfBounds::Loop,
        /// Whether clips are spread evenly. If unset, they are in `val` and `test` pipelines.
        test_mode: Option<bool> = None,
        /// In training, divide the video in real numbers, so that its last frames can be drawn.
        keep_tail_frames: bool = false,
        /// Measure `frame_interval` at this frame rate, whatever the video's own.
        target_fps: Option<f64> = None,
        /// In test mode, centre each clip in an equal part of the video, as MMAction2 0.x does.
        centred_parts: bool = false,
    }
}

impl SampleFrames {
    /// Short for [`frame_interval`](Self::frame_interval).
    #[must_use]
    pub fn interval(self, frames: usize) -> Self {
        self.frame_interval(frames)
    }

    fn test_clips(&self) -> usize {
        self.num_clips
            .saturating_mul(1 + usize::from(self.twice_sample))
    }

    fn training_starts(&self, count: f64, span: f64, generator: &mut Generator) -> Vec<usize> {
        let clips = self.num_clips as f64;
        let room = count - span + 1.0;
        let part = room / clips;
        let whole_part = (room / clips).floor();
        let mut starts: Vec<usize> = (0..self.num_clips)
            .map(|clip| match clip as f64 {
                _ if room <= 0.0 => 0,
                clip if self.keep_tail_frames => {
                    (clip * part + uniform(generator, [0.0, part])) as usize
                }
                clip if whole_part > 0.0 => {
                    (clip * whole_part) as usize + below(generator, whole_part as usize)
                }
                _ if count > clips.max(span) => below(generator, room as usize),
                clip => (clip * part).round_ties_even() as usize,
            })
            .collect();
        starts.sort_unstable();
        starts
    }

    fn test_starts(&self, count: f64, span: f64) -> Vec<usize> {
        let clips = self.test_clips();
        let room = (count - span).max(0.0);
        let start = |clip: usize| {
            if self.centred_parts || self.clip_len == 1 {
                let room = if self.centred_parts {
                    (count - span + 1.0).max(0.0)
                } else {
                    count
                };
                let part = room / self.num_clips as f64;
                // The second round of `twice_sample` starts at the parts' edges.
                return (clip % self.num_clips) as f64 * part
                    + if clip < self.num_clips {
                        part / 2.0
                    } else {
                        0.0
                    };
            }
            match (clips - 1) as f64 {
                0.0 => room / 2.0,
                gaps if self.target_fps.is_some() => clip as f64 * (room / gaps).floor(),
                gaps => (clip as f64 * (room / gaps)).round_ties_even(),
            }
        };
        (0..clips).map(|clip| start(clip) as usize).collect()
    }
}

impl Step for SampleFrames {
    describe!(for Video);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        check_span("frame_interval", self.frame_interval)?;
        ensure!(
            self.target_fps.is_none_or(|rate| rate >= 1e-3),
            config,
            "`target_fps` must be above 0"
        );
        let testing = is_testing(self.test_mode, outline.mode());
        outline.draws_if(!testing || (self.temporal_jitter && self.frame_interval > 1));
        outline.sample_clips(
            if testing {
                self.test_clips()
            } else {
                self.num_clips
            },
            self.clip_len,
        )
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let count = sample.frame_count()? as f64;
        let testing = is_testing(self.test_mode, context.mode());
        let full_span = self.clip_len * self.frame_interval;
        let (span, steps) = match self.target_fps {
            Some(target) => {
                let span =
                    (full_span as f64 * sample.rate().map_or(1.0, |rate| rate / target)).max(1.0);
                (span, spread(span - 1.0, self.clip_len).collect())
            }
            None => {
                let unused_tail = if testing && !self.centred_parts {
                    self.frame_interval - 1
                } else {
                    0
                };
                (
                    (full_span - unused_tail) as f64,
                    (0..full_span).step_by(self.frame_interval).collect(),
                )
            }
        };
        let starts = if testing {
            self.test_starts(count, span)
        } else {
            self.training_starts(count, span, context.generator())
        };
        let jitter = self.temporal_jitter.then_some(self.frame_interval);
        ClipShape {
            steps,
            jitter,
            out_of_bounds: self.out_of_bound_opt,
        }
        .select(starts, sample, context)
    }
}

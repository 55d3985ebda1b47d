use std::ops::Range;

use super::clips::{check_span, is_testing};
use crate::sample::{AVA_RATE, Mode, Moment};
use crate::transform::prelude::*;

step! {
    /// Takes one clip around the sample's `timestamp`, in seconds, as for AVA.
    ///
    /// The sample may also give `timestamp_start` (default 900), `start_index` (1), which MMAction2 adds to
    /// the middle frame, and `fps`. Without `fps`, a video's own timestamps count, and other frames have 30.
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

impl SampleAVAFrames {
    /// Every frame that a draw can give, ascending.
    pub(crate) fn reach(&self, sample: &Sample, mode: Mode) -> Result<Vec<usize>> {
        let last = sample.frame_count()? as isize - 1;
        let jitter = self.jitter(mode);
        let mut frames = Vec::new();
        for place in self.places(sample)? {
            let [low, high] =
                [jitter.start, jitter.end - 1].map(|shift| (place + shift).clamp(0, last) as usize);
            frames.extend(low..=high);
        }
        frames.sort_unstable();
        frames.dedup();
        Ok(frames)
    }

    /// How far each frame may move from its place.
    fn jitter(&self, mode: Mode) -> Range<isize> {
        let reach = self.frame_interval.div_ceil(2) as isize;
        if is_testing(self.test_mode, mode) {
            0..1
        } else {
            -reach..reach
        }
    }

    /// The clip's evenly spaced frames. They may lie outside the video.
    fn places(&self, sample: &Sample) -> Result<impl Iterator<Item = isize> + use<>> {
        let middle = middle_frame(sample)?;
        let len = self.clip_len as isize;
        let interval = self.frame_interval as isize;
        Ok((0..len).map(move |at| middle + (at - len / 2) * interval))
    }
}

fn middle_frame(sample: &Sample) -> Result<isize> {
    let Some(moment) = Moment::of(&sample.meta)? else {
        bail!(bad_sample, "the sample has no `timestamp`")
    };
    let timestamp = moment.timestamp;
    let seconds = timestamp - moment.start.unwrap_or(900.0);
    let frame = match moment.rate {
        Some(rate) => rate * seconds,
        None => match sample.frame_at(seconds)? {
            Some(frame) => frame as f64,
            None => sample.rate().unwrap_or(AVA_RATE) * seconds,
        },
    };
    let middle = (frame + moment.start_index.unwrap_or(1.0)) as i32 as isize;
    let count = sample.frame_count()? as isize;
    ensure!(
        (0..=count + 1).contains(&middle),
        bad_sample,
        "the timestamp {timestamp} is at frame {middle}, and there are {count} frames"
    );
    Ok(middle)
}

impl Step for SampleAVAFrames {
    describe!(for Video);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        check_span("frame_interval", self.frame_interval)?;
        outline.draws_if(!is_testing(self.test_mode, outline.mode()));
        outline.sample_clips(1, self.clip_len)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let last = sample.frame_count()? as isize - 1;
        let jitter = self.jitter(context.mode());
        let mut indices = Vec::new();
        for place in self.places(sample)? {
            let shift = jitter.start + below(context.generator(), jitter.len()) as isize;
            indices.push((place + shift).clamp(0, last) as usize);
        }
        sample.select_clips(indices, self.clip_len)
    }
}

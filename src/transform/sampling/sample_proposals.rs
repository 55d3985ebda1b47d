use super::clips::is_testing;
use crate::limits::{MAX_SAMPLE_FRAMES, product_within};
use crate::sample::Picks;
use crate::transform::prelude::*;

step! {
    /// Takes frames from each of several stretches of time, for the layout NPTCHW.
    ///
    /// The stretches are the sample's own `proposals` if it has them, else `proposals` here, else
    /// `num_proposals` equal parts of the video. Each is divided into `clip_len` equal parts, and gives
    /// a random frame of each part, or in test mode the middle one.
    SampleProposals(
        /// Frames from each stretch.
        clip_len: usize,
    ) {
        /// Stretches as `[start, end]` in frames, the end left out.
        proposals: Vec<[usize; 2]> = Vec::new(),
        /// Into how many equal stretches to divide the video.
        num_proposals: Option<usize> = None,
        /// Whether to take middle frames. If unset, `val` and `test` pipelines do.
        test_mode: Option<bool> = None,
    }
}

fn check_stretches(stretches: &[[usize; 2]], count: Option<usize>) -> Result<()> {
    for [start, end] in stretches {
        ensure!(
            start < end,
            bad_sample,
            "the proposal [{start}, {end}] holds no frame"
        );
        if let Some(count) = count.filter(|count| end > count) {
            bail!(
                bad_sample,
                "the proposal [{start}, {end}] is past the end: there are {count} frames"
            );
        }
    }
    Ok(())
}

impl Step for SampleProposals {
    describe!(for Video);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        check_stretches(&self.proposals, None)?;
        let listed = self.proposals.len();
        if let Some(count) = self
            .num_proposals
            .filter(|&count| count == 0 || (listed > 0 && count != listed))
        {
            bail!(
                config,
                "`num_proposals` is {count}, and `proposals` lists {listed}"
            );
        }
        outline.draws_if(!is_testing(self.test_mode, outline.mode()));
        outline.sample(
            self.num_proposals.or((listed > 0).then_some(listed)),
            1,
            self.clip_len,
        )
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let count = sample.frame_count()?;
        let stretches = match (sample.meta_as("proposals")?, self.num_proposals) {
            (Some(own), _) => own,
            (None, Some(parts)) if self.proposals.is_empty() => {
                let edge = |part: usize| part * count / parts;
                (0..parts)
                    .map(|part| [edge(part), edge(part + 1).max(edge(part) + 1)])
                    .collect()
            }
            (None, _) => self.proposals.clone(),
        };
        ensure!(
            !stretches.is_empty(),
            bad_sample,
            "the sample has no `proposals`, and the step sets neither `proposals` nor `num_proposals`"
        );
        check_stretches(&stretches, Some(count))?;
        product_within(
            &[stretches.len(), self.clip_len],
            MAX_SAMPLE_FRAMES,
            "frames in one sample",
        )?;

        let testing = is_testing(self.test_mode, context.mode());
        let mut indices = Vec::new();
        for &[start, end] in &stretches {
            for part in 0..self.clip_len {
                let within = if testing {
                    0.5
                } else {
                    uniform(context.generator(), [0.0, 1.0])
                };
                let offset = (part as f64 + within) * (end - start) as f64 / self.clip_len as f64;
                indices.push((start + offset as usize).min(end - 1));
            }
        }
        sample.select(Picks {
            indices,
            proposals: stretches.len(),
            clip_len: self.clip_len,
        })
    }
}

use super::clips::is_testing;
use crate::random::{Draws, NumpyRandom};
use crate::transform::prelude::*;

step! {
    /// Spreads each clip over the whole sample, with one random frame from each equal part, as PoseC3D does.
    ///
    /// Test mode draws too, but from NumPy's generator with a fixed seed, so it gives the published indices.
    UniformSampleFrames(
        /// Frames in each clip.
        clip_len: usize,
    ) {
        /// How many clips.
        num_clips: usize = 1,
        /// Whether the draws are fixed. If unset, they are in `val` and `test` pipelines.
        test_mode: Option<bool> = None,
        /// The seed in test mode.
        seed: u32 = 255,
        /// Follow PYSKL: each clip covers a random stretch, whose share of the sample lies within these bounds.
        p_interval: Option<[f64; 2]> = None,
        /// Follow PYSKL's UniformSampleDecode: a stretch shorter than a clip loops from a random frame.
        loop_stretch: bool = false,
    }
}

impl UniformSampleFrames {
    pub(super) fn check_parameters(&self, outline: &mut Outline) -> Result<()> {
        if let Some(bounds) = self.p_interval {
            check_positive_bounds("p_interval", bounds)?;
        }
        ensure!(
            self.p_interval.is_none_or(|[_, high]| high <= 1.0),
            config,
            "`p_interval` cannot be above 1"
        );
        outline.draws_if(!is_testing(self.test_mode, outline.mode()));
        Ok(())
    }

    pub(super) fn indices(&self, count: usize, context: &mut StepContext) -> Vec<usize> {
        match is_testing(self.test_mode, context.mode()) {
            true => self.draw(count, true, &mut NumpyRandom::new(self.seed)),
            false => self.draw(count, false, context.generator()),
        }
    }

    fn draw(&self, count: usize, testing: bool, draws: &mut impl Draws) -> Vec<usize> {
        let len = self.clip_len;
        let mut indices = Vec::with_capacity(self.clip_len * self.num_clips);
        for clip in 0..self.num_clips {
            let span = self.p_interval.map_or(count, |bounds| {
                ((uniform(draws, bounds) * count as f64) as usize).clamp(1, count)
            });
            let offset = if span < count {
                below(draws, count - span + 1)
            } else {
                0
            };
            let first = indices.len();
            if span < len {
                let start = match testing && !self.loop_stretch {
                    true if span < self.num_clips => clip,
                    true => clip * span / self.num_clips,
                    false => below(draws, span),
                };
                indices.extend((start..start + len).map(|index| {
                    if self.loop_stretch {
                        index % span
                    } else {
                        index
                    }
                }));
            } else if span < 2 * len {
                // The spare frames are skipped at random places.
                let mut places = Vec::from_iter(0..=len);
                let mut skips = vec![0; len + 1];
                draws.put_choice_first(&mut places, span - len);
                for &place in places[..span - len].iter() {
                    skips[place] = 1;
                }
                indices.extend((0..len).scan(0, |skipped, at| {
                    *skipped += skips[at];
                    Some(at + *skipped)
                }));
            } else {
                let edge = |at: usize| at * span / len;
                indices.extend((0..len).map(|at| edge(at) + below(draws, edge(at + 1) - edge(at))));
            }
            for index in indices[first..].iter_mut() {
                *index = if *index + offset < count {
                    *index + offset
                } else {
                    (*index + offset) % count
                };
            }
        }
        indices
    }
}

impl Step for UniformSampleFrames {
    describe!(for Video);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        self.check_parameters(outline)?;
        outline.sample_clips(self.num_clips, self.clip_len)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        sample.select_clips(self.indices(sample.frame_count()?, context), self.clip_len)
    }
}

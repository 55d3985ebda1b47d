//! What the samplers share: from each clip's start to its frames.

use crate::limits::MAX_FRAMES;
use crate::sample::Mode;
use crate::transform::prelude::*;

/// What becomes of an index past the end of the video.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OutOfBounds {
    /// It wraps around to the start.
    Loop,
    /// It becomes the clip's last frame that exists.
    RepeatLast,
}

/// Whether a sampler is in test mode: as it says, or else as the pipeline's purpose says.
pub(super) fn is_testing(test_mode: Option<bool>, mode: Mode) -> bool {
    test_mode.unwrap_or(mode == Mode::Evaluation)
}

pub(super) fn check_span(name: &str, frames: usize) -> Result<()> {
    ensure!(
        (1..=MAX_FRAMES).contains(&frames),
        config,
        "`{name}` must be from 1 to {MAX_FRAMES}, but is {frames}"
    );
    Ok(())
}

/// NumPy's `linspace(0, last, count)`, truncated.
pub(super) fn spread(last: f64, count: usize) -> impl Iterator<Item = usize> {
    let step = last / (count.max(2) - 1) as f64;
    (0..count).map(move |at| if at > 0 && at + 1 == count { last } else { at as f64 * step } as usize)
}

pub(super) struct ClipShape {
    /// Each frame's distance from the clip's start.
    pub steps: Vec<usize>,
    /// Each frame moves on by a draw below this, if it is set.
    pub jitter: Option<usize>,
    pub out_of_bounds: OutOfBounds,
}

impl ClipShape {
    pub fn select(
        &self,
        starts: Vec<usize>,
        sample: &mut Sample,
        context: &mut StepContext,
    ) -> Result<()> {
        let count = sample.frame_count()?;
        let mut indices = Vec::with_capacity(starts.len() * self.steps.len());
        for start in starts {
            let mut jitter = || {
                self.jitter
                    .map_or(0, |limit| below(context.generator(), limit))
            };
            let clip: Vec<usize> = self
                .steps
                .iter()
                .map(|step| start.saturating_add(*step).saturating_add(jitter()))
                .collect();
            let last = clip
                .iter()
                .copied()
                .filter(|&index| index < count)
                .max()
                .unwrap_or(0);
            indices.extend(clip.into_iter().map(|index| match self.out_of_bounds {
                OutOfBounds::Loop => index % count,
                OutOfBounds::RepeatLast => index.min(last),
            }));
        }
        sample.select_clips(indices, self.steps.len())
    }
}

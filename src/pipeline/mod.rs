//! A checked list of steps, and running it.

mod builder;
mod clip;
mod open;
mod output;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use builder::PipelineBuilder;
pub use clip::Clip;
use open::Reading;
pub use output::Output;

use crate::error::{Error, Result};
use crate::random::Seed;
use crate::sample::{Encoded, Frames, InputKind, Mode, Outline, Record, Sample};
use crate::transform::{Context, Step};

/// Steps that have been checked against each other. Cloning is cheap.
///
/// ```
/// use clipwick::{Pipeline, transform::*};
///
/// let pipeline = Pipeline::builder()
///     .then(SampleFrames::new(8).interval(2))
///     .then(VideoToTensor)
///     .then(AutoResizedCrop::new(128).scale(0.6..=1.0))
///     .then(ResizeVideo::short_side(112))
///     .then(Normalize::IMAGENET)
///     .then(FormatShape::NCTHW)
///     .build()?;
/// let output = pipeline.run("assets/wave.mp4", 42)?;
/// assert_eq!(output.input().dims(), [1, 3, 8, 112, 112]);
/// # Ok::<(), clipwick::Error>(())
/// ```
#[derive(Clone)]
pub struct Pipeline {
    steps: Arc<[Checked]>,
    mode: Mode,
    reading: Arc<Reading>,
}

struct Checked {
    step: Arc<dyn Step>,
    /// The sample after this step.
    outline: Outline,
}

/// Samples whose steps have run, and whose pixels are still pending.
pub(crate) struct Planned {
    pub samples: Vec<Sample>,
    pub opening_time: Duration,
    decoder: Option<Arc<Encoded>>,
}

impl Planned {
    /// The time spent in the decoder so far.
    pub fn decoding_time(&self) -> Duration {
        self.decoder.as_ref().map_or(Duration::ZERO, |decoder| decoder.decoding_time())
    }
}

/// How many augmentations to make of one decoded record.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) struct Repeats {
    pub count: u32,
    /// Whether they all show the same frames.
    pub share_frames: bool,
}

impl Repeats {
    pub const ONCE: Self = Self { count: 1, share_frames: false };
}

impl Pipeline {
    /// An empty pipeline to add steps to.
    pub fn builder() -> PipelineBuilder {
        PipelineBuilder::default()
    }

    /// What the pipeline is for.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// What the pipeline reads.
    pub fn input_kind(&self) -> InputKind {
        self.reading.kind
    }

    /// How the pipeline reads pose files. A data set of them takes the same options.
    pub fn pose_options(&self) -> &crate::PoseOptions {
        &self.reading.pose
    }

    /// The steps, in order.
    pub fn steps(&self) -> impl Iterator<Item = &dyn Step> {
        self.steps.iter().map(|checked| checked.step.as_ref())
    }

    /// Makes one sample, with no batch dimension. The same seed gives the same sample.
    pub fn run(&self, record: impl Into<Record>, seed: impl Into<Seed>) -> Result<Output> {
        let record = record.into();
        let rendered = self
            .plan(&record, seed.into(), Repeats::ONCE)
            .and_then(|mut planned| Output::render(planned.samples.remove(0)));
        rendered.map_err(|error| error.at(&record.input))
    }

    /// Opens the record and runs the steps. The caller adds the record's name to an error.
    pub(crate) fn plan(&self, record: &Record, seed: Seed, repeats: Repeats) -> Result<Planned> {
        let start = Instant::now();
        let (sample, decoder) = self.reading.open(record)?;
        let opening_time = start.elapsed();

        let mut samples = vec![sample; repeats.count as usize];
        for (number, checked) in self.steps.iter().enumerate() {
            let is_sampler = checked.outline.step_samples;
            for (repeat, sample) in (seed.repeat..).zip(&mut samples) {
                let seed =
                    Seed { repeat: if is_sampler && repeats.share_frames { 0 } else { repeat }, ..seed };
                apply(checked.step.as_ref(), sample, Context::new(seed, number, self.mode))
                    .map_err(|error| error.at(step_name(number, checked.step.as_ref())))?;
            }
            if is_sampler && samples.len() > 1 {
                Frames::decode_together(
                    &mut samples.iter_mut().filter_map(|sample| sample.frames_mut().ok()).collect::<Vec<_>>(),
                )?;
            }
        }
        Ok(Planned { samples, opening_time, decoder })
    }

    /// Fails unless the pipeline's samples end up with a field of this name.
    pub(crate) fn require_field(&self, name: &str) -> Result<()> {
        self.steps
            .last()
            .map_or_else(|| self.reading.outline(self.mode)?.require(name), |last| last.outline.require(name))
    }

    /// Everything that decides what a record becomes.
    pub(crate) fn identity(&self) -> serde_json::Value {
        let steps: Vec<_> =
            self.steps.iter().map(|checked| (checked.step.name(), checked.step.parameters())).collect();
        serde_json::json!([steps, self.mode == Mode::Evaluation, *self.reading])
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.steps.iter().map(|checked| checked.step.name())).finish()
    }
}

fn step_name(number: usize, step: &dyn Step) -> String {
    format!("step {} ({})", number + 1, step.name())
}

fn apply(step: &dyn Step, sample: &mut Sample, mut context: Context) -> Result<()> {
    catching_panics(|| step.apply(sample, &mut context))
}

/// Turns a panic in users' code into an error, so that it cannot take a worker down.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Error::system(format_args!("panicked: {}", message.unwrap_or("with no message"))))
    })
}

//! A checked list of steps, and running it.

mod builder;
mod clip;
mod explain;
mod image_cache;
mod open;
mod output;
#[cfg(feature = "image")]
mod skipped;
mod windows;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use builder::PipelineBuilder;
pub use clip::Clip;
pub(crate) use explain::flow_style;
use open::InputOptions;
pub use output::Output;
pub use windows::{Window, Windows};

use crate::device::Uploader;
use crate::error::{Error, Result};
use crate::geometry::Size;
use crate::random::{Seed, Sharing};
use crate::sample::{Encoded, FieldType, Frames, FramesType, InputKind, Mode, Outline, Record, Sample};
use crate::transform::{Step, StepContext};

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
    /// The sample as the first step meets it.
    first_outline: Arc<Outline>,
    mode: Mode,
    pub(crate) reading: Arc<InputOptions>,
    pub(crate) uploader: Uploader,
}

#[derive(Clone)]
struct Checked {
    step: Arc<dyn Step>,
    /// Its entry in a config, or null.
    written: serde_json::Value,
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
    /// Whether a file was cut short, and was allowed to be.
    pub fn is_truncated(&self) -> bool {
        self.decoder.as_ref().is_some_and(|decoder| decoder.lock().is_truncated())
    }

    /// The times of these frames, if they are a video's.
    pub fn times(&self, indices: &[usize]) -> Result<Option<Vec<Duration>>> {
        let Some(decoder) = &self.decoder else { return Ok(None) };
        let mut source = decoder.lock();
        // Keypoints that are sampled beside a video may outlast it.
        if indices.iter().any(|&index| index >= source.frame_count()) {
            return Ok(None);
        }
        source.times(indices)
    }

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

    pub fn sharing(self) -> Sharing {
        match self {
            Self { count: 1, .. } => Sharing::Nothing,
            Self { share_frames: false, .. } => Sharing::Decode,
            Self { share_frames: true, .. } => Sharing::Frames,
        }
    }
}

impl Pipeline {
    /// An empty pipeline to add steps to.
    pub fn builder() -> PipelineBuilder {
        PipelineBuilder::default()
    }

    /// This pipeline, with its tensors delivered on `device`. To a GPU, frames travel as bytes and are
    /// normalised there, which moves a value by at most half a level of 255.
    #[must_use]
    pub fn device(self, device: impl std::borrow::Borrow<candle_core::Device>) -> Self {
        Self { uploader: Uploader::to(device.borrow()), ..self }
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

    /// The first step of this type, such as a config's [`Pba`](crate::transform::Pba).
    pub fn step<S: Step>(&self) -> Option<&S> {
        self.steps().find_map(|step| (step as &dyn std::any::Any).downcast_ref())
    }

    /// Makes one sample, with no batch dimension. The same seed gives the same sample.
    pub fn run(&self, record: impl Into<Record>, seed: impl Into<Seed>) -> Result<Output> {
        let record = record.into();
        self.open(&record)
            .and_then(|(sample, _)| self.run_opened(sample, seed.into()))
            .map_err(|error| error.at(&record.input))
    }

    /// Like [`run`](Self::run), for a record that is already [open](Self::open).
    pub(crate) fn run_opened(&self, sample: Sample, seed: Seed) -> Result<Output> {
        Output::render(self.apply_steps(sample, seed, 1)?.remove(0), &self.uploader)
    }

    /// The record as the first step meets it, and its decoder if it has one.
    pub(crate) fn open(&self, record: &Record) -> Result<(Sample, Option<Arc<Encoded>>)> {
        self.reading.open(record)
    }

    /// This pipeline with some steps doing nothing, and the others drawing as before.
    #[cfg(feature = "image")]
    pub(crate) fn without_steps(&self, names: &[&str]) -> Self {
        let keep = |checked: &Checked| match names.contains(&checked.step.name()) {
            true => Checked { step: Arc::new(skipped::Skipped), ..checked.clone() },
            false => checked.clone(),
        };
        Self { steps: self.steps.iter().map(keep).collect(), ..self.clone() }
    }

    /// The steps through which another seed may read other frames.
    pub(crate) fn random_samplers(&self) -> impl Iterator<Item = &dyn Step> {
        let random =
            self.steps.iter().filter(|checked| checked.outline.step_samples && checked.outline.step_draws);
        random.map(|checked| checked.step.as_ref())
    }

    /// The sample after the last step.
    pub(crate) fn final_outline(&self) -> &Outline {
        self.steps.last().map_or(&self.first_outline, |last| &last.outline)
    }

    /// What the model's input will be, if it is frames, and its name.
    pub(crate) fn final_frames(&self) -> Option<(&str, &FramesType)> {
        match self.final_outline().fields.iter().find(|(_, field)| !matches!(field, FieldType::Label))? {
            (name, FieldType::Frames(frames)) => Some((name, frames)),
            _ => None,
        }
    }

    /// The largest short side that the steps are known to give frames of this size.
    pub(crate) fn largest_short_side(&self, size: Size) -> Option<usize> {
        let mut outline = Outline::clone(&self.first_outline);
        let sampler =
            self.steps.iter().position(|checked| checked.outline.step_samples).map_or(0, |at| at + 1);
        self.steps[..sampler].iter().try_for_each(|checked| checked.step.check(&mut outline)).ok()?;
        outline.set_size(Some(size)).ok()?;
        let sides = self.steps[sampler..]
            .iter()
            .map_while(|checked| checked.step.check(&mut outline).and_then(|()| outline.size()).ok());
        sides.flatten().map(Size::short_side).max()
    }

    /// Opens the record and runs the steps. The caller adds the record's name to an error.
    pub(crate) fn plan(&self, record: &Record, seed: Seed, repeats: u32) -> Result<Planned> {
        let start = Instant::now();
        let (sample, decoder) = self.reading.open(record)?;
        let opening_time = start.elapsed();

        Ok(Planned { samples: self.apply_steps(sample, seed, repeats)?, opening_time, decoder })
    }

    fn apply_steps(&self, sample: Sample, seed: Seed, repeats: u32) -> Result<Vec<Sample>> {
        let mut samples = vec![sample; repeats as usize];
        for (number, checked) in self.steps.iter().enumerate() {
            let is_sampler = checked.outline.step_samples;
            let shares_draws = is_sampler && seed.sharing == Sharing::Frames;
            for (repeat, sample) in (seed.repeat..).zip(&mut samples) {
                let seed = Seed { repeat: if shares_draws { 0 } else { repeat }, ..seed };
                apply(checked.step.as_ref(), sample, StepContext::new(seed, number, self.mode))
                    .map_err(|error| error.at(step_name(number, checked.step.as_ref())))?;
            }
            // A lone repeat that is replayed goes this way too, so that it rounds as it did in its batch.
            if is_sampler && seed.sharing != Sharing::Nothing {
                let mut drawn: Vec<_> = samples.iter_mut().flat_map(Sample::frames_to_decode).collect();
                Frames::decode_together(&mut drawn)?;
            }
        }
        Ok(samples)
    }

    /// Each step, with its entry in a config, or null if it was made in code.
    pub(crate) fn steps_as_written(&self) -> impl Iterator<Item = (&dyn Step, &serde_json::Value)> {
        self.steps.iter().map(|checked| (checked.step.as_ref(), &checked.written))
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.steps.iter().map(|checked| checked.step.name())).finish()
    }
}

fn step_name(number: usize, step: &dyn Step) -> crate::Place {
    crate::Place::Step { number: number + 1, name: step.name().to_owned() }
}

fn apply(step: &dyn Step, sample: &mut Sample, mut context: StepContext) -> Result<()> {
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

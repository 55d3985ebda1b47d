//! A checked list of steps, and running it.

mod builder;
mod clip;
mod dry_run;
mod explain;
mod finish;
mod image_cache;
mod open;
mod output;
mod promises;
#[cfg(feature = "image")]
mod skipped;
#[cfg(test)]
mod tests;
mod windows;

use std::sync::Arc;

pub use builder::PipelineBuilder;
pub use clip::Clip;
pub(crate) use explain::flow_style;
pub(crate) use finish::{FieldValues, FinishedField};
use open::InputOptions;
pub(crate) use open::VideoOpener;
pub use output::Output;
use promises::Promises;
pub(crate) use promises::catching_panics;
pub use windows::{Window, Windows};

use crate::device::Uploader;
use crate::error::Result;
use crate::geometry::Size;
use crate::random::{Seed, Sharing};
use crate::sample::{FieldType, Frames, FramesType, InputKind, Mode, Outline, Record, Sample};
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
    /// The name of the field that a model takes.
    model_input: Arc<str>,
    pub(crate) input_options: Arc<InputOptions>,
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

/// How many augmentations to make of one decoded record.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) struct Repeats {
    pub count: u32,
    /// Whether they all show the same frames.
    pub share_frames: bool,
}

impl Repeats {
    pub const ONCE: Self = Self {
        count: 1,
        share_frames: false,
    };

    pub fn sharing(self) -> Sharing {
        match self {
            Self { count: 1, .. } => Sharing::Nothing,
            Self {
                share_frames: false,
                ..
            } => Sharing::Decode,
            Self {
                share_frames: true, ..
            } => Sharing::Frames,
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
        Self {
            uploader: Uploader::to(device.borrow()),
            ..self
        }
    }

    /// What the pipeline is for.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// What the pipeline reads.
    pub fn input_kind(&self) -> InputKind {
        self.input_options.kind
    }

    /// The name of the field that is the model's input.
    pub fn model_input(&self) -> &str {
        &self.model_input
    }

    /// How the pipeline reads pose files. A data set of them takes the same options.
    pub fn pose_options(&self) -> &crate::PoseOptions {
        &self.input_options.pose
    }

    /// The steps, in order.
    pub fn steps(&self) -> impl Iterator<Item = &dyn Step> {
        self.steps.iter().map(|checked| checked.step.as_ref())
    }

    /// The first step of this type, such as a config's [`Pba`](crate::transform::Pba).
    pub fn step<S: Step>(&self) -> Option<&S> {
        self.steps()
            .find_map(|step| (step as &dyn std::any::Any).downcast_ref())
    }

    /// Makes one sample, with no batch dimension. The same seed gives the same sample.
    pub fn run(&self, record: impl Into<Record>, seed: impl Into<Seed>) -> Result<Output> {
        let record = record.into();
        let output = self
            .open(&record)
            .and_then(|sample| self.run_opened(sample, seed.into()));
        output.map_err(|error| error.at(&record.input))
    }

    /// Like [`run`](Self::run), for a record that is already [open](Self::open).
    pub(crate) fn run_opened(&self, sample: Sample, seed: Seed) -> Result<Output> {
        let planned = self.plan(sample, seed, 1)?.remove(0);
        let finished = self.finish(planned, self.uploader.is_remote(), |_| Ok(None))?;
        Output::new(finished, &self.uploader)
    }

    /// The record as the first step meets it. The caller adds the record's name to an error.
    pub(crate) fn open(&self, record: &Record) -> Result<Sample> {
        self.open_with(record, &|origin| self.input_options.open_video(origin))
    }

    /// Like [`open`](Self::open), with another source in the place of a video's decoder.
    pub(crate) fn open_with(&self, record: &Record, open_video: &VideoOpener) -> Result<Sample> {
        self.input_options.open(record, open_video)
    }

    /// This pipeline with some steps doing nothing, and the others drawing as before.
    #[cfg(feature = "image")]
    pub(crate) fn without_steps(&self, names: &[&str]) -> Self {
        let keep = |checked: &Checked| match names.contains(&checked.step.name()) {
            true => Checked {
                step: Arc::new(skipped::Skipped),
                ..checked.clone()
            },
            false => checked.clone(),
        };
        Self {
            steps: self.steps.iter().map(keep).collect(),
            ..self.clone()
        }
    }

    /// Whether another seed may give another sample.
    pub(crate) fn draws(&self) -> bool {
        self.steps.iter().any(|checked| checked.outline.step.draws)
    }

    /// The steps through which another seed may read other frames.
    pub(crate) fn random_samplers(&self) -> impl Iterator<Item = &dyn Step> {
        let random = self
            .steps
            .iter()
            .filter(|checked| checked.outline.step.samples && checked.outline.step.draws);
        random.map(|checked| checked.step.as_ref())
    }

    /// The sample after the last step.
    pub(crate) fn final_outline(&self) -> &Outline {
        self.steps
            .last()
            .map_or(&self.first_outline, |last| &last.outline)
    }

    /// What the model's input will be, if it is frames.
    pub(crate) fn final_frames(&self) -> Option<&FramesType> {
        match self.final_outline().fields.get(&self.model_input) {
            Ok(FieldType::Frames(frames)) => Some(frames),
            _ => None,
        }
    }

    /// The largest short side that the steps are known to give frames of this size.
    pub(crate) fn largest_short_side(&self, size: Size) -> Option<usize> {
        let mut outline = Outline::clone(&self.first_outline);
        let after_sampler = self
            .steps
            .iter()
            .position(|checked| checked.outline.step.samples)
            .map_or(0, |at| at + 1);
        for checked in &self.steps[..after_sampler] {
            checked.step.check(&mut outline).ok()?;
        }
        outline.set_size(Some(size)).ok()?;
        let sizes = self.steps[after_sampler..].iter().map_while(|checked| {
            checked
                .step
                .check(&mut outline)
                .and_then(|()| outline.size())
                .ok()
        });
        sizes.flatten().map(Size::short_side).max()
    }

    /// Runs the steps on `repeats` copies of an open sample. No built-in step reads a pixel for this.
    pub(crate) fn plan(&self, sample: Sample, seed: Seed, repeats: u32) -> Result<Vec<Sample>> {
        let mut promises = Promises::new(&sample, &self.first_outline);
        let mut samples = vec![sample; repeats as usize];
        for (number, checked) in self.steps.iter().enumerate() {
            let step = checked.step.as_ref();
            let is_sampler = checked.outline.step.samples;
            let shares_draws = is_sampler && seed.sharing == Sharing::Frames;
            for (repeat, sample) in (seed.repeat..).zip(&mut samples) {
                let seed = Seed {
                    repeat: if shares_draws { 0 } else { repeat },
                    ..seed
                };
                let context = StepContext::new(seed, number, self.mode);
                let applied = promises.apply(step, &checked.outline, sample, context);
                applied.map_err(|error| error.at(step_name(number, step)))?;
            }
            // A lone repeat that is replayed goes this way too, so that it rounds as it did in its batch.
            if is_sampler && seed.sharing != Sharing::Nothing {
                let mut drawn: Vec<_> = samples
                    .iter_mut()
                    .flat_map(Sample::frames_to_decode)
                    .collect();
                Frames::decode_together(&mut drawn);
            }
        }
        Ok(samples)
    }

    /// Each step, with its entry in a config, or null if it was made in code.
    pub(crate) fn steps_as_written(&self) -> impl Iterator<Item = (&dyn Step, &serde_json::Value)> {
        self.steps
            .iter()
            .map(|checked| (checked.step.as_ref(), &checked.written))
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list()
            .entries(self.steps.iter().map(|checked| checked.step.name()))
            .finish()
    }
}

fn step_name(number: usize, step: &dyn Step) -> crate::Place {
    crate::Place::Step {
        number: number + 1,
        name: step.name().to_owned(),
    }
}

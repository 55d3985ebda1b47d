use std::any::Any;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::Keyed;
use crate::error::Result;
use crate::random::{Generator, Seed};
use crate::sample::{InputKind, Mode, Outline, Sample};

/// One step of a pipeline. Implement it to add your own.
///
/// [`check`](Self::check) declares on an [`Outline`] what the step does, and [`apply`](Self::apply) does
/// it to a [`Sample`]. A debug build fails a sample on which the two disagree.
///
/// | To | In `apply` | In `check` |
/// |---|---|---|
/// | Draw at random | [`StepContext::generator`] | [`Outline::draws_if`] |
/// | Choose frames | [`Sample::select_clips`] | [`Outline::sample_clips`] |
/// | Drop, repeat or reorder a clip's frames | [`Frames::select_in_clips`](crate::Frames::select_in_clips) | [`FramesType::set_clip_len`](crate::FramesType::set_clip_len) |
/// | Crop, pad, resize or mirror | [`Sample::window`], [`Sample::resize`], [`Sample::mirror`] | [`Outline::set_size`] |
/// | Scale and shift values | [`Frames::map_values`](crate::Frames::map_values) | |
/// | Do anything else to the pixels | [`Frames::edit`](crate::Frames::edit), [`Frames::edit_clips`](crate::Frames::edit_clips) | [`Outline::renders`], and what changes on [`Outline::frames`] |
/// | Add a field | [`Sample::insert`], [`Sample::insert_views`] | [`Outline::insert`] |
/// | Learn where the frames are from | [`Sample::path`], [`Sample::rate`], [`Sample::frame_times`] | |
///
/// Only an edit touches pixels. All the rest is folded into the one pass that renders the sample.
/// `apply` may run more than once for a sample, and on blank frames for `explain`, so it should have
/// no effect but on its sample.
///
/// ```
/// use clipwick::candle::{DType, Device, Tensor};
/// use clipwick::transform::{Step, StepContext, VideoToTensor};
/// use clipwick::{Clip, Outline, Result, Sample};
///
/// /// Replaces each clip by the differences between its neighbouring frames.
/// struct Differences;
///
/// impl Step for Differences {
///     fn check(&self, outline: &mut Outline) -> Result<()> {
///         outline.renders();
///         let frames = outline.frames()?;
///         frames.set_clip_len(frames.clip_len().map(|len| len - 1));
///         Ok(())
///     }
///
///     fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
///         sample.frames_mut()?.edit_clips(|clips| {
///             let len = clips.dim(1)? - 1;
///             clips.narrow(1, 1, len)? - clips.narrow(1, 0, len)?
///         })
///     }
/// }
///
/// let frames = Tensor::ones((8, 32, 32, 3), DType::U8, &Device::Cpu)?;
/// let clip = Clip::thwc(&frames)?.apply(&VideoToTensor)?.apply(&Differences)?;
/// assert_eq!(clip.to_tensor()?.dims(), [3, 7, 32, 32]);
/// # Ok::<(), clipwick::Error>(())
/// ```
///
/// To use it from a config, add it to a [`Registry`](crate::Registry).
pub trait Step: Any + Send + Sync {
    /// Checks the parameters and what the step needs, and notes in `outline` what it changes.
    /// This runs when a pipeline is built, before any file is opened.
    fn check(&self, outline: &mut Outline) -> Result<()>;

    /// Changes one sample. Draw only from [`StepContext::generator`], so that runs can be repeated.
    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()>;

    /// The name in messages.
    fn name(&self) -> &str {
        let path = std::any::type_name::<Self>()
            .split('<')
            .next()
            .unwrap_or_default();
        path.rsplit("::").next().unwrap_or(path)
    }

    /// The parameters, for `explain` and so that a saved loader state notices when they change.
    ///
    /// If this is null, a state notes the step's keys in its config. A step that is made in code
    /// has none, so give here whatever decides its result.
    fn parameters(&self) -> Value {
        Value::Null
    }

    /// The kind of input that this step shows the pipeline to be for, if it does.
    fn input_kind(&self) -> Option<InputKind> {
        None
    }

    /// This step, reading the field `input` and writing the field `output`.
    fn keys(self, input: &str, output: &str) -> Keyed
    where
        Self: Sized,
    {
        Keyed::new(
            Arc::new(self),
            Some(input.to_owned()),
            Some(output.to_owned()),
        )
    }
}

pub(crate) fn parameters_by_name(step: &dyn Step) -> Map<String, Value> {
    match step.parameters() {
        Value::Object(map) => map,
        Value::Null => Map::new(),
        // A custom step may describe itself by a number or a list.
        other => Map::from_iter([("value".to_owned(), other)]),
    }
}

/// What a step may know besides its sample.
#[derive(Debug)]
pub struct StepContext {
    seed: Seed,
    stream: u64,
    mode: Mode,
    generator: Option<Generator>,
}

impl StepContext {
    pub(crate) fn new(seed: Seed, step: usize, mode: Mode) -> Self {
        Self {
            seed,
            stream: step as u64,
            mode,
            generator: None,
        }
    }

    /// This step's own generator for this sample. It implements `rand::Rng`.
    pub fn generator(&mut self) -> &mut Generator {
        self.generator
            .get_or_insert_with(|| self.seed.generator(self.stream))
    }

    pub(crate) fn has_drawn(&self) -> bool {
        self.generator.is_some()
    }

    /// The context of another sample in the same epoch.
    pub(crate) fn reseeded(&self) -> Self {
        let seed = Seed {
            position: !self.seed.position,
            ..self.seed
        };
        Self {
            seed,
            generator: None,
            ..*self
        }
    }

    /// A generator that is the same for every sample of the run.
    pub(crate) fn generator_of_the_run(&self) -> Generator {
        Seed {
            retry: u32::MAX,
            ..self.seed.run.into()
        }
        .generator(self.stream)
    }

    /// The epoch, from 0.
    pub fn epoch(&self) -> u64 {
        self.seed.epoch
    }

    /// What the pipeline is for.
    pub fn mode(&self) -> Mode {
        self.mode
    }
}

use std::any::Any;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::Keyed;
use crate::error::Result;
use crate::random::{Generator, Seed};
use crate::sample::{InputKind, Mode, Outline, Sample};

/// One step of a pipeline. Implement it to add your own; `examples/custom_step.rs` shows how.
pub trait Step: Any + Send + Sync {
    /// Checks the parameters and what the step needs, and notes in `outline` what it changes.
    /// This runs when a pipeline is built, before any file is opened.
    fn check(&self, outline: &mut Outline) -> Result<()>;

    /// Changes one sample. Draw only from [`StepContext::generator`], so that runs can be repeated.
    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()>;

    /// The name in messages.
    fn name(&self) -> &str {
        let path = std::any::type_name::<Self>().split('<').next().unwrap_or_default();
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
        Keyed::new(Arc::new(self), Some(input.to_owned()), Some(output.to_owned()))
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
        Self { seed, stream: step as u64, mode, generator: None }
    }

    /// This step's own generator for this sample. It implements `rand::Rng`.
    pub fn generator(&mut self) -> &mut Generator {
        self.generator.get_or_insert_with(|| self.seed.generator(self.stream))
    }

    /// A generator that is the same for every sample of the run.
    pub(crate) fn generator_of_the_run(&self) -> Generator {
        Seed { retry: u32::MAX, ..self.seed.run.into() }.generator(self.stream)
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

use std::any::Any;
use std::sync::Arc;

use serde_json::Value;

use super::{Step, StepContext};
use crate::error::Result;
use crate::sample::{Field, Frames, InputKind, Outline, Sample, Slots, Slotted};

/// A step that works on fields of its own choosing. See [`Step::keys`].
pub struct Keyed {
    step: Arc<dyn Step>,
    input: Option<String>,
    output: Option<String>,
}

impl Keyed {
    /// What the input and the output are called among a step's parameters.
    pub(crate) const KEYS: [&str; 2] = ["input_key", "output_key"];

    /// A key that is left out means the sample's main field.
    pub(crate) fn new(step: Arc<dyn Step>, input: Option<String>, output: Option<String>) -> Self {
        Self {
            step,
            input,
            output,
        }
    }

    /// The step without any keys that it was given, to learn its type.
    pub(crate) fn unwrapped(step: &dyn Step) -> &dyn Any {
        match (step as &dyn Any).downcast_ref::<Self>() {
            Some(keyed) => Self::unwrapped(keyed.step.as_ref()),
            None => step,
        }
    }

    /// Copies the input to the output, and aims steps at that.
    fn aim<T: Slotted>(
        &self,
        fields: &mut Slots<T>,
        before_copy: impl FnOnce(&mut T),
    ) -> Result<()> {
        let input = match &self.input {
            Some(name) => fields.id(name)?,
            None => fields.main(),
        };
        let output = match &self.output {
            Some(name) => name.clone(),
            None => fields.slot(fields.main())?.name.clone(),
        };
        let mut target = input;
        if fields.slot(input)?.name != output {
            let source = fields.value_mut(input)?;
            before_copy(source);
            let copy = source.clone();
            target = fields.insert(&output, copy);
        }
        fields.aim_at(target);
        Ok(())
    }
}

impl Step for Keyed {
    fn check(&self, outline: &mut Outline) -> Result<()> {
        self.aim(&mut outline.fields, |_| ())?;
        self.step.check(outline)?;
        outline.fields.aim_at(outline.fields.main());
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        self.aim(&mut sample.fields, |field| {
            // Two fields would otherwise each decode the same frames.
            if let Field::Frames(frames) = field
                && frames.would_decode()
            {
                Frames::decode_together(&mut [frames]);
            }
        })?;
        self.step.apply(sample, context)?;
        sample.fields.aim_at(sample.fields.main());
        Ok(())
    }

    fn input_kind(&self) -> Option<InputKind> {
        self.step.input_kind()
    }

    fn name(&self) -> &str {
        self.step.name()
    }

    fn parameters(&self) -> Value {
        let mut parameters = super::step::parameters_by_name(self.step.as_ref());
        for (key, name) in Self::KEYS.into_iter().zip([&self.input, &self.output]) {
            parameters.extend(name.as_deref().map(|name| (key.to_owned(), name.into())));
        }
        parameters.into()
    }
}

impl std::fmt::Debug for Keyed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Keyed({}, from {:?} to {:?})",
            self.step.name(),
            self.input,
            self.output
        )
    }
}

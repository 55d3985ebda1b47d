//! Applying a step, and in debug builds holding it to what its `check` said.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Error, Result, bail, ensure};
use crate::sample::{Field, Outline, Sample};
use crate::transform::{Step, StepContext};

/// Follows one sample through its steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Promises {
    /// False once the sample is other than the outline through no fault of a `check`.
    are_binding: bool,
}

impl Promises {
    /// A tensor may bring other channels or axes than the pipeline was checked for.
    pub fn new(sample: &Sample, outline: &Outline) -> Self {
        Self {
            are_binding: cfg!(debug_assertions) && outline.mismatch(sample).is_none(),
        }
    }

    /// `promised` is the outline as the step's `check` left it.
    pub fn apply(
        &mut self,
        step: &(impl Step + ?Sized),
        promised: &Outline,
        sample: &mut Sample,
        mut context: StepContext,
    ) -> Result<()> {
        if !cfg!(debug_assertions) {
            return catching_panics(|| step.apply(sample, &mut context));
        }
        let mut before = sample.clone();
        catching_panics(|| step.apply(sample, &mut context))?;

        // An edit that is not declared has made no promise about its result.
        if sample.has_more_edits_than(&before) && !promised.step.renders {
            self.are_binding = false;
        }
        if self.are_binding
            && let Some(mismatch) = promised.mismatch(sample)
        {
            bail!(config, "its `check` and its `apply` disagree: {mismatch}");
        }
        // A draw between equal bounds changes nothing, so only a result that follows the seed counts.
        if context.has_drawn() && !promised.step.draws {
            catching_panics(|| step.apply(&mut before, &mut context.reseeded()))?;
            ensure!(
                have_equal_fields(&before, sample)?,
                config,
                "draws at random, but its `check` does not say so with `Outline::draws_if`"
            );
        }
        Ok(())
    }
}

fn have_equal_fields(one: &Sample, other: &Sample) -> Result<bool> {
    for (name, field) in one.fields.iter() {
        if !Field::equals(field, other.fields.get(name)?)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Turns a panic in users' code into an error, so that it cannot take a worker down.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Err(Error::system(format_args!(
            "panicked: {}",
            message.unwrap_or("with no message")
        )))
    })
}

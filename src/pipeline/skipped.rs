use crate::error::Result;
use crate::sample::{Outline, Sample};
use crate::transform::{Step, StepContext};

/// Holds the place of a step that is left out, since the later steps' draws depend on their places.
pub(super) struct Skipped;

impl Step for Skipped {
    fn check(&self, _: &mut Outline) -> Result<()> {
        Ok(())
    }

    fn apply(&self, _: &mut Sample, _: &mut StepContext) -> Result<()> {
        Ok(())
    }
}

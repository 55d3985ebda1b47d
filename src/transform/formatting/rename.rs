use crate::transform::NameMap;
use crate::transform::prelude::*;

step! {
    /// Renames fields and metadata. A name that is missing is skipped.
    Rename(
        /// Old names and their new names, in the order of renaming.
        mapping: NameMap,
    ) {
        /// Pass over a new name that is taken, instead of failing.
        skip_taken: bool = false,
    }
}

impl Step for Rename {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        self.mapping.0.iter().try_for_each(|(old, new)| {
            if self.skip_taken && outline.fields.has(new) {
                Ok(())
            } else {
                outline.fields.rename(old, new)
            }
        })
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        for (old, new) in &self.mapping.0 {
            if self.skip_taken && (sample.fields.has(new) || sample.meta.contains_key(new)) {
                continue;
            }
            sample.fields.rename(old, new)?;
            if let Some(value) = sample.meta.shift_remove(old) {
                ensure!(
                    !sample.meta.contains_key(new),
                    bad_sample,
                    "cannot rename `{old}` to `{new}`, which already exists"
                );
                sample.meta.insert(new.clone(), value);
            }
        }
        Ok(())
    }
}

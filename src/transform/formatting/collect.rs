use crate::transform::prelude::*;

step! {
    /// Keeps only the named fields. The first that is neither the label nor boxes is the model's input.
    Collect(
        /// The fields to keep, in order.
        keys: Vec<String>,
    ) {
        /// The metadata to keep, each of which must exist. If unset, all of it stays.
        meta_keys: Option<Vec<String>> = None,
        /// Pass over keys that name no field, instead of failing.
        skip_missing: bool = false,
    }
}

impl Step for Collect {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        outline.fields.keep(&self.keys, self.skip_missing)
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        if let Some(keys) = &self.meta_keys {
            if let Some(missing) = keys.iter().find(|key| !sample.meta.contains_key(*key)) {
                bail!(bad_sample, "the sample has no metadata `{missing}`");
            }
            sample.meta.retain(|key, _| keys.contains(key));
        }
        sample.fields.keep(&self.keys, self.skip_missing)
    }
}

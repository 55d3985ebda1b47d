use crate::sample::{Field, FieldType, Progress};
use crate::transform::prelude::*;

step! {
    /// Reorders dimensions.
    Transpose(
        /// Dimension `k` of the output is dimension `order[k]` of the input.
        order: Vec<usize>,
    ) {}
}

impl Step for Transpose {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        match outline.fields.target_mut()? {
            FieldType::Frames(frames) => {
                (frames.layout, frames.progress) =
                    (frames.layout.permuted(&self.order)?, Progress::Formatted)
            }
            FieldType::Boxes | FieldType::Metadata => {}
            other => *other = FieldType::Tensor(None),
        }
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        match sample.fields.target_mut()? {
            Field::Frames(frames) => frames.layout = frames.layout.permuted(&self.order)?,
            other => {
                let Some(tensor) = other
                    .to_tensor()?
                    .and_then(|tensor| tensor.permute(self.order.as_slice()).ok())
                else {
                    bail!(
                        config,
                        "`order` must name each of the field's dimensions once, but is {:?}",
                        self.order
                    );
                };
                *other = Field::Tensor {
                    tensor: tensor.contiguous()?,
                    has_views: other.has_views() && self.order[0] == 0,
                };
            }
        }
        Ok(())
    }
}

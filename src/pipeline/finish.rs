//! From a planned sample to its tensors, for [`Pipeline::run`] and the loader alike.

use candle_core::Tensor;

use super::Pipeline;
use crate::device::DeviceNormalize;
use crate::error::Result;
use crate::sample::{Field, Label, Meta, Pending, Sample};

/// A sample whose plans have been executed.
pub(crate) struct FinishedSample {
    /// The model's input comes first.
    pub fields: Vec<FinishedField>,
    /// What is left to do to the input, if it is still u8.
    pub normalize: Option<DeviceNormalize>,
    pub label: Option<NamedLabel>,
    pub meta: Meta,
    pub frame_indices: Vec<usize>,
    pub first_frame: usize,
}

pub(crate) struct NamedLabel {
    pub name: String,
    pub label: Label,
}

pub(crate) struct FinishedField {
    pub name: String,
    pub values: FieldValues,
    /// Whether the first dimension counts views.
    pub has_views: bool,
    /// Whether the first dimension counts boxes.
    pub is_per_box: bool,
}

pub(crate) enum FieldValues {
    Own(Tensor),
    /// Already written to this place in the batch's buffer.
    InBatch(usize),
}

impl FieldValues {
    pub fn own_tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Own(tensor) => Some(tensor),
            Self::InBatch(_) => None,
        }
    }
}

impl Pipeline {
    /// Leaves the model's input as u8 if it fits, and gives what is left to do.
    pub(crate) fn defer_input(&self, sample: &mut Sample) -> Result<Option<DeviceNormalize>> {
        let input = sample.fields.id(&self.model_input)?;
        match sample.fields.value_mut(input)? {
            Field::Frames(frames) => Ok(frames.defer_values()),
            _ => Ok(None),
        }
    }

    /// Executes every field's plan. `write_input` may put the model's input straight into a batch,
    /// and then gives its place there.
    pub(crate) fn finish(
        &self,
        mut sample: Sample,
        sends_bytes: bool,
        write_input: impl Fn(&dyn Pending) -> Result<Option<usize>>,
    ) -> Result<FinishedSample> {
        let input = sample.fields.id(&self.model_input)?;
        let normalize = if sends_bytes {
            self.defer_input(&mut sample)?
        } else {
            None
        };
        let mut slots = sample.fields.into_slots();
        slots.sort_by_key(|slot| slot.id != input);

        let mut fields = Vec::new();
        let mut named_label = None;
        for slot in slots {
            let field = slot.value;
            if let Field::Label(Some(label)) = field {
                label.check()?;
                named_label = Some(NamedLabel {
                    name: slot.name,
                    label,
                });
                continue;
            }
            let place = match field.as_pending() {
                Some(pending) if slot.id == input => write_input(pending)?,
                _ => None,
            };
            let values = match place {
                Some(place) => FieldValues::InBatch(place),
                None => match field.to_tensor()? {
                    Some(tensor) => FieldValues::Own(tensor),
                    None => continue,
                },
            };
            fields.push(FinishedField {
                name: slot.name,
                values,
                has_views: field.has_views(),
                is_per_box: field.is_per_box(),
            });
        }
        crate::error::ensure!(
            fields
                .first()
                .is_some_and(|first| first.name == *self.model_input),
            config,
            "the steps left no values in `{}`",
            self.model_input
        );
        Ok(FinishedSample {
            fields,
            normalize,
            label: named_label,
            meta: sample.meta,
            frame_indices: sample.drawn,
            first_frame: sample.first_frame,
        })
    }
}

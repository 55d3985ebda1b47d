use candle_core::Tensor;

use crate::device::{Uploader, publish};
use crate::error::{Error, Result};
use crate::sample::{Field, Label, Meta, Sample};

/// One finished sample.
#[derive(Clone, Debug)]
pub struct Output {
    /// The model's input comes first.
    tensors: Vec<(String, Tensor)>,
    label: Option<Label>,
    meta: Meta,
    frame_indices: Vec<usize>,
}

impl Output {
    pub(super) fn render(sample: Sample, uploader: &Uploader) -> Result<Self> {
        let mut fields = sample.fields.into_entries();
        fields.sort_by_key(|(_, field)| matches!(field, Field::Label(_)));
        let (mut tensors, mut label) = (Vec::new(), None);
        for (name, mut field) in fields {
            let finish = field.defer_values(uploader.is_remote());
            if let Some(tensor) = field.to_tensor()? {
                let tensor = uploader.upload(&tensor)?;
                tensors.push((
                    name,
                    finish.map_or(Ok(tensor.clone()), |finish| uploader.finish(&finish, &tensor))?,
                ));
            }
            if let Field::Label(own) = field {
                label = own;
            }
        }
        publish(tensors.iter().map(|(_, tensor)| tensor))?;
        if tensors.is_empty() {
            return Err(Error::config("the steps left no field"));
        }
        Ok(Self { tensors, label, meta: sample.meta, frame_indices: sample.drawn })
    }

    /// The model's input, such as `[views, C, T, H, W]`.
    pub fn input(&self) -> &Tensor {
        &self.tensors[0].1
    }

    /// Every field by name, the model's input first. A label is a u32 scalar, or f32 `[classes]`.
    pub fn tensors(&self) -> &[(String, Tensor)] {
        &self.tensors
    }

    /// The field of this name.
    pub fn get(&self, name: &str) -> Option<&Tensor> {
        self.tensors.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    /// The label, as the steps left it.
    pub fn label(&self) -> Option<&Label> {
        self.label.as_ref()
    }

    /// The record's metadata, as the steps left it.
    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    /// The frames that the sampler drew, clip by clip.
    pub fn frame_indices(&self) -> &[usize] {
        &self.frame_indices
    }
}

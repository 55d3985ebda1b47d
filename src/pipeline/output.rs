use candle_core::Tensor;

use super::finish::{FieldValues, FinishedSample};
use crate::device::{Uploader, publish};
use crate::error::Result;
use crate::sample::{Label, Meta};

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
    pub(super) fn new(sample: FinishedSample, uploader: &Uploader) -> Result<Self> {
        let mut tensors = Vec::new();
        for field in sample.fields {
            if let FieldValues::Own(tensor) = field.values {
                tensors.push((field.name, uploader.upload(&tensor)?));
            }
        }
        if let Some(normalize) = &sample.normalize {
            let (_, input) = &mut tensors[0];
            *input = uploader.normalize(normalize, input)?;
        }
        if let Some(named) = &sample.label {
            tensors.push((
                named.name.clone(),
                uploader.upload(&named.label.to_tensor()?)?,
            ));
        }
        publish(tensors.iter().map(|(_, tensor)| tensor))?;
        let label = sample.label.map(|named| named.label);
        Ok(Self {
            tensors,
            label,
            meta: sample.meta,
            frame_indices: sample.frame_indices,
        })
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
        self.tensors
            .iter()
            .find(|entry| entry.0 == name)
            .map(|entry| &entry.1)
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

//! From finished samples to a batch.

use candle_core::{Device, Tensor};

use super::batch::{Batch, Collated};
use super::{SampleInfo, Shared};
use crate::device::BatchBuffer;
use crate::error::{Result, bail, ensure};
use crate::sample::Label;

/// How the samples of one field are put together.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum Collate {
    /// Into one tensor. All must have one shape.
    Stack,
    /// Into one tensor, after padding each to the largest in the batch.
    Pad {
        /// How many of the last dimensions may be padded, at their ends.
        dims: usize,
        /// What to pad with.
        value: f64,
    },
    /// Into a list with a tensor for each sample.
    List,
}

/// A finished sample. The model's input is its first field.
pub(super) struct Loaded {
    pub fields: Vec<(String, Value)>,
    pub has_views: bool,
    pub info: SampleInfo,
}

pub(super) enum Value {
    Own(Tensor),
    /// Already written to this place in the batch's buffer.
    InBatch(usize),
}

struct Row {
    tensors: Vec<Tensor>,
    info: SampleInfo,
}

/// One batch, or several if the samples are split by shape.
pub(super) fn collate(
    loaded: Vec<Loaded>,
    buffer: Option<BatchBuffer>,
    shared: &Shared,
) -> Result<Vec<Batch>> {
    let Some(first) = loaded.first() else { return Ok(Vec::new()) };
    let (names, has_views) =
        (first.fields.iter().map(|field| field.0.clone()).collect::<Vec<_>>(), first.has_views);
    ensure!(!names.is_empty(), config, "the steps left no field");
    let buffer = buffer.map(BatchBuffer::into_tensor).transpose()?;
    let in_place =
        loaded.iter().filter(|sample| matches!(sample.fields.first(), Some((_, Value::InBatch(_))))).count();
    let mut stacked_input = buffer.clone().filter(|buffer| buffer.dims()[0] == in_place);

    let mut rows = Vec::new();
    for sample in loaded {
        let has_same_fields = sample.fields.iter().map(|field| &field.0).eq(&names);
        ensure!(
            has_same_fields,
            config,
            "{}: this sample has other fields than the first in its batch",
            sample.info.input
        );
        let tensors = sample.fields.into_iter().map(|(_, value)| match (value, &buffer) {
            (Value::Own(tensor), _) => Ok(tensor),
            (Value::InBatch(place), Some(buffer)) => Ok(buffer.get(place)?),
            (Value::InBatch(_), None) => bail!(system, "the batch has lost its buffer"),
        });
        rows.push(Row { tensors: tensors.collect::<Result<_>>()?, info: sample.info });
    }

    let mut batches = Vec::new();
    while let Some(first) = rows.first() {
        let splits =
            |row: &Row| shared.settings.split_by_shape && row.tensors[0].dims() != first.tensors[0].dims();
        let part: Vec<Row> = rows.drain(..rows.iter().position(splits).unwrap_or(rows.len())).collect();
        let mut fields = Vec::new();
        for (field, name) in names.iter().enumerate() {
            let how = shared.settings.collation.get(name).copied().unwrap_or(Collate::Stack);
            let collated = match (how, stacked_input.take()) {
                (Collate::List, _) => {
                    Collated::List(part.iter().map(|row| row.tensors[field].clone()).collect())
                }
                (_, Some(stacked)) => Collated::Stacked(stacked),
                (_, None) => Collated::Stacked(stack(&part, field, name, how)?),
            };
            fields.push((name.clone(), collated));
        }
        let samples: Vec<SampleInfo> = part.into_iter().map(|row| row.info).collect();
        batches.push(Batch::new(fields, has_views, labels(&samples)?, samples)?);
    }
    Ok(batches)
}

fn stack(rows: &[Row], field: usize, name: &str, how: Collate) -> Result<Tensor> {
    let (padded_dims, fill) = if let Collate::Pad { dims, value } = how { (dims, value) } else { (0, 0.0) };
    let mut shape = rows[0].tensors[field].dims().to_vec();
    let fixed = shape.len().saturating_sub(padded_dims);
    for row in rows {
        let (dims, first) = (row.tensors[field].dims(), &rows[0]);
        ensure!(
            dims.len() == shape.len() && dims[..fixed] == shape[..fixed],
            config,
            "cannot stack `{name}`: {} gives {:?} and {} gives {dims:?}; crop or resize to one size, or pad when collating",
            first.info.input,
            first.tensors[field].dims(),
            row.info.input
        );
        shape.iter_mut().zip(dims).for_each(|(len, &own)| *len = own.max(*len));
    }
    let pad = |mut tensor: Tensor| {
        for dim in fixed..shape.len() {
            let mut missing = tensor.dims().to_vec();
            missing[dim] = shape[dim] - missing[dim];
            if missing[dim] > 0 {
                let filler = Tensor::full(fill as f32, missing, tensor.device())?.to_dtype(tensor.dtype())?;
                tensor = Tensor::cat(&[tensor, filler], dim)?;
            }
        }
        Ok(tensor)
    };
    Ok(Tensor::stack(
        &rows.iter().map(|row| pad(row.tensors[field].clone())).collect::<Result<Vec<_>>>()?,
        0,
    )?)
}

/// u32 `[B]`, or f32 `[B, classes]` if any sample has several. `None` if any has no label.
fn labels(samples: &[SampleInfo]) -> Result<Option<Tensor>> {
    let Some(labels) = samples.iter().map(|sample| sample.label.as_ref()).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let class_count = labels
        .iter()
        .filter_map(|label| if let Label::Several { of, .. } = label { Some(*of) } else { None })
        .max();
    Ok(Some(match class_count {
        None => Tensor::from_iter(labels.iter().flat_map(|label| label.classes()).copied(), &Device::Cpu)?,
        Some(count) => Tensor::new(
            labels.iter().map(|label| label.multi_hot(count)).collect::<Result<Vec<_>>>()?,
            &Device::Cpu,
        )?,
    }))
}

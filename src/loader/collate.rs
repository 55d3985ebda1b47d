//! From finished samples to a batch.

use candle_core::Tensor;

use super::batch::{Batch, Collated};
use super::{SampleInfo, Shared};
use crate::device::{BatchBuffer, DeviceNormalize, Users, publish};
use crate::error::{Result, bail, ensure};
use crate::sample::{BOX_FIELDS, Label};

/// How the samples of one field are put together.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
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
    /// In a cancelled epoch, any worker may be the one to drop the fields.
    pub _users: Users,
    pub fields: Vec<(String, Value)>,
    pub has_views: bool,
    /// What is left to do to the input, if it is still u8.
    pub finish: Option<DeviceNormalize>,
    pub info: SampleInfo,
}

pub(super) enum Value {
    Own(Tensor),
    /// Already written to this place in the batch's buffer.
    InBatch(usize),
}

impl Value {
    pub fn own_tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Own(tensor) => Some(tensor),
            Self::InBatch(_) => None,
        }
    }
}

struct Row {
    tensors: Vec<Tensor>,
    finish: Option<DeviceNormalize>,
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
        let mut tensors = tensors.collect::<Result<Vec<_>>>()?;
        // An input that did not fit the buffer joins the others, wherever they are by now.
        if let Some(buffer) = &buffer {
            tensors[0] = tensors[0].to_device(buffer.device())?;
        }
        rows.push(Row { tensors, finish: sample.finish, info: sample.info });
    }

    let mut batches = Vec::new();
    while let Some(first) = rows.first() {
        let splits =
            |row: &Row| shared.settings.split_by_shape && row.tensors[0].dims() != first.tensors[0].dims();
        let part: Vec<Row> = rows.drain(..rows.iter().position(splits).unwrap_or(rows.len())).collect();
        batches.push(assemble(part, stacked_input.take(), &names, has_views, shared)?);
    }
    publish(batches.iter().flat_map(Batch::tensors))?;
    Ok(batches)
}

/// `stacked_input` is the first field of all rows, if they were rendered side by side.
fn assemble(
    mut rows: Vec<Row>,
    mut stacked_input: Option<Tensor>,
    names: &[String],
    has_views: bool,
    shared: &Shared,
) -> Result<Batch> {
    let uploader = &shared.pipeline.uploader;
    let finishes = rows.iter().map(|row| row.finish.as_ref()).collect::<Option<Vec<_>>>();
    let finish = finishes.and_then(|all| DeviceNormalize::stack(&all));
    if finish.is_none() {
        // Where some samples do not fit a byte, the others are finished here to match.
        for row in &mut rows {
            if let Some(own) = row.finish.take() {
                (row.tensors[0], stacked_input) = (own.apply(&row.tensors[0])?, None);
            }
        }
    }
    let mut fields = Vec::new();
    for (field, name) in names.iter().enumerate() {
        let usual = if BOX_FIELDS.contains(&&**name) { Collate::List } else { Collate::Stack };
        let collated = match shared.settings.collation.get(name).copied().unwrap_or(usual) {
            Collate::List => Collated::List(
                rows.iter().map(|row| uploader.upload(&row.tensors[field])).collect::<Result<_>>()?,
            ),
            how => Collated::Stacked(
                uploader.upload(&stacked_input.take().map_or_else(|| stack(&rows, field, name, how), Ok)?)?,
            ),
        };
        fields.push((name.clone(), collated));
    }

    let samples: Vec<SampleInfo> = rows.into_iter().map(|row| row.info).collect();
    if let (Some(finish), Collated::Stacked(inputs)) = (finish, &mut fields[0].1) {
        *inputs = uploader.finish(&finish, inputs)?;
    }
    let labels = match &shared.settings.mixing {
        Some(mixing) => Some(mixing.apply(&mut fields, &samples, shared.pipeline.final_outline())?),
        None => {
            let labels = samples.iter().map(|sample| sample.label.as_ref()).collect::<Option<Vec<_>>>();
            Label::stack(&labels.unwrap_or_default())?
        }
    };
    let labels = labels.map(|labels| uploader.upload(&labels)).transpose()?;
    Batch::new(fields, has_views, labels, samples)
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

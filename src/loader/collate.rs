//! From finished samples to a batch.

use candle_core::Tensor;

use super::batch::{Batch, BatchField, Collated};
use super::{SampleInfo, Shared};
use crate::device::{BatchBuffer, DeviceNormalize, Users, publish};
use crate::error::{Result, bail, ensure};
use crate::pipeline::{FieldValues, FinishedField};
use crate::sample::Label;

/// How the samples of one field are put together.
#[derive(
    Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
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
    pub fields: Vec<FinishedField>,
    /// What is left to do to the input, if it is still u8.
    pub normalize: Option<DeviceNormalize>,
    pub info: SampleInfo,
}

/// One sample's tensors, in the order of the columns.
struct Row {
    tensors: Vec<Tensor>,
    normalize: Option<DeviceNormalize>,
    info: SampleInfo,
}

/// One field of every sample.
struct Column {
    name: String,
    has_views: bool,
    how: Collate,
}

impl Column {
    fn of(field: &FinishedField, shared: &Shared) -> Self {
        let usual = if field.is_per_box {
            Collate::List
        } else {
            Collate::Stack
        };
        let how = shared
            .settings
            .collation
            .get(&field.name)
            .copied()
            .unwrap_or(usual);
        Self {
            name: field.name.clone(),
            has_views: field.has_views,
            how,
        }
    }
}

impl Row {
    fn of(sample: Loaded, columns: &[Column], buffer: Option<&Tensor>) -> Result<Self> {
        let names = sample.fields.iter().map(|field| &field.name);
        ensure!(
            names.eq(columns.iter().map(|column| &column.name)),
            config,
            "{}: this sample has other fields than the first in its batch",
            sample.info.input
        );
        let mut tensors = Vec::new();
        for field in sample.fields {
            tensors.push(match (field.values, buffer) {
                (FieldValues::Own(tensor), _) => tensor,
                (FieldValues::InBatch(place), Some(buffer)) => buffer.get(place)?,
                (FieldValues::InBatch(_), None) => bail!(system, "the batch has lost its buffer"),
            });
        }
        // An input that did not fit the buffer joins the others, wherever they are by now.
        if let Some(buffer) = buffer {
            tensors[0] = tensors[0].to_device(buffer.device())?;
        }
        Ok(Self {
            tensors,
            normalize: sample.normalize,
            info: sample.info,
        })
    }
}

/// One batch, or several if the samples are split by shape.
pub(super) fn collate(
    loaded: Vec<Loaded>,
    buffer: Option<BatchBuffer>,
    shared: &Shared,
) -> Result<Vec<Batch>> {
    let Some(first) = loaded.first() else {
        return Ok(Vec::new());
    };
    let columns: Vec<Column> = first
        .fields
        .iter()
        .map(|field| Column::of(field, shared))
        .collect();
    let buffer = buffer.map(BatchBuffer::into_tensor).transpose()?;
    let in_place = loaded
        .iter()
        .filter(|sample| matches!(sample.fields[0].values, FieldValues::InBatch(_)))
        .count();
    let mut stacked_input = buffer.clone().filter(|buffer| buffer.dims()[0] == in_place);

    let mut rows = Vec::new();
    for sample in loaded {
        rows.push(Row::of(sample, &columns, buffer.as_ref())?);
    }
    let mut batches = Vec::new();
    while let Some(first) = rows.first() {
        let splits = |row: &Row| {
            shared.settings.split_by_shape && row.tensors[0].dims() != first.tensors[0].dims()
        };
        let len = rows.iter().position(splits).unwrap_or(rows.len());
        batches.push(assemble(
            rows.drain(..len).collect(),
            stacked_input.take(),
            &columns,
            shared,
        )?);
    }
    publish(batches.iter().flat_map(Batch::tensors))?;
    Ok(batches)
}

/// `stacked_input` is the first field of all rows, if they were rendered side by side.
fn assemble(
    mut rows: Vec<Row>,
    mut stacked_input: Option<Tensor>,
    columns: &[Column],
    shared: &Shared,
) -> Result<Batch> {
    let uploader = &shared.pipeline.uploader;
    let each_rows: Option<Vec<_>> = rows.iter().map(|row| row.normalize.as_ref()).collect();
    let normalize = each_rows.and_then(|all| DeviceNormalize::stack(&all));
    if normalize.is_none() {
        // Where some samples do not fit a byte, the others are normalised here to match.
        for row in &mut rows {
            if let Some(own) = row.normalize.take() {
                row.tensors[0] = own.apply(&row.tensors[0])?;
                stacked_input = None;
            }
        }
    }
    let mut fields = Vec::new();
    for (number, column) in columns.iter().enumerate() {
        let values = match (column.how, stacked_input.take()) {
            (Collate::List, _) => Collated::List(
                rows.iter()
                    .map(|row| uploader.upload(&row.tensors[number]))
                    .collect::<Result<_>>()?,
            ),
            (_, Some(stacked)) => Collated::Stacked(uploader.upload(&stacked)?),
            (how, None) => {
                Collated::Stacked(uploader.upload(&stack(&rows, number, &column.name, how)?)?)
            }
        };
        fields.push(BatchField {
            name: column.name.clone(),
            has_views: column.has_views,
            values,
        });
    }

    let samples: Vec<SampleInfo> = rows.into_iter().map(|row| row.info).collect();
    if let (Some(normalize), Collated::Stacked(inputs)) = (normalize, &mut fields[0].values) {
        *inputs = uploader.normalize(&normalize, inputs)?;
    }
    let labels = match &shared.settings.mixing {
        Some(mixing) => {
            Some(mixing.apply(&mut fields, &samples, shared.pipeline.final_outline())?)
        }
        None => {
            let labels = samples
                .iter()
                .map(|sample| sample.label.as_ref())
                .collect::<Option<Vec<_>>>();
            Label::stack(&labels.unwrap_or_default())?
        }
    };
    let labels = labels.map(|labels| uploader.upload(&labels)).transpose()?;
    Batch::new(fields, labels, samples)
}

fn stack(rows: &[Row], field: usize, name: &str, how: Collate) -> Result<Tensor> {
    let (padded_dims, fill) = if let Collate::Pad { dims, value } = how {
        (dims, value)
    } else {
        (0, 0.0)
    };
    let mut shape = rows[0].tensors[field].dims().to_vec();
    let fixed = shape.len().saturating_sub(padded_dims);
    for row in rows {
        let dims = row.tensors[field].dims();
        let first = &rows[0];
        ensure!(
            dims.len() == shape.len() && dims[..fixed] == shape[..fixed],
            config,
            "cannot stack `{name}`: {} gives {:?} and {} gives {dims:?}; crop or resize to one size, or pad when collating",
            first.info.input,
            first.tensors[field].dims(),
            row.info.input
        );
        for (len, &own) in shape.iter_mut().zip(dims) {
            *len = own.max(*len);
        }
    }
    let pad = |mut tensor: Tensor| {
        for dim in fixed..shape.len() {
            let mut missing = tensor.dims().to_vec();
            missing[dim] = shape[dim] - missing[dim];
            if missing[dim] > 0 {
                let filler = Tensor::full(fill as f32, missing, tensor.device())?
                    .to_dtype(tensor.dtype())?;
                tensor = Tensor::cat(&[tensor, filler], dim)?;
            }
        }
        Ok(tensor)
    };
    Ok(Tensor::stack(
        &rows
            .iter()
            .map(|row| pad(row.tensors[field].clone()))
            .collect::<Result<Vec<_>>>()?,
        0,
    )?)
}

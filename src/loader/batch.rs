use std::sync::Arc;
use std::time::Duration;

use candle_core::Tensor;

use crate::device::Users;
use crate::error::{Error, Result, bail, ensure, suggest};
use crate::random::Seed;
use crate::sample::{Input, Label, Meta};

/// Several samples, ready for a model.
#[derive(Clone, Debug)]
pub struct Batch {
    /// First, so that it is dropped before the tensors.
    users: Arc<Users>,
    inputs: Tensor,
    views: usize,
    fields: Vec<BatchField>,
    labels: Option<Tensor>,
    samples: Vec<SampleInfo>,
    pub(super) bad_samples: Vec<Error>,
}

#[derive(Clone, Debug)]
pub(super) struct BatchField {
    pub name: String,
    /// Whether the dimension after the batch's counts views.
    pub has_views: bool,
    pub values: Collated,
}

impl BatchField {
    fn stacked(&self) -> Result<&Tensor> {
        match &self.values {
            Collated::Stacked(tensor) => Ok(tensor),
            Collated::List(_) => bail!(
                config,
                "`{}` is collated as a list; get it with `list`",
                self.name
            ),
        }
    }

    fn folded(&self) -> Result<Tensor> {
        let stacked = self.stacked()?;
        if !self.has_views {
            return Ok(stacked.clone());
        }
        ensure!(
            stacked.rank() > 1,
            config,
            "`{}` has no dimension for its views",
            self.name
        );
        Ok(stacked.flatten_to(1)?)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Collated {
    Stacked(Tensor),
    List(Vec<Tensor>),
}

impl Collated {
    fn tensors(&self) -> &[Tensor] {
        match self {
            Self::Stacked(tensor) => std::slice::from_ref(tensor),
            Self::List(tensors) => tensors,
        }
    }
}

/// Where one sample of a batch came from. `pipeline.run(dataset.record(index)?, seed)` makes it again.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SampleInfo {
    /// The record's index in the data set.
    pub index: usize,
    /// What was read.
    pub input: Input,
    /// What its random draws came from.
    pub seed: Seed,
    /// The frames that the sampler drew, clip by clip.
    pub frame_indices: Vec<usize>,
    /// The frame that they count from. It is 0 unless the record is a part of a longer recording.
    pub first_frame: usize,
    /// For a video, when each of the drawn frames appears, counted from the file's first frame.
    pub frame_times: Option<Vec<Duration>>,
    /// The label, as the steps left it.
    pub label: Option<Label>,
    /// The metadata, as the steps left it.
    pub meta: Meta,
}

impl SampleInfo {
    pub(super) fn new(index: usize, input: Input, seed: Seed) -> Self {
        Self {
            index,
            input,
            seed,
            frame_indices: Vec::new(),
            first_frame: 0,
            frame_times: None,
            label: None,
            meta: Meta::new(),
        }
    }
}

impl Batch {
    /// The model's input is the first field.
    pub(super) fn new(
        fields: Vec<BatchField>,
        labels: Option<Tensor>,
        samples: Vec<SampleInfo>,
    ) -> Result<Self> {
        let input = &fields[0];
        let Collated::Stacked(stacked) = &input.values else {
            bail!(
                config,
                "`{}` is the model's input, so it must be stacked or padded, not listed",
                input.name
            );
        };
        let inputs = input.folded()?;
        let views = if input.has_views {
            stacked.dims()[1]
        } else {
            1
        };
        let users = Arc::new(Users::of(
            fields.iter().flat_map(|field| field.values.tensors()),
        ));
        Ok(Self {
            users,
            inputs,
            views,
            fields,
            labels,
            samples,
            bad_samples: Vec::new(),
        })
    }

    /// The model's input, with views folded into the first dimension: `[B · views, C, T, H, W]`.
    pub fn inputs(&self) -> &Tensor {
        self.users.add_this_thread();
        &self.inputs
    }

    /// One sample's input, as [`Pipeline::run`](crate::Pipeline::run) would give it.
    pub fn sample_input(&self, sample: usize) -> Result<Tensor> {
        Ok(self.field(&self.fields[0].name)?.get(sample)?)
    }

    /// How many rows of [`inputs`](Self::inputs) each sample has.
    pub fn views(&self) -> usize {
        self.views
    }

    /// u32 `[B]`, or f32 `[B, classes]` for several or mixed labels. An error on unlabelled data.
    pub fn labels(&self) -> Result<&Tensor> {
        self.users.add_this_thread();
        self.labels.as_ref().ok_or_else(|| {
            let unlabelled = self
                .samples
                .iter()
                .find(|sample| sample.label.is_none())
                .unwrap_or(&self.samples[0]);
            Error::config("the sample has no label").at(&unlabelled.input)
        })
    }

    /// Where each of the `B` samples came from. There is at least one.
    pub fn samples(&self) -> &[SampleInfo] {
        &self.samples
    }

    /// The errors of the samples that were skipped or replaced in this batch.
    pub fn bad_samples(&self) -> &[Error] {
        &self.bad_samples
    }

    /// A stacked or padded field, as `[B, …]`.
    pub fn field(&self, name: &str) -> Result<&Tensor> {
        self.find(name)?.stacked()
    }

    /// Like [`field`](Self::field), with any views folded into the first dimension as in
    /// [`inputs`](Self::inputs). This is how a model takes a second pathway.
    pub fn folded(&self, name: &str) -> Result<Tensor> {
        self.find(name)?.folded()
    }

    /// A field that is collated as a list: a tensor for each sample.
    pub fn list(&self, name: &str) -> Result<&[Tensor]> {
        match &self.find(name)?.values {
            Collated::List(tensors) => Ok(tensors),
            Collated::Stacked(_) => bail!(config, "`{name}` is stacked; get it with `field`"),
        }
    }

    /// The mean over each sample's views: from `[B · views, classes]` to `[B, classes]`.
    /// Pass probabilities for MMAction2's `prob` averaging, and logits for its `score`.
    pub fn average_views(&self, scores: &Tensor) -> Result<Tensor> {
        let rows = self.samples.len() * self.views;
        let dims = scores.dims();
        ensure!(
            dims.len() == 2 && dims[0] == rows,
            config,
            "expected scores of [{rows}, classes], but got {dims:?}"
        );
        Ok(scores
            .reshape((self.samples.len(), self.views, dims[1]))?
            .mean(1)?)
    }

    fn find(&self, name: &str) -> Result<&BatchField> {
        self.users.add_this_thread();
        self.fields
            .iter()
            .find(|field| field.name == name)
            .ok_or_else(|| {
                Error::config(format_args!(
                    "the batch has no field `{name}`; {}",
                    suggest(name, self.fields.iter().map(|field| field.name.as_str()))
                ))
            })
    }

    pub(super) fn tensors(&self) -> impl Iterator<Item = &Tensor> {
        self.fields
            .iter()
            .flat_map(|field| field.values.tensors())
            .chain(&self.labels)
    }

    pub(super) fn bytes(&self) -> usize {
        let tensors = self.fields.iter().flat_map(|field| field.values.tensors());
        tensors
            .map(|tensor| tensor.elem_count() * tensor.dtype().size_in_bytes())
            .sum()
    }
}

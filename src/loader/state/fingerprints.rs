//! Hashes of what decides the batches, and of nothing else.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::options::Options;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::loader::Shared;
use crate::loader::order::Order;
use crate::media::{ImageOptions, VideoOptions};
use crate::pipeline::{Pipeline, Repeats};
use crate::sample::{InputKind, Meta, Mode};
use crate::transform::{Keyed, Step};

/// In hexadecimal, since not every JSON reader keeps 64-bit numbers whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::loader) struct Fingerprints {
    pub(super) dataset: String,
    pub(super) pipeline: String,
    pub(super) settings: String,
}

impl Fingerprints {
    /// Stands for the hash of a data set that a fault of the machine kept from being read.
    pub const UNKNOWN: &str = "";

    /// The pipeline is hashed each time, since a policy in it may be replaced between epochs.
    pub fn of(shared: &Shared, dataset_hash: &str) -> Self {
        Self {
            dataset: dataset_hash.to_owned(),
            pipeline: hash(&describe_pipeline(&shared.pipeline)),
            settings: hash(&describe_settings(shared)),
        }
    }
}

pub(super) fn hash(value: &Value) -> String {
    format!("{:016x}", xxh3_64(value.to_string().as_bytes()))
}

/// `adapt` may rewrite each record's metadata first.
pub(super) fn hash_records(dataset: &Dataset, adapt: fn(&mut Meta)) -> Result<String> {
    let mut records = Xxh3::new();
    for index in 0..dataset.len() {
        let mut record = match dataset.record(index) {
            Ok(record) => record,
            Err(error) if error.is_system() => return Err(error),
            // The epoch reports it, when its turn comes.
            Err(_) => continue,
        };
        adapt(&mut record.meta);
        // Only the name counts, so that the data may move to another folder or machine.
        let name = record
            .input
            .path()
            .and_then(|path| path.file_name())
            .map(|name| name.to_string_lossy());
        records.update(
            json!([name, record.label, record.meta, record.boxes])
                .to_string()
                .as_bytes(),
        );
    }
    Ok(hash(&json!([dataset.len(), records.digest()])))
}

/// The options, with those that only change the speed at their defaults.
pub(super) fn deciding_video_options(options: &VideoOptions) -> VideoOptions {
    let VideoOptions {
        threads,
        index_bytes,
        ..
    } = VideoOptions::default();
    VideoOptions {
        threads,
        index_bytes,
        ..*options
    }
}

/// See [`deciding_video_options`].
pub(super) fn deciding_image_options(options: &ImageOptions) -> ImageOptions {
    ImageOptions {
        cache_bytes: ImageOptions::default().cache_bytes,
        ..options.clone()
    }
}

fn describe_pipeline(pipeline: &Pipeline) -> Value {
    use InputKind::*;
    let input = &pipeline.input_options;
    let steps: Vec<Value> = pipeline
        .steps_as_written()
        .map(|(step, written)| json!([step.name(), parameters(step, written)]))
        .collect();
    let mut description = json!({
        "steps": steps,
        "evaluation": pipeline.mode() == Mode::Evaluation,
        "input": input.kind,
        "main_key": input.main_key,
    });
    if !pipeline.has_default_model_input() {
        description["model_input"] = pipeline.model_input().into();
    }
    if matches!(input.kind, Video | VideoAndPose) {
        description["video"] = Options::of(&deciding_video_options(&input.video))
            .changed()
            .into();
    }
    if matches!(input.kind, Image | Flow | Video | VideoAndPose) {
        description["image"] = Options::of(&deciding_image_options(&input.image))
            .changed()
            .into();
    }
    if matches!(input.kind, Pose | VideoAndPose) {
        description["pose"] = Options::of(&input.pose).changed().into();
    }
    description
}

/// What a step says of itself, or else what its config gave it.
fn parameters(step: &dyn Step, written: &Value) -> Map<String, Value> {
    let mut options = Options::of_step(step);
    if options
        .values
        .keys()
        .all(|key| Keyed::KEYS.contains(&key.as_str()))
    {
        options.defaults.clear();
        for (key, value) in written.as_object().into_iter().flatten() {
            if key != "type" && !Keyed::KEYS.contains(&key.as_str()) {
                options.values.insert(key.clone(), value.clone());
            }
        }
    }
    options.changed()
}

/// Nothing can be learnt of the fields of a step that was made in code and does not describe itself.
pub(super) fn warn_of_hidden_parameters(pipeline: &Pipeline) {
    for (step, written) in pipeline.steps_as_written() {
        if size_of_val(step) > 0 && written.is_null() && step.parameters().is_null() {
            tracing::warn!(
                step = step.name(),
                "a resume cannot notice changes to this step; implement Step::parameters"
            );
        }
    }
}

fn describe_settings(shared: &Shared) -> Value {
    let mut settings = shared.settings.clone();
    if settings.repeats.count == 1 {
        settings.repeats = Repeats::ONCE;
    }
    json!({
        "order": Options::new(&shared.order, &Order::EMPTY).changed(),
        "batches": Options::of(&settings).changed(),
        "rounds_to_bytes": rounds_to_bytes(shared),
    })
}

/// Only pictures that end as floats are changed by travelling as bytes.
fn rounds_to_bytes(shared: &Shared) -> bool {
    let has_pictures = !matches!(
        shared.pipeline.input_kind(),
        InputKind::Pose | InputKind::Audio
    );
    let ends_as_floats = shared
        .pipeline
        .final_frames()
        .is_some_and(|frames| frames.dtype.is_float());
    has_pictures && ends_as_floats && shared.sends_bytes()
}

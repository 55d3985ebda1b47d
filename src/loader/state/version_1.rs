//! The hashes of a state of version 1.
//!
//! That version hashed every key of every step and option, defaults included. `version_1.json` has
//! those keys in their order, each with its default of that time, and must never change.

use serde_json::{Map, Value, json};

use super::fingerprints::{
    Fingerprints, deciding_image_options, deciding_video_options, hash, hash_records,
};
use super::options::Options;
use crate::error::{Error, Result};
use crate::loader::Shared;
use crate::loader::order::Order;
use crate::media::{ImageOptions, VideoOptions};
use crate::pipeline::Pipeline;
use crate::sample::{AVA_RATE, Meta, Mode};

/// What version 1 would have stored for this loader, given that it stored `stored` for some loader.
pub(super) fn fingerprints(shared: &Shared, stored: &Fingerprints) -> Result<Fingerprints> {
    let keys: Value =
        serde_json::from_str(include_str!("version_1.json")).map_err(Error::system)?;
    let order = with_old_keys(&Options::new(&shared.order, &Order::EMPTY), &keys["order"]);
    let batches = with_old_keys(&Options::of(&shared.settings), &keys["batches"]);

    // It hashed options that only change the speed too. They were as they are now, or most likely unset.
    let pipeline = &shared.pipeline;
    let input = &pipeline.input_options;
    let mut pipeline_hash = hash_pipeline(pipeline, &input.video, &input.image, &keys);
    if pipeline_hash != stored.pipeline {
        // Today's default had to be set then.
        let mut keys = keys.clone();
        keys["video"]["threads"] = VideoOptions::default().threads.into();
        pipeline_hash = hash_pipeline(pipeline, &input.video, &input.image, &keys);
    }
    if pipeline_hash != stored.pipeline {
        let video = deciding_video_options(&input.video);
        let image = deciding_image_options(&input.image);
        pipeline_hash = hash_pipeline(pipeline, &video, &image, &keys);
    }
    Ok(Fingerprints {
        dataset: hash_records(&shared.dataset, restore_ava_rate)?,
        pipeline: pipeline_hash,
        settings: hash(&json!([order, batches])),
    })
}

fn hash_pipeline(
    pipeline: &Pipeline,
    video: &VideoOptions,
    image: &ImageOptions,
    keys: &Value,
) -> String {
    let mut steps = Vec::new();
    for step in pipeline.steps() {
        let options = Options::of_step(step);
        let parameters = match keys["steps"].get(step.name()) {
            // A custom step may have the name of a built-in one.
            Some(old)
                if options
                    .defaults
                    .keys()
                    .all(|key| options.values.contains_key(key)) =>
            {
                with_old_keys(&options, old)
            }
            _ => step.parameters(),
        };
        steps.push(json!([step.name(), parameters]));
    }
    let input = json!({
        "kind": pipeline.input_options.kind,
        "main_key": pipeline.input_options.main_key,
        "video": with_old_keys(&Options::of(video), &keys["video"]),
        "pose": with_old_keys(&Options::of(&pipeline.input_options.pose), &keys["pose"]),
        "image": with_old_keys(&Options::of(image), &keys["image"]),
    });
    hash(&json!([steps, pipeline.mode() == Mode::Evaluation, input]))
}

/// The old keys and defaults, with whatever is set now. A newer key that is set changes the hash.
fn with_old_keys(options: &Options, old: &Value) -> Value {
    let mut values: Map<String, Value> = old.as_object().cloned().unwrap_or_default();
    values.extend(options.changed());
    values.into()
}

/// Version 1 gave AVA's videos the rate of its folders.
fn restore_ava_rate(meta: &mut Meta) {
    let is_ava_video = meta.keys().eq([
        "video_id",
        "timestamp",
        "timestamp_start",
        "start_index",
        "timestamp_end",
    ]);
    if is_ava_video
        && let (Some(start), Some(end)) = (
            meta["timestamp_start"].as_f64(),
            meta["timestamp_end"].as_f64(),
        )
    {
        meta.shift_remove("timestamp_end");
        meta.shift_insert(3, "fps".to_owned(), AVA_RATE.into());
        meta.insert(
            "total_frames".to_owned(),
            (((end - start) * AVA_RATE) as u64).into(),
        );
    }
}

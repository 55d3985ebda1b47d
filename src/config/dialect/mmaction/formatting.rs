use serde_json::{Value, json};

use super::super::ForeignStep;
use super::{Family, Translation, same};
use crate::error::Result;

pub(super) const STEPS: &[Translation] = &[
    ("Normalize", normalize),
    ("FormatShape", format_shape),
    ("Rename", |step, _| same(step, &["mapping"])),
    ("ToTensor", |step, _| fields(step)),
    ("ToDataContainer", to_data_container),
    ("LoadAudioFeature", |step, _| {
        // A missing file is an error here, so nothing is ever padded in its place.
        step.ignore(&["pad_method"]);
        same(step, &[])
    }),
    ("AudioFeatureSelector", |step, _| {
        same(step, &["fixed_length"])
    }),
    ("FormatAudioShape", |step, _| same(step, &["input_format"])),
    ("Transpose", transpose),
    ("ImageToTensor", image_to_tensor),
    ("Collect", collect),
    ("PackActionInputs", pack_action_inputs),
];

fn format_shape(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
    family.has_frames = true;
    if family.has_frames_and_keypoints && family.has_heatmaps {
        step.emit(
            "FormatShape",
            json!({"input_key": "heatmap_imgs", "output_key": "heatmap_imgs"}),
            &["input_format", "collapse"],
        );
    }
    same(step, &["input_format", "collapse"])
}

fn normalize(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    let mean = step.required("mean")?;
    let std = step.required("std")?;
    let reverses = step.or("to_bgr", false)?;
    emit_normalize(step, mean, std, reverses, None);
    step.only("adjust_magnitude", false)
}

pub(super) fn emit_normalize(
    step: &mut ForeignStep,
    mean: Vec<f64>,
    std: Vec<f64>,
    reverses: bool,
    key: Option<&str>,
) {
    // Stacked flow lists its statistics once for each frame.
    let [mean, std] = [mean, std].map(|values| {
        if values.len() > 3 && values.chunks(2).all(|pair| *pair == values[..2]) {
            values[..2].to_vec()
        } else {
            values
        }
    });
    step.emit(
        "Cast",
        json!({"dtype": "f32", "input_key": key, "output_key": key}),
        &[],
    );
    step.emit("Normalize", json!({"mean": mean, "std": std, "reverse_channels": reverses.then_some(true), "input_key": key, "output_key": key}), &[]);
}

/// The fields that `keys` names, without the bookkeeping that 0.x's AVA configs list among them.
fn fields(step: &mut ForeignStep) -> Result<()> {
    let mut keys = step.required::<Vec<String>>("keys")?;
    keys.retain(|key| !["scores", "entity_ids"].contains(&&**key));
    step.emit(step.name, json!({"keys": keys}), &[]);
    Ok(())
}

fn to_data_container(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
    for field in step.required::<Vec<Value>>("fields")? {
        let how = match (
            field["stack"] == true && field["cpu_only"] != true,
            field.get("pad_dims"),
        ) {
            (false, _) => json!("list"),
            (true, Some(Value::Null)) => json!("stack"),
            (true, dims) => {
                json!({"pad": {"dims": dims.unwrap_or(&json!(2)), "value": field.get("padding_value").unwrap_or(&json!(0))}})
            }
        };
        let keys = field["key"]
            .as_array()
            .map_or(std::slice::from_ref(&field["key"]), Vec::as_slice);
        family.collation.extend(
            keys.iter()
                .filter_map(Value::as_str)
                .map(|key| (key.to_owned(), how.clone())),
        );
    }
    Ok(())
}

fn transpose(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    for key in step.required::<Vec<String>>("keys")? {
        step.emit(
            "Transpose",
            json!({"input_key": key, "output_key": key}),
            &["order"],
        );
    }
    Ok(())
}

fn image_to_tensor(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    for key in step.required::<Vec<String>>("keys")? {
        step.emit(
            "ImageToTensor",
            json!({"scale": false, "input_key": key, "output_key": key}),
            &[],
        );
    }
    Ok(())
}

/// Every sample's metadata reaches its batch anyway, and a batch needs no nesting.
fn collect(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    step.ignore(&["meta_keys", "meta_name", "nested"]);
    fields(step)
}

fn pack_action_inputs(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
    step.ignore(&["meta_keys", "algorithm_keys"]);
    let only_input = family
        .has_frames_and_keypoints
        .then(|| vec!["imgs".to_owned()]);
    if let Some(mut keys) = step.optional::<Vec<String>>("collect_keys")?.or(only_input) {
        keys.push("label".to_owned());
        step.emit("Collect", json!({"keys": keys}), &[]);
    }
    Ok(())
}

use serde_json::json;

use super::super::ForeignStep;
use super::{Family, Translation, same};
use crate::error::Result;

pub(super) const STEPS: &[Translation] = &[
    ("Normalize", normalize),
    ("FormatShape", format_shape),
    ("Rename", |step, _| same(step, &["mapping"])),
    ("ToTensor", |step, _| same(step, &["keys"])),
    ("Transpose", transpose),
    ("ImageToTensor", image_to_tensor),
    ("Collect", collect),
    ("PackActionInputs", pack_action_inputs),
];

fn format_shape(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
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
    let parameters = json!({"reverse_channels": step.optional::<bool>("to_bgr")?});
    step.emit("Cast", json!({"dtype": "f32"}), &[]);
    step.emit("Normalize", parameters, &["mean", "std"]);
    step.only("adjust_magnitude", false)
}

fn transpose(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    for key in step.required::<Vec<String>>("keys")? {
        step.emit("Transpose", json!({"input_key": key, "output_key": key}), &["order"]);
    }
    Ok(())
}

fn image_to_tensor(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    for key in step.required::<Vec<String>>("keys")? {
        step.emit("ImageToTensor", json!({"scale": false, "input_key": key, "output_key": key}), &[]);
    }
    Ok(())
}

/// Every sample's metadata reaches its batch anyway, and a batch needs no nesting.
fn collect(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    step.ignore(&["meta_keys", "meta_name", "nested"]);
    same(step, &["keys"])
}

fn pack_action_inputs(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
    step.ignore(&["meta_keys", "algorithm_keys"]);
    let only_input = family.has_frames_and_keypoints.then(|| vec!["imgs".to_owned()]);
    if let Some(mut keys) = step.optional::<Vec<String>>("collect_keys")?.or(only_input) {
        keys.push("label".to_owned());
        step.emit("Collect", json!({"keys": keys}), &[]);
    }
    Ok(())
}

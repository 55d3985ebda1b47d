//! `model.data_preprocessor`: in MMAction2 1.x, normalising and mixing belong to the model.

use serde_json::{Value, json};

use super::formatting::emit_normalize;
use super::{Dialect, Family, ForeignStep, Node};
use crate::error::Result;

/// The steps that go at the end of every pipeline.
pub(super) fn steps(model: &Node, family: &Family) -> Result<Vec<Node>> {
    let default = Node::from_json(json!({"type": "ActionDataPreprocessor"}), &model.place);
    let preprocessor = model.get("data_preprocessor").unwrap_or(&default);
    if family.dialect != Dialect::Mmaction2 || !family.has_frames {
        return match preprocessor.get("mean") {
            Some(mean) if family.dialect == Dialect::Mmaction2 => {
                Err(mean.error("normalising is supported only for frames"))
            }
            _ => Ok(Vec::new()),
        };
    }
    match preprocessor.get("preprocessors") {
        None => for_field(preprocessor, None),
        Some(each) => {
            let present = each
                .entries()
                .filter(|(key, _)| *key != "heatmap_imgs" || family.has_heatmaps);
            Ok(present
                .map(|(key, own)| for_field(own, Some(key)))
                .collect::<Result<Vec<_>>>()?
                .concat())
        }
    }
}

fn for_field(node: &Node, key: Option<&str>) -> Result<Vec<Node>> {
    let mut step = ForeignStep::new(node, "type")?;
    if step.name != "ActionDataPreprocessor" {
        return Err(node.error(format_args!(
            "the preprocessor `{}` is not supported",
            step.name
        )));
    }
    step.ignore(&["format_shape", "blending", "_scope_"]);
    let reverses = step.or("to_rgb", false)?;
    let casts = step.or("to_float32", true)?;
    match step.optional("mean")? {
        None if !reverses && !casts => {}
        None if !reverses => step.emit(
            "Cast",
            json!({"dtype": "f32", "input_key": key, "output_key": key}),
            &[],
        ),
        mean => {
            let std = step.or("std", vec![1.0])?;
            emit_normalize(&mut step, mean.unwrap_or(vec![0.0]), std, reverses, key);
        }
    }
    step.finish()
}

/// The native `mixing`, if the model blends its batches.
pub(super) fn mixing(model: &Node) -> Result<Option<Value>> {
    let Some(blending) = ["data_preprocessor", "train_cfg"]
        .iter()
        .find_map(|key| model.get(key)?.get("blending"))
    else {
        return Ok(None);
    };
    let ways = blending
        .get("augments")
        .unwrap_or(blending)
        .items("blendings")?;
    let probabilities = match blending.parse_key::<Value>("probs")? {
        Some(Value::Array(list)) => list,
        Some(only) => vec![only],
        None => vec![json!(1.0 / ways.len() as f64); ways.len()],
    };
    let mut choices = Vec::new();
    let mut classes = 0;
    for (node, probability) in ways.iter().zip(probabilities) {
        let mut way = ForeignStep::new(node, "type")?;
        let name = match way.name {
            "MixupBlending" => "Mixup",
            "CutmixBlending" => "CutMix",
            other => {
                return Err(node.error(format_args!("the blending `{other}` is not supported")));
            }
        };
        classes = way.required("num_classes")?;
        choices.push(json!([{"type": name, "alpha": way.or("alpha", 0.2)?}, probability]));
        way.finish()?;
    }
    Ok(Some(json!({"classes": classes, "choices": choices})))
}

//! scepter's video transforms: `NAME`, and keys in upper case.

use serde_json::{Value, json};

use super::step::{Translation, translate_all};
use super::{ForeignStep, Node, PIPELINE_KEYS, Registry, with_pipelines};
use crate::error::Result;

const STEPS: &[Translation<()>] = &[
    ("VideoToTensor", |step, _| video_step(step, &[])),
    ("RandomResizedCropVideo", |step, _| {
        step.required::<Value>("SIZE")?;
        video_step(
            step,
            &["SIZE", "SCALE", "RATIO", "INTERPOLATION", "ANTIALIAS"],
        )
    }),
    ("CenterCropVideo", |step, _| video_step(step, &["SIZE"])),
    ("RandomHorizontalFlipVideo", |step, _| {
        video_step(step, &["P"])
    }),
    ("NormalizeVideo", |step, _| {
        video_step(step, &["MEAN", "STD"])
    }),
    ("AutoResizedCropVideo", |step, _| {
        video_step(
            step,
            &["SIZE", "SCALE", "INTERPOLATION", "ANTIALIAS", "CROP_MODE"],
        )
    }),
    ("ResizeVideo", |step, _| {
        // scepter's own template lists a SCALE that the step never reads.
        step.ignore(&["SCALE"]);
        video_step(step, &["SIZE", "INTERPOLATION", "ANTIALIAS"])
    }),
    ("Identity", |_, _| Ok(())),
    ("ToTensor", |step, _| {
        step.optional::<Vec<String>>("KEYS").map(drop)
    }),
    ("Select", |step, _| {
        step.ignore(&["META_KEYS"]);
        let keys = step
            .required::<Vec<String>>("KEYS")?
            .into_iter()
            .map(|key| {
                if key == "gt_label" {
                    "label".to_owned()
                } else {
                    key
                }
            });
        step.emit(
            "Collect",
            json!({"keys": keys.filter(|key| key != "meta").collect::<Vec<_>>()}),
            &[],
        );
        Ok(())
    }),
];

fn video_step(step: &mut ForeignStep, keys: &[&'static str]) -> Result<()> {
    if matches!(step.name, "AutoResizedCropVideo" | "ResizeVideo") {
        step.ignore(&["BACKEND"]);
    } else {
        step.only("BACKEND", "torchvision")?;
    }
    step.emit(
        step.name,
        json!({}),
        &[keys, &["INPUT_KEY", "OUTPUT_KEY"]].concat(),
    );
    Ok(())
}

pub(super) fn translate(tree: Node, registry: &Registry) -> Result<Node> {
    let mut native = tree.clone();
    if !PIPELINE_KEYS.iter().any(|key| tree.get(key).is_some()) {
        native = Node::map(&tree.place);
        let sections = [
            ("pipeline", "DATA"),
            ("train", "TRAIN_DATA"),
            ("val", "EVAL_DATA"),
            ("test", "TEST_DATA"),
        ];
        let holders =
            sections.map(|(key, section)| (key, tree.get("SOLVER").unwrap_or(&tree).get(section)));
        for (key, holder) in [("pipeline", Some(&tree))].into_iter().chain(holders) {
            if let Some(steps) = holder.and_then(|holder| holder.get("TRANSFORMS")) {
                native = native.with(key, steps.clone());
            }
        }
    }
    native.set_default("main_key", json!("video"));
    native.set_default("input", json!("video"));
    with_pipelines(native, |_, steps| {
        // scepter has no sampler, so native steps, which have a `type`, may stand among its own.
        let each = steps.chunks(1).map(|step| match step[0].get("type") {
            Some(_) => Ok(step.to_vec()),
            None => translate_all(step, "NAME", &[STEPS], &mut (), registry),
        });
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    })
}

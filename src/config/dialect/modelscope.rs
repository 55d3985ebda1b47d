//! ModelScope's image classification preprocessor.

use serde::Deserialize;
use serde_json::{Value, json};

use super::step::{Translation, translate_all};
use super::{ForeignStep, Node, Registry, with_pipelines};
use crate::error::Result;
use crate::transform::Convention;

const STEPS: &[Translation<()>] = &[
    ("RandomCrop", |step, _| {
        // With OpenCV, one number fills only the first channel.
        let fill = match (backend(step)?, step.optional::<Value>("fill")?) {
            (Convention::Cv2, Some(Value::Number(first))) => json!([first, 0, 0]),
            (_, fill) => json!(fill),
        };
        image_step(
            step,
            json!({"fill": fill}),
            &["size", "padding", "pad_if_needed", "padding_mode"],
        )
    }),
    ("RandomResizedCrop", |step, _| {
        resizing(step, &["size", "scale", "ratio"])
    }),
    ("Resize", |step, _| resizing(step, &["size"])),
    ("CenterCrop", |step, _| {
        image_step(step, json!({}), &["size"])
    }),
    ("RandomHorizontalFlip", |step, _| {
        image_step(step, json!({}), &["p"])
    }),
    ("ImageToTensor", |step, _| image_step(step, json!({}), &[])),
    ("Normalize", |step, _| {
        image_step(step, json!({}), &["mean", "std"])
    }),
    ("Identity", |_, _| Ok(())),
    // Every field is a tensor already.
    ("ToTensor", |step, _| {
        step.optional::<Vec<String>>("keys").map(drop)
    }),
    ("ToNumpy", |step, _| {
        step.optional::<Vec<String>>("keys").map(drop)
    }),
    ("Filter", |step, _| {
        let parameters =
            json!({"keys": step.required::<Vec<String>>("reserved_keys")?, "skip_missing": true});
        step.emit("Collect", parameters, &[]);
        Ok(())
    }),
    ("Rename", |step, _| {
        let old = step.required::<Vec<String>>("input_keys")?;
        let new = step.required::<Vec<Value>>("output_keys")?;
        step.emit(
            "Rename",
            json!({"mapping": old.into_iter().zip(new).collect::<Value>(), "skip_taken": true}),
            &[],
        );
        Ok(())
    }),
];

fn backend(step: &mut ForeignStep) -> Result<Convention> {
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Backend {
        Pillow,
        Cv2,
        Torchvision,
    }
    Ok(match step.or("backend", Backend::Pillow)? {
        Backend::Pillow => Convention::Pillow,
        Backend::Cv2 => Convention::Cv2,
        Backend::Torchvision => Convention::Torchvision,
    })
}

fn image_step(step: &mut ForeignStep, parameters: Value, keys: &[&'static str]) -> Result<()> {
    backend(step)?;
    step.emit(
        step.name,
        parameters,
        &[keys, &["input_key", "output_key"]].concat(),
    );
    Ok(())
}

fn resizing(step: &mut ForeignStep, keys: &[&'static str]) -> Result<()> {
    step.required::<Value>("size")?;
    let parameters = json!({"convention": backend(step)?});
    image_step(step, parameters, &[keys, &["interpolation"]].concat())
}

pub(super) fn translate(tree: Node, registry: &Registry) -> Result<Node> {
    let section = tree.get("preprocessor").unwrap_or(&tree);
    let mut native = match section.get("type").and_then(Node::as_str) {
        None | Some("image-classification-preprocessor") if section.entries().next().is_some() => {
            section.without(&["type", "training", "mode"])
        }
        // One step, or a list of them.
        _ => Node::map(&tree.place).with("pipeline", section.clone()),
    };
    // Every mode but `train` runs the `val` pipeline.
    if let (Some(val), None) = (native.get("val").cloned(), native.get("test")) {
        native = native.with("test", val);
    }
    if let Some(mode) = section.parse_key::<String>("mode")? {
        native.set_default(
            "default_split",
            json!(if mode == "train" { "train" } else { "val" }),
        );
    }
    native.set_default("main_key", json!("img"));
    with_pipelines(native, |_, steps| {
        translate_all(steps, "type", &[STEPS], &mut (), registry)
    })
}

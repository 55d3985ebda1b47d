//! PaddleHub's PBA reader. A size is (width, height) or a square's side, and Normalize divides by 255 itself.

use serde_json::{Value, json};

use super::step::{Translation, translate_all};
use super::{ForeignStep, Node, Registry, with_pipelines};
use crate::error::Result;
use crate::geometry::Size;

const STEPS: &[Translation<()>] = &[
    ("Resize", |step, _| {
        let size = step.required("size")?;
        resize(step, size);
        Ok(())
    }),
    ("Permute", |step, _| {
        step.emit("ImageToTensor", json!({"scale": false}), &[]);
        Ok(())
    }),
    ("Normalize", |step, _| {
        let statistics = Statistics {
            mean: step.required("mean")?,
            std: step.required("std")?,
        };
        statistics.emit(step);
        Ok(())
    }),
    ("PbaAugment", |step, _| {
        step.ignore(&["scale_size", "stage"]);
        let size = step.or("input_size", Size::from(224))?;
        if step.or("pre_transform", true)? {
            resize(step, size);
        }
        step.emit("Pba", json!({}), &["policy", "hp_policy_epochs"]);
        step.emit("ImageToTensor", json!({"scale": false}), &[]);
        step.or("normalize", Statistics::imagenet())?.emit(step);
        Ok(())
    }),
];

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Statistics {
    mean: Vec<f64>,
    std: Vec<f64>,
}

impl Statistics {
    fn imagenet() -> Self {
        Self {
            mean: vec![0.485, 0.456, 0.406],
            std: vec![0.229, 0.224, 0.225],
        }
    }

    fn emit(self, step: &mut ForeignStep) {
        let [mean, std] = [self.mean, self.std].map(|values| {
            values
                .into_iter()
                .map(|value| value * 255.0)
                .collect::<Vec<_>>()
        });
        step.emit("Cast", json!({"dtype": "f32"}), &[]);
        step.emit("Normalize", json!({"mean": mean, "std": std}), &[]);
    }
}

fn resize(step: &mut ForeignStep, size: Size) {
    step.emit(
        "Resize",
        json!({"size": size.transposed(), "convention": "cv2"}),
        &[],
    );
}

pub(super) fn translate(tree: Node, registry: &Registry) -> Result<Node> {
    let mut native = if tree
        .get("task_config")
        .or(tree.get("data_config"))
        .is_some()
    {
        from_search_config(&tree)?
    } else {
        tree
    };
    native.set_default("main_key", json!("img"));
    with_pipelines(native, |_, steps| {
        translate_all(steps, "type", &[STEPS], &mut (), registry)
    })
}

/// The readers that PaddleHub builds from an auto-augment YAML file.
fn from_search_config(tree: &Node) -> Result<Node> {
    let empty = Node::map(&tree.place);
    let [data, task, search] =
        ["data_config", "task_config", "search_space"].map(|key| tree.get(key).unwrap_or(&empty));
    if let Some(kind) = task
        .parse_key::<String>("task_type")?
        .filter(|kind| kind != "classifier")
    {
        return Err(task.error(format_args!(
            "the task type `{kind}` is not supported, only `classifier`"
        )));
    }
    let classifier = task.get("classifier").unwrap_or(&empty);
    let size = classifier
        .parse_key::<Size>("input_size")?
        .unwrap_or(224.into());
    let policy = match tree
        .get("policy")
        .or(search.get("hp_policy").map(|_| search))
    {
        Some(policy) => policy.to_json(),
        // The search starts with every probability at 0, and replaces the policy between epochs.
        None => {
            let operators = search
                .get("operator_space")
                .map_or(Ok(&[][..]), |space| space.items("operators"))?;
            let names: Vec<_> = operators
                .iter()
                .map(|operator| operator.type_name("name"))
                .collect::<Result<_>>()?;
            let repeat = search.parse_key::<u8>("operators_repeat")?.unwrap_or(1);
            json!({"operators": names, "operators_repeat": repeat, "hp_policy": vec![0; 2 * names.len() * usize::from(repeat)]})
        }
    };
    let Statistics { mean, std } = Statistics::imagenet();
    let mut native = json!({
        "train": [{"type": "PbaAugment", "input_size": size, "policy": policy, "hp_policy_epochs": classifier.parse_key::<u64>("epochs")?}],
        "val": [{"type": "Resize", "size": size}, {"type": "Permute"}, {"type": "Normalize", "mean": mean, "std": std}],
    });
    if !classifier.parse_key("no_cache_img")?.unwrap_or(false) {
        native["image"] = json!({"cache_size": classifier.parse_key::<Size>("scale_size")?.unwrap_or(256.into())});
    }
    let text = |node: &Node, key: &str| node.parse_key::<String>(key).map(Value::from);
    let has_several = text(tree, "train_type")? == "multi_labels";
    let uses_names = classifier.parse_key("use_class_map")?.unwrap_or(false) && !has_several;
    for split in ["train", "val"]
        .into_iter()
        .filter(|split| data.get(&format!("{split}_ann_file")).is_some())
    {
        native["data"][split] = json!({
            "list": text(data, &format!("{split}_ann_file"))?,
            "root": data.parse_key::<String>(&format!("{split}_img_prefix"))?.unwrap_or_default(),
            "format": if has_several { "labels" } else { "label" },
            "classes": if uses_names { text(data, "label_list")? } else { Value::Null },
            "class_count": tree.parse_key::<usize>("class_num")?.filter(|&count| count > 0),
            "delimiter": data.parse_key::<String>("delimiter")?.unwrap_or(" ".to_owned()),
            "default_extension": "jpg",
        });
    }
    Ok(Node::from_json(native, &search.place))
}

use serde_json::json;

use super::Node;
use crate::error::{Result, ensure};
use crate::{Config, Pipeline, Split};

/// The switches of Graphcore's ImageNet pipeline. In a config they are the keys under `graphcore:`,
/// which stands for all three splits.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GraphcoreImageNet {
    /// The side of the output.
    pub input_size: usize,
    /// Give f16.
    pub half_precision: bool,
    /// Normalise with ImageNet's statistics. Without it, values stay from 0 to 255.
    pub normalize: bool,
    /// Give u8. It needs `normalize` off.
    pub eightbit: bool,
    /// Draw training crops until a tenth of one lies in the image's box.
    pub use_bbox_info: bool,
    /// Train on the evaluation pipeline, with nothing random.
    pub fine_tuning: bool,
}

impl Default for GraphcoreImageNet {
    fn default() -> Self {
        Self {
            input_size: 224,
            half_precision: false,
            normalize: true,
            eightbit: false,
            use_bbox_info: false,
            fine_tuning: false,
        }
    }
}

impl GraphcoreImageNet {
    /// The pipeline for training, or for evaluation.
    pub fn pipeline(self, split: Split) -> Result<Pipeline> {
        Config::parse(&json!({"graphcore": self}).to_string())?.pipeline(split)
    }

    fn steps(self, split: Split) -> Result<serde_json::Value> {
        ensure!(
            !(self.eightbit && self.normalize),
            config,
            "`eightbit` would destroy normalised values; set `normalize` to false"
        );
        let size = self.input_size;
        let mut steps = if split == Split::Train && !self.fine_tuning {
            let (trials, overlap) = if self.use_bbox_info {
                (10, 0.1)
            } else {
                (1, 0.0)
            };
            vec![
                json!({"type": "RandomResizedBoxCrop", "size": size, "max_trial": trials, "minimum_bbox_interlap": overlap}),
                json!({"type": "Flip"}),
            ]
        } else {
            vec![
                json!({"type": "Resize", "size": size.saturating_mul(256) / 224, "convention": "pillow"}),
                json!({"type": "CenterCrop", "size": size}),
            ]
        };
        steps.push(json!({"type": "ImageToTensor", "scale": self.normalize}));
        steps.extend(self.normalize.then(
            || json!({"type": "Normalize", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}),
        ));
        steps.extend((!self.eightbit).then(
            || json!({"type": "Cast", "dtype": if self.half_precision { "f16" } else { "f32" }}),
        ));
        Ok(steps.into())
    }
}

/// Replaces a `graphcore:` section by the pipelines that it stands for.
pub(super) fn expand(tree: Node) -> Result<Node> {
    let Some(section) = tree.get("graphcore") else {
        return Ok(tree);
    };
    let switches = section.parse::<GraphcoreImageNet>("`graphcore`")?;
    let mut native = tree.without(&["graphcore"]);
    for split in Split::ALL {
        native.set_default(
            split.name(),
            switches
                .steps(split)
                .map_err(|error| section.error(error))?,
        );
    }
    let mut image = native
        .get("image")
        .cloned()
        .unwrap_or_else(|| Node::map(&section.place));
    image.set_default("exif_orientation", json!(false));
    Ok(native.with("image", image))
}

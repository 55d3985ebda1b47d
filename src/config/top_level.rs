use serde::Deserialize;

use super::{Dialect, GraphcoreImageNet, Split};
use crate::media::VideoOptions;
use crate::sample::InputKind;

/// The top level of a native config.
#[derive(Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[allow(
    dead_code,
    reason = "some keys are read from the tree, and are here so that they are known"
)]
pub(super) struct TopLevel {
    /// Whose step names and results the config uses. If unset, clipwick's own.
    dialect: Option<Dialect>,
    /// The steps, for any split that has none of its own.
    pipeline: serde_json::Value,
    /// The steps for training.
    train: serde_json::Value,
    /// The steps for validation.
    val: serde_json::Value,
    /// The steps for testing.
    test: serde_json::Value,
    /// Graphcore's ImageNet pipeline, in place of lists of steps.
    graphcore: Option<GraphcoreImageNet>,
    /// The split to use when none is named. If unset, the first that there is.
    pub default_split: Option<Split>,
    /// Each split's annotation file, or a list of them.
    data: serde_json::Value,
    /// How each split is batched.
    loader: serde_json::Value,
    /// What the pipelines read. If unset, it follows from their steps.
    pub input: Option<InputKind>,
    /// The name of the field that the input is read into.
    pub main_key: Option<String>,
    /// Let `val` and `test` have steps that draw at random.
    pub allow_random: bool,
    /// How videos are read.
    #[schemars(with = "VideoOptions")]
    video: serde_json::Value,
    /// How images and folders of frames are read.
    #[schemars(with = "crate::ImageOptions")]
    image: serde_json::Value,
    /// How pose files are read.
    #[schemars(with = "crate::PoseOptions")]
    pose: serde_json::Value,
}

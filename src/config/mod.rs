//! Pipelines from files: the native format, and dialects that only translate to it.

mod dialect;
mod node;
mod registry;
mod yaml;

use std::path::Path;

pub use dialect::Dialect;
use node::Node;
pub use registry::Registry;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::limits::MAX_CONFIG_BYTES;
use crate::media::{VideoOptions, read_text};
use crate::pipeline::{Pipeline, PipelineBuilder};
use crate::sample::{InputKind, Mode};

/// A part of a data set, with a pipeline of its own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Split {
    /// Training.
    Train,
    /// Validation.
    Val,
    /// Testing.
    Test,
}

impl Split {
    const ALL: [Self; 3] = [Self::Train, Self::Val, Self::Test];

    /// Its key in a config.
    pub fn name(self) -> &'static str {
        ["train", "val", "test"][self as usize]
    }
}

/// A config file, translated to native steps.
///
/// ```
/// use clipwick::{Config, Split};
///
/// let config = Config::parse("val: [{type: SampleFrames, clip_len: 4}, {type: CenterCrop, size: 96}]")?;
/// let output = config.pipeline(Split::Val)?.run("assets/wave.mp4", 0)?;
/// assert_eq!(output.input().dims(), [4, 96, 96, 3]);
/// # Ok::<(), clipwick::Error>(())
/// ```
#[derive(Clone)]
pub struct Config {
    /// The whole config, in the native format.
    root: Node,
    options: Options,
    registry: Registry,
}

/// The top level of a native config.
#[derive(Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[allow(dead_code, reason = "some keys are read from the tree, and are here so that they are known")]
struct Options {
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
    /// What the pipelines read. If unset, it follows from their steps.
    input: Option<InputKind>,
    /// The name of the field that the input is read into.
    main_key: Option<String>,
    /// Let `val` and `test` have steps that draw at random.
    allow_random: bool,
    /// How videos are read.
    #[schemars(with = "VideoOptions")]
    video: serde_json::Value,
    /// How pose files are read.
    #[schemars(with = "crate::PoseOptions")]
    pose: serde_json::Value,
}

/// How to read a config.
#[derive(Clone, Default)]
pub struct ConfigOptions {
    /// The steps that it may name.
    pub registry: Registry,
}

impl Config {
    /// Reads a YAML or JSON file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, ConfigOptions::default())
    }

    /// Like [`load`](Self::load), with options.
    pub fn load_with(path: impl AsRef<Path>, options: ConfigOptions) -> Result<Self> {
        let path = path.as_ref();
        Self::from_tree(
            &yaml::parse(&read_text(path, MAX_CONFIG_BYTES)?, &path.display().to_string().into())?,
            options,
        )
    }

    /// Reads YAML or JSON text.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, ConfigOptions::default())
    }

    /// Like [`parse`](Self::parse), with options.
    pub fn parse_with(text: &str, options: ConfigOptions) -> Result<Self> {
        Self::from_tree(&yaml::parse(text, &"config".into())?, options)
    }

    fn from_tree(tree: &Node, ConfigOptions { registry }: ConfigOptions) -> Result<Self> {
        if !matches!(tree.content, node::Content::Map(_)) {
            return Err(tree.error("expected a map with `pipeline:`, or any of `train:`, `val:` and `test:`"));
        }
        let root = dialect::translate(tree, &registry)?;
        let config = Self { options: root.parse("the config")?, root, registry };
        if config.splits().is_empty() {
            return Err(tree.error("there is no `pipeline:`, `train:`, `val:` or `test:`"));
        }
        // A mistake in any split shows now, not when training is over.
        config.splits().into_iter().try_for_each(|split| config.pipeline(split).map(drop))?;
        Ok(config)
    }

    /// The splits that the config has steps for, at least one. A lone `pipeline:` counts as `train`.
    pub fn splits(&self) -> Vec<Split> {
        let has = |key| self.root.get(key).is_some();
        Split::ALL
            .into_iter()
            .filter(|&split| has(split.name()) || (split == Split::Train && has("pipeline")))
            .collect()
    }

    /// The pipeline of a split. `val` and `test` are for [evaluation](Mode::Evaluation).
    pub fn pipeline(&self, split: Split) -> Result<Pipeline> {
        self.pipeline_builder(split)?.build()
    }

    /// The steps and options of a split, to add to.
    pub fn pipeline_builder(&self, split: Split) -> Result<PipelineBuilder> {
        let steps = self.root.get(split.name()).or(self.root.get("pipeline")).ok_or_else(|| {
            let present: Vec<_> = self.splits().into_iter().map(Split::name).collect();
            Error::config(format_args!(
                "there is no `{}` pipeline, only {}",
                split.name(),
                present.join(" and ")
            ))
            .at(&self.root.place.file)
        })?;
        let mut builder = Pipeline::builder()
            .mode(if split == Split::Train { Mode::Training } else { Mode::Evaluation })
            .allow_random(self.options.allow_random)
            .pose(self.root.parse_key("pose")?.unwrap_or_default())
            .video(self.root.parse_key("video")?.unwrap_or_default());
        builder = self.options.input.into_iter().fold(builder, PipelineBuilder::input);
        builder = self.options.main_key.as_deref().into_iter().fold(builder, PipelineBuilder::main_key);
        for step in steps.items("steps")? {
            builder = builder.then_from_config(self.registry.make(step)?, step.place.to_string());
        }
        Ok(builder)
    }
}

impl std::fmt::Debug for Config {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Config({})", self.root.to_json())
    }
}

//! Pipelines from files: the native format, and dialects that only translate to it.

mod arithmetic;
mod data;
mod dialect;
mod evaluator;
mod node;
mod presets;
mod python;
mod reference;
mod registry;
mod top_level;
mod yaml;

use std::path::{Path, PathBuf};

pub use dialect::{Dialect, GraphcoreImageNet};
use node::Node;
pub use registry::Registry;
use serde::{Deserialize, Serialize};
use top_level::TopLevel;

use crate::error::{Error, Result, suggest};
use crate::limits::MAX_CONFIG_BYTES;
use crate::media::read_text;
use crate::pipeline::{Pipeline, PipelineBuilder, flow_style};
use crate::sample::Mode;

/// A part of a data set, with a pipeline of its own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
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
    options: TopLevel,
    registry: Registry,
    /// The file that it was read from, and those that it inherits from.
    files: Vec<PathBuf>,
}

/// How to read a config.
#[derive(Clone, Debug, Default)]
pub struct ConfigOptions {
    /// The steps that it may name.
    pub registry: Registry,
    /// The config's family. If unset, it is as the file says, or else recognised from the file.
    pub dialect: Option<Dialect>,
    /// Values to replace: a path such as `train.0.clip_len`, and YAML for the value. In a Python
    /// config, a plain name is a variable, and whatever is made from it changes too.
    pub overrides: Vec<(String, String)>,
}

impl ConfigOptions {
    fn parsed_overrides(&self) -> Result<Vec<(String, Node)>> {
        let parse = |(key, text): &(String, String)| {
            let place = node::Place {
                file: format!("--set {key}").into(),
                line: 0,
            };
            let value = yaml::parse(text, &place.file)
                .ok()
                .filter(|_| !text.is_empty())
                .map_or_else(|| text.as_str().into(), |node| node.to_json());
            Ok((key.clone(), Node::from_json(value, &place)))
        };
        self.overrides.iter().map(parse).collect()
    }
}

impl Config {
    /// Reads a YAML, JSON or Python file of any [`Dialect`]. Python is read as data, and never run.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, ConfigOptions::default())
    }

    /// Like [`load`](Self::load), with options.
    pub fn load_with(path: impl AsRef<Path>, options: ConfigOptions) -> Result<Self> {
        let path = path.as_ref();
        let is_python = path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("py"));
        let mut files = Vec::new();
        let tree = if is_python {
            python::load(path, &options.parsed_overrides()?, &mut files)?
        } else {
            files.push(path.to_owned());
            yaml::parse(
                &read_text(path, MAX_CONFIG_BYTES)?,
                &path.display().to_string().into(),
            )?
        };
        Ok(Self {
            files,
            ..Self::from_tree(tree, options, is_python)?
        })
    }

    /// Refuses an output that would replace the config, one of its bases, or any file that it names.
    pub fn check_output(&self, output: &Path) -> Result<()> {
        use serde_json::Value;
        let mut files = self.files.clone();
        let mut values = vec![self.root.to_json()];
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => files.push(text.into()),
                Value::Array(items) => values.extend(items),
                Value::Object(map) => values.extend(map.into_values()),
                _ => {}
            }
        }
        crate::storage::check_output(output, files)
    }

    /// Reads YAML or JSON text.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, ConfigOptions::default())
    }

    /// Like [`parse`](Self::parse), with options.
    pub fn parse_with(text: &str, options: ConfigOptions) -> Result<Self> {
        Self::from_tree(yaml::parse(text, &"config".into())?, options, false)
    }

    fn from_tree(mut tree: Node, options: ConfigOptions, is_python: bool) -> Result<Self> {
        for (key, value) in options.parsed_overrides()? {
            let path: Vec<&str> = key.split('.').collect();
            // Other families' files hold much that is not read, so a misspelt key would go unnoticed.
            if is_python && !tree.entries().any(|entry| entry.0 == path[0]) {
                return Err(value.error(format_args!(
                    "the config sets no `{}`; {}",
                    path[0],
                    suggest(path[0], tree.entries().map(|entry| entry.0))
                )));
            }
            if !is_python || path.len() > 1 {
                tree.set_path(&path, value)?;
            }
        }
        if matches!(tree.content, node::Content::Scalar(_)) {
            return Err(tree
                .error("expected a map with `pipeline:`, or any of `train:`, `val:` and `test:`"));
        }
        let root = dialect::translate(&tree, options.dialect, is_python, &options.registry)?;
        let registry = options.registry;
        let config = Self {
            options: root.parse("the config")?,
            root,
            registry,
            files: Vec::new(),
        };
        if config.splits().is_empty() {
            return Err(tree.error("the config has no pipeline: expected `pipeline:`, `train:`, `val:` or `test:`, or a data set that has one"));
        }
        // A mistake in any split shows now, not when training is over.
        for split in config.splits() {
            config.pipeline(split)?;
        }
        config.check_data()?;
        Ok(config)
    }

    /// The config as native YAML, which gives the same tensors.
    pub fn to_yaml(&self) -> String {
        let entry = |(key, node): (&str, &Node)| match node.to_json() {
            serde_json::Value::Array(items) if !items.is_empty() => format!(
                "{key}:\n{}",
                items
                    .iter()
                    .map(|item| format!("  - {}\n", flow_style(item)))
                    .collect::<String>()
            ),
            serde_json::Value::Object(map) if !map.is_empty() => {
                format!(
                    "{key}:\n{}",
                    map.iter()
                        .map(|(key, item)| format!("  {key}: {}\n", flow_style(item)))
                        .collect::<String>()
                )
            }
            other => format!("{key}: {}\n", flow_style(&other)),
        };
        self.root.entries().map(entry).collect()
    }

    /// The split to use when none is named.
    pub fn default_split(&self) -> Split {
        self.options.default_split.unwrap_or(self.splits()[0])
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
        let steps = self
            .root
            .get(split.name())
            .or(self.root.get("pipeline"))
            .ok_or_else(|| {
                let present: Vec<_> = self.splits().into_iter().map(Split::name).collect();
                Error::config(format_args!(
                    "there is no `{}` pipeline, only {}",
                    split.name(),
                    present.join(" and ")
                ))
                .at(Path::new(&*self.root.place.file))
            })?;
        let mut builder = Pipeline::builder()
            .mode(if split == Split::Train {
                Mode::Training
            } else {
                Mode::Evaluation
            })
            .allow_random(self.options.allow_random)
            .image(self.root.parse_key("image")?.unwrap_or_default())
            .pose(self.root.parse_key("pose")?.unwrap_or_default())
            .video(self.root.parse_key("video")?.unwrap_or_default());
        if let Some(input) = self.options.input {
            builder = builder.input(input);
        }
        if let Some(key) = &self.options.main_key {
            builder = builder.main_key(key);
        }
        for step in steps.items("steps")? {
            builder = builder.then_from_config(
                self.registry.make(step)?,
                (&step.place).into(),
                step.to_json(),
            );
        }
        Ok(builder)
    }
}

impl std::fmt::Debug for Config {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Config({})", self.root.to_json())
    }
}

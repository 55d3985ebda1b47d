//! Arguments that several commands take.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clipwick::{
    AvaOptions, Config, ConfigOptions, Dataset, Dialect, Error, InputKind, Label, ListFormat,
    ListOptions, Pipeline, Record, Result, Split, VideoOptions,
};
use serde_json::Value;

#[derive(clap::Args)]
pub struct ConfigArguments {
    /// A YAML, JSON or Python config, or the name of a preset (see `clipwick steps`)
    #[arg(short, long)]
    config: PathBuf,
    /// Which of its pipelines [default: the first of train, val and test that it has]
    #[arg(long, requires = "config")]
    pub split: Option<Split>,
    /// The config's family, if it cannot be recognised
    #[arg(long, requires = "config")]
    dialect: Option<Dialect>,
    /// Replace a value, such as data_root=/data/k400 or train.0.clip_len=8
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_text, requires = "config")]
    set: Vec<(String, String)>,
}

fn key_and_text(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("expected KEY=VALUE")
}

impl ConfigArguments {
    pub fn load(&self) -> Result<(Config, Split)> {
        let options = ConfigOptions {
            dialect: self.dialect,
            overrides: self.set.clone(),
            ..ConfigOptions::default()
        };
        let config = match self
            .config
            .to_str()
            .filter(|name| !name.contains(['.', '/']) && !self.config.is_file())
        {
            Some(name) => Config::preset_with(name, options),
            None => Config::load_with(&self.config, options),
        }?;
        let split = self.split.unwrap_or(config.default_split());
        Ok((config, split))
    }

    /// The pipeline, for a command that will write `output`.
    pub fn pipeline(&self, output: &Path) -> Result<Pipeline> {
        let (config, split) = self.load()?;
        config.check_output(output)?;
        config.pipeline(split)
    }
}

#[derive(clap::Args)]
pub struct ListArguments {
    /// An annotation file, a pose file, or a folder of classes or pose files [default: the config's data]
    #[arg(long)]
    pub list: Option<PathBuf>,
    /// The list's form [default: a path and at most one label from 0, or a form that cannot be mistaken]
    #[arg(long, requires = "list")]
    list_format: Option<ListFormat>,
    /// The folder that paths are relative to [default: the list's]
    #[arg(long, requires = "list")]
    root: Option<PathBuf>,
    /// Which of the list's own splits, such as xsub_train, or HMDB51's test1
    #[arg(long, requires = "list")]
    part: Option<String>,
    /// A label map
    #[arg(long, requires = "list")]
    classes: Option<PathBuf>,
    /// How many classes there are
    #[arg(long, requires = "list")]
    class_count: Option<usize>,
    /// Give multi-hot labels even if no line has several
    #[arg(long, requires = "list")]
    multi_label: bool,
    /// The column of a table that names the files [default: found by its name]
    #[arg(long, value_name = "NAME", requires = "list")]
    path_column: Option<String>,
    /// The column of a table that holds the labels, or none [default: found by its name]
    #[arg(long, value_name = "NAME", requires = "list")]
    label_column: Option<String>,
    /// Read whole files although the table has columns that look like times
    #[arg(long, requires = "list")]
    whole_videos: bool,
    /// A regular expression for what separates the columns
    #[arg(long, requires = "list")]
    delimiter: Option<String>,
    /// The extension for paths that have none
    #[arg(long, requires = "list")]
    default_extension: Option<String>,
    /// A file that names samples to leave out
    #[arg(long, requires = "list")]
    exclude: Option<PathBuf>,
    /// AVA's pickle of proposals
    #[arg(long, requires = "list")]
    proposals: Option<PathBuf>,
}

impl ListArguments {
    pub fn dataset(self, config: Option<&(Config, Split)>) -> Result<Dataset> {
        let Some(list) = self.list else {
            let (config, split) =
                config.ok_or_else(|| Error::config("name the data with --list"))?;
            return config
                .dataset(*split)
                .map_err(|error| error.at("without --list"));
        };
        let mut options = ListOptions {
            format: self.list_format,
            root: self.root,
            part: self.part,
            classes: self.classes,
            class_count: self.class_count,
            multi_label: self.multi_label,
            path_column: self.path_column,
            label_column: self.label_column,
            whole_videos: self.whole_videos,
            delimiter: self.delimiter,
            default_extension: self.default_extension,
            exclude: self.exclude,
            ava: AvaOptions {
                proposals: self.proposals,
                ..AvaOptions::default()
            },
            ..ListOptions::default()
        };
        if let Some((config, split)) = config {
            options.pose = config.pipeline(*split)?.pose_options().clone();
        }
        let dataset = Dataset::from_list_with(&list, &options)?;
        if dataset.is_empty() {
            Err(Error::config("the list is empty").at(list.display()))
        } else {
            Ok(dataset)
        }
    }
}

#[derive(clap::Args)]
pub struct Workers {
    /// Worker threads [default: one for each core]
    #[arg(long)]
    workers: Option<NonZeroUsize>,
}

impl Workers {
    pub fn count(&self) -> usize {
        self.workers
            .or(std::thread::available_parallelism().ok())
            .map_or(1, usize::from)
    }
}

#[derive(clap::Args)]
pub struct InputArguments {
    /// The file or folder to read
    input: PathBuf,
    /// Which clip of a pose file that holds many
    #[arg(long, default_value_t = 0)]
    index: usize,
    /// The folder of the videos or keypoint files that a pose file names [default: its own]
    #[arg(long)]
    root: Option<PathBuf>,
    /// The sample's class, from 0
    #[arg(long)]
    label: Option<u32>,
    /// A fact of the sample's own, such as crop_mode=tl or proposals=[[0,30],[30,90]]
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_text)]
    meta: Vec<(String, String)>,
}

impl InputArguments {
    /// The record, for a command that will write `output`.
    pub fn record(self, pipeline: &Pipeline, output: &Path) -> Result<Record> {
        clipwick::check_output(output, [&self.input])?;
        let mut record = if matches!(
            pipeline.input_kind(),
            InputKind::Pose | InputKind::VideoAndPose
        ) {
            let options = ListOptions {
                root: self.root,
                pose: pipeline.pose_options().clone(),
                ..ListOptions::default()
            };
            let dataset = Dataset::from_poses(&self.input, &options)?;
            dataset.check_output(output)?;
            dataset.record(self.index).map_err(|error| {
                if error.is_config() {
                    error.at(self.input.display())
                } else {
                    error
                }
            })?
        } else if self.index > 0 {
            return Err(Error::config(
                "--index picks from a pose file, and this pipeline reads none",
            ));
        } else {
            Record::from(&self.input)
        };
        record.label = self.label.map(Label::Class).or(record.label);
        record.meta.extend(self.meta.into_iter().map(|(key, text)| {
            (
                key,
                serde_json::from_str(&text).unwrap_or(Value::String(text)),
            )
        }));
        Ok(record)
    }
}

#[derive(clap::Args)]
pub struct VideoArguments {
    /// Stretch the width so that pixels are square
    #[arg(long)]
    square_pixels: bool,
    /// Leave HDR as it is stored
    #[arg(long)]
    no_tone_map: bool,
    /// Read what is left of a truncated file
    #[arg(long)]
    allow_truncated: bool,
}

#[cfg_attr(not(feature = "video"), allow(dead_code))]
impl VideoArguments {
    pub fn options(&self) -> VideoOptions {
        let Self {
            square_pixels,
            no_tone_map,
            allow_truncated,
        } = *self;
        VideoOptions {
            square_pixels,
            tone_map: !no_tone_map,
            allow_truncated,
            ..VideoOptions::default()
        }
    }
}

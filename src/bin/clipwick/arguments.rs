//! Arguments that several commands take.

use std::path::PathBuf;

use clipwick::{
    Config, Dataset, InputKind, Label, ListOptions, Pipeline, Record, Result, Split, VideoOptions,
};
use serde_json::Value;

#[derive(clap::Args)]
pub struct ConfigArguments {
    /// A YAML or JSON config
    #[arg(short, long)]
    config: PathBuf,
    /// Which of its pipelines [default: the first of train, val and test that it has]
    #[arg(long)]
    split: Option<Split>,
}

impl ConfigArguments {
    pub fn pipeline(&self) -> Result<Pipeline> {
        let config = Config::load(&self.config)?;
        config.pipeline(self.split.unwrap_or(config.splits()[0]))
    }
}

#[derive(clap::Args)]
pub struct ListArguments {
    /// A list with a path and at most one label on each line, or a pose file or a folder of them
    #[arg(long)]
    list: PathBuf,
    /// The folder that paths are relative to [default: the list's]
    #[arg(long)]
    root: Option<PathBuf>,
    /// Which of the list's own splits, such as xsub_train
    #[arg(long)]
    part: Option<String>,
    /// A file that names samples to leave out
    #[arg(long)]
    exclude: Option<PathBuf>,
}

impl ListArguments {
    pub fn dataset(&self, pipeline: &Pipeline) -> Result<Dataset> {
        let (root, part, exclude) = (self.root.clone(), self.part.clone(), self.exclude.clone());
        let options = ListOptions {
            root,
            part,
            exclude,
            pose: pipeline.pose_options().clone(),
            ..ListOptions::default()
        };
        let dataset = Dataset::from_list_with(&self.list, &options)?;
        if dataset.is_empty() {
            return Err(clipwick::Error::config("the list is empty").at(self.list.display()));
        }
        Ok(dataset)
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
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    meta: Vec<(String, Value)>,
}

fn key_and_value(text: &str) -> Result<(String, Value), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

impl InputArguments {
    pub fn record(self, pipeline: &Pipeline) -> Result<Record> {
        let mut record = if matches!(pipeline.input_kind(), InputKind::Pose | InputKind::VideoAndPose) {
            let options = ListOptions {
                root: self.root,
                pose: pipeline.pose_options().clone(),
                ..ListOptions::default()
            };
            Dataset::from_poses(&self.input, &options)?
                .record(self.index)
                .map_err(|error| if error.is_config() { error.at(self.input.display()) } else { error })?
        } else if self.index > 0 {
            return Err(clipwick::Error::config(
                "--index picks from a pose file, and this pipeline reads none",
            ));
        } else {
            Record::from(&self.input)
        };
        record.label = self.label.map(Label::Class).or(record.label);
        record.meta.extend(self.meta);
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
        let Self { square_pixels, no_tone_map, allow_truncated } = *self;
        VideoOptions { square_pixels, tone_map: !no_tone_map, allow_truncated, ..VideoOptions::default() }
    }
}

//! Arguments that several commands take.

use std::path::PathBuf;

use clipwick::{Config, Dataset, ListOptions, Pipeline, Result, Split, VideoOptions};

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
    /// A list with a path and at most one label on each line
    #[arg(long)]
    list: PathBuf,
    /// The folder that paths are relative to [default: the list's]
    #[arg(long)]
    root: Option<PathBuf>,
}

impl ListArguments {
    pub fn dataset(&self) -> Result<Dataset> {
        let dataset = Dataset::from_list_with(&self.list, &ListOptions { root: self.root.clone() })?;
        if dataset.is_empty() {
            return Err(clipwick::Error::config("the list is empty").at(self.list.display()));
        }
        Ok(dataset)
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

impl VideoArguments {
    pub fn options(&self) -> VideoOptions {
        let Self { square_pixels, no_tone_map, allow_truncated } = *self;
        VideoOptions { square_pixels, tone_map: !no_tone_map, allow_truncated, ..VideoOptions::default() }
    }
}

//! The recipes in `configs/`, built in.

use super::{Config, ConfigOptions, yaml};
use crate::error::{Error, Result, suggest};

macro_rules! presets {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!("../../configs/", $name, ".yaml")))),+]
    };
}

const PRESETS: &[(&str, &str)] = presets!(
    "clip", "tsn", "tsm", "slowfast", "videomae", "stgcn", "posec3d", "imagenet"
);

impl Config {
    /// The names that [`preset`](Self::preset) takes.
    pub fn preset_names() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|preset| preset.0)
    }

    /// A built-in recipe, such as `tsn`, `slowfast`, `stgcn` or `imagenet`.
    pub fn preset(name: &str) -> Result<Self> {
        Self::preset_with(name, ConfigOptions::default())
    }

    /// Like [`preset`](Self::preset), with options.
    pub fn preset_with(name: &str, options: ConfigOptions) -> Result<Self> {
        let Some((name, text)) = PRESETS
            .iter()
            .find(|preset| preset.0 == name.to_lowercase().replace(['-', '_'], ""))
        else {
            return Err(Error::config(format_args!(
                "no such file, and no preset of that name; {}",
                suggest(name, Self::preset_names())
            ))
            .at(name));
        };
        Self::from_tree(
            yaml::parse(text, &format!("preset {name}").into())?,
            options,
            false,
        )
    }
}

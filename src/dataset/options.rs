use std::path::{Path, PathBuf};

use super::LabelMap;
use super::files::Root;
use crate::error::{Result, bail, ensure};
use crate::media::PoseOptions;
use crate::storage::{exists, is_folder};

/// The form of an annotation file.
#[derive(
    Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ListFormat {
    /// `path`, and at most one label, from 0
    Label,
    /// `path label label …`
    Labels,
    /// `folder frames label…`
    Frames,
    /// `folder offset frames label…`
    FramesOffset,
    /// `folder first last label…`, by the numbers in the frames' names, from 1
    FramesRange,
    /// `features frames label…`, with the number of frames of the video
    Audio,
    /// `path label`, and optionally `x1 y1 x2 y2` in shares of the picture
    Boxes,
    /// UCF101's trainlist and testlist files, whose labels count from 1
    Ucf101,
    /// HMDB51's split files, or their folder
    Hmdb51,
    /// A table whose header names its columns, such as Kinetics' CSV
    Table,
    /// Something-Something's JSON
    SomethingSomething,
    /// AVA's CSV of boxes
    Ava,
    /// A folder with a folder for each class
    ClassFolders,
    /// A pose file, or a folder of them
    Poses,
}

/// How to read an annotation file. In a config these are the keys of a split under `data:`.
#[derive(Clone, Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListOptions {
    /// The file's form. If unset, it is recognised where that takes no guess about what a number means.
    pub format: Option<ListFormat>,
    /// The folder that paths are relative to. If unset, the list's own.
    pub root: Option<PathBuf>,
    /// Which of the file's own splits to take, such as `xsub_train`, or HMDB51's `test1`. If unset, all of it.
    pub part: Option<String>,
    /// A label map. With it, labels may be names.
    pub classes: Option<PathBuf>,
    /// How many classes there are. Lists with several labels a line give multi-hot rows this long.
    pub class_count: Option<usize>,
    /// Give multi-hot rows even if no line of the list has several labels.
    pub multi_label: bool,
    /// The column of a table that names the files. If unset, it is found by its name.
    pub path_column: Option<String>,
    /// The column of a table that holds the labels, or `none`. If unset, it is found by its name.
    pub label_column: Option<String>,
    /// Read whole files although the table has columns that look like times.
    pub whole_videos: bool,
    /// A regular expression for what separates a list's columns, if not spaces, tabs, commas or semicolons.
    pub delimiter: Option<String>,
    /// The extension, without its dot, for paths that have none.
    pub default_extension: Option<String>,
    /// A file that names samples to leave out, one on each line. For AVA it names timestamps.
    pub exclude: Option<PathBuf>,
    /// How pose files are read.
    pub pose: PoseOptions,
    /// In a compressed Kinetics pickle, leave out clips with a detection in a smaller share of their frames.
    pub min_valid_share: f64,
    /// How AVA's CSV is read.
    pub ava: AvaOptions,
}

/// How AVA's CSV is read.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AvaOptions {
    /// A pickle from `video,timestamp` to a detector's boxes.
    pub proposals: Option<PathBuf>,
    /// Keep proposals with at least this score, or else the best.
    pub min_score: f32,
    /// The most proposals to keep.
    pub max_proposals: usize,
    /// Keep only these classes, numbered again from 1.
    pub custom_classes: Vec<u32>,
    /// Frames a second. If unset, a video's own timestamps count, and a folder of frames has 30.
    pub fps: Option<f64>,
    /// The time of each video's first frame, in seconds.
    pub timestamp_start: f64,
    /// The time of its end.
    pub timestamp_end: f64,
    /// What MMAction2 adds to the middle frame.
    pub start_index: usize,
    /// AVA-Kinetics: take the start and end from ids of the form `name_start_end`.
    pub times_in_ids: bool,
}

impl Default for AvaOptions {
    fn default() -> Self {
        Self {
            proposals: None,
            min_score: 0.9,
            max_proposals: 1000,
            custom_classes: Vec::new(),
            fps: None,
            timestamp_start: 900.0,
            timestamp_end: 1800.0,
            start_index: 1,
            times_in_ids: false,
        }
    }
}

impl ListFormat {
    /// Whether it has a path and numbers on each line.
    fn is_lines(self) -> bool {
        use ListFormat::*;
        matches!(
            self,
            Label | Labels | Frames | FramesOffset | FramesRange | Audio | Boxes | Ucf101
        )
    }
}

impl ListOptions {
    /// Refuses an option that the format would ignore.
    pub(super) fn check_for(&self, format: ListFormat) -> Result<()> {
        use ListFormat::*;
        let refuse = |option: &str, is_set: bool, applies: bool| {
            if is_set && !applies {
                bail!(
                    config,
                    "the option `{option}` does not apply to the format {}",
                    serde_json::json!(format)
                );
            }
            Ok(())
        };
        ensure!(
            self.part.is_none() || matches!(format, Poses | Hmdb51 | Table),
            config,
            "this kind of list has no parts to choose from"
        );
        refuse("root", self.root.is_some(), format != ClassFolders)?;
        refuse("delimiter", self.delimiter.is_some(), format.is_lines())?;
        refuse("multi_label", self.multi_label, format.is_lines())?;
        refuse(
            "default_extension",
            self.default_extension.is_some(),
            !matches!(format, ClassFolders | Poses),
        )?;
        refuse("path_column", self.path_column.is_some(), format == Table)?;
        refuse("label_column", self.label_column.is_some(), format == Table)?;
        refuse("whole_videos", self.whole_videos, format == Table)?;
        refuse(
            "min_valid_share",
            self.min_valid_share > 0.0,
            format == Poses,
        )?;
        refuse("proposals", self.ava.proposals.is_some(), format == Ava)?;
        refuse("ava", self.ava != AvaOptions::default(), format == Ava)
    }

    pub(super) fn root_for(&self, list: &Path) -> Result<Root> {
        let folder = self
            .root
            .clone()
            .unwrap_or_else(|| list.parent().unwrap_or(Path::new("")).to_owned());
        ensure!(
            folder.as_os_str().is_empty() || is_folder(&folder)?,
            config,
            "the data root `{}` is not a folder; point `--root`, or the config's data root, at the data",
            folder.display()
        );
        let default_extension = self
            .default_extension
            .as_deref()
            .map(|own| own.trim_start_matches('.').to_owned());
        Ok(Root {
            folder,
            default_extension,
        })
    }

    /// The label map that was named, or else the first of these files that lies beside the list.
    pub(super) fn label_map(&self, list: &Path, usual_names: &[&str]) -> Result<Option<LabelMap>> {
        if let Some(named) = &self.classes {
            return LabelMap::load(named).map(Some);
        }
        for usual in usual_names.iter().map(|name| list.with_file_name(name)) {
            if exists(&usual)? {
                return LabelMap::load(usual).map(Some);
            }
        }
        Ok(None)
    }
}

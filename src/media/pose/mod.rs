//! Pose files of every kind, behind one type.

mod arrays;
mod axes;
mod clip;
mod coco;
mod detections;
mod image_ids;
mod json;
mod kinetics_skeleton;
mod labels;
mod ntu;
mod ntu_actors;
mod ntu_name;
mod openpose;
mod options;
mod pickled;

use std::path::{Path, PathBuf};

pub use clip::Pose;
pub(crate) use clip::{Detections, Units};
use clip::{from_mtvc, with_scores};
pub(crate) use labels::LabelKind;
pub(crate) use ntu_name::NtuName;
pub(crate) use openpose::is_openpose_frame;
pub use options::{Coordinates, PoseOptions};
use serde::de::IgnoredAny;

use crate::error::{Error, Result, bail, ensure, suggest};
use crate::limits::MAX_POSE_FILE_BYTES;
use crate::storage::{Origin, if_readable, is_folder, list_folder};

/// What a file says of a clip without reading its joints.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub name: String,
    /// Ascending. A clip with no label has none.
    pub classes: Vec<u32>,
    /// The clip's video, if it is not the name with `.mp4`.
    pub video: Option<String>,
}

/// The clips of one file.
trait Clips: Send + Sync {
    fn count(&self) -> usize;

    /// Empty if the clip has none.
    fn name(&self, index: usize) -> String;

    fn entry(&self, index: usize) -> Result<Entry>;

    fn label_kind(&self) -> LabelKind {
        LabelKind::Single
    }

    /// `root` is the folder of any other files that the clip names.
    fn read(&self, index: usize, options: &PoseOptions, root: &Path) -> Result<Pose>;

    /// Each named split, with its clips in order.
    fn splits(&self) -> Vec<(String, Vec<usize>)> {
        Vec::new()
    }

    /// The share of frames with a detection of at least this score, if the file says.
    fn valid_share(&self, _index: usize, _min_box_score: f32) -> Option<f64> {
        None
    }
}

impl Clips for Vec<(Entry, Pose)> {
    fn count(&self) -> usize {
        self.len()
    }

    fn name(&self, index: usize) -> String {
        self[index].0.name.clone()
    }

    fn entry(&self, index: usize) -> Result<Entry> {
        Ok(self[index].0.clone())
    }

    fn read(&self, index: usize, _: &PoseOptions, _: &Path) -> Result<Pose> {
        Ok(self[index].1.clone())
    }
}

/// An open pose file with one clip or many: NTU RGB+D's `.skeleton`, an MMAction2 or PYSKL pickle,
/// `.npy`, `.npz`, Kinetics-skeleton, COCO, PoseTrack or AlphaPose JSON, or a folder of OpenPose JSON.
///
/// ```
/// let pose = clipwick::PoseFile::open("assets/wave.skeleton")?.read(0)?;
/// assert_eq!(pose.keypoints.shape(), [1, 48, 25, 3]);
/// # Ok::<(), clipwick::Error>(())
/// ```
pub struct PoseFile {
    origin: Origin,
    format: &'static str,
    clips: Box<dyn Clips>,
    options: PoseOptions,
    /// The folder of the videos and keypoint files that clips name.
    pub(crate) root: PathBuf,
}

impl PoseFile {
    /// Opens a path, or a `Vec<u8>` that holds a whole file. The content decides the format.
    pub fn open(origin: impl Into<Origin>) -> Result<Self> {
        Self::open_with(origin, &PoseOptions::default())
    }

    /// Like [`open`](Self::open), with options.
    pub fn open_with(origin: impl Into<Origin>, options: &PoseOptions) -> Result<Self> {
        let origin = origin.into();
        Self::open_unnamed(&origin, options).map_err(|error| error.at(origin))
    }

    pub(crate) fn open_unnamed(origin: &Origin, options: &PoseOptions) -> Result<Self> {
        let name = origin
            .path()
            .and_then(Path::file_stem)
            .unwrap_or_default()
            .to_string_lossy();
        let (format, clips): (_, Box<dyn Clips>) = match origin.folder()? {
            Some(folder) => ("OpenPose", Box::new(openpose::read_folder(folder)?)),
            None => {
                let bytes = origin.read(MAX_POSE_FILE_BYTES)?;
                match bytes[..] {
                    [0x80, ..] => ("pickle", Box::new(pickled::Annotations::new(bytes)?)),
                    [0x93, ..] => (
                        "npy",
                        Box::new(arrays::Arrays::from_npy(bytes, origin.path(), options)?),
                    ),
                    [b'P', b'K', ..] => {
                        ("npz", Box::new(arrays::Arrays::from_npz(&bytes, options)?))
                    }
                    _ => {
                        let text = encoding_rs::UTF_8.decode(&bytes).0;
                        match text.trim_start().bytes().next() {
                            Some(b'{' | b'[') => read_json(&text, &name)
                                .map(|(format, clips)| (format, Box::new(clips) as _))?,
                            Some(b'0'..=b'9') => {
                                ("NTU RGB+D", Box::new(vec![ntu::read(&text, &name)?]))
                            }
                            _ => bail!(
                                bad_sample,
                                "this is not a pose file: expected NTU RGB+D text, JSON, a pickle of protocol 2 to 5, .npy or .npz"
                            ),
                        }
                    }
                }
            }
        };
        ensure!(clips.count() > 0, bad_sample, "the file holds no clip");
        let root = origin
            .path()
            .and_then(Path::parent)
            .unwrap_or(Path::new(""))
            .to_owned();
        Ok(Self {
            origin: origin.clone(),
            format,
            clips,
            options: options.clone(),
            root,
        })
    }

    /// Whether a path looks like a pose file, by its extension, or like a folder of them. Only a fault
    /// of the machine is an error.
    pub fn is_likely(path: &Path) -> Result<bool> {
        if !is_folder(path)? {
            return Ok(has_pose_extension(path));
        }
        let holds_any = holds_pose_files(path).map_err(|error| error.at(path.display()));
        Ok(if_readable(holds_any)? == Some(true))
    }

    /// The kind of file, for people to read.
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// How many clips there are. It is at least one.
    pub fn clip_count(&self) -> usize {
        self.clips.count()
    }

    /// The names of the file's splits, each with how many clips it has.
    pub fn splits(&self) -> Vec<(String, usize)> {
        self.clips
            .splits()
            .into_iter()
            .map(|(name, clips)| (name, clips.len()))
            .collect()
    }

    /// A clip's joints, as they are in the file.
    pub fn read(&self, index: usize) -> Result<Pose> {
        let read = || {
            let pose = self.read_unnamed(index, None)?;
            pose.check_axes()?;
            Ok(pose)
        };
        read().map_err(|error: Error| error.at(self.describe(index)))
    }

    /// A clip's class, if the file or its name gives one. It is an error if the clip has several.
    pub fn label(&self, index: usize) -> Result<Option<u32>> {
        match self.classes(index)?[..] {
            [] => Ok(None),
            [class] => Ok(Some(class)),
            _ => Err(
                Error::config("the clip has several classes, which `classes` gives")
                    .at(self.describe(index)),
            ),
        }
    }

    /// All of a clip's classes, ascending.
    pub fn classes(&self, index: usize) -> Result<Vec<u32>> {
        Ok(self
            .entry(index)
            .map_err(|error| error.at(self.describe(index)))?
            .classes)
    }

    pub(crate) fn label_kind(&self) -> LabelKind {
        self.clips.label_kind()
    }

    /// `axes` are a pipeline's, for an array that can be read two ways.
    pub(crate) fn read_unnamed(&self, index: usize, axes: Option<&str>) -> Result<Pose> {
        self.check_index(index)?;
        let options = PoseOptions {
            axes: axes.map(str::to_owned),
            ..self.options
        };
        let mut pose = self.clips.read(index, &options, &self.root)?;
        pose.fill_in(&self.options);
        Ok(pose)
    }

    /// Empty if the clip has none.
    pub(crate) fn name(&self, index: usize) -> String {
        if index < self.clip_count() {
            self.clips.name(index)
        } else {
            String::new()
        }
    }

    pub(crate) fn entry(&self, index: usize) -> Result<Entry> {
        self.check_index(index)
            .and_then(|()| self.clips.entry(index))
    }

    fn check_index(&self, index: usize) -> Result<()> {
        ensure!(
            index < self.clip_count(),
            bad_sample,
            "there is no such sample: the file holds {}, numbered from 0",
            self.clip_count()
        );
        Ok(())
    }

    pub(crate) fn split(&self, name: &str) -> Result<Vec<usize>> {
        let mut splits = self.clips.splits();
        match splits.iter().position(|split| split.0 == name) {
            Some(found) => Ok(splits.swap_remove(found).1),
            None => {
                let hint = suggest(name, splits.iter().map(|split| split.0.as_str()));
                Err(
                    Error::config(format_args!("there is no split `{name}`; {hint}"))
                        .at(&self.origin),
                )
            }
        }
    }

    pub(crate) fn valid_share(&self, index: usize) -> Option<f64> {
        self.clips.valid_share(index, self.options.min_box_score?)
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The file and the clip, for messages.
    pub(crate) fn describe(&self, index: usize) -> String {
        match self.name(index) {
            _ if self.clip_count() == 1 && index == 0 => self.origin.to_string(),
            name if !name.is_empty() => format!("{} sample {index} ({name})", self.origin),
            _ => format!("{} sample {index}", self.origin),
        }
    }
}

impl std::fmt::Debug for PoseFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "PoseFile({})", self.origin)
    }
}

fn has_pose_extension(path: &Path) -> bool {
    const EXTENSIONS: [&str; 6] = ["skeleton", "pkl", "pickle", "npy", "npz", "json"];
    path.extension().is_some_and(|own| {
        EXTENSIONS
            .iter()
            .any(|known| own.eq_ignore_ascii_case(known))
    })
}

/// Judges by the first files only, since a folder may hold a million.
fn holds_pose_files(folder: &Path) -> Result<bool> {
    for file in list_folder(folder)?.take(100) {
        if has_pose_extension(&file?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Tells the JSON formats apart, and gives the format's name and its clips.
fn read_json(text: &str, name: &str) -> Result<(&'static str, Vec<(Entry, Pose)>)> {
    #[derive(serde::Deserialize)]
    struct Keys {
        people: Option<IgnoredAny>,
        data: Option<IgnoredAny>,
        annotations: Option<IgnoredAny>,
    }
    let entry = Entry {
        name: name.to_owned(),
        ..Entry::default()
    };
    if text.trim_start().starts_with('[') {
        return Ok(("COCO results", vec![(entry, coco::read_results(text)?)]));
    }
    Ok(match json::parse(text)? {
        Keys {
            people: Some(_), ..
        } => ("OpenPose", vec![(entry, openpose::read_lone_frame(text)?)]),
        Keys { data: Some(_), .. } => (
            "Kinetics-skeleton",
            vec![kinetics_skeleton::read(text, entry)?],
        ),
        Keys {
            annotations: Some(_),
            ..
        } => ("COCO or PoseTrack", coco::read_annotations(text)?),
        _ => bail!(
            bad_sample,
            "the JSON holds no keypoints: expected `people` (OpenPose), `data` (Kinetics-skeleton) or `annotations` (COCO)"
        ),
    })
}

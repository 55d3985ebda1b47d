//! Pose files of every kind, behind one type.

mod arrays;
mod clip;
mod coco;
mod json;
mod ntu;
mod ntu_actors;
mod ntu_name;
mod openpose;
mod options;
mod pickled;

use std::path::{Path, PathBuf};

pub(crate) use clip::Detections;
pub use clip::Pose;
use clip::{from_mtvc, with_scores};
pub(crate) use ntu_name::NtuName;
pub(crate) use openpose::is_openpose_frame;
pub use options::PoseOptions;

use super::looking::{if_readable, is_folder};
use super::{Origin, unreadable};
use crate::error::{Error, Result, bail, ensure, suggest};
use crate::limits::MAX_POSE_FILE_BYTES;

/// What a file says of a clip without reading its joints.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub name: String,
    pub label: Option<u32>,
    /// The clip's video, if it is not the name with `.mp4`.
    pub video: Option<String>,
}

/// The clips of one file.
trait Clips: Send + Sync {
    fn count(&self) -> usize;

    fn entry(&self, index: usize) -> Result<Entry>;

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

    fn entry(&self, index: usize) -> Result<Entry> {
        Ok(self[index].0.clone())
    }

    fn read(&self, index: usize, _: &PoseOptions, _: &Path) -> Result<Pose> {
        Ok(self[index].1.clone())
    }
}

/// An open pose file with one clip or many: NTU RGB+D's `.skeleton`, an MMAction2 or PYSKL pickle,
/// `.npy`, `.npz`, Kinetics-skeleton, COCO or PoseTrack JSON, or a folder of OpenPose JSON.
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
        let name = origin.path().and_then(Path::file_stem).unwrap_or_default().to_string_lossy();
        let (format, clips): (_, Box<dyn Clips>) = match origin.path().filter(|path| path.is_dir()) {
            Some(folder) => ("OpenPose", Box::new(openpose::read_folder(folder)?)),
            None => {
                let bytes = origin.read(MAX_POSE_FILE_BYTES)?;
                match bytes[..] {
                    [0x80, ..] => ("pickle", Box::new(pickled::Annotations::new(bytes)?)),
                    [0x93, ..] => ("npy", Box::new(arrays::Arrays::from_npy(bytes, origin.path(), options)?)),
                    [b'P', b'K', ..] => ("npz", Box::new(arrays::Arrays::from_npz(&bytes, options)?)),
                    _ => {
                        let text = encoding_rs::UTF_8.decode(&bytes).0;
                        match text.trim_start().bytes().next() {
                            Some(b'{' | b'[') => json::read(&text, &name)
                                .map(|(format, clips)| (format, Box::new(clips) as _))?,
                            Some(b'0'..=b'9') => ("NTU RGB+D", Box::new(vec![ntu::read(&text, &name)?])),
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
        let root = origin.path().and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
        Ok(Self { origin: origin.clone(), format, clips, options: options.clone(), root })
    }

    /// Whether a path looks like a pose file, by its extension, or like a folder of them. Only a fault
    /// of the machine is an error.
    pub fn is_likely(path: &Path) -> Result<bool> {
        let look = || match is_folder(path)? {
            true => Ok(if_readable(holds_pose_files(path).map_err(unreadable))? == Some(true)),
            false => Ok(has_pose_extension(path)),
        };
        look().map_err(|error: Error| error.at(path.display()))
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
        self.clips.splits().into_iter().map(|(name, clips)| (name, clips.len())).collect()
    }

    /// A clip's joints, as they are in the file.
    pub fn read(&self, index: usize) -> Result<Pose> {
        self.read_unnamed(index).map_err(|error| error.at(self.describe(index)))
    }

    /// A clip's class, if the file or its name gives one.
    pub fn label(&self, index: usize) -> Result<Option<u32>> {
        Ok(self.entry(index).map_err(|error| error.at(self.describe(index)))?.label)
    }

    pub(crate) fn read_unnamed(&self, index: usize) -> Result<Pose> {
        self.check_index(index)?;
        let pose = self.clips.read(index, &self.options, &self.root)?;
        Ok(Pose { frame_size: pose.frame_size.or(self.options.frame_size), ..pose })
    }

    pub(crate) fn entry(&self, index: usize) -> Result<Entry> {
        self.check_index(index).and_then(|()| self.clips.entry(index))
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
                Err(Error::config(format_args!("there is no split `{name}`; {hint}")).at(&self.origin))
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
        match self.entry(index).map(|entry| entry.name) {
            _ if self.clip_count() == 1 && index == 0 => self.origin.to_string(),
            Ok(name) if !name.is_empty() => format!("{} sample {index} ({name})", self.origin),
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
    path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// Judges by the first files only, since a folder may hold a million.
fn holds_pose_files(folder: &Path) -> std::io::Result<bool> {
    for file in folder.read_dir()?.take(100) {
        if has_pose_extension(&file?.path()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A label as files store it: a whole number from 0, or -1 for none.
fn class_of(number: f64) -> Result<Option<u32>> {
    ensure!(
        number == -1.0 || f64::from(number as u32) == number,
        bad_sample,
        "the label {number} is not a whole number from 0"
    );
    Ok((number >= 0.0).then_some(number as u32))
}

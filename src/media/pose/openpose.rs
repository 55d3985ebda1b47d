//! OpenPose's output: a file for each frame, named `<video>_<number>_keypoints.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::detections::{Detection, arrange};
use super::json::{numbers, parse, text_of};
use super::{Entry, Pose};
use crate::error::{Result, ensure};
use crate::limits::MAX_LIST_BYTES;
use crate::storage::list_folder;

/// BODY_25, OpenPose's default model.
const USUAL_JOINTS: usize = 25;

#[derive(Deserialize)]
struct Frame {
    people: Vec<Person>,
}

#[derive(Deserialize)]
struct Person {
    #[serde(alias = "pose_keypoints", deserialize_with = "numbers")]
    pose_keypoints_2d: Vec<f32>,
    /// `[-1]` for everyone, unless people are tracked.
    person_id: Option<serde_json::Value>,
}

fn detections(text: &str, frame: usize) -> Result<impl Iterator<Item = Detection> + use<>> {
    Ok(parse::<Frame>(text)?
        .people
        .into_iter()
        .map(move |person| Detection {
            frame,
            track: person.person_id.as_ref().map(text_of),
            values: person.pose_keypoints_2d,
        }))
}

/// The video's name and the frame's number.
fn split_name(path: &Path) -> Option<(String, usize)> {
    let name = path
        .file_name()?
        .to_str()
        .filter(|name| !name.starts_with('.'))?;
    let stem = name.get(
        ..name
            .to_ascii_lowercase()
            .strip_suffix("_keypoints.json")?
            .len(),
    )?;
    let video = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((
        video.trim_end_matches('_').to_owned(),
        stem[video.len()..].parse().ok()?,
    ))
}

pub(crate) fn is_openpose_frame(path: &Path) -> bool {
    split_name(path).is_some()
}

pub(super) fn read_lone_frame(text: &str) -> Result<Pose> {
    Ok(arrange(detections(text, 0)?.collect(), 1, USUAL_JOINTS)?.into())
}

/// A clip for each video, from its first numbered frame to its last. A frame with no file has nobody in it.
pub(super) fn read_folder(folder: &Path) -> Result<Vec<(Entry, Pose)>> {
    let mut videos = BTreeMap::<String, BTreeMap<usize, PathBuf>>::new();
    for file in list_folder(folder)? {
        let path = file?;
        if let Some((video, frame)) = split_name(&path) {
            videos.entry(video).or_default().insert(frame, path);
        }
    }
    ensure!(
        !videos.is_empty(),
        bad_sample,
        "the folder holds no OpenPose files, which are named like video_000000000000_keypoints.json"
    );
    let read_video = |(name, files): (String, BTreeMap<usize, PathBuf>)| {
        let first = files.keys().next().copied().unwrap_or(0);
        let mut all = Vec::new();
        let mut frames = 0;
        for (number, path) in files {
            let read = crate::Origin::from(&path)
                .read(MAX_LIST_BYTES)
                .and_then(|bytes| detections(&encoding_rs::UTF_8.decode(&bytes).0, number - first));
            all.extend(read.map_err(|error| {
                error.at(&*path.file_name().unwrap_or_default().to_string_lossy())
            })?);
            frames = (number - first).saturating_add(1);
        }
        Ok((
            Entry {
                name,
                ..Entry::default()
            },
            arrange(all, frames, USUAL_JOINTS)?.into(),
        ))
    };
    videos.into_iter().map(read_video).collect()
}

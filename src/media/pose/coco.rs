//! COCO's keypoint annotations and results, and PoseTrack's and AlphaPose's extensions of them.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::detections::{Detection, arrange};
use super::image_ids::frames_of;
use super::json::{Whole, numbers, parse, text_of};
use super::{Entry, Pose};
use crate::error::{Result, ensure};
use crate::geometry::Size;

const USUAL_JOINTS: usize = 17;

#[derive(Deserialize)]
struct Annotation {
    image_id: Value,
    #[serde(default, deserialize_with = "numbers")]
    keypoints: Vec<f32>,
    #[serde(default)]
    scores: Vec<f32>,
    track_id: Option<Value>,
    /// AlphaPose's track, which is `[0.0]` for everyone unless people are tracked.
    idx: Option<Value>,
}

#[derive(Deserialize)]
struct Image {
    id: Value,
    #[serde(default)]
    file_name: String,
    #[serde(alias = "video_id")]
    vid_id: Option<Value>,
    frame_id: Option<f64>,
    height: Option<Whole>,
    width: Option<Whole>,
}

impl Annotation {
    /// Nothing for a person with no labelled joint.
    fn into_detection(mut self, frame: usize) -> Option<Detection> {
        for (index, joint) in self.keypoints.chunks_exact_mut(3).enumerate() {
            // The third number is a score, or a visibility of 1 or 2 for any joint that is labelled.
            joint[2] = if joint[2] == 0.0 {
                0.0
            } else {
                self.scores
                    .get(index)
                    .copied()
                    .unwrap_or(joint[2].clamp(0.0, 1.0))
            };
        }
        self.keypoints
            .iter()
            .any(|&value| value != 0.0)
            .then_some(Detection {
                frame,
                track: self.track_id.or(self.idx).as_ref().map(text_of),
                values: self.keypoints,
            })
    }
}

fn check_has_keypoints(annotations: &[Annotation]) -> Result<()> {
    let has_any = annotations.is_empty()
        || annotations
            .iter()
            .any(|annotation| !annotation.keypoints.is_empty());
    ensure!(
        has_any,
        bad_sample,
        "the JSON holds no keypoints: none of its {} annotations has `keypoints`",
        annotations.len()
    );
    Ok(())
}

/// A detector's list of results, as one clip with the images in the order of their ids.
pub(super) fn read_results(text: &str) -> Result<Pose> {
    let annotations: Vec<Annotation> = parse(text)?;
    check_has_keypoints(&annotations)?;
    let mut ids: Vec<String> = annotations
        .iter()
        .map(|annotation| text_of(&annotation.image_id))
        .collect();
    // Shorter first, so that `9.jpg` comes before `10.jpg`.
    ids.sort_unstable_by(|a, b| a.len().cmp(&b.len()).then(a.cmp(b)));
    ids.dedup();
    let is_alphapose = annotations
        .iter()
        .any(|annotation| annotation.idx.is_some());
    let frames = frames_of(&ids, is_alphapose);
    let frame_count = frames.last().map_or(0, |last| last + 1);
    let frame_of: HashMap<String, usize> = ids.into_iter().zip(frames).collect();

    let mut detections = Vec::new();
    for annotation in annotations {
        let frame = frame_of[&text_of(&annotation.image_id)];
        detections.extend(annotation.into_detection(frame));
    }
    Ok(arrange(detections, frame_count, USUAL_JOINTS)?.into())
}

/// A clip for each video, or a clip of one frame for each image that is in none.
pub(super) fn read_annotations(text: &str) -> Result<Vec<(Entry, Pose)>> {
    #[derive(Deserialize)]
    struct File {
        images: Vec<Image>,
        annotations: Vec<Annotation>,
    }
    let file: File = parse(text)?;
    check_has_keypoints(&file.annotations)?;
    let joints = file
        .annotations
        .iter()
        .map(|annotation| annotation.keypoints.len() / 3)
        .find(|&joints| joints > 0)
        .unwrap_or(USUAL_JOINTS);
    let mut by_image = HashMap::<String, Vec<Annotation>>::new();
    for annotation in file.annotations {
        by_image
            .entry(text_of(&annotation.image_id))
            .or_default()
            .push(annotation);
    }
    let mut videos = indexmap::IndexMap::<String, Vec<Image>>::new();
    for image in file.images {
        videos
            .entry(text_of(image.vid_id.as_ref().unwrap_or(&image.id)))
            .or_default()
            .push(image);
    }

    let read_video = |(name, mut images): (String, Vec<Image>)| {
        images.sort_by_key(|image| image.frame_id.or(image.id.as_f64()).map(|id| id as i64));
        let mut detections = Vec::new();
        for (frame, image) in images.iter().enumerate() {
            let annotations = by_image.remove(&text_of(&image.id)).unwrap_or_default();
            detections.extend(
                annotations
                    .into_iter()
                    .filter_map(|annotation| annotation.into_detection(frame)),
            );
        }
        let first = &images[0];
        let name = if first.vid_id.is_none() && !first.file_name.is_empty() {
            first.file_name.clone()
        } else {
            name
        };
        let frame_size = first
            .height
            .zip(first.width)
            .map(|(height, width)| Size::new(height.0, width.0).checked())
            .transpose()?;
        let keypoints =
            arrange(detections, images.len(), joints).map_err(|error| error.at(&name))?;
        Ok((
            Entry {
                name,
                ..Entry::default()
            },
            Pose {
                frame_size,
                ..keypoints.into()
            },
        ))
    };
    videos.into_iter().map(read_video).collect()
}

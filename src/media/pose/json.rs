//! What the JSON formats share, telling them apart, and Kinetics-skeleton.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Entry, Pose, class_of, coco, openpose};
use crate::error::{Error, Result, bail, ensure};
use crate::limits::{MAX_FRAMES, product_within};
use crate::skeleton::{Channels, Keypoints};

/// One person in one frame.
pub(super) struct Detection {
    pub frame: usize,
    /// Who it is, if the file follows people over time.
    pub track: Option<i64>,
    /// x, y and score for each joint.
    pub values: Vec<f32>,
}

/// Lays detections out as people over time. People are in order of their summed scores: over the
/// whole clip if they are tracked, and else within each frame.
pub(super) fn arrange(
    mut detections: Vec<Detection>,
    frames: usize,
    default_joints: usize,
) -> Result<Keypoints> {
    let joints = detections.first().map_or(default_joints, |first| first.values.len() / 3);
    if let Some(odd) = detections.iter().find(|detection| detection.values.len() != 3 * joints) {
        bail!(
            bad_sample,
            "frame {}: expected x, y and a score for each of {joints} joints, but a person has {} numbers",
            odd.frame,
            odd.values.len()
        );
    }
    let score = |detection: &Detection| {
        detection.values.iter().skip(2).step_by(3).filter(|score| score.is_finite()).sum::<f32>()
    };
    detections.sort_by(|a, b| a.frame.cmp(&b.frame).then(score(b).total_cmp(&score(a))));
    let people: Vec<usize> =
        match detections.iter().map(|detection| detection.track).collect::<Option<Vec<i64>>>() {
            Some(tracks) => {
                let mut totals = indexmap::IndexMap::<i64, f32>::new();
                tracks
                    .iter()
                    .zip(&detections)
                    .for_each(|(track, detection)| *totals.entry(*track).or_default() += score(detection));
                totals.sort_by(|_, a, _, b| b.total_cmp(a));
                tracks.iter().filter_map(|track| totals.get_index_of(track)).collect()
            }
            None => detections.chunk_by(|a, b| a.frame == b.frame).flat_map(|frame| 0..frame.len()).collect(),
        };
    let shape = [
        people.iter().max().map_or(1, |last| last + 1),
        product_within(&[frames], MAX_FRAMES, "frames")?,
        joints,
    ];
    let mut keypoints = Keypoints::zeros(shape, Channels::XyScore)?;
    for (detection, person) in detections.iter().zip(people) {
        keypoints.pose_mut(person, detection.frame).copy_from_slice(&detection.values);
    }
    Ok(keypoints)
}

/// A whole number from 0, which may be written as `3.0`, as pandas and NumPy often do.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let is_whole = number as usize as f64 == number;
        is_whole
            .then_some(Self(number as usize))
            .ok_or_else(|| format!("{number} is not a whole number from 0"))
    }
}

/// Numbers in which `null` stands for one that is not finite.
pub(super) fn numbers<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<f32>, D::Error> {
    Ok(Vec::<Option<f32>>::deserialize(deserializer)?
        .into_iter()
        .map(|value| value.unwrap_or(f32::NAN))
        .collect())
}

pub(super) fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    // Python and OpenPose write these words where JSON has no number.
    let spelt_out = || {
        ["-Infinity", "Infinity", "NaN", "-nan", "nan"]
            .iter()
            .fold(text.to_owned(), |text, word| text.replace(word, "null"))
    };
    serde_json::from_str(text).or_else(|error| serde_json::from_str(&spelt_out()).map_err(|_| error)).map_err(
        |error| {
            Error::bad_sample(format_args!(
                "{}: {error}",
                if error.is_eof() { "the JSON is truncated" } else { "unexpected JSON" }
            ))
        },
    )
}

pub(super) fn read(text: &str, name: &str) -> Result<(&'static str, Vec<(Entry, Pose)>)> {
    #[derive(Deserialize)]
    struct Keys {
        people: Option<IgnoredAny>,
        data: Option<IgnoredAny>,
        annotations: Option<IgnoredAny>,
    }
    let entry = Entry { name: name.to_owned(), ..Entry::default() };
    if text.trim_start().starts_with('[') {
        return Ok(("COCO results", vec![(entry, coco::read_results(text)?)]));
    }
    Ok(match parse(text)? {
        Keys { people: Some(_), .. } => ("OpenPose", vec![(entry, openpose::read_lone_frame(text)?)]),
        Keys { data: Some(_), .. } => ("Kinetics-skeleton", vec![read_kinetics_skeleton(text, entry)?]),
        Keys { annotations: Some(_), .. } => ("COCO or PoseTrack", coco::read_annotations(text)?),
        _ => bail!(
            bad_sample,
            "the JSON holds no keypoints: expected `people` (OpenPose), `data` (Kinetics-skeleton) or `annotations` (COCO)"
        ),
    })
}

/// As ST-GCN converts it: each frame at its `frame_index`, and coordinates from the picture's centre.
fn read_kinetics_skeleton(text: &str, entry: Entry) -> Result<(Entry, Pose)> {
    #[derive(Deserialize)]
    struct Clip {
        data: Vec<Frame>,
        label_index: Option<f64>,
    }
    #[derive(Deserialize)]
    struct Frame {
        frame_index: Whole,
        skeleton: Vec<Person>,
    }
    #[derive(Deserialize)]
    struct Person {
        #[serde(deserialize_with = "numbers")]
        pose: Vec<f32>,
        #[serde(deserialize_with = "numbers")]
        score: Vec<f32>,
    }
    let (clip, mut detections, mut frames): (Clip, _, _) = (parse(text)?, Vec::new(), 0);
    for Frame { frame_index: Whole(frame_index), skeleton } in clip.data {
        frames = frames.max(frame_index.saturating_add(1));
        for Person { pose, score } in skeleton {
            ensure!(
                pose.len() == 2 * score.len(),
                bad_sample,
                "frame {frame_index}: {} coordinates do not go with {} scores",
                pose.len(),
                score.len()
            );
            let joints = pose
                .as_chunks()
                .0
                .iter()
                .zip(score)
                .map(|([x, y], score)| if score == 0.0 { [0.0; 3] } else { [x - 0.5, y - 0.5, score] });
            detections.push(Detection {
                frame: frame_index,
                track: None,
                values: joints.flatten().collect(),
            });
        }
    }
    let label = clip.label_index.map_or(Ok(None), class_of)?;
    Ok((Entry { label, ..entry }, Pose { is_centred: true, ..arrange(detections, frames, 18)?.into() }))
}

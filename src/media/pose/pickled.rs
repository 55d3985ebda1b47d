//! MMAction2's and PYSKL's annotation pickles.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use super::super::pickle::{Id, Pickle, Value};
use super::labels::{LabelKind, Labels, Written};
use super::{Clips, Detections, Entry, Pose, PoseOptions, from_mtvc, with_scores};
use crate::error::{Result, bail, ensure};
use crate::geometry::Size;
use crate::limits::{MAX_FRAMES, MAX_POSE_FILE_BYTES};
use crate::skeleton::Channels;
use crate::storage::{Origin, is_file};

pub(super) struct Annotations {
    pickle: Pickle,
    samples: Vec<Id>,
    labels: Labels,
}

impl Annotations {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        let pickle = Pickle::parse(bytes)?;
        let root = pickle.root();
        let samples: Vec<Id> = match root.get("annotations").unwrap_or(root).items() {
            Some(items) => items.map(|item| item.id).collect(),
            None if root.get("keypoint").is_some() => vec![root.id],
            None => bail!(
                bad_sample,
                "the pickle holds no keypoints: expected `annotations`, a list of samples, or one sample with `keypoint`"
            ),
        };
        let labels = samples
            .iter()
            .map(|&sample| pickle.value(sample).get("label"));
        let labels = Labels::new(Written::from_pickle(&pickle, labels)?);
        Ok(Self {
            pickle,
            samples,
            labels,
        })
    }

    fn sample(&self, index: usize) -> Value<'_> {
        self.pickle.value(self.samples[index])
    }

    fn name_in_file(&self, index: usize) -> Cow<'_, str> {
        let sample = self.sample(index);
        sample
            .get("filename")
            .or_else(|| sample.get("frame_dir"))
            .and_then(Value::name)
            .unwrap_or_default()
    }
}

impl Clips for Annotations {
    fn count(&self) -> usize {
        self.samples.len()
    }

    fn name(&self, index: usize) -> String {
        self.name_in_file(index).into_owned()
    }

    fn entry(&self, index: usize) -> Result<Entry> {
        let video = self
            .sample(index)
            .get("filename")
            .and_then(Value::name)
            .map(Cow::into_owned);
        Ok(Entry {
            name: self.name(index),
            classes: self.labels.classes(index)?,
            video,
        })
    }

    fn label_kind(&self) -> LabelKind {
        self.labels.kind
    }

    fn read(&self, index: usize, options: &PoseOptions, root: &Path) -> Result<Pose> {
        let sample = self.sample(index);
        if sample.get("keypoint").is_some() {
            return read_sample(sample, sample, options);
        }
        // Kinetics keeps its keypoints in other pickles: one for each clip, or one for many.
        let name = self.name(index);
        let named = match sample.get("raw_file").and_then(Value::text) {
            Some(file) => root.join(file),
            None => root.join(format!("{name}.pkl")),
        };
        let in_kpfiles = root
            .join("kpfiles")
            .join(named.file_name().unwrap_or_default());
        let path = if is_file(&named)? {
            &named
        } else {
            &in_kpfiles
        };
        ensure!(
            is_file(path)?,
            bad_sample,
            "the sample has no `keypoint` array, and {} does not exist to supply one",
            named.display()
        );
        let other = Origin::from(path)
            .read(MAX_POSE_FILE_BYTES)
            .and_then(Pickle::parse)
            .map_err(|error| error.at(path.display()))?;
        read_sample(
            sample,
            other.root().get(&name).unwrap_or(other.root()),
            options,
        )
        .map_err(|error| error.at(path.display()))
    }

    fn splits(&self) -> Vec<(String, Vec<usize>)> {
        let splits = self
            .pickle
            .root()
            .get("split")
            .and_then(Value::entries)
            .into_iter()
            .flatten();
        let clip_names: Vec<_> = (0..self.count())
            .map(|index| self.name_in_file(index))
            .collect();
        let members = |names: Value| {
            let names: HashSet<_> = names
                .names()
                .into_iter()
                .filter(|name| !name.is_empty())
                .collect();
            (0..self.count())
                .filter(|&index| names.contains(&clip_names[index]))
                .collect()
        };
        splits
            .filter_map(|(name, names)| Some((name.name()?.into_owned(), members(names))))
            .collect()
    }

    fn valid_share(&self, index: usize, min_box_score: f32) -> Option<f64> {
        let sample = self.sample(index);
        let (_, valid) = sample
            .get("valid")?
            .entries()?
            .find(|(score, _)| score.number().map(|score| score as f32) == Some(min_box_score))?;
        Some(valid.number()? / sample.get("total_frames")?.number()?)
    }
}

/// `holder` has the keypoints. It is the sample itself, or its part of another pickle.
fn read_sample(sample: Value, holder: Value, options: &PoseOptions) -> Result<Pose> {
    let keypoint = holder.get("keypoint");
    let (Some(array), Some(values)) = (
        keypoint.and_then(Value::array),
        keypoint.and_then(Value::floats),
    ) else {
        bail!(bad_sample, "expected `keypoint` to be a NumPy array");
    };
    let floats = |key: &str| {
        holder
            .get(key)
            .or_else(|| sample.get(key))
            .and_then(Value::floats)
    };
    let total_frames = sample.get("total_frames").and_then(Value::count);

    let mut pose = match (&array.shape[..], floats("frame_inds")) {
        (&[count, joints, 3], Some(frames)) => {
            let scores = floats("box_score").zip(options.min_box_score);
            let is_kept = |&at: &usize| {
                scores.as_ref().is_none_or(|(scores, least)| {
                    scores.get(at).is_some_and(|score| score >= least)
                })
            };
            let kept: Vec<usize> = (0..count).filter(is_kept).collect();
            ensure!(
                frames.len() == count && frames.is_sorted(),
                bad_sample,
                "`frame_inds` must give each of the {count} detections a frame, ascending"
            );
            let frames: Vec<usize> = kept.iter().map(|&at| frames[at] as usize).collect();
            let total_frames = total_frames
                .unwrap_or(0)
                .max(frames.last().map_or(1, |last| last.saturating_add(1)));
            ensure!(
                total_frames <= MAX_FRAMES,
                bad_sample,
                "{total_frames} frames is past the limit of {MAX_FRAMES}"
            );
            let keypoints = crate::Keypoints::new(values, [1, count, joints], Channels::XyScore)?
                .select_frames(&kept)?;
            Pose {
                detections: Some(Detections {
                    frames,
                    total_frames,
                }),
                ..keypoints.into()
            }
        }
        (shape, _) => {
            let keypoints = from_mtvc(values, shape)?;
            if let Some(total) = total_frames.filter(|&total| total != shape[1]) {
                bail!(
                    bad_sample,
                    "`total_frames` is {total}, but `keypoint` has {} frames",
                    shape[1]
                );
            }
            match floats("keypoint_score") {
                Some(scores) => Pose {
                    has_scores_apart: true,
                    ..with_scores(&keypoints, &scores)?.into()
                },
                None => keypoints.into(),
            }
        }
    };
    if let Some([height, width, ..]) = floats("img_shape").as_deref() {
        pose.frame_size = Some(Size::new(*height as usize, *width as usize).checked()?);
    }
    Ok(pose)
}

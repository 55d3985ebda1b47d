use std::path::PathBuf;

use clipwick::{Dataset, Input, ListOptions, PoseFile, PoseOptions, Result};
use serde_json::{Value, json};

use crate::arguments::VideoArguments;
use crate::terminal::{plain, print, print_json};

/// Say what a file holds
#[derive(clap::Args)]
pub struct Probe {
    /// A video, an image, a pose file or a folder of pose files
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Which clip of a pose file that holds many
    #[arg(long, default_value_t = 0)]
    index: usize,
    /// The axes of a bare array of keypoints, such as NCTVM
    #[arg(long)]
    axes: Option<String>,
    #[command(flatten)]
    video: VideoArguments,
}

impl Probe {
    pub fn run(self) -> Result<()> {
        let facts = self.facts()?;
        if self.json {
            print_json(&facts)
        } else {
            print_facts(&facts)
        }
    }

    fn facts(&self) -> Result<Value> {
        #[cfg(feature = "image")]
        if clipwick::Image::is_likely(&self.file)? {
            let image = clipwick::Image::open(&self.file)?;
            return Ok(
                json!({"frames": 1, "width": image.size().width, "height": image.size().height, "codec": image.format()}),
            );
        }
        #[cfg(feature = "video")]
        if !PoseFile::is_likely(&self.file)? {
            return Ok(json!(
                clipwick::Video::open_with(&self.file, self.video.options())?.info()?
            ));
        }
        self.pose_facts()
    }

    fn pose_facts(&self) -> Result<Value> {
        let options = ListOptions {
            pose: PoseOptions {
                axes: self.axes.clone(),
                ..PoseOptions::default()
            },
            ..ListOptions::default()
        };
        let dataset = Dataset::from_poses(&self.file, &options)?;
        let (file, index) = match dataset.record(self.index)?.input {
            Input::Pose(file, index) => (file, index),
            other => (
                PoseFile::open_with(other.path().unwrap_or(&self.file), &options.pose)?.into(),
                0,
            ),
        };
        let pose = file.read(index)?;
        let label = match &file.classes(index)?[..] {
            [] => Value::Null,
            [class] => json!(class),
            several => json!(several),
        };
        let [people, frames, joints, channels] = pose.keypoints.shape();
        let non_finite = pose
            .keypoints
            .values()
            .chunks(channels)
            .filter(|joint| joint.iter().any(|value| !value.is_finite()))
            .count();
        Ok(json!({
            "format": file.format(),
            "samples": dataset.len(),
            "splits": file.splits().into_iter().map(|(name, count)| (name, count.into())).collect::<serde_json::Map<_, _>>(),
            "label": label,
            "people": people,
            "frames": frames,
            "joints": joints,
            "channels": pose.keypoints.channels(),
            "width": pose.frame_size.map(|size| size.width),
            "height": pose.frame_size.map(|size| size.height),
            "non_finite_joints": non_finite,
        }))
    }
}

fn print_facts(facts: &Value) -> Result<()> {
    facts
        .as_object()
        .into_iter()
        .flatten()
        .try_for_each(|(key, value)| match value {
            Value::Null => Ok(()),
            Value::Object(_) => print_facts(value),
            _ => print(format_args!(
                "{:18}{}",
                plain(key),
                value.as_str().map_or_else(|| value.to_string(), plain)
            )),
        })
}

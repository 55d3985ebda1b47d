//! The implicit first step: from a record to a sample.

use std::sync::Arc;

use candle_core::DType;

use crate::error::{Result, bail, ensure};
use crate::media::{FrameSource, Origin, PoseFile, PoseOptions, VideoOptions};
use crate::sample::layout::Layout;
use crate::sample::{
    Encoded, Field, FieldType, Frames, FramesType, Input, InputKind, KEYPOINT, LABEL, Label, Mode,
    NON_FINITE_JOINTS, Outline, Record, Sample, Skeletons, SkeletonsType,
};

/// How a pipeline reads its input.
#[derive(serde::Serialize)]
pub(super) struct Reading {
    pub kind: InputKind,
    pub main_key: String,
    pub video: VideoOptions,
    pub pose: PoseOptions,
}

/// A sample, and its decoder if it has one.
type Opened = (Sample, Option<Arc<Encoded>>);

impl Reading {
    pub fn outline(&self, mode: Mode) -> Result<Outline> {
        ensure!(
            ![LABEL, KEYPOINT].contains(&&*self.main_key),
            config,
            "the frames cannot be called `{}`",
            self.main_key
        );
        let keypoints = FieldType::Skeletons(SkeletonsType::default());
        if self.kind == InputKind::Pose {
            return Ok(Outline::new(KEYPOINT, keypoints, mode));
        }
        let mut outline = Outline::new(
            &self.main_key,
            FieldType::Frames(FramesType::decoded(None, Some(3), Layout::thwc())),
            mode,
        );
        if self.kind == InputKind::VideoAndPose {
            outline.fields.insert(KEYPOINT, keypoints);
        }
        Ok(outline)
    }

    pub fn open(&self, record: &Record) -> Result<Opened> {
        match self.kind {
            InputKind::Video => self.open_frames(&record.input, record),
            InputKind::Pose | InputKind::VideoAndPose => self.open_pose(record),
        }
    }

    fn open_frames(&self, input: &Input, record: &Record) -> Result<Opened> {
        let (frames, decoder) = match input {
            Input::File(origin) => {
                let decoder = Encoded::new(self.open_video(origin)?);
                (Frames::encoded(&decoder, Layout::thwc()), Some(decoder))
            }
            Input::Frames(tensor) => {
                let (dtype, dims) = (tensor.dtype(), tensor.dims());
                ensure!(
                    dtype == DType::U8 && dims.len() == 4,
                    bad_sample,
                    "frames must be u8 [T, H, W, C], not {} {dims:?}",
                    dtype.as_str()
                );
                (Frames::from_tchw(tensor.permute((0, 3, 1, 2))?, Layout::thwc())?, None)
            }
            _ => bail!(
                config,
                "the pipeline reads frames, but this holds none; a pipeline for keypoints has a step such as PoseDecode"
            ),
        };
        let mut sample =
            Sample::new(&self.main_key, Field::Frames(frames), record.label.clone(), record.meta.clone());
        sample.rate = decoder.as_ref().and_then(|decoder| decoder.lock().rate());
        Ok((sample, decoder))
    }

    fn open_pose(&self, record: &Record) -> Result<Opened> {
        let own_file;
        let clip = match &record.input {
            Input::Pose(file, index) => Some((&**file, *index)),
            Input::File(origin) => {
                own_file = PoseFile::open_unnamed(origin, &self.pose)?;
                let count = own_file.clip_count();
                ensure!(
                    count == 1,
                    bad_sample,
                    "the file holds {count} clips; open it as a data set, and pick one"
                );
                Some((&own_file, 0))
            }
            _ => None,
        };
        let (mut pose, entry) = match (clip, &record.input) {
            (Some((file, index)), _) => (file.read_unnamed(index)?, file.entry(index)?),
            (None, Input::Keypoints(pose)) => ((**pose).clone(), Default::default()),
            (None, _) => bail!(config, "the pipeline reads keypoints, but this holds none"),
        };
        let non_finite = pose.keypoints.remove_non_finite();
        pose.frame_size = pose.frame_size.or(self.pose.frame_size);
        let mut skeletons = Skeletons::from(pose);
        let mut record =
            Record { label: record.label.clone().or(entry.label.map(Label::Class)), ..record.clone() };
        if non_finite > 0 {
            tracing::warn!(input = %record.input, non_finite, "joints that are not finite were made missing");
            record.meta.insert(NON_FINITE_JOINTS.to_owned(), non_finite.into());
        }
        if self.kind == InputKind::Pose {
            return Ok((Sample::new(KEYPOINT, Field::Skeletons(skeletons), record.label, record.meta), None));
        }

        let Some((file, _)) = clip else {
            bail!(config, "the pipeline reads a video too, and keypoints in memory name none")
        };
        let video = file.root.join(entry.video.unwrap_or_else(|| format!("{}.mp4", entry.name)));
        let (mut sample, decoder) = self
            .open_frames(&Input::File(Origin::from(&video)), &record)
            .map_err(|error| error.at(video.display()))?;
        // The video may have been shrunk since the keypoints were found.
        skeletons.pose.frame_size.get_or_insert(sample.size()?);
        skeletons.resize(sample.size()?)?;
        sample.fields.insert(KEYPOINT, Field::Skeletons(skeletons));
        Ok((sample, decoder))
    }

    #[cfg(feature = "video")]
    fn open_video(&self, origin: &Origin) -> Result<Box<dyn FrameSource>> {
        Ok(Box::new(crate::media::Video::open_unnamed(origin, self.video)?))
    }

    #[cfg(not(feature = "video"))]
    fn open_video(&self, _: &Origin) -> Result<Box<dyn FrameSource>> {
        bail!(config, "reading videos needs clipwick's `video` feature")
    }
}

//! The implicit first step: from a record to a sample.

use std::path::Path;
use std::sync::Arc;

use candle_core::DType;

use super::image_cache::ImageCache;
use crate::error::{Result, bail, ensure};
use crate::geometry::Filter;
use crate::media::{ImageOptions, PoseFile, PoseOptions, VideoOptions, open};
use crate::sample::layout::Layout;
use crate::sample::{
    AUDIOS, Audio, CLASS_COUNT, Encoded, Field, FieldType, Frames, FramesType, Input, InputKind, KEYPOINT,
    LABEL, Label, Mode, NON_FINITE_JOINTS, Outline, Record, Sample, Skeletons, SkeletonsType,
};
use crate::storage::{Origin, unreadable};

/// How a pipeline reads its input.
pub(crate) struct InputOptions {
    pub kind: InputKind,
    pub main_key: String,
    pub video: VideoOptions,
    pub pose: PoseOptions,
    pub image: ImageOptions,
    pub(super) cache: ImageCache,
}

/// A sample, and its decoder if it has one.
type Opened = (Sample, Option<Arc<Encoded>>);

impl InputOptions {
    pub fn outline(&self, mode: Mode) -> Result<Outline> {
        ensure!(
            ![LABEL, KEYPOINT].contains(&&*self.main_key),
            config,
            "the frames cannot be called `{}`",
            self.main_key
        );
        let keypoints = FieldType::Skeletons(SkeletonsType::default());
        self.image.cache_size.map(crate::Size::checked).transpose()?;
        let frames = match self.kind {
            InputKind::Pose => return Ok(Outline::new(KEYPOINT, keypoints, mode)),
            InputKind::Audio => return Ok(Outline::new(AUDIOS, FieldType::Audio(None), mode)),
            InputKind::Image => FramesType::decoded(Some(1), Some(3), Layout::hwc()),
            InputKind::Flow => {
                FramesType { is_flow: true, ..FramesType::decoded(None, Some(2), Layout::thwc()) }
            }
            InputKind::Video | InputKind::VideoAndPose => FramesType::decoded(None, Some(3), Layout::thwc()),
        };
        let mut outline = Outline::new(&self.main_key, FieldType::Frames(frames), mode);
        if self.kind == InputKind::VideoAndPose {
            outline.fields.insert(KEYPOINT, keypoints);
        }
        Ok(outline)
    }

    pub fn open(&self, record: &Record) -> Result<Opened> {
        match self.kind {
            InputKind::Image | InputKind::Video | InputKind::Flow => self.open_frames(&record.input, record),
            InputKind::Audio => Self::open_audio(record),
            InputKind::Pose | InputKind::VideoAndPose => self.open_pose(record),
        }
    }

    fn open_frames(&self, input: &Input, record: &Record) -> Result<Opened> {
        let (mut frames, decoder) = match input {
            Input::File(origin) => self.open_file(origin, record)?,
            Input::Tensor(tensor) => {
                let (dtype, dims) = (tensor.dtype(), tensor.dims());
                // A tensor brings its own axes, so steps that suit both clips and images take either.
                let is_image = dims.len() == 3 && self.kind == InputKind::Image;
                ensure!(
                    dtype == DType::U8 && (dims.len() == 4 || is_image),
                    bad_sample,
                    "frames must be u8 [T, H, W, C], not {} {dims:?}",
                    dtype.as_str()
                );
                let (thwc, layout) = if is_image {
                    (tensor.unsqueeze(0)?, Layout::hwc())
                } else {
                    (tensor.clone(), Layout::thwc())
                };
                (Frames::from_tchw(thwc.permute((0, 3, 1, 2))?, layout)?, None)
            }
            _ => bail!(
                config,
                "the pipeline reads frames, but this holds none; a pipeline for keypoints has a step such as PoseDecode"
            ),
        };
        frames.is_flow = self.kind == InputKind::Flow;
        let mut sample =
            Sample::new(&self.main_key, Field::Frames(frames), record.label.clone(), record.meta.clone());
        sample.rate = decoder.as_ref().and_then(|decoder| decoder.lock().rate());
        if let Some(offset) = record.meta.get("offset").and_then(|offset| offset.as_u64())
            && let Input::File(origin) = input
            && folder_of(origin)?.is_some()
        {
            sample.first_frame = offset as usize;
        }
        if let Some(boxes) = &record.boxes {
            sample.add_boxes(boxes)?;
        }
        Ok((sample, decoder))
    }

    fn open_file(&self, origin: &Origin, record: &Record) -> Result<(Frames, Option<Arc<Encoded>>)> {
        let layout = if self.kind == InputKind::Image { Layout::hwc() } else { Layout::thwc() };
        let source = match (self.kind, folder_of(origin)?, self.image.cache_size) {
            (InputKind::Image, _, Some(size)) => {
                let image = self.cache.get_or_read(origin.path(), self.image.cache_bytes, || {
                    let mut frames =
                        Frames::encoded(&Encoded::new(open::image(origin, &self.image)?), Layout::tchw());
                    frames.resize(size, Filter::Bilinear)?;
                    frames.to_tensor()
                })?;
                return Ok((Frames::from_tchw(image, layout)?, None));
            }
            (InputKind::Image, ..) => open::image(origin, &self.image)?,
            (kind, Some(folder), _) => open::folder(
                folder,
                record.count("offset")?.unwrap_or(0),
                record.count("total_frames")?,
                kind == InputKind::Flow,
                &self.image,
            )?,
            (InputKind::Flow, None, _) => bail!(
                bad_sample,
                "optical flow is read from a folder of x and y images, and this is no folder"
            ),
            (_, None, _) => open::video(origin, self.video)?,
        };
        let decoder = Encoded::new(source);
        Ok((Frames::encoded(&decoder, layout), Some(decoder)))
    }

    fn open_audio(record: &Record) -> Result<Opened> {
        let features = match &record.input {
            Input::File(origin) => open::audio_features(origin)?,
            Input::Tensor(tensor) => tensor.clone(),
            _ => bail!(config, "the pipeline reads audio features, but this holds none"),
        };
        let audio = Audio::new(&features, record.count("total_frames")?)?;
        Ok((Sample::new(AUDIOS, Field::Audio(audio), record.label.clone(), record.meta.clone()), None))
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
            (Some((file, index)), _) => {
                (file.read_unnamed(index, self.pose.axes.as_deref())?, file.entry(index)?)
            }
            (None, Input::Keypoints(pose)) => ((**pose).clone(), Default::default()),
            (None, _) => bail!(config, "the pipeline reads keypoints, but this holds none"),
        };
        let non_finite = pose.keypoints.remove_non_finite();
        pose.fill_in(&self.pose);
        let mut skeletons = Skeletons::from(pose);
        let mut record = record.clone();
        if let (None, Some((file, index))) = (&record.label, clip) {
            record.label = Label::of_clip(file, index, record.count(CLASS_COUNT)?)?;
        }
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
        let original_size = decoder.as_ref().and_then(|decoder| decoder.lock().original_size());
        skeletons.pose.frame_size.get_or_insert(original_size.unwrap_or(sample.size()?));
        skeletons.resize(sample.size()?)?;
        sample.fields.insert(KEYPOINT, Field::Skeletons(skeletons));
        Ok((sample, decoder))
    }
}

/// The origin's path, if that is a folder. A missing file is left for its reader to report.
fn folder_of(origin: &Origin) -> Result<Option<&Path>> {
    let Some(path) = origin.path() else { return Ok(None) };
    match path.metadata().map_err(unreadable) {
        Ok(metadata) => Ok(metadata.is_dir().then_some(path)),
        Err(error) if error.is_system() => Err(error),
        Err(_) => Ok(None),
    }
}

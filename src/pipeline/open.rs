//! The implicit first step: from a record to a sample.

use std::path::Path;
use std::sync::Arc;

use candle_core::{DType, Tensor};

use super::image_cache::ImageCache;
use crate::error::{Result, bail, ensure};
use crate::geometry::Filter;
use crate::media::{ImageOptions, IndexStore, PoseFile, PoseOptions, VideoOptions, open};
use crate::sample::layout::Layout;
use crate::sample::{
    AUDIOS, Audio, CLASS_COUNT, Encoded, Field, FieldType, Frames, FramesType, Input, InputKind,
    KEYPOINT, LABEL, Label, Mode, NON_FINITE_JOINTS, Outline, Record, Sample, Skeletons,
    SkeletonsType,
};
use crate::storage::Origin;

/// How a pipeline reads its input.
pub(crate) struct InputOptions {
    pub kind: InputKind,
    pub main_key: String,
    pub video: VideoOptions,
    pub pose: PoseOptions,
    pub image: ImageOptions,
    pub(super) cache: ImageCache,
    pub indexes: IndexStore,
}

/// Gives the source of a video's frames.
pub(crate) type VideoOpener<'a> = dyn Fn(&Origin) -> Result<Arc<Encoded>> + 'a;

impl InputOptions {
    pub fn outline(&self, mode: Mode) -> Result<Outline> {
        ensure!(
            ![LABEL, KEYPOINT].contains(&&*self.main_key),
            config,
            "the frames cannot be called `{}`",
            self.main_key
        );
        let keypoints = FieldType::Skeletons(SkeletonsType::default());
        if let Some(size) = self.image.cache_size {
            size.checked()?;
        }
        let frames = match self.kind {
            InputKind::Pose => return Ok(Outline::new(KEYPOINT, keypoints, mode)),
            InputKind::Audio => return Ok(Outline::new(AUDIOS, FieldType::Audio(None), mode)),
            InputKind::Image => FramesType::decoded(Some(1), Some(3), Layout::hwc()),
            InputKind::Flow => FramesType {
                is_flow: true,
                ..FramesType::decoded(None, Some(2), Layout::thwc())
            },
            InputKind::Video | InputKind::VideoAndPose => {
                FramesType::decoded(None, Some(3), Layout::thwc())
            }
        };
        let mut outline = Outline::new(&self.main_key, FieldType::Frames(frames), mode);
        if self.kind == InputKind::VideoAndPose {
            outline.fields.insert(KEYPOINT, keypoints);
        }
        Ok(outline)
    }

    pub fn open(&self, record: &Record, open_video: &VideoOpener) -> Result<Sample> {
        let mut sample = match self.kind {
            InputKind::Image | InputKind::Video | InputKind::Flow => {
                self.open_frames(&record.input, record, open_video)?
            }
            InputKind::Audio => Self::open_audio(record)?,
            InputKind::Pose | InputKind::VideoAndPose => self.open_pose(record, open_video)?,
        };
        sample.path = record.input.path().map(Path::to_owned);
        Ok(sample)
    }

    pub fn open_video(&self, origin: &Origin) -> Result<Arc<Encoded>> {
        Ok(Encoded::new(open::video(
            origin,
            self.video,
            &self.indexes,
        )?))
    }

    fn open_frames(
        &self,
        input: &Input,
        record: &Record,
        open_video: &VideoOpener,
    ) -> Result<Sample> {
        let mut sample = match input {
            Input::File(origin) if self.kind == InputKind::Image => {
                self.open_image(origin, record)?
            }
            Input::File(origin) => self.open_recording(origin, record, open_video)?,
            Input::Tensor(tensor) => self.sample_of(self.frames_of_tensor(tensor)?, record),
            _ => bail!(
                config,
                "the pipeline reads frames, but this holds none; a pipeline for keypoints has a step such as PoseDecode"
            ),
        };
        if let Some(boxes) = &record.boxes {
            sample.add_boxes(boxes)?;
        }
        Ok(sample)
    }

    fn sample_of(&self, mut frames: Frames, record: &Record) -> Sample {
        frames.is_flow = self.kind == InputKind::Flow;
        Sample::new(
            &self.main_key,
            Field::Frames(frames),
            record.label.clone(),
            record.meta.clone(),
        )
    }

    fn sample_of_decoder(&self, decoder: Arc<Encoded>, layout: Layout, record: &Record) -> Sample {
        let mut sample = self.sample_of(Frames::encoded(&decoder, layout), record);
        sample.decoder = Some(decoder);
        sample
    }

    /// A tensor brings its own axes, so steps that suit both clips and images take either.
    fn frames_of_tensor(&self, tensor: &Tensor) -> Result<Frames> {
        let dims = tensor.dims();
        let is_image = dims.len() == 3 && self.kind == InputKind::Image;
        ensure!(
            tensor.dtype() == DType::U8 && (dims.len() == 4 || is_image),
            bad_sample,
            "frames must be u8 [T, H, W, C], not {} {dims:?}",
            tensor.dtype().as_str()
        );
        if is_image {
            Frames::from_tchw(tensor.permute((2, 0, 1))?.unsqueeze(0)?, Layout::hwc())
        } else {
            Frames::from_tchw(tensor.permute((0, 3, 1, 2))?, Layout::thwc())
        }
    }

    fn open_image(&self, origin: &Origin, record: &Record) -> Result<Sample> {
        let open = || open::image(origin, &self.image).map(Encoded::new);
        let Some(size) = self.image.cache_size else {
            return Ok(self.sample_of_decoder(open()?, Layout::hwc(), record));
        };
        let image = self
            .cache
            .get_or_read(origin.path(), self.image.cache_bytes, || {
                let mut frames = Frames::encoded(&open()?, Layout::tchw());
                frames.resize(size, Filter::Bilinear)?;
                frames.to_tensor()
            })?;
        Ok(self.sample_of(Frames::from_tchw(image, Layout::hwc())?, record))
    }

    /// Opens a video, or a folder of frames.
    fn open_recording(
        &self,
        origin: &Origin,
        record: &Record,
        open_video: &VideoOpener,
    ) -> Result<Sample> {
        let is_flow = self.kind == InputKind::Flow;
        let Some(folder) = origin.folder()? else {
            ensure!(
                !is_flow,
                bad_sample,
                "optical flow is read from a folder of x and y images, and this is no folder"
            );
            return Ok(self.sample_of_decoder(open_video(origin)?, Layout::thwc(), record));
        };
        let span = record.span()?;
        let frames = open::folder(folder, span.offset, span.count, is_flow, &self.image)?;
        let mut sample = self.sample_of_decoder(Encoded::new(frames), Layout::thwc(), record);
        sample.first_frame = span.offset;
        Ok(sample)
    }

    fn open_audio(record: &Record) -> Result<Sample> {
        let features = match &record.input {
            Input::File(origin) => open::audio_features(origin)?,
            Input::Tensor(tensor) => tensor.clone(),
            _ => bail!(
                config,
                "the pipeline reads audio features, but this holds none"
            ),
        };
        let audio = Audio::new(&features, record.frame_count()?)?;
        Ok(Sample::new(
            AUDIOS,
            Field::Audio(audio),
            record.label.clone(),
            record.meta.clone(),
        ))
    }

    fn open_pose(&self, record: &Record, open_video: &VideoOpener) -> Result<Sample> {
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
            (Some((file, index)), _) => (
                file.read_unnamed(index, self.pose.axes.as_deref())?,
                file.entry(index)?,
            ),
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
            record
                .meta
                .insert(NON_FINITE_JOINTS.to_owned(), non_finite.into());
        }
        if self.kind == InputKind::Pose {
            return Ok(Sample::new(
                KEYPOINT,
                Field::Skeletons(skeletons),
                record.label,
                record.meta,
            ));
        }

        let Some((file, _)) = clip else {
            bail!(
                config,
                "the pipeline reads a video too, and keypoints in memory name none"
            )
        };
        let video = file
            .root
            .join(entry.video.unwrap_or_else(|| format!("{}.mp4", entry.name)));
        let mut sample = self
            .open_frames(&Input::File(Origin::from(&video)), &record, open_video)
            .map_err(|error| error.at(video.display()))?;
        // The video may have been shrunk since the keypoints were found.
        let original_size = sample
            .decoder
            .as_ref()
            .and_then(|decoder| decoder.lock().original_size());
        skeletons
            .pose
            .frame_size
            .get_or_insert(original_size.unwrap_or(sample.size()?));
        skeletons.resize(sample.size()?)?;
        sample.fields.insert(KEYPOINT, Field::Skeletons(skeletons));
        Ok(sample)
    }
}

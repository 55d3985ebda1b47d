//! The implicit first step: from a record to a sample.

use std::sync::Arc;

use candle_core::DType;

use crate::error::{Result, ensure};
use crate::media::{FrameSource, Origin, VideoOptions};
use crate::sample::layout::Layout;
use crate::sample::{
    Encoded, Field, FieldType, Frames, FramesType, Input, InputKind, Mode, Outline, Record, Sample,
};

/// How a pipeline reads its input.
#[derive(serde::Serialize)]
pub(super) struct Reading {
    pub kind: InputKind,
    pub main_key: String,
    pub video: VideoOptions,
}

impl Reading {
    pub fn outline(&self, mode: Mode) -> Result<Outline> {
        ensure!(self.main_key != crate::sample::LABEL, config, "the main field cannot be called `label`");
        Ok(Outline::new(
            &self.main_key,
            FieldType::Frames(FramesType::decoded(None, 3, Layout::thwc())),
            mode,
        ))
    }

    /// The sample, and its decoder if it has one.
    pub fn open(&self, record: &Record) -> Result<(Sample, Option<Arc<Encoded>>)> {
        let (frames, decoder) = match &record.input {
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
        };
        let mut sample =
            Sample::new(&self.main_key, Field::Frames(frames), record.label.clone(), record.meta.clone());
        sample.rate = decoder.as_ref().and_then(|decoder| decoder.lock().rate());
        Ok((sample, decoder))
    }

    #[cfg(feature = "video")]
    fn open_video(&self, origin: &Origin) -> Result<Box<dyn FrameSource>> {
        Ok(Box::new(crate::media::Video::open_unnamed(origin, self.video)?))
    }

    #[cfg(not(feature = "video"))]
    fn open_video(&self, _: &Origin) -> Result<Box<dyn FrameSource>> {
        crate::error::bail!(config, "reading videos needs clipwick's `video` feature")
    }
}

use candle_core::{DType, Tensor};

use super::Picks;
use crate::error::{Result, ensure};

/// Audio features, and the frames of the video that they go with.
#[derive(Clone, Debug)]
pub(crate) struct Audio {
    /// f32 `[time, frequency]`.
    pub features: Tensor,
    pub video_frames: usize,
    pub picks: Option<Picks>,
}

impl Audio {
    /// Without `video_frames`, each row of features counts as a frame.
    pub fn new(features: &Tensor, video_frames: Option<usize>) -> Result<Self> {
        let dims = features.dims();
        ensure!(
            dims.len() == 2 && features.elem_count() > 0,
            bad_sample,
            "expected audio features of [time, frequency], but they are {dims:?}"
        );
        let video_frames = video_frames.unwrap_or(dims[0]);
        ensure!(
            (1..=crate::limits::MAX_FRAMES).contains(&video_frames),
            bad_sample,
            "the video cannot have {video_frames} frames"
        );
        Ok(Self {
            features: features.to_dtype(DType::F32)?,
            video_frames,
            picks: None,
        })
    }
}

//! Opening each kind of frames, or saying which feature that needs.

#![cfg_attr(
    not(all(feature = "video", feature = "image")),
    allow(unused_variables)
)]

use std::path::Path;

use super::{FrameSource, ImageOptions, VideoOptions};
use crate::error::Result;
use crate::storage::Origin;

type Opened = Result<Box<dyn FrameSource>>;

/// Without videos there is nothing to keep.
#[cfg(not(feature = "video"))]
#[derive(Default)]
pub(crate) struct IndexStore;

#[cfg(not(feature = "video"))]
impl IndexStore {
    pub fn keep_in(&self, _: &Path) {}
}

pub(crate) fn video(origin: &Origin, options: VideoOptions, indexes: &super::IndexStore) -> Opened {
    #[cfg(feature = "video")]
    return Ok(Box::new(super::Video::open_from(indexes, origin, options)?));
    #[cfg(not(feature = "video"))]
    crate::error::bail!(config, "reading videos needs clipwick's `video` feature")
}

pub(crate) fn image(origin: &Origin, options: &ImageOptions) -> Opened {
    #[cfg(feature = "image")]
    return Ok(Box::new(super::Image::open_unnamed(origin, options)?));
    #[cfg(not(feature = "image"))]
    crate::error::bail!(config, "reading images needs clipwick's `image` feature")
}

pub(crate) fn folder(
    path: &Path,
    offset: usize,
    count: Option<usize>,
    is_flow: bool,
    options: &ImageOptions,
) -> Opened {
    #[cfg(feature = "image")]
    return Ok(Box::new(super::image::FrameFolder::open(
        path, offset, count, is_flow, options,
    )?));
    #[cfg(not(feature = "image"))]
    crate::error::bail!(
        config,
        "reading folders of frames needs clipwick's `image` feature"
    )
}

/// f32 features from a `.npy` file.
pub(crate) fn audio_features(origin: &Origin) -> Result<candle_core::Tensor> {
    let bytes = origin.read(crate::limits::MAX_IMAGE_FILE_BYTES)?;
    let array = super::array::Array::from_npy(&bytes)?;
    let values = array.to_floats(&bytes);
    crate::error::ensure!(
        values.iter().all(|value| value.is_finite()),
        bad_sample,
        "the features hold a value that is not finite"
    );
    Ok(candle_core::Tensor::from_vec(
        values,
        array.shape,
        &candle_core::Device::Cpu,
    )?)
}

/// Whether a file looks like a still image.
pub(crate) fn is_image(path: &Path) -> Result<bool> {
    #[cfg(feature = "image")]
    return super::Image::is_likely(path);
    #[cfg(not(feature = "image"))]
    Ok(false)
}

//! Still WebP pictures through libwebp, which decodes lossy ones several times as fast as the `image` crate.

use std::ffi::c_int;

use libwebp_sys::{
    VP8StatusCode, WEBP_CSP_MODE, WebPDecode, WebPDecoderConfig, WebPGetFeatures, WebPRGBABuffer,
};

use super::Decoded;
use crate::device::zeroed;
use crate::error::{Error, Result, bail};
use crate::geometry::{Rect, Size};

/// `region` of the picture as RGB, or `None` for an animation. Its corner must be at even numbers.
pub(super) fn decode(file: &[u8], size: Size, region: Rect) -> Result<Option<Decoded>> {
    let mut config =
        WebPDecoderConfig::new().map_err(|()| Error::system("libwebp has another version"))?;
    // SAFETY: the pointer and the length are those of `file`.
    check(unsafe { WebPGetFeatures(file.as_ptr(), file.len(), &mut config.input) })?;
    if config.input.has_animation != 0 {
        return Ok(None);
    }

    let options = &mut config.options;
    let mut pixels = zeroed(region.size.area() * 3)?;
    options.use_cropping = 1;
    options.crop_top = region.top as c_int;
    options.crop_left = region.left as c_int;
    options.crop_height = region.size.height as c_int;
    options.crop_width = region.size.width as c_int;
    config.output.colorspace = WEBP_CSP_MODE::MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = WebPRGBABuffer {
        rgba: pixels.as_mut_ptr(),
        stride: 3 * options.crop_width,
        size: pixels.len(),
    };
    // SAFETY: the library checks the region against the picture, and the buffer's size against the region.
    check(unsafe { WebPDecode(file.as_ptr(), file.len(), &mut config) })?;
    Ok(Some(Decoded {
        pixels,
        channels: 3,
        region,
        size,
    }))
}

fn check(status: VP8StatusCode) -> Result<()> {
    match status {
        VP8StatusCode::VP8_STATUS_OK => Ok(()),
        VP8StatusCode::VP8_STATUS_OUT_OF_MEMORY => bail!(system, "out of memory"),
        VP8StatusCode::VP8_STATUS_NOT_ENOUGH_DATA => {
            bail!(bad_sample, "the WebP file is truncated")
        }
        _ => bail!(bad_sample, "the WebP file is damaged"),
    }
}

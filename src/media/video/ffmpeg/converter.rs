use std::ffi::c_int;
use std::ptr::{null, null_mut};

use ffmpeg_next::ffi::{self, AVPixelFormat};
use ffmpeg_next::frame::Video;

use super::Frame;
use super::faults::{minding_memory, out_of_memory};
use super::frame::is_full_range_by_name;
use crate::error::{Error, Result, ensure};
use crate::pixels::{Encoding, Picture};

/// Hands frames to the kernel. swscale repacks the rare formats that the kernel cannot read.
pub struct Converter {
    scaler: *mut ffi::SwsContext,
    repacked: Frame,
    tone_map: bool,
}

// SAFETY: the scaler has no tie to a thread, and every use is through `&mut self`.
unsafe impl Send for Converter {}

impl Converter {
    pub fn new(tone_map: bool) -> Self {
        Self {
            scaler: null_mut(),
            repacked: Frame(Video::empty()),
            tone_map,
        }
    }

    pub fn picture<'a>(&'a mut self, frame: &'a Frame) -> Result<Picture<'a>> {
        if let Some(picture) = frame.picture(frame, self.tone_map) {
            return Ok(picture);
        }
        self.repack(frame)?;
        self.repacked
            .picture(frame, self.tone_map)
            .ok_or_else(|| Error::system("swscale gave an unreadable frame"))
    }

    fn repack(&mut self, frame: &Frame) -> Result<()> {
        use AVPixelFormat::*;
        use ffmpeg_next::software::scaling::Flags;
        let (from, format) = frame.format()?;
        let to = match (frame.encoding(format), format.comp[0].depth > 8) {
            (Encoding::Gbr | Encoding::Grey, false) => AV_PIX_FMT_RGB24,
            (Encoding::Gbr, true) => AV_PIX_FMT_GBRP16LE,
            (Encoding::Grey, true) => AV_PIX_FMT_GRAY16LE,
            // swscale changes the range unless both formats have the same one in their names.
            (_, false) if is_full_range_by_name(format) => AV_PIX_FMT_YUVJ444P,
            (_, false) => AV_PIX_FMT_YUV444P,
            (_, true) => AV_PIX_FMT_YUV444P16LE,
        };
        let flags =
            (Flags::POINT | Flags::ACCURATE_RND | Flags::FULL_CHR_H_INT | Flags::FULL_CHR_H_INP)
                .bits();
        let source = frame.raw();
        let width = source.width;
        let height = source.height;
        // SAFETY: the scaler is made for exactly these two frames. `av_frame_get_buffer` pads the
        // rows, which swscale needs because it writes past their ends.
        unsafe {
            let made = minding_memory(|| {
                self.scaler = ffi::sws_getCachedContext(
                    self.scaler,
                    width,
                    height,
                    from,
                    width,
                    height,
                    to,
                    flags,
                    null_mut(),
                    null_mut(),
                    null(),
                );
                if self.scaler.is_null() {
                    Err(ffmpeg_next::Error::InvalidData)
                } else {
                    Ok(())
                }
            })?;
            ensure!(
                made.is_ok(),
                bad_sample,
                "FFmpeg cannot convert {} pixels",
                super::text(format.name)
            );
            let target = self.repacked.0.as_mut_ptr();
            if ((*target).format, (*target).width, (*target).height) != (to as c_int, width, height)
                || (*target).data[0].is_null()
            {
                ffi::av_frame_unref(target);
                (*target).format = to as c_int;
                (*target).width = width;
                (*target).height = height;
                if ffi::av_frame_get_buffer(target, 64) < 0 {
                    return Err(out_of_memory());
                }
            }
            let planes = source.data.as_ptr().cast();
            let strides = source.linesize.as_ptr();
            let rows = ffi::sws_scale(
                self.scaler,
                planes,
                strides,
                0,
                height,
                (*target).data.as_ptr(),
                (*target).linesize.as_ptr(),
            );
            ensure!(
                rows == height,
                bad_sample,
                "FFmpeg failed to convert {} pixels",
                super::text(format.name)
            );
        }
        Ok(())
    }
}

impl Drop for Converter {
    fn drop(&mut self) {
        // SAFETY: the scaler is null or ours.
        unsafe { ffi::sws_freeContext(self.scaler) };
    }
}

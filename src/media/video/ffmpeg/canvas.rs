use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame;

use super::faults::out_of_memory;
use crate::error::Result;
use crate::geometry::Size;

/// The pixel formats that are encoded, all of 8 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PixelFormat {
    Yuv420,
    Yuv422,
    Yuv444,
    Rgb,
}

impl From<PixelFormat> for Pixel {
    fn from(format: PixelFormat) -> Self {
        match format {
            PixelFormat::Yuv420 => Self::YUV420P,
            PixelFormat::Yuv422 => Self::YUV422P,
            PixelFormat::Yuv444 => Self::YUV444P,
            PixelFormat::Rgb => Self::RGB24,
        }
    }
}

/// A frame to paint and then encode.
pub struct Canvas(pub(super) frame::Video);

impl Canvas {
    pub fn new(format: PixelFormat, size: Size) -> Result<Self> {
        let mut frame = frame::Video::empty();
        // SAFETY: the frame is ours, and is used only if it was allocated.
        unsafe {
            if frame.as_ptr().is_null() {
                return Err(out_of_memory());
            }
            frame.alloc(format.into(), size.width as u32, size.height as u32);
            if frame.is_empty() {
                Err(out_of_memory())
            } else {
                Ok(Self(frame))
            }
        }
    }

    pub fn size(&self, plane: usize) -> Size {
        Size::new(
            self.0.plane_height(plane) as usize,
            self.0.plane_width(plane) as usize,
        )
    }

    pub fn row_stride(&self, plane: usize) -> usize {
        self.0.stride(plane)
    }

    pub fn values(&mut self, plane: usize) -> &mut [u8] {
        self.0.data_mut(plane)
    }
}

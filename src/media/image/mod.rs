//! Still images, and folders of them.

mod folder;
mod frame_names;
mod jpeg;
mod jpeg_header;
mod jpeg_scan;
mod motion;
#[allow(unsafe_code)]
mod turbo;
#[allow(unsafe_code)]
mod webp;

use std::io::Cursor;

use candle_core::Tensor;
pub(crate) use folder::FrameFolder;
use image::metadata::Orientation as Exif;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use jpeg::Jpeg;
#[cfg(feature = "video")]
pub(crate) use turbo::encode_jpeg;

use super::ImageOptions;
use super::frame_source::{DecodeHint, FrameSource, Visitor, read_thwc};
use crate::error::{Error, Result, bail};
use crate::geometry::{Orientation, Rect, Size};
use crate::limits::{MAX_IMAGE_FILE_BYTES, MAX_PIXELS};
use crate::pixels::{Grid, Picture, StoredFrame};
use crate::storage::{Origin, if_readable, unreadable};

/// A JPEG, PNG, WebP, BMP, TIFF or GIF image, whose header has been read. Its content decides the
/// format. Grey, CMYK, palette and 16-bit pixels become 8-bit RGB, and alpha is dropped.
///
/// ```
/// assert_eq!(clipwick::Image::open("assets/wave.jpg")?.to_tensor()?.dims(), [128, 170, 3]);
/// # Ok::<(), clipwick::Error>(())
/// ```
pub struct Image {
    origin: Origin,
    content: Content,
    stored_size: Size,
    orientation: Orientation,
    may_shrink: bool,
}

enum Content {
    Jpeg(Jpeg),
    Other(ImageFormat, Vec<u8>),
}

/// Packed pixels of a part of a picture.
struct Decoded {
    pixels: Vec<u8>,
    channels: usize,
    region: Rect,
    /// The whole picture's size.
    size: Size,
}

impl Image {
    /// Opens a path, or a `Vec<u8>` that holds a whole file.
    pub fn open(origin: impl Into<Origin>) -> Result<Self> {
        Self::open_with(origin, &ImageOptions::default())
    }

    /// Like [`open`](Self::open), with options.
    pub fn open_with(origin: impl Into<Origin>, options: &ImageOptions) -> Result<Self> {
        let origin = origin.into();
        Self::open_unnamed(&origin, options).map_err(|error| error.at(origin))
    }

    /// Whether a file looks like a still image. Motion JPEG, an animated PNG or WebP, and any GIF count
    /// as videos. Only a fault of the machine is an error: a file that is missing is no image.
    pub fn is_likely(path: &std::path::Path) -> Result<bool> {
        is_still(&path.into()).map_err(|error| error.at(path.display()))
    }

    pub(crate) fn open_unnamed(origin: &Origin, options: &ImageOptions) -> Result<Self> {
        let Some(format) = format_of(origin)? else {
            bail!(
                bad_sample,
                "this is not a JPEG, PNG, WebP, BMP, TIFF or GIF image (a pipeline for videos needs a frame sampler, or `input: video`)"
            );
        };
        let bytes = origin.read(MAX_IMAGE_FILE_BYTES)?;
        let (stored_size, exif, content) = if format == ImageFormat::Jpeg {
            let jpeg = Jpeg::new(bytes, options)?;
            (
                jpeg.size(),
                jpeg.exif().and_then(Exif::from_exif_chunk),
                Content::Jpeg(jpeg),
            )
        } else {
            let (size, exif) = decoder(format, &bytes)
                .map(|mut decoder| (decoder.dimensions(), orientation_of(&mut decoder)))?;
            (
                Size::new(size.1 as usize, size.0 as usize).checked()?,
                exif,
                Content::Other(format, bytes),
            )
        };
        let code = exif
            .filter(|_| options.exif_orientation)
            .map_or(1, Exif::to_exif);
        let orientation = Orientation {
            transposed: code >= 5,
            mirror_rows: matches!(code, 3 | 4 | 7 | 8),
            mirror_columns: matches!(code, 2 | 3 | 6 | 7),
        };
        Ok(Self {
            origin: origin.clone(),
            content,
            stored_size,
            orientation,
            may_shrink: options.reduced_decoding,
        })
    }

    /// The size, upright.
    pub fn size(&self) -> Size {
        self.orientation.upright(self.stored_size)
    }

    /// The format's usual extension, such as `jpg`.
    pub fn format(&self) -> &'static str {
        match &self.content {
            Content::Jpeg(_) => "jpg",
            Content::Other(format, _) => format.extensions_str()[0],
        }
    }

    #[cfg(feature = "video")]
    pub(crate) fn is_upright_jpeg(&self) -> bool {
        matches!(&self.content, Content::Jpeg(jpeg) if jpeg.exif().and_then(Exif::from_exif_chunk).is_none_or(|exif| exif == Exif::NoTransforms))
    }

    /// The upright pixels, as u8 `[H, W, 3]`.
    pub fn to_tensor(&mut self) -> Result<Tensor> {
        Ok(read_thwc(self, &[0])
            .map_err(|error| error.at(&self.origin))?
            .squeeze(0)?)
    }

    /// Decodes at least what is needed, as grey or RGB: 1 or 3 channels.
    fn decode(&mut self, hint: DecodeHint, channels: usize) -> Result<Decoded> {
        let size = self.stored_size;
        let wanted = self.orientation.stored(hint.region, self.size());
        match &mut self.content {
            Content::Jpeg(jpeg) => jpeg.decode(
                wanted,
                if self.may_shrink {
                    1 << hint.shrink.clamp(1, 8).ilog2()
                } else {
                    1
                },
                channels,
            ),
            Content::Other(ImageFormat::WebP, bytes)
                if channels == 3
                    && let Some(decoded) =
                        webp::decode(bytes, size, with_margin(wanted, 1, size, 2.into()))? =>
            {
                Ok(decoded)
            }
            Content::Other(format, bytes) => {
                let image =
                    DynamicImage::from_decoder(decoder(*format, bytes)?).map_err(undecodable)?;
                let pixels = if channels == 1 {
                    image.into_luma8().into_raw()
                } else {
                    image.into_rgb8().into_raw()
                };
                Ok(Decoded {
                    pixels,
                    channels,
                    region: Rect::new(0, 0, size),
                    size,
                })
            }
        }
    }
}

impl Decoded {
    fn frame(&self, orientation: Orientation) -> StoredFrame<'_> {
        let Self {
            channels, region, ..
        } = *self;
        let row_stride = region.size.width * channels;
        let missing = region.top as usize * row_stride + region.left as usize * channels;
        let grid = Grid {
            values: &self.pixels,
            row_stride,
            channels,
            plane_stride: None,
            missing,
        };
        StoredFrame {
            picture: Picture::Bytes(grid),
            size: self.size,
            orientation,
        }
    }
}

impl FrameSource for Image {
    fn frame_count(&self) -> usize {
        1
    }

    fn size(&self) -> Size {
        self.size()
    }

    fn is_truncated(&self) -> bool {
        matches!(&self.content, Content::Jpeg(jpeg) if jpeg.is_truncated)
    }

    fn visit(&mut self, _: &[usize], hint: DecodeHint, visit: &mut Visitor) -> Result<()> {
        visit(0, &self.decode(hint, 3)?.frame(self.orientation))
    }
}

/// What to decode of a picture, shrunk to `size`, so that `wanted` has the pixels of a full decode.
/// Chroma is interpolated, so those at a region's edge differ. The corner is on a grid of `block`.
fn with_margin(wanted: Rect, shrink: usize, size: Size, block: Size) -> Rect {
    let span = |start: isize, len: usize, limit: usize, block: usize| {
        let from = (start as usize / shrink).saturating_sub(4) / block * block;
        (
            from.min(limit - 1),
            ((start as usize + len).div_ceil(shrink) + 4).min(limit),
        )
    };
    let (top, bottom) = span(wanted.top, wanted.size.height, size.height, block.height);
    let (left, right) = span(wanted.left, wanted.size.width, size.width, block.width);
    Rect::new(top, left, Size::new(bottom - top, right - left))
}

fn format_of(origin: &Origin) -> Result<Option<ImageFormat>> {
    use ImageFormat::*;
    Ok(image::guess_format(&origin.head(32)?)
        .ok()
        .filter(|format| [Jpeg, Png, WebP, Bmp, Tiff, Gif].contains(format)))
}

fn is_still(origin: &Origin) -> Result<bool> {
    let Some(format) = if_readable(format_of(origin))?.flatten() else {
        return Ok(false);
    };
    let is_moving = origin
        .open()
        .and_then(|file| motion::is_moving(format, file).map_err(unreadable));
    // A file that ends within its first picture is a damaged still.
    Ok(if_readable(is_moving)? != Some(true))
}

fn decoder(format: ImageFormat, bytes: &[u8]) -> Result<impl ImageDecoder> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(8 * MAX_PIXELS as u64);
    reader.limits(limits);
    reader.into_decoder().map_err(undecodable)
}

fn orientation_of(decoder: &mut impl ImageDecoder) -> Option<Exif> {
    // Some WebP writers keep the prefix that EXIF has in a JPEG.
    let prefixed = decoder
        .exif_metadata()
        .ok()
        .flatten()
        .and_then(|exif| Exif::from_exif_chunk(exif.strip_prefix(b"Exif\0\0")?));
    prefixed.or_else(|| decoder.orientation().ok())
}

fn undecodable(error: image::ImageError) -> Error {
    Error::bad_sample(format_args!("cannot decode the image: {error}"))
}

/// Encodes packed RGB without loss.
pub(crate) fn encode_png(rgb: &[u8], size: Size) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    image::write_buffer_with_format(
        &mut file,
        rgb,
        size.width as u32,
        size.height as u32,
        image::ColorType::Rgb8,
        ImageFormat::Png,
    )
    .map_err(Error::system)?;
    Ok(file.into_inner())
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({})", self.origin)
    }
}

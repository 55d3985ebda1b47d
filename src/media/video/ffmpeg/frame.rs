use std::ffi::c_int;

use ffmpeg_next::ffi::{self, AVColorSpace, AVColorTransferCharacteristic, AVPixelFormat};
use ffmpeg_next::frame::Video;
use xxhash_rust::xxh3::Xxh3;

use super::super::ColourTags;
use crate::error::{Error, Result};
use crate::geometry::Size;
use crate::pixels::{ColourMatrix, Encoding, Grid, HdrTransfer, Picture, Planes, ToneMap};

/// A decoded frame.
pub struct Frame(pub(super) Video);

pub(super) fn describe(format: c_int) -> Option<&'static ffi::AVPixFmtDescriptor> {
    if !(0..AVPixelFormat::AV_PIX_FMT_NB as c_int).contains(&format) {
        return None;
    }
    // SAFETY: FFmpeg's formats are numbered without gaps, and its descriptors are static.
    unsafe {
        ffi::av_pix_fmt_desc_get(std::mem::transmute::<c_int, AVPixelFormat>(format)).as_ref()
    }
}

fn has(format: &ffi::AVPixFmtDescriptor, flags: c_int) -> bool {
    format.flags & flags as u64 != 0
}

/// Whether it is one of the `yuvj` formats.
pub(super) fn is_full_range_by_name(format: &ffi::AVPixFmtDescriptor) -> bool {
    // SAFETY: a descriptor's name is a C string.
    unsafe { std::ffi::CStr::from_ptr(format.name) }
        .to_bytes()
        .starts_with(b"yuvj")
}

impl Frame {
    pub(super) fn raw(&self) -> &ffi::AVFrame {
        // SAFETY: the frame is allocated, and `&self` keeps it still.
        unsafe { &*self.0.as_ptr() }
    }

    pub(super) fn format(&self) -> Result<(AVPixelFormat, &'static ffi::AVPixFmtDescriptor)> {
        let format = describe(self.raw().format)
            .ok_or_else(|| Error::bad_sample("a frame has no pixel format"))?;
        // SAFETY: the descriptor is one of FFmpeg's own.
        Ok((unsafe { ffi::av_pix_fmt_desc_get_id(format) }, format))
    }

    /// The tag that its packet was sent with.
    pub fn tag(&self) -> Option<usize> {
        self.0.pts()?.try_into().ok()
    }

    pub fn size(&self) -> Size {
        Size::new(self.0.height() as usize, self.0.width() as usize)
    }

    /// Whether it was coded on its own. Not every decoder tells, and a frame that one made up has no type.
    pub fn is_intra(&self) -> bool {
        self.raw().pict_type == ffi::AVPictureType::AV_PICTURE_TYPE_I
    }

    /// Whether it was coded as a change to other pictures.
    pub fn is_predicted(&self) -> bool {
        use ffi::AVPictureType::*;
        matches!(
            self.raw().pict_type,
            AV_PICTURE_TYPE_P | AV_PICTURE_TYPE_B | AV_PICTURE_TYPE_S
        )
    }

    /// Whether the decoder had to make up any of it.
    pub fn is_damaged(&self) -> bool {
        self.raw().decode_error_flags != 0 || self.raw().flags & ffi::AV_FRAME_FLAG_CORRUPT != 0
    }

    /// The bytes in each row of a plane, and how many rows there are.
    fn plane_shape(&self, plane: usize) -> Result<(usize, usize)> {
        let (id, format) = self.format()?;
        if plane == 1 && has(format, ffi::AV_PIX_FMT_FLAG_PAL) {
            return Ok((ffi::AVPALETTE_SIZE as usize, 1));
        }
        // SAFETY: plain arithmetic on its arguments. It gives no bytes for a plane that does not exist.
        let bytes = unsafe { ffi::av_image_get_linesize(id, self.raw().width, plane as c_int) }
            .max(0) as usize;
        let shift = if matches!(plane, 1 | 2) {
            format.log2_chroma_h
        } else {
            0
        };
        Ok((
            bytes,
            if bytes == 0 {
                0
            } else {
                self.size().height.div_ceil(1 << shift)
            },
        ))
    }

    /// A hash of the visible pixels.
    pub fn fingerprint(&self) -> Result<u64> {
        let mut hasher = Xxh3::new();
        for plane in 0..4 {
            let (bytes, rows) = self.plane_shape(plane)?;
            let data = self.raw().data[plane];
            let stride = self.raw().linesize[plane] as isize;
            for row in 0..rows as isize {
                // SAFETY: each row of a plane holds that many bytes.
                hasher.update(unsafe { super::bytes(data.offset(row * stride), bytes) });
            }
        }
        Ok(hasher.digest())
    }

    /// A plane's values and row stride, if its rows run forwards and are aligned.
    fn plane<T: bytemuck::Pod>(&self, plane: usize) -> Option<(&[T], usize)> {
        let (bytes, rows) = self.plane_shape(plane).ok()?;
        let stride = usize::try_from(self.raw().linesize[plane])
            .ok()
            .filter(|stride| stride % size_of::<T>() == 0)?;
        // SAFETY: the plane reaches from its first row to the last visible byte of its last.
        let data = unsafe {
            super::bytes(
                self.raw().data[plane],
                rows.checked_sub(1)? * stride + bytes,
            )
        };
        Some((
            bytemuck::try_cast_slice(data).ok()?,
            stride / size_of::<T>(),
        ))
    }

    pub(super) fn encoding(&self, format: &ffi::AVPixFmtDescriptor) -> Encoding {
        match self.raw().colorspace {
            _ if has(format, ffi::AV_PIX_FMT_FLAG_RGB | ffi::AV_PIX_FMT_FLAG_PAL) => Encoding::Gbr,
            _ if format.nb_components < 3 => Encoding::Grey,
            AVColorSpace::AVCOL_SPC_BT709 => Encoding::BT709,
            AVColorSpace::AVCOL_SPC_BT2020_NCL | AVColorSpace::AVCOL_SPC_BT2020_CL => {
                Encoding::BT2020
            }
            AVColorSpace::AVCOL_SPC_SMPTE240M => Encoding::YCbCr {
                red: 0.212,
                blue: 0.087,
            },
            AVColorSpace::AVCOL_SPC_FCC => Encoding::YCbCr {
                red: 0.30,
                blue: 0.11,
            },
            AVColorSpace::AVCOL_SPC_YCGCO => Encoding::YCgCo,
            // Untagged video too, at any size, as in decord and torchcodec.
            _ => Encoding::BT601,
        }
    }

    fn is_full_range(&self, format: &ffi::AVPixFmtDescriptor) -> bool {
        // swscale takes grey and RGB as full range, whatever the tag says.
        matches!(self.encoding(format), Encoding::Gbr | Encoding::Grey)
            || self.raw().color_range == ffi::AVColorRange::AVCOL_RANGE_JPEG
            || is_full_range_by_name(format)
    }

    fn tone_map(&self) -> Option<ToneMap> {
        let transfer = match self.raw().color_trc {
            AVColorTransferCharacteristic::AVCOL_TRC_SMPTE2084 => HdrTransfer::Pq,
            AVColorTransferCharacteristic::AVCOL_TRC_ARIB_STD_B67 => HdrTransfer::Hlg,
            _ => return None,
        };
        Some(ToneMap {
            transfer,
            wide_gamut: self.raw().color_primaries != ffi::AVColorPrimaries::AVCOL_PRI_BT709,
        })
    }

    pub fn colour_tags(&self) -> Result<ColourTags> {
        let raw = self.raw();
        let (_, format) = self.format()?;
        // SAFETY: each name is null or a static C string.
        unsafe {
            Ok(ColourTags {
                pixel_format: super::text(format.name),
                matrix: super::text(ffi::av_color_space_name(raw.colorspace)),
                transfer: super::text(ffi::av_color_transfer_name(raw.color_trc)),
                primaries: super::text(ffi::av_color_primaries_name(raw.color_primaries)),
                full_range: self.is_full_range(format),
                hdr: self.tone_map().is_some(),
            })
        }
    }

    /// The pixels as the kernel reads them, if it can. `tags` is the frame that says what they mean.
    pub(super) fn picture(&self, tags: &Self, tone_map: bool) -> Option<Picture<'_>> {
        let (id, format) = self.format().ok()?;
        let (_, tagged) = tags.format().ok()?;
        if id == AVPixelFormat::AV_PIX_FMT_RGB24 {
            let (values, row_stride) = self.plane(0)?;
            return Some(Picture::Bytes(Grid {
                values,
                row_stride,
                channels: 3,
                plane_stride: None,
                missing: 0,
            }));
        }
        let bits = format.comp[0].depth;
        let grey = format.nb_components == 1;
        let alone_in_plane =
            |part: &ffi::AVComponentDescriptor| part.step == (bits + 7) / 8 && part.shift == 0;
        let odd_flags =
            ffi::AV_PIX_FMT_FLAG_BE | ffi::AV_PIX_FMT_FLAG_PAL | ffi::AV_PIX_FMT_FLAG_FLOAT;
        let is_plain = (8..=16).contains(&bits)
            && !has(format, odd_flags)
            && format.log2_chroma_w <= 1
            && format.comp[..format.nb_components.into()]
                .iter()
                .all(alone_in_plane)
            && (grey || has(format, ffi::AV_PIX_FMT_FLAG_PLANAR));
        // At an odd height, swscale and so every other reader stretch the chroma over the frame.
        let stretches_chroma = format.log2_chroma_h > 0 && self.size().height % 2 == 1;
        if !is_plain || stretches_chroma {
            return None;
        }
        let matrix = ColourMatrix::new(
            tags.encoding(tagged),
            bits as u32,
            tags.is_full_range(tagged),
        );
        let tone_map = tags.tone_map().filter(|_| tone_map);
        match bits {
            8 => self.planes(format, matrix, tone_map).map(Picture::Planes8),
            _ => self.planes(format, matrix, tone_map).map(Picture::Planes16),
        }
    }

    fn planes<T: bytemuck::Pod>(
        &self,
        format: &ffi::AVPixFmtDescriptor,
        matrix: ColourMatrix,
        tone_map: Option<ToneMap>,
    ) -> Option<Planes<'_, T>> {
        let plane = |index| self.plane(if format.nb_components == 1 { 0 } else { index });
        Some(Planes {
            planes: [plane(0)?, plane(1)?, plane(2)?],
            half_width_chroma: format.log2_chroma_w == 1,
            chroma_row_shift: format.log2_chroma_h.into(),
            matrix,
            tone_map,
        })
    }
}

//! JPEG: its markers, and decoding only the region that the plan reads.

use super::turbo::Decompressor;
use super::{Decoded, ImageOptions};
use crate::error::{Result, ensure};
use crate::geometry::{Rect, Size};

/// The widest block of any chroma subsampling.
const BLOCK: usize = 32;

pub(super) struct Jpeg {
    decompressor: Decompressor,
    pub exif: Option<Vec<u8>>,
    pub is_truncated: bool,
}

impl Jpeg {
    pub fn new(bytes: Vec<u8>, options: &ImageOptions) -> Result<Self> {
        let decompressor = Decompressor::new(bytes)?;
        let (mut rest, mut exif) = (&decompressor.bytes()[2..], None);
        while let [0xFF, marker @ ..=0xFE, high, low, after @ ..] = rest
            && *marker != 0xDA
            && let Some((segment, after)) =
                after.split_at_checked(usize::from(u16::from_be_bytes([*high, *low])).saturating_sub(2))
        {
            exif = exif.or(segment.strip_prefix(b"Exif\0\0").filter(|_| *marker == 0xE1).map(<[u8]>::to_vec));
            rest = after;
        }
        // Decoding a region stops at its last row, so it would notice a cut only for some crops.
        let is_truncated = memchr::memmem::rfind(rest, &[0xFF, 0xD9]).is_none();
        ensure!(
            !is_truncated || options.allow_truncated,
            bad_sample,
            "the JPEG is truncated: it has no end marker (`allow_truncated` reads as far as it goes)"
        );
        Ok(Self { decompressor, exif, is_truncated })
    }

    pub fn size(&self) -> Size {
        self.decompressor.size
    }

    /// `wanted` is in stored pixels, at full size. `shrink` is 1, 2, 4 or 8.
    pub fn decode(&mut self, wanted: Rect, shrink: usize, channels: usize) -> Result<Decoded> {
        let size = Size::new(self.size().height.div_ceil(shrink), self.size().width.div_ceil(shrink));
        // Chroma is interpolated, so the pixels at a region's edge differ from a full decode's.
        let span = |start: isize, len: usize, limit: usize, block: usize| {
            let from = (start as usize / shrink).saturating_sub(4) / block * block;
            (from.min(limit - 1), ((start as usize + len).div_ceil(shrink) + 4).min(limit))
        };
        let ((top, bottom), (left, right)) = (
            span(wanted.top, wanted.size.height, size.height, 1),
            span(wanted.left, wanted.size.width, size.width, BLOCK),
        );
        let region =
            self.decompressor.can_crop().then(|| Rect::new(top, left, Size::new(bottom - top, right - left)));

        let is_cmyk = self.decompressor.is_cmyk();
        let mut pixels = self.decompressor.decode(
            region,
            shrink,
            if is_cmyk { 4 } else { channels },
            self.is_truncated,
        )?;
        if is_cmyk {
            // Inks are stored inverted, as Photoshop writes them and Pillow reads them.
            let light = |pixel: &[u8; 4]| {
                [0, 1, 2].map(|ink| ((u32::from(pixel[ink]) * u32::from(pixel[3]) + 127) / 255) as u8)
            };
            pixels = pixels
                .as_chunks()
                .0
                .iter()
                .flat_map(|pixel| light(pixel).into_iter().take(channels))
                .collect();
        }
        Ok(Decoded { pixels, channels, region: region.unwrap_or(Rect::new(0, 0, size)), size })
    }
}

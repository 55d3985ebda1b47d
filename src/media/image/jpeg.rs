//! JPEG: decoding only the region that the plan reads.

use std::ops::Range;

use super::jpeg_header::{Header, tidy_header};
use super::jpeg_scan::{END_OF_IMAGE, check_is_whole, find_zeros};
use super::turbo::Decompressor;
use super::{Decoded, ImageOptions, with_margin};
use crate::error::{Result, ensure};
use crate::geometry::{Rect, Size};

/// The widest block of any chroma subsampling.
const BLOCK: usize = 32;

pub(super) struct Jpeg {
    decompressor: Decompressor,
    header: Header,
    /// A long run of zeros in the coded data, which may be a lost block of the file.
    zeros: Option<Range<usize>>,
    pub is_truncated: bool,
}

impl Jpeg {
    pub fn new(mut bytes: Vec<u8>, options: &ImageOptions) -> Result<Self> {
        let header = tidy_header(&mut bytes);
        // Decoding a region stops at its last row, so it would notice a cut only for some crops.
        let is_truncated = memchr::memmem::rfind(&bytes[header.end..], &END_OF_IMAGE).is_none();
        let zeros = if is_truncated {
            None
        } else {
            find_zeros(&bytes, &header)
        };
        let decompressor = Decompressor::new(bytes)?;
        ensure!(
            !is_truncated || options.allow_truncated,
            bad_sample,
            "the JPEG is truncated: it has no end marker (`allow_truncated` reads as far as it goes)"
        );
        Ok(Self {
            decompressor,
            header,
            zeros,
            is_truncated,
        })
    }

    pub fn exif(&self) -> Option<&[u8]> {
        Some(&self.decompressor.file()[self.header.exif.clone()?])
    }

    pub fn size(&self) -> Size {
        self.decompressor.size
    }

    /// `wanted` is in stored pixels, at full size. `shrink` is 1, 2, 4 or 8.
    pub fn decode(&mut self, mut wanted: Rect, shrink: usize, channels: usize) -> Result<Decoded> {
        if self.zeros.is_some() {
            // Whether they are damage shows only at the next marker, which may be the last.
            wanted.size.height = self.size().height - wanted.top as usize;
        }
        let shrink = if self.decompressor.is_lossless() {
            1
        } else {
            shrink
        };
        let size = Size::new(
            self.size().height.div_ceil(shrink),
            self.size().width.div_ceil(shrink),
        );
        let region = self
            .decompressor
            .can_crop()
            .then(|| with_margin(wanted, shrink, size, Size::new(1, BLOCK)));
        let is_cmyk = self.decompressor.is_cmyk();
        let (mut pixels, leftover) = self.decompressor.decode(
            region,
            shrink,
            if is_cmyk { 4 } else { channels },
            self.is_truncated,
        )?;
        check_is_whole(
            self.decompressor.file(),
            &self.header,
            self.zeros.as_ref(),
            leftover,
        )?;
        if is_cmyk {
            // Inks are stored inverted, as Photoshop writes them and Pillow reads them.
            let light = |pixel: &[u8; 4]| {
                [0, 1, 2]
                    .map(|ink| ((u32::from(pixel[ink]) * u32::from(pixel[3]) + 127) / 255) as u8)
            };
            pixels = pixels
                .as_chunks()
                .0
                .iter()
                .flat_map(|pixel| light(pixel).into_iter().take(channels))
                .collect();
        }
        Ok(Decoded {
            pixels,
            channels,
            region: region.unwrap_or(Rect::new(0, 0, size)),
            size,
        })
    }
}

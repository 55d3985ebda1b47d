use std::io::Cursor;
use std::path::Path;

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;

use super::job::Job;
use super::{PackOptions, Tradeoff};
use crate::error::Result;
use crate::geometry::Filter;
use crate::limits::{MAX_IMAGE_FILE_BYTES, MAX_PIXELS};
use crate::media::{Image, PackRecord, encode_jpeg, encode_png};
use crate::sample::layout::Layout;
use crate::sample::{Encoded, Frames};
use crate::storage::{Origin, if_readable};

/// Whether the file is a GIF of one frame, whose copy must still read as an image.
pub(super) fn is_still_gif(path: &Path) -> Result<bool> {
    let origin = Origin::from(path);
    let is_still = || {
        if origin.head(4)? != b"GIF8" {
            return Ok(false);
        }
        let decoder = GifDecoder::new(Cursor::new(origin.read(MAX_IMAGE_FILE_BYTES)?));
        let is_small = |decoder: &GifDecoder<_>| {
            image::ImageDecoder::total_bytes(decoder) <= 4 * MAX_PIXELS as u64
        };
        Ok(decoder
            .is_ok_and(|decoder| is_small(&decoder) && decoder.into_frames().take(2).count() == 1))
    };
    Ok(if_readable(is_still())?.unwrap_or(false))
}

/// The photo upright and shrunk, with its record as a comment. Boxes are shares of it, so they stay right.
pub(super) fn repack(origin: &Origin, job: &Job, options: &PackOptions) -> Result<Vec<u8>> {
    let image = Image::open_unnamed(origin, &options.image)?;
    let record = PackRecord::new(image.size(), &job.stamp, job.identity.clone()).to_json();
    let size = options.shrunk_size(image.size());
    let is_ready = image.is_upright_jpeg() && size == image.size();
    let mut frames = Frames::encoded(&Encoded::new(Box::new(image)), Layout::hwc());
    frames.resize(size, Filter::BicubicAntialiased)?;
    let rgb = frames.to_tensor()?.flatten_all()?.to_vec1::<u8>()?;

    if options.tradeoff == Tradeoff::Lossless {
        // A tEXt chunk, after the signature and the header chunk.
        let png = encode_png(&rgb, size)?;
        let chunk = [b"tEXtComment\0", record.as_bytes()].concat();
        let len = chunk.len() as u32 - 4;
        let checksum = crc32fast::hash(&chunk);
        return Ok([
            &png[..33],
            &len.to_be_bytes(),
            &chunk,
            &checksum.to_be_bytes(),
            &png[33..],
        ]
        .concat());
    }
    // Encoding a JPEG again at its own size would only lose detail.
    let jpeg = if is_ready {
        origin.read(MAX_IMAGE_FILE_BYTES)?
    } else {
        encode_jpeg(&rgb, size, options.jpeg_quality())?
    };
    // A JFIF header must come first.
    let (head, rest) = jpeg.split_at(if jpeg[2..].starts_with(b"\xFF\xE0\x00\x10") {
        20
    } else {
        2
    });
    Ok([
        head,
        &[0xFF, 0xFE],
        &(record.len() as u16 + 2).to_be_bytes(),
        record.as_bytes(),
        rest,
    ]
    .concat())
}

use super::{PackOptions, Tradeoff};
use crate::error::Result;
use crate::geometry::Filter;
use crate::limits::MAX_IMAGE_FILE_BYTES;
use crate::media::{Image, Origin, PackRecord, encode_jpeg, encode_png};
use crate::sample::layout::Layout;
use crate::sample::{Encoded, Frames};

/// The photo upright and shrunk, with its record as a comment. Boxes are shares of it, so they stay right.
pub(super) fn repack(origin: &Origin, stamp: &str, options: &PackOptions) -> Result<Vec<u8>> {
    let image = Image::open_unnamed(origin, &options.image)?;
    let (record, size) = (PackRecord::new(image.size(), stamp).to_json(), options.shrunk_size(image.size()));
    let is_ready = image.is_upright_jpeg() && size == image.size();
    let mut frames = Frames::encoded(&Encoded::new(Box::new(image)), Layout::hwc());
    frames.resize(size, Filter::BicubicAntialiased)?;
    let rgb = frames.to_tensor()?.flatten_all()?.to_vec1::<u8>()?;

    if options.tradeoff == Tradeoff::Lossless {
        // A tEXt chunk, after the signature and the header chunk.
        let (png, chunk) = (encode_png(&rgb, size)?, [b"tEXtComment\0", record.as_bytes()].concat());
        let (len, checksum) = (chunk.len() as u32 - 4, crc32fast::hash(&chunk));
        return Ok([&png[..33], &len.to_be_bytes(), &chunk, &checksum.to_be_bytes(), &png[33..]].concat());
    }
    // Encoding a JPEG again at its own size would only lose detail.
    let jpeg = if is_ready {
        origin.read(MAX_IMAGE_FILE_BYTES)?
    } else {
        encode_jpeg(&rgb, size, options.jpeg_quality())?
    };
    // A JFIF header must come first.
    let (head, rest) = jpeg.split_at(if jpeg[2..].starts_with(b"\xFF\xE0\x00\x10") { 20 } else { 2 });
    Ok([head, &[0xFF, 0xFE], &(record.len() as u16 + 2).to_be_bytes(), record.as_bytes(), rest].concat())
}

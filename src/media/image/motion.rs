//! Telling a still picture from a moving one that starts like it. No pixel is decoded.

use std::io::{self, BufRead, BufReader, Read, Seek};

use image::ImageFormat;

const END_OF_IMAGE: u8 = 0xD9;
const START_OF_IMAGE: [u8; 3] = [0xFF, 0xD8, 0xFF];
/// The most bytes between two frames of a stream: padding, or the headers of a multipart body.
const MAX_GAP: u64 = 4096;

/// Whether the file is to be read as a video. Any GIF is.
pub(super) fn is_moving(format: ImageFormat, file: impl Read + Seek) -> io::Result<bool> {
    let file = &mut BufReader::with_capacity(
        if format == ImageFormat::Jpeg {
            1 << 16
        } else {
            512
        },
        file,
    );
    match format {
        ImageFormat::Gif => Ok(true),
        ImageFormat::Jpeg => is_jpeg_stream(file),
        ImageFormat::Png => is_animated_png(file),
        ImageFormat::WebP => is_animated_webp(file),
        _ => Ok(false),
    }
}

fn read_array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// An animation gives its number of frames in an `acTL` chunk, before the first pixels.
fn is_animated_png(file: &mut BufReader<impl Read + Seek>) -> io::Result<bool> {
    let _signature: [u8; 8] = read_array(file)?;
    loop {
        let len = u32::from_be_bytes(read_array(file)?);
        match &read_array(file)? {
            b"acTL" => return Ok(u32::from_be_bytes(read_array(file)?) > 1),
            name if name == b"IDAT" || !name.iter().all(u8::is_ascii_alphabetic) => {
                return Ok(false);
            }
            // A checksum follows the data.
            _ => file.seek_relative(i64::from(len) + 4)?,
        }
    }
}

fn is_animated_webp(file: &mut impl Read) -> io::Result<bool> {
    const ANIMATION_FLAG: u8 = 2;
    let head: [u8; 21] = read_array(file)?;
    Ok(&head[12..16] == b"VP8X" && head[20] & ANIMATION_FLAG != 0)
}

/// Motion JPEG is pictures of one shape, one after another. A photo may hold a second picture too,
/// but that one is announced in its header, has another shape, or lies within a maker's trailer.
fn is_jpeg_stream(file: &mut BufReader<impl Read + Seek>) -> io::Result<bool> {
    let Some(first) = read_shape(file)? else {
        return Ok(false);
    };
    loop {
        match next_marker(file)? {
            END_OF_IMAGE => break,
            marker => _ = read_segment(file, marker)?,
        }
    }

    let mut rest = Vec::new();
    file.by_ref().take(MAX_GAP).read_to_end(&mut rest)?;
    let Some(second_start) = memchr::memmem::find(&rest, &START_OF_IMAGE) else {
        return Ok(false);
    };
    let (gap, second) = rest.split_at(second_start);
    let is_padding = gap
        .iter()
        .all(|byte| matches!(byte, 0 | 0xFF) || byte.is_ascii_whitespace());
    let is_multipart_boundary = gap.trim_ascii_start().starts_with(b"--");
    Ok(
        (is_padding || is_multipart_boundary)
            && read_shape(&mut second.chain(file))? == Some(first),
    )
}

/// The precision, height, width and number of channels, as a frame header stores them.
type Shape = [u8; 6];

/// Reads a JPEG up to its first scan. `None` if it announces further pictures, or has no frame.
fn read_shape(file: &mut impl BufRead) -> io::Result<Option<Shape>> {
    let mut shape = None;
    loop {
        let marker = next_marker(file)?;
        let body = read_segment(file, marker)?;
        let mentions = |word: &str| memchr::memmem::find(&body, word.as_bytes()).is_some();
        match marker {
            0xC0..=0xC3 | 0xC9..=0xCB => shape = body.first_chunk().copied(),
            // XMP for a gain map or a depth map, and the index of an MPO file.
            0xE1 if mentions("hdrgm:") || mentions("Container:Directory") => return Ok(None),
            0xE2 if body.starts_with(b"MPF\0") => return Ok(None),
            0xDA | END_OF_IMAGE => return Ok(shape),
            _ => {}
        }
    }
}

/// Passes over any coded data, in which 0xFF is always followed by a zero.
fn next_marker(file: &mut impl BufRead) -> io::Result<u8> {
    loop {
        file.skip_until(0xFF)?;
        let mut marker = 0xFF;
        while marker == 0xFF {
            [marker] = read_array(file)?;
        }
        if marker != 0 {
            return Ok(marker);
        }
    }
}

/// The data that follows a marker. A thumbnail lies within such data, so its markers are never met.
fn read_segment(file: &mut impl Read, marker: u8) -> io::Result<Vec<u8>> {
    if matches!(marker, 0x01 | 0xD0..=0xD9) {
        return Ok(Vec::new());
    }
    let len = u16::from_be_bytes(read_array(file)?).saturating_sub(2);
    let mut body = vec![0; len.into()];
    file.read_exact(&mut body)?;
    Ok(body)
}

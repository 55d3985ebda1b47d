//! A JPEG's segments, up to its first scan.
//!
//! libjpeg reports only a file's first warning, and calls damaged pixels a warning too. Many good
//! photos, ImageNet's among them, have a flaw in their header, which would hide any damage after
//! it. So those flaws are mended here, to what libjpeg would have assumed.

use std::ops::Range;

const SEQUENTIAL_FRAMES: [u8; 3] = [0xC0, 0xC1, 0xC9];
const OTHER_FRAMES: [u8; 3] = [0xC2, 0xC3, 0xCA];
const RESTART_INTERVAL: u8 = 0xDD;
const SCAN: u8 = 0xDA;

#[derive(Default)]
pub(super) struct Header {
    pub exif: Option<Range<usize>>,
    pub has_restarts: bool,
    /// The first byte that has not been read.
    pub end: usize,
}

pub(super) fn tidy_header(file: &mut [u8]) -> Header {
    let (mut header, mut adobe_transform, mut channels, mut is_sequential) =
        (Header::default(), None, 3, false);
    while let Some((marker, body)) = next_segment(file, header.end) {
        header.end = body.end;
        match (marker, &mut file[body.clone()]) {
            (0xE0, [b'J', b'F', b'I', b'F', 0, major_version, ..]) => *major_version = 1,
            (0xE1, [b'E', b'x', b'i', b'f', 0, 0, ..]) => {
                _ = header.exif.get_or_insert(body.start + 6..body.end)
            }
            (0xEE, [b'A', b'd', b'o', b'b', b'e', _, _, _, _, _, _, 1..=255, ..]) => {
                adobe_transform = Some(body.start + 11)
            }
            (_, [_, _, _, _, _, count, ..])
                if SEQUENTIAL_FRAMES.contains(&marker) || OTHER_FRAMES.contains(&marker) =>
            {
                (channels, is_sequential) = (*count, SEQUENTIAL_FRAMES.contains(&marker));
            }
            (RESTART_INTERVAL, interval) => header.has_restarts = interval != [0, 0],
            (SCAN, [.., first, last, bits]) if is_sequential => (*first, *last, *bits) = (0, 63, 0),
            _ => {}
        }
        if marker == SCAN {
            break;
        }
    }
    if let Some(at) = adobe_transform {
        // YCCK, or YCbCr.
        file[at] = if channels == 4 { 2 } else { 1 };
    }
    header
}

/// The next marker and its data. Stray bytes before it become the fill that the standard allows.
fn next_segment(file: &mut [u8], from: usize) -> Option<(u8, Range<usize>)> {
    let at = from + file[from..].windows(2).position(|pair| matches!(pair, [0xFF, 1..=0xFE]))?;
    file[from..at].fill(0xFF);
    let body = match file[at + 1..] {
        [0x01 | 0xD0..=0xD9, ..] => at + 2..at + 2,
        [_, high, low, ..] => at + 4..at + 2 + usize::from(u16::from_be_bytes([high, low])).max(2),
        _ => return None,
    };
    (body.end <= file.len()).then_some((file[at + 1], body))
}

//! A JPEG's segments, up to its first scan.
//!
//! libjpeg reports only a file's first warning, and calls damaged pixels a warning too. Many good
//! photos, ImageNet's among them, have a flaw in their header, which would hide any damage after
//! it. So those flaws are mended here, to what libjpeg would have assumed.

use std::ops::Range;

const SEQUENTIAL_HUFFMAN_FRAMES: [u8; 2] = [0xC0, 0xC1];
const SEQUENTIAL_FRAMES: [u8; 3] = [0xC0, 0xC1, 0xC9];
const OTHER_FRAMES: [u8; 3] = [0xC2, 0xC3, 0xCA];
const HUFFMAN_TABLES: u8 = 0xC4;
const RESTART_INTERVAL: u8 = 0xDD;
const SCAN: u8 = 0xDA;

pub(super) struct Header {
    pub exif: Option<Range<usize>>,
    /// How many restart markers there must be, if the picture has them and is one scan.
    pub restart_count: Option<usize>,
    /// Whether a long run of zero bits can be the code of a flat area. With the standard tables it cannot.
    pub zeros_can_be_flat: bool,
    /// The first byte that has not been read.
    pub end: usize,
}

#[derive(Default)]
struct Frame {
    marker: u8,
    channels: u8,
    /// The number of MCUs, which are the groups of blocks that restart intervals count.
    mcus: usize,
}

pub(super) fn tidy_header(file: &mut [u8]) -> Header {
    let mut header = Header {
        exif: None,
        restart_count: None,
        zeros_can_be_flat: true,
        end: 0,
    };
    let mut frame = Frame::default();
    let mut adobe_transform = None;
    let mut restart_interval = 0;
    let mut zero_ends_block = [false; 16];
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
            (_, body) if SEQUENTIAL_FRAMES.contains(&marker) || OTHER_FRAMES.contains(&marker) => {
                frame = Frame::read(marker, body).unwrap_or_default();
            }
            (HUFFMAN_TABLES, tables) => note_zero_codes(tables, &mut zero_ends_block),
            (RESTART_INTERVAL, &mut [high, low]) => {
                restart_interval = u16::from_be_bytes([high, low])
            }
            (SCAN, [channels, _, tables, .., first, last, bits])
                if SEQUENTIAL_FRAMES.contains(&frame.marker) =>
            {
                *first = 0;
                *last = 63;
                *bits = 0;
                let is_only_scan = *channels == frame.channels;
                if is_only_scan && restart_interval > 0 {
                    header.restart_count =
                        Some(frame.mcus.saturating_sub(1) / usize::from(restart_interval));
                }
                if is_only_scan && SEQUENTIAL_HUFFMAN_FRAMES.contains(&frame.marker) {
                    header.zeros_can_be_flat = zero_ends_block[usize::from(*tables & 15)];
                }
            }
            _ => {}
        }
        if marker == SCAN {
            break;
        }
    }
    if let Some(at) = adobe_transform {
        // YCCK, or YCbCr.
        file[at] = if frame.channels == 4 { 2 } else { 1 };
    }
    header
}

impl Frame {
    fn read(marker: u8, body: &[u8]) -> Option<Self> {
        let (head, components) = body.split_first_chunk::<6>()?;
        let height = usize::from(u16::from_be_bytes([head[1], head[2]]));
        let width = usize::from(u16::from_be_bytes([head[3], head[4]]));
        let channels = head[5];
        // An MCU of a grey picture is one block, whatever its sampling factors say.
        let mut blocks_across = 1;
        let mut blocks_down = 1;
        if channels > 1 {
            for [_, sampling, _] in components.as_chunks().0 {
                blocks_across = blocks_across.max(usize::from(sampling >> 4));
                blocks_down = blocks_down.max(usize::from(sampling & 15));
            }
        }
        let mcus = width.div_ceil(8 * blocks_across) * height.div_ceil(8 * blocks_down);
        Some(Self {
            marker,
            channels,
            mcus,
        })
    }
}

/// Notes for each AC table whether its first code, which is all zeros, means "end of block".
fn note_zero_codes(mut tables: &[u8], zero_ends_block: &mut [bool; 16]) {
    while let Some(([name, counts @ ..], rest)) = tables.split_first_chunk::<17>() {
        let count = counts.iter().map(|&count| usize::from(count)).sum();
        let Some((symbols, rest)) = rest.split_at_checked(count) else {
            return;
        };
        let is_ac_table = name >> 4 == 1;
        if is_ac_table {
            zero_ends_block[usize::from(name & 15)] = symbols.first() == Some(&0);
        }
        tables = rest;
    }
}

/// The next marker and its data. Stray bytes before it become the fill that the standard allows.
fn next_segment(file: &mut [u8], from: usize) -> Option<(u8, Range<usize>)> {
    let at = from
        + file[from..]
            .windows(2)
            .position(|pair| matches!(pair, [0xFF, 1..=0xFE]))?;
    file[from..at].fill(0xFF);
    let body = match file[at + 1..] {
        [0x01 | 0xD0..=0xD9, ..] => at + 2..at + 2,
        [_, high, low, ..] => at + 4..at + 2 + usize::from(u16::from_be_bytes([high, low])).max(2),
        _ => return None,
    };
    (body.end <= file.len()).then_some((file[at + 1], body))
}

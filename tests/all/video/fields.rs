//! Field-coded H.264. No encoder in FFmpeg writes it, so a very plain one is here.

use clipwick::Video;

use super::exactness::{Index, assert_exact};
use crate::support::*;

/// Of a field of 32 by 16 pixels.
const MACROBLOCKS: u32 = 2;

#[derive(Default)]
struct Bits(Vec<bool>);

impl Bits {
    fn number(&mut self, value: u32, len: u32) -> &mut Self {
        self.0
            .extend((0..len).rev().map(|bit| value >> bit & 1 == 1));
        self
    }

    fn golombs(&mut self, values: &[u32]) -> &mut Self {
        for value in values {
            self.number(value + 1, 2 * (value + 1).ilog2() + 1);
        }
        self
    }

    fn align(&mut self) {
        self.0.resize(self.0.len().next_multiple_of(8), false);
    }

    /// A NAL unit. No field here makes two zero bytes in a row, so nothing needs escaping.
    fn unit(&mut self, header: u8) -> Vec<u8> {
        self.number(1, 1).align();
        let bytes = self
            .0
            .chunks(8)
            .map(|bits| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit)));
        [0, 0, 0, 1, header].into_iter().chain(bytes).collect()
    }
}

fn parameter_sets() -> Vec<u8> {
    let mut sequence = Bits::default();
    sequence.number(77, 8).number(0, 8).number(30, 8); // Main profile, level 3
    sequence.golombs(&[0, 0, 0, 4, 2]).number(0, 1); // 4 bits of frame_num, 8 of order, 2 references
    sequence.golombs(&[MACROBLOCKS - 1, 0]).number(0b0010, 4); // the size, and fields
    sequence
        .number(1, 1)
        .number(0, 8)
        .number(0b11, 2)
        .golombs(&[0, 0, 8, 8, 1, 3]); // one frame is reordered
    let mut picture = Bits::default();
    picture
        .golombs(&[0, 0])
        .number(0, 2)
        .golombs(&[0, 0, 0])
        .number(0, 3)
        .golombs(&[0, 0, 0])
        .number(0, 3);
    [sequence.unit(0x67), picture.unit(0x68)].concat()
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    P = 0,
    B = 1,
    I = 2,
}

/// A field of raw macroblocks in one `shade`. Unless it is an I-picture, its first is predicted instead.
fn field(kind: Kind, frame_num: u32, order: u32, shade: u32) -> Vec<u8> {
    let is_idr = order == 0;
    let mut bits = Bits::default();
    bits.golombs(&[0, kind as u32, 0])
        .number(frame_num, 4)
        .number(1, 1)
        .number(order % 2, 1);
    if is_idr {
        bits.golombs(&[shade % 7]);
    }
    bits.number(order, 8);
    match kind {
        Kind::I => bits.number(0, 1 + u32::from(is_idr)), // marking
        Kind::P => bits.number(0, 3),                     // list lengths, list order, marking
        Kind::B => bits.number(0b1000, 4), // spatial direct, list lengths, both orders
    };
    bits.golombs(&[0]); // the quantiser
    let raw_type = [30, 48, 25][kind as usize];
    let skipped = u32::from(kind != Kind::I);
    if skipped > 0 {
        bits.golombs(&[skipped]);
    }
    for _ in skipped..MACROBLOCKS {
        bits.golombs(&[raw_type]).align();
        for _ in 0..384 {
            bits.number(shade, 8);
        }
    }
    bits.unit(match kind {
        Kind::B => 0x01,
        _ if is_idr => 0x65,
        _ => 0x61,
    })
}

/// The units of three GOPs of seven frames, one for each field.
fn fields() -> Vec<Vec<u8>> {
    use Kind::*;
    let mut units = Vec::new();
    for gop in 0..3 {
        for (kind, frame_num, shown) in [
            (I, 0, 0),
            (P, 1, 3),
            (B, 2, 1),
            (B, 2, 2),
            (P, 2, 6),
            (B, 3, 4),
            (B, 3, 5),
        ] {
            for order in [2 * shown, 2 * shown + 1] {
                let sets = if order == 0 {
                    parameter_sets()
                } else {
                    Vec::new()
                };
                units.push(
                    [
                        sets,
                        field(kind, frame_num, order, 20 + 60 * gop + 4 * order),
                    ]
                    .concat(),
                );
            }
        }
    }
    units
}

#[test]
fn fields_are_paired_from_their_headers() {
    let folder = Folder::new();
    let path = folder.write("fields.h264", fields().concat());
    assert_eq!(Video::open(&path).unwrap().frame_count(), 21);
    assert_exact(&folder, &path, Index::FromHeaders);
    for name in ["fields.mp4", "fields.ts", "fields.mkv"] {
        folder.ffmpeg(&format!(
            "-i fields.h264 -c copy -bsf:v setts=ts=N/50/TB {name}"
        ));
        assert_exact(&folder, &folder.path(name), Index::FromHeaders);
    }
}

#[test]
fn a_lone_field_leaves_the_count_to_the_decoder() {
    let mut units = fields();
    units.remove(19);
    let mut video = Video::open(units.concat()).unwrap();
    assert!(video.info().unwrap().decoded_to_index);
}

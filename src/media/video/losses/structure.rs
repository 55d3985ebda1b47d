//! Lost packets in Matroska and FLV.
//!
//! At damage, their demuxers skip to the next place that they can read, and say so only in FFmpeg's
//! log. Both formats are chains of elements that each state their length. So the chain is followed here,
//! and there is a gap wherever it breaks, or holds a picture that the demuxer did not give.

use std::io::{self, BufRead, BufReader, Read, Seek};

use super::super::container::big_endian;
use crate::storage::OpenFile;

/// Enough for an element's header, and the first bytes of its data.
const HEAD_BYTES: usize = 24;

const SEGMENT: u64 = 0x1853_8067;
const CLUSTER: u64 = 0x1F43_B675;
const BLOCK_GROUP: u64 = 0xA0;
const BLOCK: u64 = 0xA1;
const SIMPLE_BLOCK: u64 = 0xA3;
/// A block's track number, time and flags, at their shortest.
const BLOCK_HEADER_BYTES: u64 = 4;

const FLV_HEADER_BYTES: u64 = 13;
const TAG_HEADER_BYTES: u64 = 11;

/// The places at which packets were lost. `given` has the positions of all the others, ascending.
pub fn matroska_gaps(file: OpenFile, given: &[i64]) -> io::Result<Vec<i64>> {
    let mut file = Skimmer::new(file);
    let mut gaps = Vec::new();
    let mut video_track = None;
    let mut at = 0;
    // Random bytes can pass for a few elements, so a gap begins after the last one that is surely real.
    let mut sound_until = 0;
    while at < file.len {
        let head = file.head_at(at)?;
        let next = Element::read(&head, at).and_then(|element| {
            if matches!(element.id, SEGMENT | CLUSTER | BLOCK_GROUP) {
                sound_until = element.data_start;
                return Some(element.data_start);
            }
            let end = element.data_start + element.len?;
            let inside = positions_in(given, at, end);
            let is_block = matches!(element.id, BLOCK | SIMPLE_BLOCK);
            match (inside.first(), inside.last()) {
                // Packets that are laced into one block share its position.
                (Some(first), Some(last)) if is_block && first == last => {
                    video_track = element.track;
                    sound_until = end;
                }
                (Some(_), _) => return None,
                _ if is_block
                    && element.len? > BLOCK_HEADER_BYTES
                    && Some(element.track?) == video_track =>
                {
                    return None;
                }
                _ => {}
            }
            Some(end)
        });
        at = match next {
            Some(next) => next,
            None => {
                gaps.push(sound_until as i64);
                let Some(cluster) = file.find_cluster(sound_until)? else {
                    break;
                };
                sound_until = cluster + 1;
                cluster
            }
        };
    }
    Ok(gaps)
}

/// The header of an EBML element (RFC 8794).
struct Element {
    id: u64,
    data_start: u64,
    /// `None` if it is left open, as in a live stream.
    len: Option<u64>,
    /// The track number, if this is a block.
    track: Option<u64>,
}

impl Element {
    fn read(head: &[u8], at: u64) -> Option<Self> {
        let mut rest = head;
        let id = take_number(&mut rest).filter(|id| id.len() <= 4)?;
        let len = take_number(&mut rest)?;
        let is_open = value_of(len) == value_of(&[0xFF; 8][..len.len()]);
        Some(Self {
            id: big_endian(id),
            data_start: at + (id.len() + len.len()) as u64,
            len: (!is_open).then(|| value_of(len)),
            track: take_number(&mut rest).map(value_of),
        })
    }
}

/// The bytes of a number whose leading zeros tell its width.
fn take_number<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let first = rest.first().filter(|&&first| first != 0)?;
    rest.split_off(..=first.leading_zeros() as usize)
}

fn value_of(number: &[u8]) -> u64 {
    big_endian(number) & ((1 << (7 * number.len())) - 1)
}

/// Like [`matroska_gaps`].
pub fn flv_gaps(file: OpenFile, given: &[i64]) -> io::Result<Vec<i64>> {
    let mut file = Skimmer::new(file);
    let mut gaps = Vec::new();
    let Some(mut at) = given.first().map(|&first| first as u64) else {
        return Ok(gaps);
    };
    while at + TAG_HEADER_BYTES < file.len {
        let head = file.head_at(at)?;
        let is_header = head.starts_with(b"FLV");
        let is_tag = matches!(head[0] & 31, 8 | 9 | 18);
        // Each tag is followed by its length in four bytes.
        let tag_len = TAG_HEADER_BYTES + big_endian(&head[1..4]) + 4;
        let end = at + if is_header { FLV_HEADER_BYTES } else { tag_len };
        let is_sound = match positions_in(given, at, end) {
            [] => is_header || (is_tag && !is_flv_picture(&head)),
            [.., last] => *last as u64 == at,
        };
        if is_sound {
            at = end;
            continue;
        }
        gaps.push(at as i64);
        let Some(&next) = positions_in(given, at + 1, file.len).first() else {
            break;
        };
        at = next as u64;
    }
    Ok(gaps)
}

/// Whether a tag holds a coded picture, and not a codec's setup, the end of a sequence or a command.
fn is_flv_picture(head: &[u8; HEAD_BYTES]) -> bool {
    let [kind, packet_type] = [head[11], head[12]];
    let is_command = kind >> 4 & 7 == 5;
    let has_picture = match kind & 15 {
        // Enhanced FLV has the packet's type in place of the codec.
        packet_type if kind & 0x80 != 0 => matches!(packet_type, 1 | 3),
        7 | 9 | 12 => packet_type == 1,
        _ => true,
    };
    head[0] & 31 == 9 && big_endian(&head[1..4]) > 8 && has_picture && !is_command
}

fn positions_in(positions: &[i64], start: u64, end: u64) -> &[i64] {
    let first_from = |place: u64| positions.partition_point(|&position| (position as u64) < place);
    let first = first_from(start);
    &positions[first..first_from(end).max(first)]
}

/// Reads a few bytes here and there, mostly forwards.
struct Skimmer {
    reader: BufReader<OpenFile>,
    len: u64,
}

impl Skimmer {
    fn new(file: OpenFile) -> Self {
        Self {
            len: file.len(),
            reader: BufReader::with_capacity(16 << 10, file),
        }
    }

    /// Unlike a plain seek, this keeps the buffer.
    fn go_to(&mut self, at: u64) -> io::Result<()> {
        let step = at as i64 - self.reader.stream_position()? as i64;
        self.reader.seek_relative(step)
    }

    /// With zeros past the end of the file.
    fn head_at(&mut self, at: u64) -> io::Result<[u8; HEAD_BYTES]> {
        let mut head = [0; HEAD_BYTES];
        let len = (self.len - at).min(HEAD_BYTES as u64) as usize;
        self.go_to(at)?;
        self.reader.read_exact(&mut head[..len])?;
        Ok(head)
    }

    fn find_cluster(&mut self, mut from: u64) -> io::Result<Option<u64>> {
        let id = (CLUSTER as u32).to_be_bytes();
        while from < self.len {
            self.go_to(from)?;
            from += self.reader.skip_until(id[0])? as u64;
            if from < self.len && self.head_at(from)?.starts_with(&id[1..]) {
                return Ok(Some(from - 1));
            }
        }
        Ok(None)
    }
}

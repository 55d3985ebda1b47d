//! The supplemental messages of H.264 and HEVC that bear on frames (annex D of each).

use super::super::ffmpeg::orientation_of;
use super::{Bits, nal};
use crate::geometry::Orientation;

const RECOVERY_POINT: usize = 6;
const DISPLAY_ORIENTATION: usize = 47;

/// Whether an H.264 unit has a recovery point with `recovery_frame_cnt` 0 and `exact_match_flag` set.
/// Intra refresh has a higher count, so its key frames are no entries.
pub(super) fn has_instant_recovery(messages: &[u8]) -> bool {
    find(messages, RECOVERY_POINT).is_some_and(|payload| matches!(payload[..], [0xC0..=0xFF, ..]))
}

/// How the picture is to be shown, to the nearest quarter turn.
pub(super) fn orientation(messages: &[u8]) -> Option<Orientation> {
    let payload = find(messages, DISPLAY_ORIENTATION)?;
    let mut bits = Bits::new(&payload);
    let is_cancelled = bits.flag()?;
    if is_cancelled {
        return None;
    }
    // The flips come first, and then an anticlockwise turn in 65,536ths of a circle.
    let across = if bits.flag()? { -1 } else { 1 };
    let down = if bits.flag()? { -1 } else { 1 };
    let quarter_turns = (bits.number(16)? + 0x2000) / 0x4000 % 4;
    let [cos, sin] = [[1, 0], [0, 1], [-1, 0], [0, -1]][quarter_turns as usize];
    Some(orientation_of([
        across * cos,
        -across * sin,
        down * sin,
        down * cos,
    ]))
}

/// The payload of the first message of a kind.
fn find(messages: &[u8], wanted: usize) -> Option<Vec<u8>> {
    let bytes = nal::unescaped(messages, usize::MAX);
    let mut rest = bytes.as_slice();
    loop {
        let kind = read_sum(&mut rest)?;
        let len = read_sum(&mut rest)?;
        let payload = rest.split_off(..len)?;
        if kind == wanted {
            return Some(payload.to_vec());
        }
    }
}

/// A number that is written as bytes to add up, of which all but the last are 255.
fn read_sum(rest: &mut &[u8]) -> Option<usize> {
    let last = rest.iter().position(|&byte| byte != 255)?;
    Some(
        rest.split_off(..=last)?
            .iter()
            .map(|&byte| usize::from(byte))
            .sum(),
    )
}

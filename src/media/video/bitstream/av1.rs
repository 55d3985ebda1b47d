//! AV1, whose packets are temporal units that each show exactly one frame.

use super::Head;

const FRAME_HEADER: u8 = 3;
const FRAME: u8 = 6;

/// Whether the first frame is a key frame that is shown (sections 5.3 and 5.9.2).
pub(super) fn head(mut data: &[u8]) -> Option<Head> {
    loop {
        let header = *data.split_off_first()?;
        let has_extension = header & 4 != 0;
        data.split_off(..usize::from(has_extension))?;
        let has_size = header & 2 != 0;
        let size = if has_size {
            read_leb128(&mut data)?
        } else {
            data.len()
        };
        if matches!(header >> 3 & 15, FRAME_HEADER | FRAME) {
            // show_existing_frame is 0, frame_type is 0 and show_frame is 1.
            return Some(if data.first()? >> 4 == 1 {
                Head::Entry
            } else {
                Head::NoEntry
            });
        }
        data.split_off(..size)?;
    }
}

fn read_leb128(data: &mut &[u8]) -> Option<usize> {
    let last = data.iter().take(8).position(|byte| byte & 0x80 == 0)?;
    Some(
        data.split_off(..=last)?
            .iter()
            .rfold(0, |size, byte| size << 7 | usize::from(byte & 0x7F)),
    )
}

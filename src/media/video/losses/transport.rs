//! What the packets of an MPEG transport stream show, beyond what FFmpeg reports.

use std::io::{self, Read};

/// Longer than any packet, each of which starts with a byte that is not zero.
const BLOCK: usize = 256;
/// The longest packet, with the bytes that some formats add to it.
pub(super) const MAX_PACKET_BYTES: usize = 204;
const PACKET_BYTES: usize = 188;
const SYNC_BYTE: u8 = 0x47;

/// Where each stretch of zeros begins, to within a block.
pub(super) fn blank_stretches(mut file: impl Read) -> io::Result<Vec<i64>> {
    let mut gaps = Vec::new();
    let mut at = 0;
    let mut was_blank = false;
    let mut bytes = Vec::new();
    while file
        .by_ref()
        .take(1024 * BLOCK as u64)
        .read_to_end(&mut bytes)?
        > 0
    {
        for block in bytes.as_chunks::<BLOCK>().0 {
            let is_blank = block.iter().all(|&byte| byte == 0);
            if is_blank && !was_blank {
                gaps.push(at);
            }
            at += BLOCK as i64;
            was_blank = is_blank;
        }
        bytes.clear();
    }
    Ok(gaps)
}

/// The offsets at which the counter of stream `id` jumps between two whole pictures, as it does where
/// files were joined. `None` if these bytes have any other flaw.
pub(super) fn clean_breaks(bytes: &[u8], id: u16) -> Option<Vec<usize>> {
    // Blu-ray puts four bytes before each packet, and DVB sixteen after it.
    let (prefix, stride) =
        [(0, 188), (4, 192), (0, 192), (0, 204)]
            .into_iter()
            .find(|&(prefix, stride)| {
                bytes
                    .chunks_exact(stride)
                    .all(|packet| packet[prefix] == SYNC_BYTE)
            })?;
    let mut breaks = Vec::new();
    let mut last: Option<Header> = None;
    let mut follows_tables = false;
    for (index, packet) in bytes.chunks_exact(stride).enumerate() {
        let header = Header::read(packet[prefix..].first_chunk()?);
        follows_tables |= header.id == 0;
        if header.id != id || !header.has_payload {
            continue;
        }
        if header.has_error {
            return None;
        }
        if let Some(last) = last.filter(|last| header.counter != (last.counter + 1) % 16) {
            // A picture's last packet is padded, unless it happens to be full.
            let starts_file = follows_tables && header.counter == 0;
            if !header.starts_picture || !(last.is_padded || starts_file) {
                return None;
            }
            breaks.push(index * stride);
        }
        last = Some(header);
        follows_tables = false;
    }
    Some(breaks)
}

/// ISO 13818-1, 2.4.3.2.
#[derive(Clone, Copy)]
struct Header {
    id: u16,
    counter: u8,
    has_error: bool,
    has_payload: bool,
    starts_picture: bool,
    is_padded: bool,
}

impl Header {
    fn read(packet: &[u8; PACKET_BYTES]) -> Self {
        let has_adaptation = packet[3] & 0x20 != 0;
        let adaptation = packet
            .get(5..5 + usize::from(packet[4]))
            .unwrap_or_default();
        Self {
            id: u16::from_be_bytes([packet[1] & 0x1F, packet[2]]),
            counter: packet[3] & 15,
            has_error: packet[1] & 0x80 != 0,
            has_payload: packet[3] & 0x10 != 0,
            starts_picture: packet[1] & 0x40 != 0,
            is_padded: has_adaptation && matches!(adaptation, [] | [0] | [.., 0xFF]),
        }
    }
}

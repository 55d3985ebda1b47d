//! What a container's outermost header says about the length of its file.

use std::io::{self, Read, Seek, SeekFrom};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DeclaredLength {
    /// The bytes that the file must have, if it says.
    pub len: Option<u64>,
    /// Whether it is an MP4 whose sample table is spread over fragments.
    pub fragmented: bool,
    /// Whether it is an MP4 that ends with its samples, after their table.
    pub ends_with_samples: bool,
}

const MATROSKA: [u8; 4] = [0x1A, 0x45, 0xDF, 0xA3];
const ASF: [u8; 4] = [0x30, 0x26, 0xB2, 0x75];

impl DeclaredLength {
    pub fn read(file: &mut (impl Read + Seek), file_len: u64) -> io::Result<Self> {
        let head: [u8; 512] = bytes_at(file, 0)?;
        let len = match head.split_at(4) {
            (b"RIFF", _) => riff_len(file, file_len)?,
            (magic, _) if magic == MATROSKA => matroska_len(&head),
            (magic, _) if magic == ASF => asf_len(&head),
            (b"FLV\x01", _) => flv_len(&head),
            (_, rest) if matches!(&rest[..4], b"ftyp" | b"moov" | b"mdat" | b"wide" | b"free") => {
                return mp4(file, file_len);
            }
            _ => None,
        };
        Ok(Self {
            len,
            ..Self::default()
        })
    }
}

/// The bytes from `at` on, with zeros past the end of the file.
fn bytes_at<const N: usize>(file: &mut (impl Read + Seek), at: u64) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(at))?;
    io::copy(&mut file.take(N as u64), &mut bytes.as_mut_slice())?;
    Ok(bytes)
}

pub(super) fn big_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn mp4(file: &mut (impl Read + Seek), file_len: u64) -> io::Result<DeclaredLength> {
    let mut declared = DeclaredLength::default();
    let mut at = 0;
    while at < file_len {
        let header: [u8; 16] = bytes_at(file, at)?;
        let size = match big_endian(&header[..4]) {
            1 => big_endian(&header[8..]),
            size => size,
        };
        if size < 8 {
            break; // The box runs to the end of the file, or this is padding.
        }
        at = at.saturating_add(size);
        // Cameras append data of their own, which only looks like a box.
        if matches!(&header[4..8], b"mdat" | b"moov" | b"moof") {
            declared.len = Some(at);
            declared.ends_with_samples = &header[4..8] == b"mdat";
        }
        declared.fragmented |= &header[4..8] == b"moof";
    }
    Ok(declared)
}

/// An AVI past 1 GiB is several RIFF chunks in a row. One written to a pipe has no size.
fn riff_len(file: &mut (impl Read + Seek), file_len: u64) -> io::Result<Option<u64>> {
    let mut end = None;
    while let at = end.unwrap_or(0u64).next_multiple_of(2)
        && at < file_len
        && let [b'R', b'I', b'F', b'F', size @ ..] = bytes_at::<8>(file, at)?
        && let size @ 1..=0xFFFF_FFFE = u32::from_le_bytes(size)
    {
        end = Some(at + 8 + u64::from(size));
    }
    Ok(end)
}

/// The end of the Segment, which follows the EBML header. A live stream's size is all ones.
fn matroska_len(head: &[u8]) -> Option<u64> {
    let element_end = |start: usize| {
        let width = head.get(start.checked_add(4)?)?.leading_zeros() as usize + 1;
        let mask = (1 << (7 * width)) - 1;
        let size = big_endian(head.get(start + 4..start + 4 + width)?) & mask;
        (size != mask).then_some((start + 4 + width) as u64 + size)
    };
    element_end(element_end(0)?.try_into().ok()?)
}

/// The size in the File Properties object, unless its broadcast flag is set.
fn asf_len(head: &[u8]) -> Option<u64> {
    let object = &head[memchr::memmem::find(head, &[0xA1, 0xDC, 0xAB, 0x8C, 0x47, 0xA9])?..];
    (object.get(88)? & 1 == 0).then_some(u64::from_le_bytes(*object[40..].first_chunk()?))
}

/// The `filesize` number in the metadata tag. A live stream has none, or zero.
fn flv_len(head: &[u8]) -> Option<u64> {
    let key = b"\x00\x08filesize\x00";
    let value = &head[memchr::memmem::find(head, key)? + key.len()..];
    Some(f64::from_be_bytes(*value.first_chunk()?) as u64).filter(|&len| len > 0)
}

//! Finding the damage in a JPEG's coded data that libjpeg takes for padding, or does not notice.
//!
//! A lost block of a file reads as zeros, and zeros are valid codes. The decoder makes pixels of them,
//! and at most finds bytes left over at the next marker. Cameras leave bytes there too, so that alone
//! proves nothing. And since libjpeg reports only its first warning, forgiving one forgives all.

use std::ops::Range;

use memchr::memmem;

use super::jpeg_header::Header;
use super::turbo::Leftover;
use crate::error::{Result, ensure};

pub(super) const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
const FIRST_RESTART: u8 = 0xD0;
/// Runs of zeros are looked for in aligned chunks, so any of twice this length is found.
const CHUNK: usize = 64;
/// Padding up to this length may hold anything. Webcams fill up to a word or two.
const SHORT_PADDING: usize = 32;
/// The decoder reads this far ahead, so its count of leftover bytes can be short by as many.
const LOOKAHEAD: usize = 8;

/// The first long run of zeros in the main picture that is not padding before a restart marker.
pub(super) fn find_zeros(file: &[u8], header: &Header) -> Option<Range<usize>> {
    let mut from = header.end;
    loop {
        let is_zeros = |chunk: &[u8; CHUNK]| chunk[0] == 0 && *chunk == [0; CHUNK];
        let within = from + CHUNK * file[from..].as_chunks().0.iter().position(is_zeros)?;
        let start = within
            - file[from..within]
                .iter()
                .rev()
                .take_while(|&&byte| byte == 0)
                .count();
        let end = within + file[within..].iter().take_while(|&&byte| byte == 0).count();
        if memmem::find(&file[from..start], &END_OF_IMAGE).is_some() {
            return None;
        }
        if !matches!(file[end..], [0xFF, 0xD0..=0xD7, ..]) {
            return Some(start..end);
        }
        from = end;
    }
}

/// Judges a decode that gave no other warning than `leftover`. With `zeros`, it must have gone to the last row.
pub(super) fn check_is_whole(
    file: &[u8],
    header: &Header,
    zeros: Option<&Range<usize>>,
    leftover: Option<Leftover>,
) -> Result<()> {
    if let Some(zeros) = zeros {
        ensure!(
            are_harmless(zeros, file, header, leftover),
            bad_sample,
            "the JPEG is damaged: the {} bytes from byte {} are zeros",
            zeros.len(),
            zeros.start
        );
    }
    let Some(leftover) = leftover else {
        return Ok(());
    };
    let coded = coded_data(file, header);
    let has_all_restarts = header
        .restart_count
        .map(|count| has_restarts_in_order(coded, count));
    ensure!(
        has_all_restarts != Some(false),
        bad_sample,
        "the JPEG is damaged: restart markers are missing"
    );
    ensure!(
        leftover.is_at_end() || (has_all_restarts.is_some() && is_plain_padding(leftover, coded)),
        bad_sample,
        "cannot decode the JPEG: Corrupt JPEG data: {} extraneous bytes before a restart marker",
        leftover.len
    );
    Ok(())
}

/// From the first scan's data to the main picture's end marker, and with it.
fn coded_data<'a>(file: &'a [u8], header: &Header) -> &'a [u8] {
    let rest = &file[header.end..];
    memmem::find(rest, &END_OF_IMAGE).map_or(rest, |end| &rest[..end + END_OF_IMAGE.len()])
}

/// Whether the zeros lie after the last pixel, or else are the true codes of a flat area.
fn are_harmless(
    zeros: &Range<usize>,
    file: &[u8],
    header: &Header,
    leftover: Option<Leftover>,
) -> bool {
    let Some(leftover) = leftover else {
        return header.zeros_can_be_flat;
    };
    let coded = coded_data(file, header);
    let end_marker = header.end + coded.len() - END_OF_IMAGE.len();
    if leftover.is_at_end() {
        let is_after_last_pixel = zeros.start + leftover.len + LOOKAHEAD >= end_marker;
        return is_after_last_pixel
            || (header.zeros_can_be_flat && is_plain_padding(leftover, coded));
    }
    // Padding at a restart marker hid whatever the decoder had to say of the zeros.
    zeros.end == end_marker && zeros.len() <= leftover.len + SHORT_PADDING
}

/// Whether the leftover bytes are few, or are zeros.
fn is_plain_padding(leftover: Leftover, coded: &[u8]) -> bool {
    if leftover.len <= SHORT_PADDING {
        return true;
    }
    let mut padded_marker = vec![0; (leftover.len - LOOKAHEAD).min(coded.len())];
    padded_marker.extend([0xFF, leftover.marker]);
    memmem::find(coded, &padded_marker).is_some()
}

/// Restart markers count from 0 to 7, over and over. Some encoders put one more before the end.
fn has_restarts_in_order(coded: &[u8], expected: usize) -> bool {
    let mut count = 0;
    for at in memchr::memchr_iter(0xFF, coded) {
        match coded.get(at + 1) {
            Some(0 | 0xFF | 0xD9) | None => {}
            Some(&marker) if marker == FIRST_RESTART + (count % 8) as u8 => count += 1,
            Some(_) => return false,
        }
    }
    count >= expected
}

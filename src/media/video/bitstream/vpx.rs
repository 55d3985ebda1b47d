//! VP8 and VP9, which never reorder but have frames that are not shown.

use super::{Bits, Coded};

/// RFC 6386, section 9.1.
pub(super) fn vp8(data: &[u8]) -> Option<Coded> {
    let tag = data.first()?;
    Some(Coded {
        is_entry: tag & 1 == 0,
        is_hidden: tag & 0x10 == 0,
        ..Coded::default()
    })
}

/// A packet may be a superframe: hidden frames, and then at most one that is shown.
pub(super) fn vp9(data: &[u8]) -> Option<Coded> {
    let mut rest = data;
    let frames: Vec<Coded> = match superframe_sizes(data) {
        Some(sizes) => sizes
            .map(|size| vp9_frame(rest.split_off(..size)?))
            .collect::<Option<_>>()?,
        None => vec![vp9_frame(data)?],
    };
    let shown = frames.iter().filter(|frame| !frame.is_hidden).count();
    (shown <= 1).then_some(Coded {
        is_hidden: shown == 0,
        ..frames.into_iter().next()?
    })
}

/// The VP9 specification, annex B.
fn superframe_sizes(data: &[u8]) -> Option<impl Iterator<Item = usize>> {
    let (&marker, rest) = data
        .split_last()
        .filter(|(marker, _)| *marker & 0xE0 == 0xC0)?;
    let frames = usize::from(marker & 7) + 1;
    let width = usize::from(marker >> 3 & 3) + 1;
    let sizes = rest[rest.len().checked_sub(1 + frames * width)?..].strip_prefix(&[marker])?;
    Some(sizes.chunks(width).map(|size| {
        size.iter()
            .rfold(0, |size, &byte| size << 8 | usize::from(byte))
    }))
}

/// The start of one frame's header (section 6.2).
pub(super) fn vp9_frame(frame: &[u8]) -> Option<Coded> {
    let mut bits = Bits::new(frame);
    bits.number(2).filter(|&marker| marker == 2)?;
    let profile = bits.number(2)?;
    bits.skip(usize::from(profile == 3));
    let shows_an_earlier_frame = bits.flag()?;
    if shows_an_earlier_frame {
        return Some(Coded::default());
    }
    let is_predicted = bits.flag()?;
    let is_shown = bits.flag()?;
    Some(Coded {
        is_entry: !is_predicted,
        is_hidden: !is_shown,
        ..Coded::default()
    })
}

//! Long runs of zeros, which are what most real damage looks like.

use memchr::memmem;

use super::super::ffmpeg::Codec;
use super::nal::{self, Framing};

const RUN: [u8; 32] = [0; 32];

pub enum Zeros {
    Harmless,
    /// Where the codec forbids them.
    Inside,
    /// Where they may be padding, or the start of a run that goes on in the next packet.
    AtTheEnd,
}

pub fn zeros_in(codec: Codec, packet: &[u8], extradata: &[u8]) -> Zeros {
    // H.264 and HEVC escape every third zero in a row, so a slice has none but after its end.
    let is_broken = |slice: &[u8]| {
        memmem::find(slice, &RUN).is_some_and(|at| slice[at..].iter().any(|&byte| byte != 0))
    };
    let has_broken_slice = || {
        let units = Framing::of(codec, extradata).split(packet);
        units
            .all
            .into_iter()
            .any(|unit| nal::is_slice(codec, unit) && is_broken(unit))
    };
    match codec {
        Codec::H264 | Codec::Hevc if has_broken_slice() => Zeros::Inside,
        Codec::H264 | Codec::Hevc | Codec::Mpeg4 | Codec::Vp8 | Codec::Vp9 | Codec::Av1
            if packet.ends_with(&[0]) =>
        {
            Zeros::AtTheEnd
        }
        _ => Zeros::Harmless,
    }
}

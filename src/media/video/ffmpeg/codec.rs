use ffmpeg_next::codec::Id;

/// The codecs whose headers clipwick reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    H264,
    Hevc,
    /// MPEG-1 too.
    Mpeg2,
    /// Part 2.
    Mpeg4,
    Vp8,
    Vp9,
    Av1,
    /// Any in which each packet is a picture that needs no other.
    IntraOnly,
    Other,
}

impl Codec {
    pub(super) fn of(id: Id) -> Self {
        match id {
            Id::H264 => Self::H264,
            Id::HEVC => Self::Hevc,
            Id::MPEG1VIDEO | Id::MPEG2VIDEO => Self::Mpeg2,
            Id::MPEG4 => Self::Mpeg4,
            Id::VP8 => Self::Vp8,
            Id::VP9 => Self::Vp9,
            Id::AV1 => Self::Av1,
            Id::MJPEG
            | Id::PRORES
            | Id::DNXHD
            | Id::DVVIDEO
            | Id::HUFFYUV
            | Id::UTVIDEO
            | Id::V210 => Self::IntraOnly,
            _ => Self::Other,
        }
    }
}

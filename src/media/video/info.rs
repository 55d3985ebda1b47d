use serde::Serialize;

/// What `clipwick probe` says of a video.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VideoInfo {
    /// The number of frames that decode.
    pub frames: usize,
    /// Columns of the upright frame.
    pub width: usize,
    /// Rows of the upright frame.
    pub height: usize,
    /// For a packed file, the size of its source, as (height, width).
    pub original_size: Option<crate::Size>,
    /// Average frames a second.
    pub rate: f64,
    /// FFmpeg's name for the container.
    pub container: String,
    /// FFmpeg's name for the codec.
    pub codec: String,
    /// The first frame's colour tags.
    pub colour: ColourTags,
    /// How many key frames there are.
    pub key_frames: usize,
    /// The most frames from one key frame to the next.
    pub longest_gop: usize,
    /// Whether opening has to decode the whole file, because its headers cannot be trusted.
    pub decoded_to_index: bool,
}

/// How a frame's values are to be read, in FFmpeg's names.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ColourTags {
    /// Such as `yuv420p`.
    pub pixel_format: String,
    /// Such as `bt709`. An `unknown` matrix is read as BT.601.
    pub matrix: String,
    /// Such as `smpte2084`.
    pub transfer: String,
    /// Such as `bt2020`.
    pub primaries: String,
    /// Whether black is 0, not 16.
    pub full_range: bool,
    /// Whether the transfer function is PQ or HLG.
    pub hdr: bool,
}

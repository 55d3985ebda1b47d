use crate::geometry::Size;

/// How images and folders of frames are read. In a config these are the keys under `image:`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ImageOptions {
    /// Turn images upright as their EXIF data says.
    pub exif_orientation: bool,
    /// Decode a JPEG at a half, a quarter or an eighth of its size where the steps shrink it at
    /// least that much. Faster, but not the pixels of a full decode.
    pub reduced_decoding: bool,
    /// Decode a JPEG that is cut short as far as it goes. Such samples are counted.
    pub allow_truncated: bool,
    /// The names of the frames in a folder, such as `img_{:05}.jpg`, or `{}_{:05}.jpg` for optical
    /// flow, where `{}` is `x` or `y`. If unset, they are found by listing the folder.
    pub frame_names: Option<String>,
    /// The number in the first frame's name. If unset, it is the lowest in the folder.
    pub first_frame: Option<usize>,
    /// Squash every image to this size as it is read, with OpenCV's bilinear resize, and keep it in memory.
    pub cache_size: Option<Size>,
    /// How many bytes the cache may hold. Images that do not fit are read again, with the same result.
    pub cache_bytes: usize,
}

impl Default for ImageOptions {
    fn default() -> Self {
        Self {
            exif_orientation: true,
            reduced_decoding: false,
            allow_truncated: false,
            frame_names: None,
            first_frame: None,
            cache_size: None,
            cache_bytes: 4 << 30,
        }
    }
}

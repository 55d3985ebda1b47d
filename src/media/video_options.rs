/// How videos are read. In a config these are the keys under `video:`.
#[derive(
    Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(default, deny_unknown_fields)]
pub struct VideoOptions {
    /// Stretch the stored width so that pixels are square. Off, as in decord and torchcodec.
    pub square_pixels: bool,
    /// Map PQ and HLG video to SDR BT.709. Without it, HDR looks washed out.
    pub tone_map: bool,
    /// Read what is left of a file that ends before its own header says it should.
    pub allow_truncated: bool,
    /// With 0, a loader decodes each video on one thread, and anything else decodes its GOPs side by side on
    /// all spare cores. Any other number means one decoder with that many threads.
    pub threads: usize,
    /// The most bytes that a pipeline keeps of long videos' indexes between samples, in memory and again in
    /// its loader's cache folder. No result depends on it.
    pub index_bytes: usize,
}

impl Default for VideoOptions {
    fn default() -> Self {
        Self {
            square_pixels: false,
            tone_map: true,
            allow_truncated: false,
            threads: 0,
            index_bytes: 256 << 20,
        }
    }
}

//! The largest inputs and outputs that clipwick accepts. Each is checked before allocating.

use crate::error::{Result, ensure};

/// Pixels along one side of a frame, as stored or after any step.
pub const MAX_SIDE: usize = 65_535;
/// Pixels in one frame, as stored or after any step. 8K has 33 million.
pub const MAX_PIXELS: usize = 1 << 28;
/// Frames in one file: 155 hours at 30 a second.
pub const MAX_FRAMES: usize = 1 << 24;
/// Frames in one sample, over all of its clips and crops.
pub const MAX_SAMPLE_FRAMES: usize = 1 << 20;
/// Records in a data set, and in one epoch.
pub const MAX_EPOCH_RECORDS: usize = 1 << 30;
/// Bytes in one tensor, be it a sample or a batch.
pub const MAX_TENSOR_BYTES: usize = 16 << 30;
/// Bytes in an image, or in a file of audio features.
pub const MAX_IMAGE_FILE_BYTES: u64 = 2 << 30;
/// Keypoint values in one sample: people × frames × joints × channels.
pub const MAX_POSE_VALUES: usize = 1 << 28;
/// Bytes in a pose pickle or array file, unpacked. NTU-120's largest has about 15 GB.
pub const MAX_POSE_FILE_BYTES: u64 = 64 << 30;
/// Objects in a pickle. NTU-120's has about 2 million.
pub const MAX_PICKLE_OBJECTS: usize = 1 << 26;
/// Bytes in a config file.
pub const MAX_CONFIG_BYTES: u64 = 4 << 20;
/// Levels of nesting in a config.
pub const MAX_CONFIG_NESTING: usize = 64;
/// Values, and bytes of text, that evaluating a Python config may build.
pub const MAX_CONFIG_VALUES: usize = 1 << 21;
/// Classes in a label map or a multi-hot label.
pub const MAX_CLASSES: usize = 1 << 22;
/// Bytes in a list or another annotation file.
pub const MAX_LIST_BYTES: u64 = 1 << 30;

/// The product of `factors`, unless it is more than `limit` of `what`.
pub(crate) fn product_within(factors: &[usize], limit: usize, what: &str) -> Result<usize> {
    let product = factors
        .iter()
        .fold(1usize, |product, &factor| product.saturating_mul(factor));
    ensure!(
        product <= limit,
        bad_sample,
        "{product} {what} is past the limit of {limit}"
    );
    Ok(product)
}

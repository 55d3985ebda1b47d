mod colour;
mod damage;
mod edits;
mod exactness;
#[cfg(all(target_os = "linux", feature = "cli"))]
mod faults;
mod fields;
mod indexes;
#[cfg(target_os = "linux")]
mod leaks;
mod parallel;
mod timing;

use std::path::Path;

use clipwick::Video;

use crate::support::{Folder, bytes};

const H264: &str = "-c:v libx264 -pix_fmt yuv420p";

/// Every frame, in order.
fn streamed(video: &mut Video) -> Vec<Vec<u8>> {
    video
        .stream(..)
        .unwrap()
        .map(|frame| bytes(&frame.unwrap()))
        .collect()
}

/// Every frame as the `ffmpeg` tool decodes it from the start. It is kept losslessly and read back,
/// so that the conversion to RGB is the same and frames can be compared byte for byte.
fn reference(folder: &Folder, path: &Path) -> Vec<Vec<u8>> {
    folder.ffmpeg(&format!(
        "-threads 1 -i {} -an -fps_mode passthrough -c:v ffv1 -pix_fmt + reference.mkv",
        path.display()
    ));
    streamed(&mut Video::open(folder.path("reference.mkv")).unwrap())
}

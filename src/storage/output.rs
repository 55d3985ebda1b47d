//! Keeping an output from replacing an input.

use std::path::Path;

use super::{if_present, real_path};
use crate::error::{Result, bail};

/// Refuses an output that is one of the inputs by any spelling of its path, links included, or that is a
/// numbered file in a folder of frames among them.
pub fn check_output(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let Some(existing) = if_present(output)?.filter(|entry| entry.is_file) else {
        return Ok(());
    };
    let real = output.canonicalize().map_err(super::unreadable)?;
    let is_numbered = real
        .file_stem()
        .is_some_and(|name| name.as_encoded_bytes().iter().any(u8::is_ascii_digit));
    let is_frame = is_numbered
        && real.extension().is_some_and(|own| {
            FRAME_EXTENSIONS
                .iter()
                .any(|known| own.eq_ignore_ascii_case(known))
        });
    for input in inputs {
        let input = input.as_ref();
        let is_replaced = match if_present(input)? {
            Some(found) if found.is_folder => {
                is_frame && real_path(input)?.as_deref() == real.parent()
            }
            // Comparing lengths first spares resolving a million paths.
            Some(found) => found.len == existing.len && is_same_file(input, &real),
            None => false,
        };
        if is_replaced {
            bail!(
                config,
                "{}: the output would replace what is read from {}; choose another name",
                output.display(),
                input.display()
            );
        }
    }
    Ok(())
}

/// Those of pictures, and of keypoints with a file for each frame.
const FRAME_EXTENSIONS: [&str; 9] = [
    "bmp", "gif", "jpeg", "jpg", "json", "png", "tif", "tiff", "webp",
];

#[cfg(unix)]
fn is_same_file(one: &Path, other: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(one).is_some_and(|own| Some(own) == identity(other))
}

#[cfg(not(unix))]
fn is_same_file(one: &Path, real: &Path) -> bool {
    one.canonicalize().is_ok_and(|own| own == real)
}

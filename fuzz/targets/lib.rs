//! What the targets share.

use std::path::Path;

/// Calls `read` on a file of this name and content, alone in its folder.
pub fn with_file(name: &str, content: &[u8], read: impl FnOnce(&Path)) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    read(&path);
}

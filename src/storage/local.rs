//! A file of the local file system.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

use super::{ByteSource, Identity, unreadable};
use crate::error::{Result, ensure};

pub(super) struct LocalFile {
    file: File,
    len: u64,
    identity: Identity,
}

impl LocalFile {
    pub fn open(path: &Path) -> Result<Self> {
        // Ask first: opening a named pipe would wait for a writer.
        let metadata = path.metadata().map_err(unreadable)?;
        ensure!(
            !metadata.is_dir(),
            bad_sample,
            "this is a folder, not a file"
        );
        ensure!(metadata.is_file(), bad_sample, "this is not a regular file");
        let file = File::open(path).map_err(unreadable)?;
        // Another file may have taken the name in between.
        let metadata = file.metadata().map_err(unreadable)?;
        Ok(Self {
            file,
            len: metadata.len(),
            identity: identity_of(path, &metadata),
        })
    }
}

/// A copy can keep a file's length and time, but not its inode's time of change. The device is left out,
/// since machines number a shared file system differently.
#[cfg(unix)]
fn identity_of(_: &Path, metadata: &Metadata) -> Identity {
    use std::os::unix::fs::MetadataExt;
    let times = [
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    ];
    Identity::of([
        bytemuck::bytes_of(&[metadata.ino(), metadata.len()]),
        bytemuck::bytes_of(&times),
    ])
}

#[cfg(not(unix))]
fn identity_of(path: &Path, metadata: &Metadata) -> Identity {
    let state = format!("{} {:?}", metadata.len(), metadata.modified().ok());
    Identity::of([path.as_os_str().as_encoded_bytes(), state.as_bytes()])
}

impl ByteSource for LocalFile {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::read_at(&self.file, buffer, offset);
        #[cfg(windows)]
        return std::os::windows::fs::FileExt::seek_read(&self.file, buffer, offset);
    }

    fn byte_len(&self) -> u64 {
        self.len
    }

    fn identity(&self) -> Identity {
        self.identity
    }
}

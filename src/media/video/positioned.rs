use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;
use crate::media::{Origin, unreadable};

/// Reads small stretches from all over a file, with one system call each.
pub(super) enum PositionedFile {
    File(File),
    Bytes(Arc<[u8]>),
}

impl PositionedFile {
    pub fn open(origin: &Origin) -> Result<Self> {
        Ok(match origin {
            Origin::Path(path) => Self::File(File::open(path).map_err(unreadable)?),
            Origin::Bytes(bytes) => Self::Bytes(bytes.clone()),
        })
    }

    pub fn read(&self, stretch: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = crate::device::zeroed(stretch.end.saturating_sub(stretch.start) as usize)?;
        self.fill(&mut bytes, stretch.start).map_err(unreadable)?;
        Ok(bytes)
    }

    fn fill(&self, bytes: &mut [u8], at: u64) -> io::Result<()> {
        match self {
            #[cfg(unix)]
            Self::File(file) => std::os::unix::fs::FileExt::read_exact_at(file, bytes, at),
            #[cfg(not(unix))]
            Self::File(file) => fill_after_seek(file, bytes, at),
            Self::Bytes(all) => fill_after_seek(io::Cursor::new(all), bytes, at),
        }
    }
}

fn fill_after_seek(mut file: impl io::Read + io::Seek, bytes: &mut [u8], at: u64) -> io::Result<()> {
    file.seek(io::SeekFrom::Start(at))?;
    file.read_exact(bytes)
}

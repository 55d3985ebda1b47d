use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use super::{ByteSource, unreadable};
use crate::error::Result;

/// A source with a position in it. A clone shares the source, and has a position of its own.
#[derive(Clone)]
pub(crate) struct OpenFile {
    pub source: Arc<dyn ByteSource>,
    position: u64,
}

impl OpenFile {
    pub(super) fn new(source: Arc<dyn ByteSource>) -> Self {
        Self {
            source,
            position: 0,
        }
    }

    pub fn len(&self) -> u64 {
        self.source.byte_len()
    }

    /// Exactly these bytes. The position stays where it is.
    pub fn read_range(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = crate::device::zeroed(range.end.saturating_sub(range.start) as usize)?;
        let mut reader = Self {
            source: self.source.clone(),
            position: range.start,
        };
        reader.read_exact(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }
}

impl Read for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self
            .len()
            .saturating_sub(self.position)
            .min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self
            .source
            .read_at(self.position, &mut buffer[..wanted])?
            .min(wanted);
        if count == 0 {
            // Passing for the end of the file would shorten a video.
            return Err(io::Error::other(
                "it has become shorter since it was opened",
            ));
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for OpenFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.len().checked_add_signed(offset),
        };
        // As for a file of the system's, whose positions are signed.
        self.position = position
            .filter(|&position| position <= i64::MAX as u64)
            .ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

//! The facts that readers and samplers rely on, with their types.
//!
//! They are stored among a record's metadata, where lists, `--meta` and steps can set them by name.
//! Only this file knows those names.

use super::{Meta, Record, read_meta};
use crate::error::Result;

const OFFSET: &str = "offset";
const FRAME_COUNT: &str = "total_frames";
const TIMESTAMP: &str = "timestamp";
const TIMESTAMP_START: &str = "timestamp_start";

/// The frames of a longer recording that a record stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameSpan {
    pub offset: usize,
    pub count: Option<usize>,
}

/// The moment of a film that a record stands for, as in AVA.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    /// In seconds of the whole film.
    pub timestamp: f64,
    /// The timestamp of the file's first frame.
    pub start: Option<f64>,
    pub rate: Option<f64>,
    /// What MMAction2 adds to the middle frame.
    pub start_index: Option<f64>,
}

impl Moment {
    pub fn of(meta: &Meta) -> Result<Option<Self>> {
        let Some(timestamp) = read_meta(meta, TIMESTAMP)? else {
            return Ok(None);
        };
        Ok(Some(Self {
            timestamp,
            start: read_meta(meta, TIMESTAMP_START)?,
            rate: read_meta(meta, "fps")?,
            start_index: read_meta(meta, "start_index")?,
        }))
    }

    /// Whether the metadata places a moment in its file, whatever else a `timestamp` might be.
    pub fn is_placed(meta: &Meta) -> bool {
        meta.contains_key(TIMESTAMP) && meta.contains_key(TIMESTAMP_START)
    }
}

impl Record {
    /// This record as `count` frames of a folder, after its first `offset`. They are the metadata
    /// `offset` and `total_frames`.
    #[must_use]
    pub fn frames(self, offset: usize, count: usize) -> Self {
        self.meta(OFFSET, offset).meta(FRAME_COUNT, count)
    }

    /// This record as the moment `seconds` of a film, of which the file holds what follows `start`
    /// seconds. They are the metadata `timestamp` and `timestamp_start`, which SampleAVAFrames reads.
    #[must_use]
    pub fn timestamp(self, seconds: f64, start: f64) -> Self {
        self.meta(TIMESTAMP, seconds).meta(TIMESTAMP_START, start)
    }

    pub(crate) fn span(&self) -> Result<FrameSpan> {
        Ok(FrameSpan {
            offset: read_meta(&self.meta, OFFSET)?.unwrap_or(0),
            count: self.frame_count()?,
        })
    }

    pub(crate) fn frame_count(&self) -> Result<Option<usize>> {
        read_meta(&self.meta, FRAME_COUNT)
    }
}

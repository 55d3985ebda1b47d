//! An entry in the place of a video's decoder. See "Note: the cache is never needed".

use std::sync::Arc;
use std::time::Duration;

use super::Store;
use super::entry::{Content, Entry};
use super::region::FrameRegion;
use crate::error::{Result, ensure};
use crate::geometry::Size;
use crate::media::{DecodeHint, FrameSource, Visitor};
use crate::sample::Encoded;

/// Opens the video anew.
pub(crate) type Reopen = Box<dyn Fn() -> Result<Arc<Encoded>> + Send>;

pub(crate) struct CachedVideo {
    entry: Arc<Entry>,
    store: Arc<Store>,
    reopen: Reopen,
    /// Opened only if something is asked that the entry does not hold.
    video: Option<Arc<Encoded>>,
}

impl CachedVideo {
    pub fn new(entry: Arc<Entry>, store: Arc<Store>, reopen: Reopen) -> Self {
        Self {
            entry,
            store,
            reopen,
            video: None,
        }
    }

    fn video(&mut self) -> Result<&Encoded> {
        let video = match self.video.take() {
            Some(video) => video,
            None => (self.reopen)()?,
        };
        let is_unchanged = video.lock().info() == self.info();
        ensure!(
            is_unchanged,
            bad_sample,
            "the file has changed while it was being read"
        );
        Ok(self.video.insert(video))
    }

    /// The frames that the entry holds, if they are enough for this visit.
    fn regions_for(&self, indices: &[usize], hint: DecodeHint) -> Option<&[FrameRegion]> {
        let Content::Regions {
            rows,
            columns,
            frames,
        } = &self.entry.header.content
        else {
            return None;
        };
        let top = hint.region.top as usize;
        let left = hint.region.left as usize;
        let has_rows = rows.start <= top && top + hint.region.size.height <= rows.end;
        let has_columns = columns.start <= left && left + hint.region.size.width <= columns.end;
        let has_frames = indices.iter().all(|index| {
            frames
                .binary_search_by_key(index, |frame| frame.index)
                .is_ok()
        });
        (has_rows && has_columns && has_frames).then_some(frames)
    }
}

impl FrameSource for CachedVideo {
    fn frame_count(&self) -> usize {
        self.entry.header.video.frame_count
    }

    fn size(&self) -> Size {
        self.entry.header.video.size
    }

    fn is_truncated(&self) -> bool {
        self.entry.header.video.is_truncated
    }

    fn original_size(&self) -> Option<Size> {
        self.entry.header.video.original_size
    }

    fn rate(&self) -> Option<f64> {
        self.entry.header.video.rate()
    }

    fn times(&mut self, indices: &[usize]) -> Result<Option<Vec<Duration>>> {
        let known = &self.entry.header.times;
        match indices
            .iter()
            .map(|index| known.get(index).copied())
            .collect()
        {
            Some(times) => Ok(Some(times)),
            None => self.video()?.lock().times(indices),
        }
    }

    fn rendered(&self, pass: &dyn Fn() -> u64) -> Option<&[u8]> {
        match self.entry.header.content {
            Content::Rendered { fingerprint } if fingerprint == pass() => Some(&self.entry.pixels),
            _ => None,
        }
    }

    fn visit(&mut self, indices: &[usize], hint: DecodeHint, visit: &mut Visitor) -> Result<()> {
        let Some(regions) = self.regions_for(indices, hint) else {
            return self.video()?.lock().visit(indices, hint, visit);
        };
        let mut scratch = Vec::new();
        let mut rest = self.entry.pixels.as_slice();
        for region in regions {
            let (values, after) = rest.split_at(region.len());
            rest = after;
            if indices.binary_search(&region.index).is_ok() {
                visit(region.index, &region.paste(values, &mut scratch))?;
            }
        }
        Ok(())
    }
}

impl Drop for CachedVideo {
    /// Only now is it known whether the entry was enough.
    fn drop(&mut self) {
        self.store.count_lookup(self.video.is_none());
    }
}

//! The GOPs of an index as one reader finds them. The index is shared, and so never changes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::super::bitstream::Inspector;
use super::super::track::Track;
use super::HeaderIndex;
use super::listing::Contents;
use crate::error::{Error, Result, ensure};

pub(super) struct GopReader {
    pub index: Arc<HeaderIndex>,
    /// Made when the first GOP has to be read.
    inspector: Option<Inspector>,
    /// Those of the GOPs that have been looked at.
    contents: HashMap<usize, Arc<Contents>>,
    /// The GOPs that were found to carry on from the one before.
    linked: HashSet<usize>,
    /// The GOPs whose key frames were found not to decode by themselves.
    pub false_entries: HashSet<usize>,
}

impl GopReader {
    pub fn new(index: Arc<HeaderIndex>) -> Self {
        Self {
            index,
            inspector: None,
            contents: HashMap::new(),
            linked: HashSet::new(),
            false_entries: HashSet::new(),
        }
    }

    /// Whether packets carry a setup that differs from the header's.
    pub fn has_setup_in_band(&self) -> bool {
        self.index.has_setup_in_band
            || self
                .inspector
                .as_ref()
                .is_some_and(Inspector::has_setup_in_band)
    }

    pub fn contents(&mut self, track: &mut Track, number: usize) -> Result<Arc<Contents>> {
        let index = self.index.clone();
        let gop = &index.gops[number];
        if let Some(known) = self.contents.get(&number) {
            return Ok(known.clone());
        }
        let contents = Arc::new(match &gop.contents {
            Some(packed) => packed.unpack()?,
            None => {
                let inspector = self.restarted_inspector(track)?;
                gop.read(track, inspector)?
            }
        });
        gop.check(&contents)?;
        self.contents.insert(number, contents.clone());
        Ok(contents)
    }

    /// Whether a frame is shown before its GOP's key frame.
    pub fn is_leading(&mut self, track: &mut Track, frame: usize) -> Result<bool> {
        let number = self.index.gop_of(frame);
        let contents = self.contents(track, number)?;
        let picture = contents.shown[frame - self.index.gops[number].frames.start];
        Ok(contents.pictures[picture].is_leading)
    }

    /// The last GOP from which decoding gives `frame` exactly.
    pub fn entry_for(&mut self, track: &mut Track, frame: usize) -> Result<usize> {
        let mut latest = self.index.gop_of(frame);
        if self.is_leading(track, frame)? && latest > 0 {
            self.check_link(track, latest)?;
            latest -= 1;
        }
        for number in (1..=latest).rev() {
            if !self.false_entries.contains(&number) && self.contents(track, number)?.is_entry() {
                return Ok(number);
            }
        }
        Ok(0)
    }

    /// See "Note: what a table is trusted for".
    fn check_link(&mut self, track: &mut Track, number: usize) -> Result<()> {
        let index = self.index.clone();
        let gop = &index.gops[number];
        if gop.is_linked || self.linked.contains(&number) {
            return Ok(());
        }
        let inspector = self.restarted_inspector(track)?;
        let earlier = index.gops[number - 1].read(track, inspector)?;
        let own = gop.read(track, inspector)?;
        let follows_loss = own
            .pictures
            .first()
            .is_some_and(|key| key.coded.follows_loss);
        ensure!(
            own.follows(&earlier) && !follows_loss,
            bad_sample,
            "the stream is damaged: the frames from {} to the next key frame refer to lost pictures",
            gop.frames.start
        );
        self.linked.insert(number);
        Ok(())
    }

    fn restarted_inspector(&mut self, track: &mut Track) -> Result<&mut Inspector> {
        let inspector = match self.inspector.take() {
            Some(inspector) => inspector,
            None => self.new_inspector(track)?,
        };
        let inspector = self.inspector.insert(inspector);
        inspector.restart();
        Ok(inspector)
    }

    fn new_inspector(&self, track: &mut Track) -> Result<Inspector> {
        let changed = || Error::bad_sample("the file has changed since it was opened");
        let mut inspector = Inspector::of(&track.demuxer)?.ok_or_else(changed)?;
        if self.index.has_setup_in_band {
            inspector.expect_setup_in_band();
        }
        if self.index.needs_first_packet {
            track.demuxer.go_to(&self.index.gops[0].start)?;
            let first = track.expect_packet()?;
            inspector.inspect(&first, &track.demuxer.extradata)?;
        }
        Ok(inspector)
    }
}

//! Indexes that are kept between samples.
//!
//! An index is a function of a file's bytes and of two options, and no reader changes it. So a kept one
//! gives the frames and the errors that a new one would.

mod folder;

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use folder::IndexFolder;
use indexmap::IndexMap;

use super::index::{FrameIndex, VideoIndex};
use super::reader::Reader;
use super::track::Track;
use crate::error::Result;
use crate::media::VideoOptions;
use crate::storage::{Identity, OpenFile};

/// Below both of these, reading the headers costs about a hundredth of decoding a clip.
const MANY_FRAMES: usize = 1000;
const MANY_BYTES: u64 = 16 << 20;

/// The indexes of one pipeline, which all its threads share.
#[derive(Default)]
pub(crate) struct IndexStore {
    state: Mutex<State>,
    turn_ended: Condvar,
}

#[derive(Default)]
struct State {
    kept: IndexMap<Identity, Arc<VideoIndex>>,
    bytes: usize,
    /// Those that some thread is building or loading.
    pending: HashSet<Identity>,
    folder: Option<IndexFolder>,
}

impl IndexStore {
    /// From now on, also keeps indexes in this folder, for other processes and later runs.
    pub fn keep_in(&self, folder: &Path) {
        self.state().folder = Some(IndexFolder::within(folder));
    }

    /// The file's index, and a reader that is attached to it.
    pub(super) fn open(
        &self,
        file: &OpenFile,
        options: VideoOptions,
    ) -> Result<(Arc<VideoIndex>, Reader)> {
        if options.index_bytes == 0 {
            return VideoIndex::build(Track::open(file, options)?);
        }
        let key = key_of(file, options);
        let state = self
            .turn_ended
            .wait_while(self.state(), |state| state.pending.contains(&key));
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = state.kept.get(&key).cloned() {
            drop(state);
            return index.attach(file, options).map(|reader| (index, reader));
        }
        let folder = state.folder.clone();
        state.pending.insert(key);
        drop(state);
        let _turn = Turn { store: self, key };

        if let Some(folder) = &folder
            && let Some(index) = folder.read(key, options.index_bytes)
        {
            let index = Arc::new(index);
            self.state().keep(key, &index, options.index_bytes);
            return index.attach(file, options).map(|reader| (index, reader));
        }
        let (index, reader) = VideoIndex::build(Track::open(file, options)?)?;
        let was_decoded = matches!(index.frames, FrameIndex::ByDecoding(_));
        if was_decoded || index.frame_count >= MANY_FRAMES || file.len() >= MANY_BYTES {
            self.state().keep(key, &index, options.index_bytes);
            if let Some(folder) = &folder {
                folder.write(key, &index, options.index_bytes);
            }
        }
        Ok((index, reader))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The file, and all else that an index depends on. Decoders hide damage differently with more threads.
fn key_of(file: &OpenFile, options: VideoOptions) -> Identity {
    let VideoOptions {
        square_pixels,
        allow_truncated,
        threads,
        tone_map: _,
        index_bytes: _,
    } = options;
    let flags = [square_pixels, allow_truncated].map(u8::from);
    let identity = file.source.identity().to_bytes();
    Identity::of([&identity[..], &flags, &threads.max(1).to_le_bytes()])
}

impl State {
    /// Makes room at random. Files come in a new order in each epoch, so their age tells nothing.
    fn keep(&mut self, key: Identity, index: &Arc<VideoIndex>, budget: usize) {
        let bytes = index.memory_bytes();
        if bytes > budget {
            return;
        }
        let random = u128::from_le_bytes(key.to_bytes()) as usize;
        while self.bytes + bytes > budget
            && let Some((_, dropped)) = self.kept.swap_remove_index(random % self.kept.len().max(1))
        {
            self.bytes -= dropped.memory_bytes();
        }
        self.bytes += bytes;
        self.kept.insert(key, index.clone());
    }
}

/// The right to build one index. Others wait until it is dropped, however the building ends.
struct Turn<'a> {
    store: &'a IndexStore,
    key: Identity,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.store.state().pending.remove(&self.key);
        self.store.turn_ended.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::Origin;

    #[test]
    fn the_budget_is_never_exceeded() {
        let file = Origin::from("assets/wave.mp4").open().unwrap();
        let (index, _) = IndexStore::default()
            .open(&file, VideoOptions::default())
            .unwrap();
        let budget = index.memory_bytes() * 7 / 2;
        let mut state = State::default();
        for number in 0..20 {
            let key = Identity::of([&[number][..]]);
            state.keep(key, &index, budget);
            assert!(state.kept.contains_key(&key));
            assert_eq!(state.kept.len(), usize::from(number + 1).min(3));
            assert_eq!(state.bytes, state.kept.len() * index.memory_bytes());
        }
    }
}

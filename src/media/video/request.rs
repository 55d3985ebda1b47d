//! The frames of one request, decoded on as many cores as are spare.
//!
//! # Note: stretches
//!
//! A request is cut at key frames into stretches that decode without each other. Helper threads each
//! attach a reader of their own to the index, and take the stretches in order. Each stretch has a bounded
//! channel, and the caller empties those in order, so it sees the frames and the first error that one
//! reader would have given. The oldest stretch is always in some helper's hands, so no one waits for ever.
//! While there are helpers the caller only converts frames, and one of them works in its place.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use super::ffmpeg::Frame;
use super::index::{FrameIndex, VideoIndex};
use super::reader::Reader;
use crate::error::{Error, Result};
use crate::parallel::{Core, SpareCores, cannot_start_thread};

/// The pixels that may wait in channels, which is 200 MB of ordinary video.
const MAX_WAITING_PIXELS: usize = 1 << 27;
/// Decoding fewer pixels than this is not worth opening the file again.
const MIN_REQUEST_PIXELS: usize = 1 << 24;
/// Decoding fewer pixels than this is not worth a seek.
const MIN_STRETCH_PIXELS: usize = 1 << 21;
/// A decoder holds about this many frames itself, so large frames get fewer helpers.
const FRAMES_PER_DECODER: usize = 4;
/// Enough that helpers have work while the caller waits for one slow stretch.
const STRETCHES_PER_HELPER: usize = 4;

/// Gives what `finish` makes of each wanted frame, in order. Dropping it stops the work.
pub(super) struct Request<T> {
    index: Arc<VideoIndex>,
    finish: fn(Frame) -> Result<T>,
    /// The frames that no reader has been asked for yet.
    unassigned: VecDeque<usize>,
    /// `None` if the caller's reader has the whole request.
    spare: Option<SpareCores>,
    /// The stretches that helpers have been given, oldest first.
    assigned: VecDeque<Assigned<T>>,
    helpers: Option<Helpers<T>>,
}

struct Assigned<T> {
    frames: Receiver<Result<(usize, T)>>,
    left: usize,
    capacity: usize,
}

impl<T: Send + 'static> Request<T> {
    /// `wanted` is in range and ascending, without repeats. `reader` is to be passed to `next` too.
    pub fn new(
        index: &Arc<VideoIndex>,
        reader: &mut Reader,
        wanted: Vec<usize>,
        finish: fn(Frame) -> Result<T>,
    ) -> Self {
        let is_automatic = reader.track.options.threads == 0;
        let spare = SpareCores::of_this_thread()
            .filter(|_| is_automatic && is_worth_sharing(index, &wanted));
        let mut unassigned = VecDeque::new();
        if spare.is_some() {
            reader.request(Vec::new());
            unassigned = wanted.into();
        } else {
            reader.request(wanted);
        }
        Self {
            index: index.clone(),
            finish,
            unassigned,
            spare,
            assigned: VecDeque::new(),
            helpers: None,
        }
    }

    /// The next frame's number and result. An error ends the request.
    pub fn next(&mut self, reader: &mut Reader) -> Result<Option<(usize, T)>> {
        self.try_next(reader).inspect_err(|_| {
            reader.request(Vec::new());
            self.unassigned.clear();
            self.stop();
        })
    }

    fn try_next(&mut self, reader: &mut Reader) -> Result<Option<(usize, T)>> {
        loop {
            if let Some((number, frame)) = reader.next()? {
                return Ok(Some((number, (self.finish)(frame)?)));
            }
            self.assign(reader)?;
            if let Some(oldest) = self.assigned.front_mut() {
                let frame = oldest
                    .frames
                    .recv()
                    .map_err(|_| Error::system("a decoding thread has died"))??;
                oldest.left -= 1;
                self.assigned.pop_front_if(|oldest| oldest.left == 0);
                return Ok(Some(frame));
            }
            if self.unassigned.is_empty() {
                self.stop();
                return Ok(None);
            }
            // No core is spare now, but one may be after this stretch.
            let len = self.stretch_len(reader)?;
            reader.request(self.unassigned.drain(..len).collect());
        }
    }

    /// Gives out stretches, to new helpers where cores are spare, for as long as there is room for them.
    fn assign(&mut self, reader: &mut Reader) -> Result<()> {
        while !self.unassigned.is_empty() {
            let len = self.stretch_len(reader)?;
            let Some(capacity) = self.room_for(len) else {
                break;
            };
            if self.assigned.len() >= self.helper_count() {
                self.try_to_hire(reader)?;
            }
            if self.assigned.len() >= STRETCHES_PER_HELPER * self.helper_count() {
                break;
            }
            let wanted: Vec<usize> = self.unassigned.drain(..len).collect();
            let (sender, frames) = sync_channel(capacity);
            self.assigned.push_back(Assigned {
                frames,
                left: wanted.len(),
                capacity,
            });
            if let Some(helpers) = &self.helpers {
                // If every helper has died, the stretch's channel closes, which the caller notices.
                _ = helpers.queue.send(Stretch {
                    wanted,
                    frames: sender,
                });
            }
        }
        Ok(())
    }

    /// The capacity of a new stretch's channel, if that fits beside the others. A helper stands still once
    /// its channel is full, so a few channels that hold whole stretches are better than many small ones.
    fn room_for(&self, len: usize) -> Option<usize> {
        let keeps_frames = size_of::<T>() > 0;
        if !keeps_frames {
            return Some(len);
        }
        let room = self.frames_that_fit();
        let capacity = len.min(room / 2).max(1);
        let taken: usize = self.assigned.iter().map(|stretch| stretch.capacity).sum();
        (taken + capacity <= room).then_some(capacity)
    }

    fn frames_that_fit(&self) -> usize {
        (MAX_WAITING_PIXELS / self.index.size.area().max(1)).max(1)
    }

    fn helper_count(&self) -> usize {
        self.helpers
            .as_ref()
            .map_or(0, |helpers| helpers.threads.len())
    }

    fn try_to_hire(&mut self, reader: &Reader) -> Result<()> {
        let is_wanted = self.helper_count() < self.frames_that_fit() / FRAMES_PER_DECODER;
        let Some(core) = self
            .spare
            .as_ref()
            .filter(|_| is_wanted)
            .and_then(SpareCores::borrow)
        else {
            return Ok(());
        };
        let helpers = self.helpers.get_or_insert_with(Helpers::new);
        if helpers.threads.is_empty() {
            helpers.start(&self.index, reader, self.finish, None)?;
        }
        helpers.start(&self.index, reader, self.finish, Some(core))
    }

    fn stretch_len(&mut self, reader: &mut Reader) -> Result<usize> {
        let min_frames = MIN_STRETCH_PIXELS / self.index.size.area().max(1);
        reader.stretch_len(self.unassigned.make_contiguous(), min_frames)
    }
}

impl<T> Request<T> {
    fn stop(&mut self) {
        let Some(Helpers {
            queue,
            threads,
            is_stopped,
            ..
        }) = self.helpers.take()
        else {
            return;
        };
        is_stopped.store(true, Ordering::Relaxed);
        // This wakes those that wait for a stretch, and those that wait for room.
        drop(queue);
        self.assigned.clear();
        for thread in threads {
            _ = thread.join();
        }
    }
}

impl<T> Drop for Request<T> {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A stream that was indexed by decoding may have to be read from its start, by each helper in turn.
fn is_worth_sharing(index: &VideoIndex, wanted: &[usize]) -> bool {
    let FrameIndex::ByHeaders(headers) = &index.frames else {
        return false;
    };
    let area = index.size.area().max(1);
    let has_two_stretches =
        headers.first_gops(wanted, MIN_STRETCH_PIXELS / area).wanted < wanted.len();
    has_two_stretches && headers.first_gops(wanted, usize::MAX).decoded >= MIN_REQUEST_PIXELS / area
}

struct Stretch<T> {
    wanted: Vec<usize>,
    frames: SyncSender<Result<(usize, T)>>,
}

struct Helpers<T> {
    queue: Sender<Stretch<T>>,
    stretches: Arc<Mutex<Receiver<Stretch<T>>>>,
    is_stopped: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl<T: Send + 'static> Helpers<T> {
    fn new() -> Self {
        let (queue, stretches) = channel();
        Self {
            queue,
            stretches: Arc::new(stretches.into()),
            is_stopped: Arc::default(),
            threads: Vec::new(),
        }
    }

    /// Starts one more, which reads the same file as `like`.
    fn start(
        &mut self,
        index: &Arc<VideoIndex>,
        like: &Reader,
        finish: fn(Frame) -> Result<T>,
        core: Option<Core>,
    ) -> Result<()> {
        let index = index.clone();
        let file = like.track.demuxer.file().clone();
        let options = like.track.options;
        let stretches = self.stretches.clone();
        let is_stopped = self.is_stopped.clone();
        let next = move || {
            let stretch = stretches.lock().ok()?.recv().ok()?;
            (!is_stopped.load(Ordering::Relaxed)).then_some(stretch)
        };
        let work = move || {
            let _core = core;
            let mut reader = index.attach(&file, options);
            while let Some(Stretch { wanted, frames }) = next() {
                let outcome = match &mut reader {
                    Ok(reader) => decode(reader, wanted, finish, &frames),
                    Err(error) => Err(error.clone()),
                };
                if let Err(error) = outcome {
                    _ = frames.send(Err(error));
                }
            }
        };
        let thread = std::thread::Builder::new()
            .name("clipwick-decode".to_owned())
            .spawn(work);
        self.threads.push(thread.map_err(cannot_start_thread)?);
        Ok(())
    }
}

fn decode<T>(
    reader: &mut Reader,
    wanted: Vec<usize>,
    finish: fn(Frame) -> Result<T>,
    frames: &SyncSender<Result<(usize, T)>>,
) -> Result<()> {
    reader.request(wanted);
    while let Some((number, frame)) = reader.next()? {
        let is_abandoned = frames.send(Ok((number, finish(frame)?))).is_err();
        if is_abandoned {
            break;
        }
    }
    Ok(())
}

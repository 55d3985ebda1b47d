//! Decoding only what the wanted frames depend on.
//!
//! # Note: owed frames
//!
//! Each picture is sent with a tag that counts up in decoding order, and must come back as an
//! undamaged frame. A frame can depend on any picture sent before it, even one that is shown later,
//! so it is handed over only when nothing with a lower tag is still owed.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::super::ffmpeg::{Frame, Packet, Skip, is_damage};
use super::super::track::Track;
use super::HeaderIndex;
use super::gop_reader::GopReader;
use super::listing::Listed;
use crate::error::{Error, Result, bail, ensure};
use crate::storage::if_readable;

/// No codec holds back this many frames. Without a bound, a lost picture would pile them up.
const MAX_HELD_FRAMES: usize = 256;
/// Encoders put no more B-pictures than this in a row.
const MAX_LEADING_FRAMES: usize = 16;

/// Gives the wanted frames in order.
pub struct HeaderReader {
    gops: GopReader,
    /// Ascending, without repeats. The first is the next to be handed over.
    wanted: VecDeque<usize>,
    run: Option<Run>,
}

/// An unbroken stretch of decoding, from a key frame on.
#[derive(Default)]
struct Run {
    /// The GOP at which it began, and the one that it has reached.
    entry: usize,
    gop: usize,
    /// What is left to send of this GOP, each with whether it may be skipped.
    queue: VecDeque<(Listed, Skip)>,
    /// The packets of this GOP that have been read, and the latest of them.
    packets_read: usize,
    packet: Option<Packet>,
    /// Whether a wanted frame of a later GOP depends on this one.
    goes_on: bool,
    is_drained: bool,
    has_given: bool,
    next_tag: usize,
    /// The frame number of each tag that has not come back. See "Note: owed frames".
    owed: BTreeMap<usize, Option<usize>>,
    last_shown: Option<usize>,
    /// Wanted frames that have come back, with their tags.
    held: VecDeque<(usize, Frame)>,
}

impl HeaderReader {
    pub fn new(index: Arc<HeaderIndex>) -> Self {
        Self {
            gops: GopReader::new(index),
            wanted: VecDeque::new(),
            run: None,
        }
    }

    pub fn request(&mut self, wanted: Vec<usize>) {
        self.wanted = wanted.into();
        self.run = None;
    }

    pub fn timestamp(&mut self, track: &mut Track, frame: usize) -> Result<Option<i64>> {
        let gop = self.gops.index.gop_of(frame);
        let within = frame - self.gops.index.gops[gop].frames.start;
        Ok(self.gops.contents(track, gop)?.times.get(within).copied())
    }

    /// How many of the `wanted` frames make up a first stretch. It takes along the next GOP's leading frames,
    /// for which another reader would have to decode its last GOP again.
    pub fn stretch_len(
        &mut self,
        track: &mut Track,
        wanted: &[usize],
        min_frames: usize,
    ) -> Result<usize> {
        let index = self.gops.index.clone();
        let mut len = index.first_gops(wanted, min_frames).wanted;
        let end = index.gops[index.gop_of(wanted[len - 1])].frames.end;
        // A GOP that cannot be read is left for its own stretch to report.
        while let Some(&frame) = wanted
            .get(len)
            .filter(|&&frame| frame < end + MAX_LEADING_FRAMES)
            && if_readable(self.gops.is_leading(track, frame))? == Some(true)
        {
            len += 1;
        }
        Ok(len)
    }

    pub fn next(&mut self, track: &mut Track) -> Result<Option<(usize, Frame)>> {
        let gops = &mut self.gops;
        while let Some(&target) = self.wanted.front() {
            let run = match &mut self.run {
                Some(run) => run,
                None => self.run.insert(Run::start(gops, track, &self.wanted)?),
            };
            if let Some(frame) = run.take_cleared() {
                self.wanted.pop_front();
                run.has_given = true;
                return Ok(Some((target, frame)));
            }
            if run.is_drained && run.owed.is_empty() {
                ensure!(
                    run.has_given,
                    bad_sample,
                    "frame {target}: the decoder and the index disagree on it"
                );
                self.run = None;
            } else if let Err(error) = run.advance(gops, track, &self.wanted) {
                // If not even the key frame decodes, it may be no key frame. Try the one before.
                let is_false_entry =
                    error.is_bad_sample() && run.last_shown.is_none() && run.entry > 0;
                if !is_false_entry {
                    return Err(error.at(format_args!("frame {target}")));
                }
                gops.false_entries.insert(run.entry);
                self.run = None;
            }
        }
        Ok(None)
    }
}

impl Run {
    fn start(gops: &mut GopReader, track: &mut Track, wanted: &VecDeque<usize>) -> Result<Self> {
        let entry = gops.entry_for(track, wanted[0])?;
        if entry > 0 || !track.is_primed {
            track.decoder.reset();
            track.is_primed = false;
        }
        if gops.has_setup_in_band() {
            track.decoder.forget_setup();
        }
        let mut run = Self {
            entry,
            ..Self::default()
        };
        run.enter(entry, gops, track, wanted)?;
        Ok(run)
    }

    /// Queues the pictures of a GOP, up to the last one that is needed.
    fn enter(
        &mut self,
        gop: usize,
        gops: &mut GopReader,
        track: &mut Track,
        wanted: &VecDeque<usize>,
    ) -> Result<()> {
        let frames = gops.index.gops[gop].frames.clone();
        self.goes_on = match wanted.get(wanted.partition_point(|&frame| frame < frames.end)) {
            Some(&later) => gops.entry_for(track, later)? <= gop,
            None => false,
        };
        let mut pictures = gops.contents(track, gop)?.pictures.clone();
        for picture in &mut pictures {
            picture.frame = picture.frame.map(|frame| frames.start + frame);
        }
        let is_wanted = |picture: &Listed| {
            picture
                .frame
                .is_some_and(|frame| wanted.binary_search(&frame).is_ok())
        };
        // In HEVC, a higher temporal layer may refer to a picture that is called a non-reference.
        let top_layer = pictures.iter().map(|picture| picture.coded.layer).max();
        if !self.goes_on {
            let mut needed = pictures
                .iter()
                .rposition(is_wanted)
                .map_or(0, |last| last + 1);
            needed += usize::from(
                pictures
                    .get(needed)
                    .is_some_and(|next| next.coded.is_second_field),
            );
            pictures.truncate(needed);
        }
        self.queue.clear();
        let mut skip = Skip::Never;
        for picture in pictures {
            // A second field goes the way of the first.
            if !picture.coded.is_second_field {
                let is_disposable =
                    picture.coded.is_disposable && Some(picture.coded.layer) == top_layer;
                skip = if is_disposable && !is_wanted(&picture) {
                    Skip::UnlessReferenced
                } else {
                    Skip::Never
                };
            }
            self.queue.push_back((picture, skip));
        }
        self.gop = gop;
        self.packets_read = 0;
        gops.index.gops[gop].go_to(track)
    }

    fn take_cleared(&mut self) -> Option<Frame> {
        let oldest_owed = self.owed.keys().next().copied().unwrap_or(usize::MAX);
        self.held
            .pop_front_if(|(tag, _)| *tag < oldest_owed)
            .map(|(_, frame)| frame)
    }

    fn advance(
        &mut self,
        gops: &mut GopReader,
        track: &mut Track,
        wanted: &VecDeque<usize>,
    ) -> Result<()> {
        if !track.is_primed
            && let Some(frame) = track.decoder.receive()
        {
            return self.accept(frame, wanted);
        }
        match self.queue.pop_front() {
            Some((picture, skip)) => self.send(gops, track, &picture, skip),
            None if self.goes_on => self.enter(self.gop + 1, gops, track, wanted),
            None if self.is_drained => {
                bail!(bad_sample, "the stream is damaged: a picture gave no frame")
            }
            None => {
                self.is_drained = true;
                track.decoder.drain()
            }
        }
    }

    fn send(
        &mut self,
        gops: &GopReader,
        track: &mut Track,
        picture: &Listed,
        skip: Skip,
    ) -> Result<()> {
        while self.packets_read <= picture.packet {
            self.packet = Some(track.expect_packet()?);
            self.packets_read += 1;
        }
        let changed = || Error::bad_sample("the file has changed since it was opened");
        let mut packet = match &picture.coded.bytes {
            Some(bytes) => {
                let part = self
                    .packet
                    .as_ref()
                    .and_then(|packet| packet.data().get(bytes.clone()));
                Packet::copy_of(part.ok_or_else(changed)?)?
            }
            None => self.packet.take().ok_or_else(changed)?,
        };
        if self.next_tag == 0 && gops.has_setup_in_band() {
            packet = gops.index.gops[self.gop]
                .with_parameter_sets(packet.data(), &track.demuxer.extradata)?;
        }
        ensure!(
            !picture.coded.follows_loss,
            bad_sample,
            "the stream is damaged: a reference picture is lost"
        );
        // Frames that an edit list hides must come back too, to show that they are sound.
        packet.unhide();
        track
            .decoder
            .refresh_setup(&mut packet, &track.demuxer.extradata)?;

        let tag = self.next_tag;
        self.next_tag += 1;
        // Leading pictures lack their references when decoding starts in their own GOP.
        let may_fail = picture.is_leading && self.gop == self.entry;
        if skip == Skip::Never && !may_fail && !picture.coded.is_hidden {
            self.owed.insert(tag, picture.frame);
        }
        if skip == Skip::Never && !may_fail {
            ensure!(
                !track.has_hole(&packet)?,
                bad_sample,
                "the stream is damaged: a stretch of it is all zeros"
            );
        }
        if std::mem::take(&mut track.is_primed) {
            return Ok(());
        }
        let sent = track.decoder.send(packet, tag, skip);
        if may_fail {
            is_damage(sent).map(drop)
        } else {
            sent
        }
    }

    fn accept(&mut self, frame: Frame, wanted: &VecDeque<usize>) -> Result<()> {
        let Some((tag, number)) = frame.tag().and_then(|tag| self.owed.remove_entry(&tag)) else {
            return Ok(());
        };
        ensure!(
            !frame.is_damaged(),
            bad_sample,
            "the stream is damaged: the decoder had to make up part of a picture"
        );
        if let Some(number) = number {
            ensure!(
                self.last_shown < Some(number),
                bad_sample,
                "the decoder and the index disagree on the order of frames"
            );
            self.last_shown = Some(number);
            if wanted.get(self.held.len()) == Some(&number) {
                self.held.push_back((tag, frame));
            }
        }
        ensure!(
            self.held.len() <= MAX_HELD_FRAMES,
            bad_sample,
            "the stream is damaged: a picture gave no frame"
        );
        Ok(())
    }
}

//! Decoding only what the wanted frames depend on.
//!
//! # Note: owed frames
//!
//! Each picture is sent with a tag that counts up in decoding order, and must come back as an
//! undamaged frame. A frame can depend on any picture sent before it, even one that is shown later,
//! so it is handed over only when nothing with a lower tag is still owed.

use std::collections::{BTreeMap, VecDeque};

use ffmpeg_next::Packet;
use ffmpeg_next::packet::Flags;

use super::super::ffmpeg::{Frame, Skip, is_damage, packet_of};
use super::super::track::Track;
use super::FastIndex;
use super::group::Listed;
use crate::error::{Error, Result, bail, ensure};

/// Gives the wanted frames in order.
pub struct FastPass {
    /// Ascending, without repeats. The first is the next to be handed over.
    wanted: VecDeque<usize>,
    run: Option<Run>,
}

/// An unbroken stretch of decoding, from a key frame on.
#[derive(Default)]
struct Run {
    entry: usize,
    group: usize,
    /// What is left to send of this group, each with whether it may be skipped.
    queue: VecDeque<(Listed, Skip)>,
    /// The packets of this group that have been read, and the latest of them.
    packets_read: usize,
    packet: Option<Packet>,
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

impl FastPass {
    pub fn new(wanted: Vec<usize>) -> Self {
        Self { wanted: wanted.into(), run: None }
    }

    pub fn next(&mut self, index: &mut FastIndex, track: &mut Track) -> Result<Option<(usize, Frame)>> {
        while let Some(&target) = self.wanted.front() {
            let run = match &mut self.run {
                Some(run) => run,
                None => self.run.insert(Run::start(index, track, &self.wanted)?),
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
            } else if let Err(error) = run.advance(index, track, &self.wanted) {
                // If not even the key frame decodes, it may be no key frame. Try the one before.
                let is_false_entry = error.is_bad_sample() && run.last_shown.is_none() && run.entry > 0;
                if !is_false_entry {
                    return Err(error.at(format_args!("frame {target}")));
                }
                index.contents(track, run.entry)?.is_entry = false;
                self.run = None;
            }
        }
        Ok(None)
    }
}

impl Run {
    fn start(index: &mut FastIndex, track: &mut Track, wanted: &VecDeque<usize>) -> Result<Self> {
        let entry = index.entry_for(track, wanted[0])?;
        if entry > 0 || !track.is_primed {
            track.decoder.reset();
            track.is_primed = false;
        }
        if index.inspector.has_setup_in_band() {
            track.decoder.forget_setup();
        }
        let mut run = Self { entry, ..Self::default() };
        run.enter(entry, index, track, wanted)?;
        Ok(run)
    }

    /// Queues the pictures of a group, up to the last one that is needed.
    fn enter(
        &mut self,
        group: usize,
        index: &mut FastIndex,
        track: &mut Track,
        wanted: &VecDeque<usize>,
    ) -> Result<()> {
        let frames = index.groups[group].frames.clone();
        self.goes_on = match wanted.get(wanted.partition_point(|&frame| frame < frames.end)) {
            Some(&later) => index.entry_for(track, later)? <= group,
            None => false,
        };
        let mut pictures = index.contents(track, group)?.pictures.clone();
        for picture in &mut pictures {
            picture.frame = picture.frame.map(|frame| frames.start + frame);
        }
        let is_wanted =
            |picture: &Listed| picture.frame.is_some_and(|frame| wanted.binary_search(&frame).is_ok());
        // In HEVC, a higher temporal layer may refer to a picture that is called a non-reference.
        let top_layer = pictures.iter().map(|picture| picture.coded.layer).max();
        if !self.goes_on {
            pictures.truncate(pictures.iter().rposition(is_wanted).map_or(0, |last| last + 1));
        }
        let skip = |picture: &Listed| {
            let is_needless =
                picture.coded.is_disposable && Some(picture.coded.layer) == top_layer && !is_wanted(picture);
            if is_needless { Skip::UnlessReferenced } else { Skip::Never }
        };
        self.queue = pictures.iter().map(|picture| (picture.clone(), skip(picture))).collect();
        (self.group, self.packets_read) = (group, 0);
        track.demuxer.go_to(&index.groups[group].start)
    }

    fn take_cleared(&mut self) -> Option<Frame> {
        let oldest_owed = self.owed.keys().next().copied().unwrap_or(usize::MAX);
        self.held.pop_front_if(|(tag, _)| *tag < oldest_owed).map(|(_, frame)| frame)
    }

    fn advance(&mut self, index: &mut FastIndex, track: &mut Track, wanted: &VecDeque<usize>) -> Result<()> {
        if !track.is_primed
            && let Some(frame) = track.decoder.receive()
        {
            return self.accept(frame, wanted);
        }
        match self.queue.pop_front() {
            Some((picture, skip)) => self.send(index, track, &picture, skip),
            None if self.goes_on => self.enter(self.group + 1, index, track, wanted),
            None if self.is_drained => bail!(bad_sample, "the stream is damaged: a picture gave no frame"),
            None => {
                self.is_drained = true;
                track.decoder.drain()
            }
        }
    }

    fn send(&mut self, index: &FastIndex, track: &mut Track, picture: &Listed, skip: Skip) -> Result<()> {
        while self.packets_read <= picture.packet {
            self.packet = Some(track.expect_packet()?);
            self.packets_read += 1;
        }
        let changed = || Error::bad_sample("the file has changed since it was opened");
        let mut packet = match &picture.coded.bytes {
            Some(bytes) => {
                let part = self.packet.as_ref().and_then(|packet| packet.data()?.get(bytes.clone()));
                packet_of(part.ok_or_else(changed)?)?
            }
            None => self.packet.take().ok_or_else(changed)?,
        };
        if self.next_tag == 0 && index.inspector.has_setup_in_band() {
            let data = packet.data().unwrap_or_default();
            packet = index.groups[self.group].with_parameter_sets(data, &track.demuxer.extradata)?;
        }
        ensure!(
            !picture.coded.follows_loss,
            bad_sample,
            "the stream is damaged: a reference picture is lost"
        );
        // Frames that an edit list hides must come back too, to show that they are sound.
        packet.set_flags(packet.flags() & Flags::KEY);
        track.decoder.refresh_setup(&mut packet, &track.demuxer.extradata)?;

        let tag = self.next_tag;
        self.next_tag += 1;
        // Leading pictures lack their references when decoding starts in their own group.
        let may_fail = picture.is_leading && self.group == self.entry;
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
        if may_fail { is_damage(sent).map(drop) } else { sent }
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
        // No codec holds back this many. Without a bound, a lost picture would pile up frames.
        ensure!(self.held.len() <= 256, bad_sample, "the stream is damaged: a picture gave no frame");
        Ok(())
    }
}

//! The index of a stream whose headers tell which frame each packet gives.

mod group;
mod pass;

use group::{Contents, Group, Listing};
pub(super) use pass::FastPass;

use super::bitstream::Inspector;
use super::ffmpeg::Landmark;
use super::track::Track;
use crate::error::{Result, ensure};
use crate::geometry::Size;
use crate::limits::{MAX_FRAMES, product_within};

/// A packet this small may code no picture, which a sample table cannot tell.
const SUSPICIOUS_PACKET_BYTES: usize = 8;

pub(super) struct FastIndex {
    groups: Vec<Group>,
    inspector: Inspector,
}

impl FastIndex {
    /// The index and the first frame's size, or `None` if only decoding can tell the frames.
    pub fn build(track: &mut Track, needs_first_picture: bool) -> Result<Option<(Self, Size)>> {
        let Some(inspector) = Inspector::new(track.demuxer.codec(), &track.demuxer.extradata) else {
            return Ok(None);
        };
        let mut index = Self { groups: Vec::new(), inspector };
        if !index.list_from_table(track)? && !index.list_by_scanning(track)? {
            return Ok(None);
        }
        let first = index.contents(track, 0)?;
        let starts_cleanly = first.is_entry && first.shown.iter().all(|&at| !first.pictures[at].is_leading);
        let (reorders, starts_packed) = (
            !first.shown.is_sorted(),
            first.pictures.first().is_none_or(|first| first.coded.bytes.is_some()),
        );
        let is_doubtful =
            index.groups.iter().flat_map(|group| &group.contents).any(|group| group.order_is_doubtful);
        if !starts_cleanly || starts_packed || is_doubtful || index.inspector.saw_irregularity {
            return Ok(None);
        }
        track.decoder.withhold_nothing();
        let claimed = track.demuxer.claimed_size();
        if index.inspector.first_size() == Some(claimed) && !needs_first_picture {
            return Ok(Some((index, claimed)));
        }
        // A decoder that shows the first picture at once does not expect reordering, and repeats a frame.
        let decodes = track.prime(&index.groups[0].start)? && !(reorders && track.decoder.has_frame());
        let size = track.decoder.picture_shape().0;
        Ok((decodes && size.area() > 0).then_some((index, size)))
    }

    /// Lists the groups from an MP4's sample table. Each is read only when a frame of it is wanted.
    fn list_from_table(&mut self, track: &Track) -> Result<bool> {
        let Some(table) = track.demuxer.table() else { return Ok(false) };
        let packets = product_within(&[table.len()], MAX_FRAMES, "frames")?;
        let (mut groups, mut frames, mut end) = (Vec::<Group>::new(), 0, 0);
        for (ordinal, entry) in table.enumerate() {
            if entry.size <= SUSPICIOUS_PACKET_BYTES || entry.position < end {
                return Ok(false);
            }
            end = entry.position.saturating_add(entry.size as i64);
            if entry.is_key || ordinal == 0 {
                let start = Landmark {
                    ordinal,
                    position: Some(entry.position),
                    size: entry.size,
                    times: [Some(entry.time), None],
                };
                groups.push(Group { start, packets: 0, frames: frames..frames, contents: None });
            }
            frames += usize::from(!entry.is_discarded);
            if let Some(group) = groups.last_mut() {
                (group.packets, group.frames.end, group.start.times[1]) =
                    (group.packets + 1, frames, Some(entry.time));
            }
        }
        // A table without a list of key frames calls every packet one.
        let marks_key_frames = groups.len() < packets || self.inspector.is_intra_only();
        if marks_key_frames && end as u64 <= track.demuxer.file_len {
            self.groups = groups;
        }
        Ok(!self.groups.is_empty())
    }

    fn list_by_scanning(&mut self, track: &mut Track) -> Result<bool> {
        let mut listings: Vec<(Landmark, Listing)> = Vec::new();
        let scan = track.scan(|track, packet, landmark| {
            let pictures = self.inspector.inspect(&packet, &track.demuxer.extradata);
            if listings.is_empty()
                || (packet.is_key() && pictures.first().is_some_and(|first| first.is_entry))
            {
                listings.push((landmark, Listing::default()));
            }
            if let Some((start, listing)) = listings.last_mut() {
                start.times[1] = landmark.times[0];
                listing.add(&packet, pictures);
            }
            Ok(())
        })?;
        if let Some((_, listing)) = listings.last_mut().filter(|_| self.inspector.withholds_last_picture()) {
            listing.drop_last_picture();
        }
        for (mut start, listing) in listings {
            start.position = start.position.filter(|_| scan.positions_are_unique);
            let (packets, first_frame, contents) = (listing.packets, self.len(), listing.finish());
            let frames = first_frame..first_frame + contents.shown.len();
            self.groups.push(Group { start, packets, frames, contents: Some(contents) });
        }
        Ok(!self.groups.is_empty() && scan.bad_packets.is_empty())
    }

    pub fn len(&self) -> usize {
        self.groups.last().map_or(0, |group| group.frames.end)
    }

    /// The frames in each stretch between key frames.
    pub fn group_lens(&self) -> Vec<usize> {
        self.groups.iter().map(|group| group.frames.len()).filter(|&len| len > 0).collect()
    }

    /// The frame of the last picture in the file.
    pub fn last_coded_frame(&self) -> Option<usize> {
        let group = self.groups.last()?;
        Some(group.frames.start + group.contents.as_ref()?.pictures.last()?.frame?)
    }

    pub fn timestamp(&mut self, track: &mut Track, frame: usize) -> Result<Option<i64>> {
        let group = self.group_of(frame);
        let within = frame - self.groups[group].frames.start;
        Ok(self.contents(track, group)?.times.get(within).copied())
    }

    fn group_of(&self, frame: usize) -> usize {
        self.groups.partition_point(|group| group.frames.end <= frame)
    }

    fn contents(&mut self, track: &mut Track, group: usize) -> Result<&mut Contents> {
        let group = &mut self.groups[group];
        let contents = match group.contents.take() {
            Some(contents) => contents,
            None => {
                track.demuxer.go_to(&group.start)?;
                let mut listing = Listing::default();
                for _ in 0..group.packets {
                    let packet = track.expect_packet()?;
                    listing.add(&packet, self.inspector.inspect(&packet, &track.demuxer.extradata));
                }
                listing.finish()
            }
        };
        let (found, frames) = (contents.shown.len(), &group.frames);
        ensure!(
            found == frames.len(),
            bad_sample,
            "the index lists {} frames from frame {} on, but the packets hold {found}",
            frames.len(),
            frames.start
        );
        Ok(group.contents.insert(contents))
    }

    /// The last group from which decoding gives `frame` exactly.
    fn entry_for(&mut self, track: &mut Track, frame: usize) -> Result<usize> {
        let own = self.group_of(frame);
        let within = frame - self.groups[own].frames.start;
        let contents = self.contents(track, own)?;
        let latest = own.saturating_sub(contents.pictures[contents.shown[within]].is_leading.into());
        for group in (1..=latest).rev() {
            if self.contents(track, group)?.is_entry {
                return Ok(group);
            }
        }
        Ok(0)
    }
}

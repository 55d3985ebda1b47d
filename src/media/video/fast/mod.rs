//! The index of a stream whose headers tell which frame each packet gives.

mod group;
mod pass;
mod table;

use group::{Contents, Group, Listing};
pub(super) use pass::FastPass;

use super::bitstream::Inspector;
use super::timing::Timeline;
use super::track::Track;
use crate::error::{Result, ensure};
use crate::geometry::{Orientation, Size};

pub(super) struct FastIndex {
    groups: Vec<Group>,
    inspector: Inspector,
}

impl FastIndex {
    /// The index and the first frame's size, or `None` if only decoding can tell the frames.
    pub fn build(track: &mut Track, needs_first_picture: bool) -> Result<Option<(Self, Size)>> {
        let Some(mut index) = Self::list(track)? else { return Ok(None) };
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

    fn list(track: &mut Track) -> Result<Option<Self>> {
        let new_inspector = || Inspector::new(track.demuxer.codec(), &track.demuxer.extradata);
        let Some(mut inspector) = new_inspector()? else { return Ok(None) };
        if let Some(groups) = table::list_groups(&track.demuxer, &mut inspector)? {
            return Ok(Some(Self { groups, inspector }));
        }
        // The survey of a table leaves an inspector with the parameter sets of a later packet.
        let Some(inspector) = new_inspector()? else { return Ok(None) };
        let mut index = Self { groups: Vec::new(), inspector };
        Ok(index.list_by_scanning(track)?.then_some(index))
    }

    fn list_by_scanning(&mut self, track: &mut Track) -> Result<bool> {
        let mut listings: Vec<(Group, Listing)> = Vec::new();
        let scan = track.scan(|track, packet, start| {
            let pictures = self.inspector.inspect(&packet, &track.demuxer.extradata)?;
            if listings.is_empty()
                || (packet.is_key() && pictures.first().is_some_and(|first| first.is_entry))
            {
                listings.push((Group::new(start, self.inspector.parameter_sets()), Listing::default()));
            }
            if let Some((group, listing)) = listings.last_mut() {
                group.start.times[1] = start.times[0];
                listing.add(&packet, pictures);
            }
            Ok(())
        })?;
        if let Some((_, listing)) = listings.last_mut().filter(|_| self.inspector.withholds_last_picture()) {
            listing.drop_last_picture();
        }
        let mut timeline = Timeline::default();
        for (mut group, listing) in listings {
            group.start.position = group.start.position.filter(|_| scan.positions_are_unique);
            group.packets = listing.packets;
            let mut contents = listing.finish();
            if let Some(Group { contents: Some(earlier), .. }) = self.groups.last() {
                contents.order_is_doubtful |= !contents.follows(earlier);
            }
            timeline.append(&mut contents.times);
            group.frames = self.len()..self.len() + contents.shown.len();
            group.contents = Some(contents);
            self.groups.push(group);
        }
        Ok(!self.groups.is_empty() && scan.bad_packets.is_empty())
    }

    /// How the stream itself says that it is to be shown.
    pub fn orientation(&self) -> Option<Orientation> {
        self.inspector.orientation()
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

    /// Reads a group's packets. The inspector takes them to follow those that it saw last.
    fn read_group(&mut self, track: &mut Track, group: usize) -> Result<Contents> {
        let group = &self.groups[group];
        track.demuxer.go_to(&group.start)?;
        let mut listing = Listing::default();
        for ordinal in 0..group.packets {
            let packet = track.expect_packet()?;
            let extradata = &track.demuxer.extradata;
            let pictures = if ordinal == 0 && self.inspector.has_setup_in_band() {
                let data = packet.data().unwrap_or_default();
                self.inspector.inspect(&group.with_parameter_sets(data, extradata)?, extradata)?
            } else {
                self.inspector.inspect(&packet, extradata)?
            };
            listing.add(&packet, pictures);
        }
        Ok(listing.finish())
    }

    /// See "Note: what a table is trusted for".
    fn check_link(&mut self, track: &mut Track, group: usize) -> Result<()> {
        if group > 0 && !self.groups[group].is_linked {
            self.inspector.restart();
            let earlier = self.read_group(track, group - 1)?;
            let own = self.read_group(track, group)?;
            let follows_loss = own.pictures.first().is_some_and(|key| key.coded.follows_loss);
            ensure!(
                own.follows(&earlier) && !follows_loss,
                bad_sample,
                "the stream is damaged: the frames from {} to the next key frame refer to lost pictures",
                self.groups[group].frames.start
            );
            self.groups[group].is_linked = true;
        }
        Ok(())
    }

    fn contents(&mut self, track: &mut Track, group: usize) -> Result<&mut Contents> {
        let contents = match self.groups[group].contents.take() {
            Some(contents) => contents,
            None => {
                self.inspector.restart();
                self.read_group(track, group)?
            }
        };
        let group = &mut self.groups[group];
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
        let is_leading = contents.pictures[contents.shown[within]].is_leading;
        if is_leading {
            self.check_link(track, own)?;
        }
        let latest = own.saturating_sub(is_leading.into());
        for group in (1..=latest).rev() {
            if self.contents(track, group)?.is_entry {
                return Ok(group);
            }
        }
        Ok(0)
    }
}

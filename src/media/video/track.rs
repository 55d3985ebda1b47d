use ffmpeg_next::Packet;

use super::ffmpeg::{Decoder, Demuxer, Landmark, Skip};
use crate::error::{Error, Result, bail};
use crate::limits::{MAX_FRAMES, product_within};
use crate::media::{Origin, VideoOptions};

/// A video stream's demuxer and decoder.
pub(super) struct Track {
    pub demuxer: Demuxer,
    pub decoder: Decoder,
    options: VideoOptions,
    /// Whether the decoder has had the first packet and nothing since.
    pub is_primed: bool,
}

impl Track {
    pub fn open(origin: &Origin, options: VideoOptions) -> Result<Self> {
        let demuxer = Demuxer::open(origin, options.allow_truncated)?;
        let decoder = Decoder::open(&demuxer, options.threads)?;
        Ok(Self { demuxer, decoder, options, is_primed: false })
    }

    /// Returns to the state just after opening.
    pub fn start_over(&mut self) -> Result<()> {
        self.demuxer.rewind()?;
        (self.decoder, self.is_primed) = (Decoder::open(&self.demuxer, self.options.threads)?, false);
        Ok(())
    }

    /// Readies the decoder for the key frame at `landmark`.
    pub fn restart_at(&mut self, landmark: &Landmark) -> Result<()> {
        self.decoder.reset();
        self.is_primed = false;
        self.demuxer.go_to(landmark)
    }

    /// Decodes the first packet, which tells the decoder the real size and which encoder's bugs to
    /// allow for. A read from the first frame carries on from there.
    pub fn prime(&mut self, first: &Landmark) -> Result<bool> {
        self.restart_at(first)?;
        let mut packet = self.expect_packet()?;
        packet.set_flags(packet.flags() & ffmpeg_next::packet::Flags::KEY);
        self.is_primed = self.decoder.send(packet, 0, Skip::Never).is_ok();
        Ok(self.is_primed)
    }

    /// A packet that the index has listed.
    pub fn expect_packet(&mut self) -> Result<Packet> {
        self.demuxer
            .next()?
            .ok_or_else(|| Error::bad_sample("the file ends before a packet that its index lists"))
    }

    /// Reads every packet from the current one on, and gives each with its landmark.
    pub fn scan(&mut self, mut visit: impl FnMut(&mut Self, Packet, Landmark) -> Result<()>) -> Result<Scan> {
        // These streams mark packets that have lost data. In any other, the mark means a short read.
        let is_broadcast = matches!(self.demuxer.format(), "mpegts" | "mpeg");
        let mut scan = Scan { positions_are_unique: true, saw_loss: false };
        let mut last_position = None;
        for ordinal in 0.. {
            product_within(&[ordinal], MAX_FRAMES, "frames")?;
            let packet = match self.demuxer.next() {
                Ok(Some(packet)) if is_broadcast || !packet.is_corrupt() => packet,
                Ok(None) => break,
                _ if self.options.allow_truncated => break,
                Ok(Some(_)) => bail!(bad_sample, "the file is truncated: it ends within packet {ordinal}"),
                Err(error) => return Err(error.at(format_args!("packet {ordinal}"))),
            };
            let position = Some(packet.position() as i64).filter(|&position| position >= 0);
            scan.positions_are_unique &= position.is_none() || position > last_position;
            scan.saw_loss |= packet.is_corrupt();
            last_position = position.or(last_position);
            let landmark =
                Landmark { ordinal, position, size: packet.size(), times: [time_of(&packet), None] };
            visit(self, packet, landmark)?;
        }
        Ok(scan)
    }
}

/// What reading a whole stream showed.
pub(super) struct Scan {
    pub positions_are_unique: bool,
    pub saw_loss: bool,
}

fn time_of(packet: &Packet) -> Option<i64> {
    packet.dts().or(packet.pts())
}

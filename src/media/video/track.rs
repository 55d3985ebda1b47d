use super::bitstream::{Zeros, zeros_in};
use super::ffmpeg::{Anchor, Decoder, Demuxer, Packet, SeekPoint, Skip, is_damage};
use super::losses::{self, Seen};
use crate::error::{Error, Result, bail};
use crate::limits::{MAX_FRAMES, product_within};
use crate::media::VideoOptions;
use crate::storage::OpenFile;

/// A video stream's demuxer and decoder.
pub(super) struct Track {
    pub demuxer: Demuxer,
    pub decoder: Decoder,
    pub options: VideoOptions,
    /// Whether the decoder has had the first packet and nothing since.
    pub is_primed: bool,
}

impl Track {
    pub fn open(file: &OpenFile, options: VideoOptions) -> Result<Self> {
        let demuxer = Demuxer::open(file, options.allow_truncated)?;
        let decoder = Decoder::open(&demuxer, options.threads)?;
        Ok(Self {
            demuxer,
            decoder,
            options,
            is_primed: false,
        })
    }

    /// Returns to the state just after opening.
    pub fn start_over(&mut self) -> Result<()> {
        self.demuxer.rewind()?;
        self.decoder = Decoder::open(&self.demuxer, self.options.threads)?;
        self.is_primed = false;
        Ok(())
    }

    /// Readies the decoder for a key frame.
    pub fn restart_at(&mut self, key: &SeekPoint) -> Result<()> {
        self.decoder.reset();
        self.is_primed = false;
        self.demuxer.go_to(key)
    }

    /// Decodes the first packet, which tells the decoder the real size and which encoder's bugs to
    /// allow for. A read from the first frame carries on from there.
    pub fn prime(&mut self, first: &SeekPoint) -> Result<bool> {
        self.restart_at(first)?;
        let mut packet = self.expect_packet()?;
        packet.unhide();
        self.is_primed = !is_damage(self.decoder.send(packet, 0, Skip::Never))?;
        Ok(self.is_primed)
    }

    /// A packet that the index has listed.
    pub fn expect_packet(&mut self) -> Result<Packet> {
        self.demuxer
            .next()?
            .ok_or_else(|| Error::bad_sample("the file ends before a packet that its index lists"))
    }

    /// Reads every packet from the current one on, and gives each with what finds it again.
    pub fn scan(
        &mut self,
        mut visit: impl FnMut(&mut Self, Packet, SeekPoint) -> Result<()>,
    ) -> Result<Scan> {
        let mut positions_are_unique = true;
        let mut anchor: Option<Anchor> = None;
        let mut packets = Vec::new();
        for ordinal in 0.. {
            product_within(&[ordinal], MAX_FRAMES, "frames")?;
            let packet = match self.demuxer.next() {
                // Outside a broadcast, the mark means a short read.
                Ok(Some(packet)) if !packet.is_corrupt() || self.demuxer.is_broadcast() => packet,
                Ok(None) => break,
                Err(error) if error.is_system() => return Err(error),
                _ if self.options.allow_truncated => break,
                Ok(Some(_)) => bail!(
                    bad_sample,
                    "the file is truncated: it ends within packet {ordinal}"
                ),
                Err(error) => return Err(error.at(format_args!("packet {ordinal}"))),
            };
            if let Some(position) = packet.position() {
                let lead_in = anchor.map(|earlier| earlier.position);
                positions_are_unique &= Some(position) > lead_in;
                anchor = Some(Anchor {
                    ordinal,
                    position,
                    size: packet.size(),
                    lead_in,
                });
            }
            packets.push(Seen {
                position: anchor.map_or(0, |anchor| anchor.position),
                pts: packet.pts(),
                dts: packet.dts(),
                is_key: packet.is_key(),
                is_corrupt: packet.is_corrupt(),
            });
            let time = packet.dts().or(packet.pts());
            let point = SeekPoint {
                ordinal,
                anchor,
                time,
                last_time: None,
            };
            visit(self, packet, point)?;
        }
        Ok(Scan {
            positions_are_unique,
            bad_packets: losses::bad_packets(&self.demuxer, &packets)?,
        })
    }

    /// Whether the latest packet has a stretch of zeros in place of its data, as an unfinished
    /// download or a bad disk leaves. Decoders often make a picture of it without noticing.
    pub fn has_hole(&mut self, packet: &Packet) -> Result<bool> {
        Ok(
            match zeros_in(self.demuxer.codec(), packet.data(), &self.demuxer.extradata) {
                Zeros::Harmless => false,
                Zeros::Inside => true,
                Zeros::AtTheEnd => self
                    .demuxer
                    .peek()?
                    .is_some_and(|next| next.data().starts_with(&[0; 8])),
            },
        )
    }
}

/// What reading a whole stream showed.
pub(super) struct Scan {
    pub positions_are_unique: bool,
    /// The packets that the container shows to be damaged.
    pub bad_packets: Vec<usize>,
}

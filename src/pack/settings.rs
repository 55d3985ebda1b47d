use crate::error::{Result, ensure};
use crate::geometry::Size;
use crate::loader::Shard;
use crate::media::ImageOptions;

/// What packing favours. `docs/packing.md` has the measurements behind each.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Tradeoff {
    /// Fast to read, with about the loss of a usual re-encode
    #[default]
    Balanced,
    /// Faster still and smaller, with more loss
    Fast,
    /// Smaller, and slower to read
    Small,
    /// No loss beyond any resizing, and many times larger
    Lossless,
}

/// How to [`pack`](super::pack).
#[derive(Clone, Debug)]
pub struct PackOptions {
    /// Shrink frames to this short side. They are never enlarged.
    pub short_side: usize,
    /// What to favour.
    pub tradeoff: Tradeoff,
    /// More x264 parameters, as `key=value:key=value`. They override the trade-off's.
    pub x264_params: String,
    /// Copy each video's sound too.
    pub sound: bool,
    /// Frames a second, for folders of frames.
    pub frame_rate: u16,
    /// How images and folders of frames are read.
    pub image: ImageOptions,
    /// This process's part of the job.
    pub shard: Shard,
    /// Files to work on at once.
    pub workers: usize,
}

impl Default for PackOptions {
    fn default() -> Self {
        Self {
            short_side: 256,
            tradeoff: Tradeoff::default(),
            x264_params: String::new(),
            sound: false,
            frame_rate: 30,
            image: ImageOptions::default(),
            shard: Shard::WHOLE,
            workers: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }
}

/// Closed groups of a fixed length, whose B-frames nothing refers to, and nothing that is slow to decode.
const FOR_READING: &str =
    "scenecut=0:b-adapt=0:b-pyramid=none:ref=1:weightp=0:weightb=0:cabac=0:no-deblock=1:psy=0";

/// What stands for `balanced` in a stamp. These were once its parameters, and copies made with them count as done.
const BALANCED_IN_STAMPS: &str = "keyint=16:bframes=15:8x8dct=0:crf=19";

impl PackOptions {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(
            self.short_side >= 2 && self.frame_rate > 0,
            config,
            "the short side must be at least 2, and the frame rate at least 1"
        );
        Ok(())
    }

    /// x264's preset and parameters.
    pub(super) fn x264(&self) -> (&'static str, String) {
        self.x264_around(match self.tradeoff {
            Tradeoff::Balanced => "keyint=16:bframes=7:crf=19",
            Tradeoff::Fast => "keyint=16:bframes=15:8x8dct=0:crf=24",
            Tradeoff::Small => "keyint=48:bframes=3:crf=23:cabac=1",
            Tradeoff::Lossless => "keyint=8:qp=0",
        })
    }

    /// The preset, and a trade-off's own parameters between those that all share and the user's.
    fn x264_around(&self, own: &str) -> (&'static str, String) {
        (
            "faster",
            [FOR_READING, own, &self.x264_params]
                .join(":")
                .trim_end_matches(':')
                .to_owned(),
        )
    }

    pub(super) fn jpeg_quality(&self) -> u8 {
        if self.tradeoff == Tradeoff::Small {
            80
        } else {
            92
        }
    }

    /// A photo's size.
    pub(super) fn shrunk_size(&self, size: Size) -> Size {
        size.scaled((self.short_side as f64 / size.short_side() as f64).min(1.0))
    }

    /// A video's size. H.264 needs even sides.
    pub(super) fn packed_size(&self, size: Size) -> Size {
        let factor = ((self.short_side & !1) as f64 / size.short_side() as f64).min(1.0);
        let even = |side: usize| {
            ((side as f64 * factor / 2.0).round() as usize * 2)
                .min(side & !1)
                .max(2)
        };
        Size::new(even(size.height), even(size.width))
    }

    /// Everything that decides what the files hold. Packed files hold its hash, so a new setting may appear
    /// here only where it is not at its default.
    pub(super) fn identity(&self) -> String {
        let image = serde_json::json!({
            "exif_orientation": self.image.exif_orientation,
            "reduced_decoding": self.image.reduced_decoding,
            "allow_truncated": self.image.allow_truncated,
            "frame_names": self.image.frame_names,
            "first_frame": self.image.first_frame,
            "cache_size": self.image.cache_size,
            "cache_bytes": self.image.cache_bytes,
        });
        let x264 = match self.tradeoff {
            Tradeoff::Balanced => self.x264_around(BALANCED_IN_STAMPS),
            _ => self.x264(),
        };
        serde_json::json!([
            self.short_side,
            self.tradeoff,
            x264,
            self.sound,
            self.frame_rate,
            image
        ])
        .to_string()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn settings_that_give_other_files_have_another_identity() {
        let mut identities = HashSet::new();
        for tradeoff in [
            Tradeoff::Balanced,
            Tradeoff::Fast,
            Tradeoff::Small,
            Tradeoff::Lossless,
        ] {
            for params in ["", "crf=15", BALANCED_IN_STAMPS] {
                let options = PackOptions {
                    tradeoff,
                    x264_params: params.into(),
                    ..Default::default()
                };
                assert!(
                    identities.insert(options.identity()),
                    "{tradeoff:?} with `{params}`"
                );
            }
        }
    }
}

//! How many frames a second a video has.

use serde::{Deserialize, Serialize};

use super::reader::Reader;
use crate::error::Result;

const VERSION: u32 = 1;

/// The rate of a packed file's source. An MP4 has no rate of its own, and the one that its timestamps
/// give is a little off wherever they are uneven, which is enough to move the frames that a sampler draws.
#[derive(Serialize, Deserialize)]
pub(super) struct SourceRate {
    #[serde(rename = "clipwick_rate")]
    version: u32,
    /// As text, since JSON numbers may lose their last bit. `None` if the source has no rate.
    rate: Option<String>,
    /// The frame count and the last frame's time. Tools copy tags to files that they have cut or retimed.
    frames: usize,
    seconds: f64,
}

impl SourceRate {
    #[cfg(feature = "image")]
    pub fn to_json(rate: Option<f64>, frames: usize, seconds: f64) -> String {
        let rate = rate.map(|rate| rate.to_string());
        serde_json::json!(Self {
            version: VERSION,
            rate,
            frames,
            seconds
        })
        .to_string()
    }
}

/// Average frames a second, if the file gives any hint.
pub(super) fn find_rate(reader: &mut Reader, frame_count: usize) -> Result<Option<f64>> {
    let demuxer = &reader.track.demuxer;
    let claimed = demuxer.claimed_rate();
    // An MP4's rate already comes from its timestamps, and a broadcast's timestamps may jump.
    let is_claim_sound = claimed.is_some() && (demuxer.table().is_some() || demuxer.is_broadcast());

    if let Ok(source) = serde_json::from_slice::<SourceRate>(&demuxer.tag(c"description"))
        && source.version == VERSION
        && source.frames == frame_count
        && let Ok(rate) = source.rate.as_deref().map(str::parse).transpose()
        && rate.is_none_or(|rate: f64| (1e-9..1e9).contains(&rate))
        && rate != claimed
        && last_time(reader, frame_count)?
            .is_some_and(|seconds| (seconds - source.seconds).abs() < 1e-3)
    {
        return Ok(rate);
    }
    if is_claim_sound {
        return Ok(claimed);
    }
    let Some(seconds) = last_time(reader, frame_count)?.filter(|&seconds| seconds > 0.0) else {
        return Ok(claimed);
    };
    let steps = (frame_count - 1) as f64;
    // The header's figure is exact where timestamps are rounded, so it stands if it is about right.
    let is_about_right = |rate: &f64| (rate * seconds - steps).abs() <= 3.0 + steps / 10.0;
    Ok(claimed.filter(is_about_right).or(Some(steps / seconds)))
}

/// Seconds from the first frame to the last.
fn last_time(reader: &mut Reader, frame_count: usize) -> Result<Option<f64>> {
    let unit = reader.track.demuxer.time_base().seconds();
    let last = match reader.timestamp(frame_count - 1) {
        // Damage fails only the requests that depend on it.
        Err(error) if error.is_bad_sample() => None,
        last => last?,
    };
    let first = reader.timestamp(0)?;
    let ticks = last
        .zip(first)
        .map(|(last, first)| last.saturating_sub(first));
    Ok(ticks.zip(unit).map(|(ticks, unit)| ticks as f64 * unit))
}

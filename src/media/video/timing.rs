//! Frames by time. Times come from the timestamps, never from the average rate.

use std::ops::Range;
use std::time::Duration;

use candle_core::Tensor;

use super::Video;
use crate::error::{Result, ensure};
use crate::media::check_indices;

/// Keeps time running forwards where recordings were put end to end and each counts from its own start.
#[derive(Default)]
pub(super) struct Timeline {
    shift: i64,
    latest: Option<i64>,
    /// The latest step from one frame to the next.
    step: i64,
}

impl Timeline {
    /// Takes the ascending timestamps of the next group, and moves them to after those of the group before.
    pub fn append(&mut self, times: &mut [i64]) {
        for time in times {
            *time = time.saturating_add(self.shift);
            match self.latest {
                Some(latest) if *time < latest => {
                    let moved = latest.saturating_add(self.step);
                    self.shift = self.shift.saturating_add(moved.saturating_sub(*time));
                    *time = moved;
                }
                Some(latest) => self.step = time.saturating_sub(latest),
                None => {}
            }
            self.latest = Some(*time);
        }
    }
}

impl Video {
    /// The frames that are on screen at these times, as u8 `[T, H, W, 3]`.
    pub fn frames_at(&mut self, times: &[Duration]) -> Result<Tensor> {
        let indices = times.iter().map(|&time| self.index_at(time)).collect::<Result<Vec<_>>>()?;
        self.frames(&indices)
    }

    /// When a frame appears, counted from the first frame.
    pub fn time_of(&mut self, index: usize) -> Result<Duration> {
        let timestamps = check_indices(&[index], self.frame_count())
            .and_then(|()| Ok(self.reader.timestamp(0)?.zip(self.reader.timestamp(index)?)));
        let unit = self.reader.track.demuxer.time_base();
        let nanoseconds = match self.named(timestamps)? {
            Some((first, own)) if unit.denominator() > 0 => {
                let scaled =
                    (i128::from(own) - i128::from(first)) * i128::from(unit.numerator()) * 1_000_000_000;
                (scaled + i128::from(unit.denominator() / 2)) / i128::from(unit.denominator())
            }
            _ => (index as f64 * 1e9 / self.rate()).round() as i128,
        };
        Ok(Duration::from_nanos(nanoseconds.clamp(0, u64::MAX.into()) as u64))
    }

    /// When the last frame leaves the screen.
    pub fn duration(&mut self) -> Result<Duration> {
        Ok(self.time_of(self.frame_count() - 1)? + Duration::from_secs_f64(1.0 / self.rate()))
    }

    /// The frame that is on screen at `time`.
    pub fn index_at(&mut self, time: Duration) -> Result<usize> {
        let end = self.duration()?;
        ensure!(time < end, bad_sample, "{}: {time:?} is past the end: the video lasts {end:?}", self.origin);
        Ok(self.frames_before(time + Duration::from_nanos(1))?.saturating_sub(1))
    }

    /// The frames that appear from `times.start` up to, but not at, `times.end`.
    pub fn indices_between(&mut self, times: Range<Duration>) -> Result<Range<usize>> {
        Ok(self.frames_before(times.start)?..self.frames_before(times.end)?)
    }

    fn frames_before(&mut self, time: Duration) -> Result<usize> {
        let (mut low, mut high) = (0, self.frame_count());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.time_of(middle)? < time { (middle + 1, high) } else { (low, middle) };
        }
        Ok(low)
    }
}

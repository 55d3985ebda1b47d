//! Frames by time. Times come from the timestamps, never from the average rate.

use std::ops::Range;
use std::time::Duration;

use candle_core::Tensor;

use super::Video;
use crate::error::{Result, ensure};
use crate::media::check_indices;

impl Video {
    /// The frames that are on screen at these times, as u8 `[T, H, W, 3]`.
    ///
    /// Times count from the first frame and come from the file's timestamps, so they hold at a variable rate too.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let mut video = clipwick::Video::open("assets/wave.mp4")?;
    /// let second = Duration::from_secs(1);
    /// assert_eq!(video.frames_at(&[Duration::ZERO, second])?.dims(), [2, 128, 170, 3]);
    ///
    /// // Every frame from the first second to the second.
    /// let span = video.indices_between(second..2 * second)?;
    /// assert_eq!(video.index_at(second)?, span.start);
    /// assert_eq!(video.time_of(span.start)?, second);
    /// assert_eq!(video.stream(span)?.count(), 24);
    /// # Ok::<(), clipwick::Error>(())
    /// ```
    pub fn frames_at(&mut self, times: &[Duration]) -> Result<Tensor> {
        let indices = times
            .iter()
            .map(|&time| self.index_at(time))
            .collect::<Result<Vec<_>>>()?;
        self.frames(&indices)
    }

    /// When a frame appears, counted from the first frame.
    pub fn time_of(&mut self, index: usize) -> Result<Duration> {
        let ticks = self.ticks_to(index);
        let time_base = self.reader.track.demuxer.time_base();
        let nanoseconds = match self
            .named(ticks)?
            .and_then(|ticks| time_base.nanoseconds(ticks))
        {
            Some(nanoseconds) => nanoseconds,
            None => (index as f64 * 1e9 / self.rate()).round() as i128,
        };
        Ok(Duration::from_nanos(
            nanoseconds.clamp(0, u64::MAX.into()) as u64
        ))
    }

    /// When the last frame leaves the screen.
    pub fn duration(&mut self) -> Result<Duration> {
        Ok(self.time_of(self.frame_count() - 1)? + Duration::from_secs_f64(1.0 / self.rate()))
    }

    /// The frame that is on screen at `time`.
    pub fn index_at(&mut self, time: Duration) -> Result<usize> {
        let end = self.duration()?;
        ensure!(
            time < end,
            bad_sample,
            "{}: {time:?} is past the end: the video lasts {end:?}",
            self.origin
        );
        Ok(self
            .frames_before(time + Duration::from_nanos(1))?
            .saturating_sub(1))
    }

    /// The frames that appear from `times.start` up to, but not at, `times.end`.
    pub fn indices_between(&mut self, times: Range<Duration>) -> Result<Range<usize>> {
        Ok(self.frames_before(times.start)?..self.frames_before(times.end)?)
    }

    /// From the first frame to this one, if both have timestamps.
    fn ticks_to(&mut self, index: usize) -> Result<Option<i128>> {
        check_indices(&[index], self.frame_count())?;
        let first = self.reader.timestamp(0)?;
        let own = self.reader.timestamp(index)?;
        Ok(first
            .zip(own)
            .map(|(first, own)| i128::from(own) - i128::from(first)))
    }

    fn frames_before(&mut self, time: Duration) -> Result<usize> {
        let mut low = 0;
        let mut high = self.frame_count();
        while low < high {
            let middle = low.midpoint(high);
            if self.time_of(middle)? < time {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low)
    }
}

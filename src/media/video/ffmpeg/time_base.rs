use ffmpeg_next::Rational;

/// The seconds in one tick of a stream's timestamps.
#[derive(Clone, Copy)]
pub struct TimeBase(pub(super) Rational);

impl TimeBase {
    #[cfg(feature = "image")]
    pub fn per_second(ticks: u16) -> Self {
        Self(Rational(1, ticks.into()))
    }

    /// `None` if the file gives no sense to its timestamps.
    pub fn seconds(self) -> Option<f64> {
        positive(self.0)
    }

    /// Rounded to the nearest.
    pub fn nanoseconds(self, ticks: i128) -> Option<i128> {
        let denominator = i128::from(self.0.denominator());
        let scaled = ticks * i128::from(self.0.numerator()) * 1_000_000_000;
        (denominator > 0).then(|| (scaled + denominator / 2) / denominator)
    }

    #[cfg(feature = "image")]
    pub fn microseconds(self, ticks: i64) -> i64 {
        ffmpeg_next::Rescale::rescale(&ticks, self.0, ffmpeg_next::ffi::AV_TIME_BASE_Q)
    }
}

pub(super) fn positive(ratio: Rational) -> Option<f64> {
    (ratio.numerator() > 0 && ratio.denominator() > 0).then(|| ratio.into())
}

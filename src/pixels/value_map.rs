use fearless_simd::prelude::*;

use super::lanes::{Floats, to_levels};

/// What happens to values after resampling: one affine map for each output channel.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ValueMap {
    pub channels: Vec<ChannelMap>,
    /// Whether resampled values first round to byte levels, as they would in a u8 frame.
    pub rounds: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ChannelMap {
    /// The picture's channel that this one is made from.
    pub source: usize,
    /// The value outside the picture, before the map.
    pub fill: f32,
    pub scale: f32,
    pub offset: f32,
}

impl ValueMap {
    pub fn identity(channels: usize) -> Self {
        let channel = |source| ChannelMap {
            source,
            fill: 0.0,
            scale: 1.0,
            offset: 0.0,
        };
        Self {
            channels: (0..channels).map(channel).collect(),
            rounds: false,
        }
    }

    pub(super) fn has_fill(&self) -> bool {
        self.channels.iter().any(|channel| channel.fill != 0.0)
    }
}

impl ChannelMap {
    pub(super) fn is_identity(&self) -> bool {
        self.scale == 1.0 && self.offset == 0.0
    }

    #[inline(always)]
    pub(super) fn apply<S: Simd>(&self, values: Floats<S>, rounds: bool) -> Floats<S> {
        let values = if rounds {
            to_levels::<S>(values)
        } else {
            values
        };
        values.mul_add(self.scale, self.offset)
    }
}

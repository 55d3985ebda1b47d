use std::borrow::Cow;

use crate::transform::Argument;
use crate::transform::prelude::*;

/// One number for all channels, or one for each.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or a list with one for each channel")]
pub enum PerChannel {
    /// The same for all.
    One(f32),
    /// One for each.
    Each(Cow<'static, [f32]>),
}

impl PerChannel {
    pub(crate) fn as_slice(&self) -> &[f32] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::Each(values) => values,
        }
    }
}

impl Argument<PerChannel> for f32 {
    fn into_parameter(self) -> PerChannel {
        PerChannel::One(self)
    }
}

impl<const N: usize> Argument<PerChannel> for [f32; N] {
    fn into_parameter(self) -> PerChannel {
        PerChannel::Each(self.to_vec().into())
    }
}

impl Argument<Option<PerChannel>> for f32 {
    fn into_parameter(self) -> Option<PerChannel> {
        Some(PerChannel::One(self))
    }
}

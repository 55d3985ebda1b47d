use std::borrow::Cow;

use crate::transform::Argument;
use crate::transform::prelude::*;

/// One number, or a list: one for each channel or axis, or two bounds.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or a list of numbers")]
pub enum Numbers {
    /// A lone number.
    One(f32),
    /// A list.
    Each(Cow<'static, [f32]>),
}

impl Numbers {
    pub(crate) fn as_slice(&self) -> &[f32] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::Each(values) => values,
        }
    }
}

impl Argument<Numbers> for f32 {
    fn into_parameter(self) -> Numbers {
        Numbers::One(self)
    }
}

impl<const N: usize> Argument<Numbers> for [f32; N] {
    fn into_parameter(self) -> Numbers {
        Numbers::Each(self.to_vec().into())
    }
}

impl Argument<Option<Numbers>> for f32 {
    fn into_parameter(self) -> Option<Numbers> {
        Some(Numbers::One(self))
    }
}

impl<const N: usize> Argument<Option<Numbers>> for [f32; N] {
    fn into_parameter(self) -> Option<Numbers> {
        Some(Numbers::Each(self.to_vec().into()))
    }
}

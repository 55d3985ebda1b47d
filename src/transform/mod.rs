//! The steps. Each works in a [`Pipeline`](crate::Pipeline), and directly on a [`Clip`](crate::Clip).

mod argument;
mod audio;
mod declare;
mod formatting;
mod geometry;
mod keyed;
mod numbers;
mod photometric;
mod pose;
mod sampling;
mod step;
mod values;

pub use argument::{Argument, NameMap};
pub use audio::*;
pub(crate) use declare::Declaration;
pub use formatting::*;
pub use geometry::*;
pub use keyed::Keyed;
pub use numbers::Numbers;
pub use photometric::*;
pub use pose::*;
pub use sampling::*;
pub(crate) use step::parameters_by_name;
pub use step::{Step, StepContext};
pub use values::*;

pub use crate::geometry::Sides;

/// The built-in steps, by subject.
pub(crate) const SUBJECTS: &[(&str, &[Declaration])] = &[
    ("Sampling", sampling::DECLARATIONS),
    ("Geometry", geometry::DECLARATIONS),
    ("Values", values::DECLARATIONS),
    ("Colour and policies", photometric::DECLARATIONS),
    ("Audio", audio::DECLARATIONS),
    ("Keypoints", pose::DECLARATIONS),
    ("Formatting", formatting::DECLARATIONS),
];

/// What nearly every step's file needs.
mod prelude {
    pub(crate) use schemars::JsonSchema;
    pub(crate) use serde::{Deserialize, Serialize};

    pub(crate) use super::declare::{
        check_positive_bounds, check_probability, describe, step, steps,
    };
    pub(crate) use super::{Step, StepContext};
    pub(crate) use crate::error::{Result, bail, ensure};
    pub(crate) use crate::geometry::{Rect, Size};
    pub(crate) use crate::random::{Generator, below, chance, uniform};
    pub(crate) use crate::sample::{Outline, Sample};
}

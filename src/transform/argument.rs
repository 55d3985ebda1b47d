//! Short ways to write a step's parameters in Rust.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use schemars::JsonSchema;

use crate::geometry::{Sides, Size};

/// A value that a step's constructor or setter takes for a parameter of type `T`: a `T`, or a
/// shorter way to write one, such as `224` for a square or `0.6..=1.0` for a pair of bounds.
pub trait Argument<T> {
    /// The parameter's value.
    fn into_parameter(self) -> T;
}

impl<T> Argument<T> for T {
    fn into_parameter(self) -> T {
        self
    }
}

macro_rules! arguments {
    ($($(where [$($generics:tt)+])? $from:ty => $to:ty: |$value:ident| $convert:expr;)+) => {$(
        impl $(<$($generics)+>)? Argument<$to> for $from {
            fn into_parameter(self) -> $to {
                let $value = self;
                $convert
            }
        }
    )+};
}

arguments! {
    where [T] T => Option<T>: |value| Some(value);
    where [T] RangeInclusive<T> => [T; 2]: |range| range.into_inner().into();
    where [T, const N: usize] [T; N] => Vec<T>: |values| values.into();
    where [K: Ord, V, const N: usize] [(K, V); N] => BTreeMap<K, V>: |pairs| pairs.into();
    where [const N: usize] [&str; N] => Vec<String>: |names| names.map(str::to_owned).into();
    where [const N: usize] [(&str, &str); N] => NameMap: |pairs| NameMap(pairs.iter().map(|&(a, b)| (a.into(), b.into())).collect());
    &str => String: |text| text.to_owned();
    usize => Size: |side| side.into();
    (usize, usize) => Size: |sides| sides.into();
    usize => Option<Size>: |side| Some(side.into());
    (usize, usize) => Option<Size>: |sides| Some(sides.into());
    usize => Sides: |side| Sides::One(side);
    (usize, usize) => Sides: |sides| Sides::Both(sides.0, sides.1);
    usize => Option<Sides>: |side| Some(Sides::One(side));
    (usize, usize) => Option<Sides>: |sides| Some(Sides::Both(sides.0, sides.1));
}

/// Names paired with names, in order.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, JsonSchema)]
pub struct NameMap(
    #[schemars(with = "BTreeMap<String, String>")] pub(crate) indexmap::IndexMap<String, String>,
);

//! Declaring a step once. Its config keys, defaults, constructor, setters, schema and reference
//! page all derive from that declaration.

use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Step;
use crate::error::{Result, ensure};
use crate::parameters::{Mistake, from_value, keys_of};

/// Declares a step: its required parameters in parentheses, and the others, with defaults, in braces.
macro_rules! step {
    (
        $(#[doc = $doc:literal])+
        $name:ident($($(#[doc = $required_doc:literal])+ $(#[serde $required_serde:tt])? $required:ident: $required_type:ty,)*)
        {$($(#[doc = $optional_doc:literal])+ $(#[serde $optional_serde:tt])? $optional:ident: $optional_type:ty = $default:expr,)*}
    ) => {
        $(#[doc = $doc])+
        #[serde_inline_default::serde_inline_default]
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(#[doc = $required_doc])+ $(#[serde $required_serde])? $required: $required_type,)*
            $($(#[doc = $optional_doc])+ $(#[serde $optional_serde])? #[serde_inline_default($default)] $optional: $optional_type,)*
        }

        #[allow(clippy::new_without_default, reason = "steps with and without required parameters are made alike")]
        impl $name {
            /// The step, with defaults for everything that has one.
            $(#[doc = concat!("\n\n`", stringify!($required), "`:")] $(#[doc = $required_doc])+)*
            pub fn new($($required: impl $crate::transform::Argument<$required_type>),*) -> Self {
                Self { $($required: $required.into_parameter(),)* $($optional: $default,)* }
            }

            $(
                $(#[doc = $optional_doc])+
                #[doc = concat!("\n\nDefault: `", stringify!($default), "`.")]
                #[must_use]
                pub fn $optional(mut self, value: impl $crate::transform::Argument<$optional_type>) -> Self {
                    self.$optional = value.into_parameter();
                    self
                }
            )*
        }
    };
}

/// Fills in [`Step::parameters`] from a step's own serialisation, and [`Step::input_kind`] if one is named.
macro_rules! describe {
    ($(for $kind:ident)?) => {
        fn parameters(&self) -> serde_json::Value {
            serde_json::json!(self)
        }

        $(fn input_kind(&self) -> Option<$crate::sample::InputKind> {
            Some($crate::sample::InputKind::$kind)
        })?
    };
}

/// Lists a folder's steps for configs, with any other names that they answer to.
macro_rules! steps {
    ($($step:ident $(or $($alias:literal),+)?;)+) => {
        pub(super) const DECLARATIONS: &[$crate::transform::Declaration] =
            &[$($crate::transform::Declaration::of::<$step>(stringify!($step), &[$($($alias),+)?])),+];
    };
}

pub(crate) use {describe, step, steps};

type Maker = fn(&Value) -> Result<Arc<dyn Step>, Mistake>;

/// How a config names, documents and makes one kind of step.
#[derive(Clone, Copy)]
pub(crate) struct Declaration {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// A registry makes its users' steps itself.
    pub make: Option<Maker>,
    /// Every key that it takes, in every spelling.
    pub keys: fn() -> &'static [&'static str],
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

impl Declaration {
    pub const fn of<S: Step + DeserializeOwned + JsonSchema>(
        name: &'static str,
        aliases: &'static [&'static str],
    ) -> Self {
        let make: Maker = |parameters| Ok(Arc::new(from_value::<S>(parameters)?));
        Self {
            aliases,
            make: Some(make),
            schema: S::json_schema,
            ..Self::undocumented::<S>(name)
        }
    }

    pub fn built_in(name: &str) -> Option<&'static Self> {
        super::SUBJECTS
            .iter()
            .flat_map(|subject| subject.1)
            .find(|declaration| declaration.name == name)
    }

    /// The default of each key that has one.
    pub fn defaults(&self) -> Map<String, Value> {
        let schema = (self.schema)(&mut SchemaGenerator::default()).to_value();
        let keys = schema["properties"].as_object().into_iter().flatten();
        keys.filter_map(|(key, own)| Some((key.clone(), own.get("default")?.clone())))
            .collect()
    }

    pub const fn undocumented<P: DeserializeOwned>(name: &'static str) -> Self {
        Self {
            name,
            aliases: &[],
            make: None,
            keys: || keys_of::<P>().unwrap_or_default(),
            schema: Value::json_schema,
        }
    }
}

pub(crate) fn check_probability(name: &str, value: f64) -> Result<()> {
    ensure!(
        (0.0..=1.0).contains(&value),
        config,
        "`{name}` is a probability from 0 to 1, but is {value}"
    );
    Ok(())
}

pub(crate) fn check_positive_bounds(name: &str, [low, high]: [f64; 2]) -> Result<()> {
    let is_valid = 0.0 < low && low <= high && high.is_finite();
    ensure!(
        is_valid,
        config,
        "`{name}` must be two bounds above 0, the lower first, but is [{low}, {high}]"
    );
    Ok(())
}

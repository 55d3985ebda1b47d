//! MMAction2, old and new. Its sizes are (width, height), and its resizes never antialias.

mod formatting;
mod geometry;
mod sampling;

use super::super::node::Node;
use super::step::translate_all;
use super::{Dialect, Registry};
use crate::error::Result;

/// What earlier steps of a pipeline have settled.
struct Family {
    dialect: Dialect,
}

type Translation = super::step::Translation<Family>;

pub(super) fn translate(dialect: Dialect, steps: &[Node], registry: &Registry) -> Result<Vec<Node>> {
    let tables = [sampling::STEPS, geometry::STEPS, formatting::STEPS];
    translate_all(steps, "type", &tables, &mut Family { dialect }, registry)
}

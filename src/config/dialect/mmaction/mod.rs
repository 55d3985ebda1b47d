//! MMAction2, old and new. Its sizes are (width, height), and its resizes never antialias.

mod formatting;
mod geometry;
mod pose;
mod sampling;

use super::super::node::Node;
use super::step::{ForeignStep, translate_all};
use super::{Dialect, Registry};
use crate::error::Result;

/// What earlier steps of a pipeline have settled.
struct Family {
    dialect: Dialect,
    has_frames_and_keypoints: bool,
    has_heatmaps: bool,
}

type Translation = super::step::Translation<Family>;

pub(super) fn translate(dialect: Dialect, steps: &[Node], registry: &Registry) -> Result<Vec<Node>> {
    let tables = [sampling::STEPS, geometry::STEPS, pose::STEPS, formatting::STEPS];
    translate_all(
        steps,
        "type",
        &tables,
        &mut Family { dialect, has_frames_and_keypoints: false, has_heatmaps: false },
        registry,
    )
}

/// A step whose native twin has the same name and keys.
fn same(step: &mut ForeignStep, keys: &[&'static str]) -> Result<()> {
    step.emit(step.name, serde_json::json!({}), keys);
    Ok(())
}

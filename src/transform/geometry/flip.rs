use std::collections::BTreeMap;

use crate::transform::prelude::*;

step! {
    /// Mirrors the whole sample, with some probability.
    Flip() {
        /// The probability of mirroring.
        #[serde(alias = "flip_ratio")]
        p: f64 = 0.5,
        /// Which sides change places.
        direction: Direction = Direction::Horizontal,
        /// Classes that become other classes in the mirror, such as "push left" and "push right".
        flip_label_map: BTreeMap<u32, u32> = BTreeMap::new(),
    }
}

/// Which sides a flip exchanges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Left and right.
    Horizontal,
    /// Top and bottom.
    Vertical,
}

impl Step for Flip {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        check_probability("p", self.p)?;
        outline.draws_if(self.p.fract() != 0.0);
        outline.size().map(drop)
    }

    fn apply(&self, sample: &mut Sample, context: &mut Context) -> Result<()> {
        if !chance(context.generator(), self.p) {
            return Ok(());
        }
        for class in sample.label_mut().into_iter().flat_map(|label| label.classes_mut()) {
            *class = *self.flip_label_map.get(class).unwrap_or(class);
        }
        sample.mirror(self.direction == Direction::Horizontal)
    }
}

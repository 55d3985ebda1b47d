use std::collections::BTreeMap;

use crate::skeleton::JointLayout;
use crate::transform::prelude::*;

step! {
    /// Mirrors the whole sample, with some probability.
    Flip() {
        /// The probability of mirroring.
        #[serde(alias = "flip_ratio")]
        p: f64 = 0.5,
        /// Which sides change places.
        direction: FlipDirection = FlipDirection::Horizontal,
        /// Classes that become other classes in the mirror, such as "push left" and "push right".
        flip_label_map: BTreeMap<u32, u32> = BTreeMap::new(),
        /// The joint layout, whose left and right joints change places. The keypoints must have its joints.
        layout: Option<JointLayout> = None,
        /// Instead of `layout`: the left joints. The pairs of a built-in layout stand for that layout.
        left_kp: Vec<usize> = Vec::new(),
        /// Their partners on the right.
        right_kp: Vec<usize> = Vec::new(),
    }
}

/// Which sides a flip exchanges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FlipDirection {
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
        ensure!(
            self.left_kp.len() == self.right_kp.len(),
            config,
            "`left_kp` and `right_kp` must be equally long"
        );
        ensure!(
            self.layout.is_none() || self.left_kp.is_empty(),
            config,
            "takes `layout`, or `left_kp` and `right_kp`, but not both"
        );
        outline.size().map(drop)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        // Before the draw, so that a sample of another skeleton fails every time.
        match &self.layout {
            Some(layout) => sample.expect_joints(layout)?,
            None => {
                if let Some(layout) = JointLayout::with_sides(&self.left_kp, &self.right_kp) {
                    sample
                        .expect_joints(&layout)
                        .map_err(|error| error.at("by `left_kp` and `right_kp`"))?;
                }
            }
        }
        if !chance(context.generator(), self.p) {
            return Ok(());
        }
        for class in sample
            .label_mut()
            .into_iter()
            .flat_map(|label| label.classes_mut())
        {
            *class = *self.flip_label_map.get(class).unwrap_or(class);
        }
        let (left, right) = self
            .layout
            .as_ref()
            .map_or((&self.left_kp[..], &self.right_kp[..]), JointLayout::sides);
        sample.mirror(self.direction == FlipDirection::Horizontal, left, right)
    }
}

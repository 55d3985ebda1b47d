//! Boxes around people or things, which follow crops, resizes and flips.

use candle_core::{Device, Tensor};

use super::Label;
use crate::error::Result;
use crate::geometry::{Rect, Size};

/// The names that a record's boxes get at first. They may be renamed like any field.
pub(super) const TRUE_BOXES: &str = "gt_bboxes";
pub(super) const BOX_LABELS: &str = "gt_labels";
pub(super) const PROPOSED_BOXES: &str = "proposals";
pub(super) const BOX_FIELDS: [&str; 3] = [TRUE_BOXES, BOX_LABELS, PROPOSED_BOXES];

/// A record's boxes, each `[x1, y1, x2, y2]` in shares of the picture's width and height.
///
/// They become the fields `gt_bboxes` and `proposals`, f32 `[n, 4]` in pixels, and `gt_labels`,
/// f32 `[n, classes]`. A batch has a list of each.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Boxes {
    /// The true boxes.
    pub truth: Vec<[f32; 4]>,
    /// What each true box shows, or nothing.
    pub labels: Vec<Label>,
    /// A detector's boxes.
    pub proposals: Option<Vec<[f32; 4]>>,
}

#[derive(Clone, Debug)]
pub(crate) struct PixelBoxes {
    pub boxes: Vec<[f32; 4]>,
    /// False for a detector's boxes.
    pub are_true: bool,
    frame: Size,
}

impl PixelBoxes {
    pub fn new(shares: &[[f32; 4]], frame: Size, are_true: bool) -> Self {
        let mut boxes = Self {
            boxes: shares.to_vec(),
            are_true,
            frame: Size::new(1, 1),
        };
        boxes.resize(frame);
        boxes
    }

    fn map(&mut self, frame: Size, map: impl Fn(usize, f32) -> f32) {
        for own in &mut self.boxes {
            *own = std::array::from_fn(|at| map(at % 2, own[at]));
        }
        self.frame = frame;
    }

    pub fn resize(&mut self, to: Size) {
        let factors = self.frame.factors_to(to);
        self.map(to, |axis, value| value * factors[axis]);
    }

    pub fn crop(&mut self, rect: Rect) {
        let corner = [rect.left, rect.top];
        let sides = [rect.size.width, rect.size.height];
        self.map(rect.size, |axis, value| {
            (value - corner[axis] as f32).clamp(0.0, sides[axis] as f32 - 1.0)
        });
    }

    pub fn mirror(&mut self, horizontally: bool) {
        let (axis, edge) = if horizontally {
            (0, self.frame.width as f32)
        } else {
            (1, self.frame.height as f32)
        };
        for own in &mut self.boxes {
            own.swap(axis, axis + 2);
            own[axis] = edge - own[axis];
            own[axis + 2] = edge - own[axis + 2];
        }
    }

    pub fn to_tensor(&self) -> Result<Tensor> {
        Ok(Tensor::from_slice(
            self.boxes.as_flattened(),
            (self.boxes.len(), 4),
            &Device::Cpu,
        )?)
    }
}

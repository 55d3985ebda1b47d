//! Gaussian blobs and strokes, as PoseC3D draws them. Overlaps keep the larger value.

use std::ops::Range;

use crate::geometry::Size;

pub(crate) struct Painter {
    pub size: Size,
    pub sigma: f32,
}

impl Painter {
    /// The pixels within three sigma of the span between two coordinates.
    fn window(&self, a: f32, b: f32, limit: usize) -> Range<usize> {
        let radius = 3.0 * self.sigma;
        let start = (a.min(b) - radius) as usize;
        let end = ((a.max(b) + radius) as isize)
            .saturating_add(1)
            .clamp(0, limit as isize);
        start..end as usize
    }

    /// Paints `weight` times a Gaussian of the distance to the segment. A point is a segment too.
    pub fn stroke(&self, map: &mut [f32], from: [f32; 2], to: [f32; 2], weight: f32) {
        let along = [to[0] - from[0], to[1] - from[1]];
        let falloff = -0.5 / (self.sigma * self.sigma);
        let per_length = (along[0] * along[0] + along[1] * along[1])
            .max(f32::MIN_POSITIVE)
            .recip();
        for y in self.window(from[1], to[1], self.size.height) {
            for x in self.window(from[0], to[0], self.size.width) {
                let offset = [x as f32 - from[0], y as f32 - from[1]];
                let share =
                    ((offset[0] * along[0] + offset[1] * along[1]) * per_length).clamp(0.0, 1.0);
                let across = offset[0] - share * along[0];
                let down = offset[1] - share * along[1];
                let exponent = (across * across + down * down) * falloff;
                // Below this the value is under 1e-13, and most of a long limb's window is.
                if exponent > -30.0 {
                    let pixel = &mut map[y * self.size.width + x];
                    *pixel = pixel.max(weight * exponent.exp());
                }
            }
        }
    }
}

//! Drawing the figure.

use rand::RngExt;

use super::figure::{Joints, PARENTS};

pub struct Scene {
    pub height: usize,
    pub width: usize,
    sky: [f32; 3],
    ground: [f32; 3],
    clothes: [f32; 3],
}

impl Scene {
    pub fn new(height: usize, width: usize, generator: &mut impl rand::Rng) -> Self {
        let mut near =
            |colour: [f32; 3]| colour.map(|level| level + generator.random_range(-35.0..35.0));
        Self {
            height,
            width,
            sky: near([160.0, 195.0, 220.0]),
            ground: near([110.0, 160.0, 95.0]),
            clothes: near([130.0, 45.0, 60.0]),
        }
    }

    /// An RGB frame, row by row.
    pub fn draw(&self, joints: &Joints) -> Vec<u8> {
        let scale = self.height as f32 / 2.5;
        let horizon = self.height as f32 * 0.78;
        let backdrop = |y: f32| {
            if y < horizon {
                self.sky.map(|level| level + 30.0 * (y / horizon - 0.5))
            } else {
                self.ground
            }
        };
        let mut pixels: Vec<[f32; 3]> = (0..self.height * self.width)
            .map(|at| backdrop((at / self.width) as f32))
            .collect();
        let on_screen = |joint: usize| {
            [
                self.width as f32 / 2.0 + joints[joint][0] * scale,
                self.height as f32 * 0.92 - joints[joint][1] * scale,
            ]
        };
        for (joint, parent) in PARENTS.into_iter().enumerate() {
            self.stroke(
                &mut pixels,
                on_screen(joint),
                on_screen(parent),
                0.05 * scale,
                self.clothes,
            );
        }
        self.stroke(
            &mut pixels,
            on_screen(3),
            on_screen(3),
            0.13 * scale,
            [235.0, 180.0, 130.0],
        );
        pixels
            .into_iter()
            .flatten()
            .map(|level| level as u8)
            .collect()
    }

    fn stroke(
        &self,
        pixels: &mut [[f32; 3]],
        from: [f32; 2],
        to: [f32; 2],
        radius: f32,
        colour: [f32; 3],
    ) {
        let span = |axis: usize, limit: usize| {
            (from[axis].min(to[axis]) - radius - 1.0) as usize
                ..limit.min((from[axis].max(to[axis]) + radius + 2.0) as usize)
        };
        let along = [to[0] - from[0], to[1] - from[1]];
        let length_squared = (along[0] * along[0] + along[1] * along[1]).max(1e-6);
        for (x, y) in span(1, self.height).flat_map(|y| span(0, self.width).map(move |x| (x, y))) {
            let offset = [x as f32 - from[0], y as f32 - from[1]];
            let share =
                ((offset[0] * along[0] + offset[1] * along[1]) / length_squared).clamp(0.0, 1.0);
            let cover = (radius + 0.5
                - (offset[0] - share * along[0]).hypot(offset[1] - share * along[1]))
            .clamp(0.0, 1.0);
            for (level, paint) in pixels[y * self.width + x].iter_mut().zip(colour) {
                *level += cover * (paint - *level);
            }
        }
    }
}

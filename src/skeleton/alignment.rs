//! Moving and turning skeletons in space.

use super::Keypoints;
use crate::error::Result;
use crate::pixels::vectorised;

/// Rows of a linear map on column vectors.
#[derive(Clone, Copy)]
pub(crate) struct Matrix(pub [[f64; 3]; 3]);

impl Matrix {
    pub const IDENTITY: Self = Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);

    /// A right-handed turn about a unit vector.
    pub fn rotation([x, y, z]: [f64; 3], angle: f64) -> Self {
        let (sin, cos) = angle.sin_cos();
        let axis = [x, y, z];
        let cross = [[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]];
        // Rodrigues' formula.
        let entry = |i: usize, j: usize| {
            cos * Self::IDENTITY.0[i][j] + sin * cross[i][j] + (1.0 - cos) * axis[i] * axis[j]
        };
        Self([0, 1, 2].map(|i| [0, 1, 2].map(|j| entry(i, j))))
    }

    /// The turn that lays `vector` along a coordinate axis, or none if that turn is not well defined.
    fn laying(vector: [f64; 3], axis: usize) -> Self {
        let next = (axis + 1) % 3;
        let last = (axis + 2) % 3;
        let mut normal = [0.0; 3];
        normal[next] = vector[last];
        normal[last] = -vector[next];
        if normal[next].abs() + normal[last].abs() < 1e-6 {
            return Self::IDENTITY;
        }
        let length = normal[next].hypot(normal[last]);
        Self::rotation(normal.map(|part| part / length), length.atan2(vector[axis]))
    }

    fn apply(self, vector: [f64; 3]) -> [f64; 3] {
        self.0
            .map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum())
    }

    /// This map, and then `next`.
    pub fn then(self, next: Self) -> Self {
        Self(
            next.0
                .map(|row| [0, 1, 2].map(|j| (0..3).map(|k| row[k] * self.0[k][j]).sum())),
        )
    }
}

/// Which joints of the main actor's first frame define the new axes. Pairs run from, and to.
pub(crate) struct Alignment {
    pub centres: bool,
    pub z_axis: Option<[usize; 2]>,
    pub x_axis: Option<[usize; 2]>,
}

impl Keypoints {
    /// Puts first whichever of the first two people is in more frames, and keeps only those frames.
    pub(crate) fn keep_main_actors_frames(&mut self) -> Result<()> {
        let frames_of = |person: usize| -> Vec<usize> {
            let is_seen = |&frame: &usize| {
                self.pose(person, frame)
                    .iter()
                    .any(|value| value.abs() > 1e-8)
            };
            if person < self.people {
                (0..self.frames).filter(is_seen).collect()
            } else {
                Vec::new()
            }
        };
        let mut people = Vec::from_iter(0..self.people);
        let mut frames = frames_of(0);
        let second = frames_of(1);
        if second.len() > frames.len() {
            people.swap(0, 1);
            frames = second;
        }
        if !frames.is_empty() && (frames.len() < self.frames || people[0] != 0) {
            *self = self.select(&people, &frames)?;
        }
        Ok(())
    }

    /// For keypoints with three coordinates.
    pub(crate) fn align(&mut self, alignment: &Alignment) -> Result<()> {
        self.check_joint_indices(
            alignment
                .z_axis
                .into_iter()
                .chain(alignment.x_axis)
                .flatten(),
        )?;
        let first: &[[f32; 3]] = self.pose(0, 0).as_chunks().0;
        // NTU RGB+D's mid spine, and the last joint of any other layout.
        let centre = if self.joints == 25 {
            1
        } else {
            self.joints - 1
        };
        let origin = if alignment.centres {
            first[centre]
        } else {
            [0.0; 3]
        };
        let moved = |joint: usize, axis: usize| {
            if first[joint] == [0.0; 3] {
                0.0
            } else {
                f64::from(first[joint][axis] - origin[axis])
            }
        };
        let mut turn = Matrix::IDENTITY;
        for (axis, pair) in [(2, alignment.z_axis), (0, alignment.x_axis)] {
            if let Some([from, to]) = pair {
                let direction = [0, 1, 2].map(|axis| moved(to, axis) - moved(from, axis));
                turn = turn.then(Matrix::laying(turn.apply(direction), axis));
            }
        }
        self.transform(origin, turn);
        Ok(())
    }

    /// Subtracts `origin` from three channels and applies `matrix`. Missing joints stay missing.
    pub(crate) fn transform(&mut self, origin: [f32; 3], matrix: Matrix) {
        let [a, b, c] = matrix.0.map(|row| row.map(|entry| entry as f32));
        let joints = self.values.as_chunks_mut::<3>().0;
        vectorised(
            #[inline(always)]
            || {
                for joint in joints {
                    let [x, y, z] = *joint;
                    let presence = f32::from((x != 0.0) | (y != 0.0) | (z != 0.0));
                    let [x, y, z] = [
                        x - origin[0] * presence,
                        y - origin[1] * presence,
                        z - origin[2] * presence,
                    ];
                    *joint = [
                        a[0] * x + a[1] * y + a[2] * z,
                        b[0] * x + b[1] * y + b[2] * z,
                        c[0] * x + c[1] * y + c[2] * z,
                    ];
                }
            },
        );
    }
}

//! The figure's 25 joints, in NTU RGB+D's order, in metres: x to its left, y up, z away from the camera.

use std::f32::consts::{PI, TAU};

use rand::RngExt;

pub type Joints = [[f32; 3]; 25];

/// Each joint's parent.
pub const PARENTS: [usize; 25] = [
    0, 0, 20, 2, 20, 4, 5, 6, 20, 8, 9, 10, 0, 12, 13, 14, 0, 16, 17, 18, 1, 7, 7, 11, 11,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Wave,
    Walk,
    Jump,
    SitDown,
    StandUp,
    RaiseArms,
    LowerArms,
}

impl Action {
    pub const ALL: [Self; 7] = [
        Self::Wave,
        Self::Walk,
        Self::Jump,
        Self::SitDown,
        Self::StandUp,
        Self::RaiseArms,
        Self::LowerArms,
    ];

    pub fn name(self) -> &'static str {
        [
            "wave",
            "walk",
            "jump",
            "sit_down",
            "stand_up",
            "raise_arms",
            "lower_arms",
        ][self as usize]
    }

    /// Whether another action has the same frames, in reverse.
    pub fn differs_only_in_order(self) -> bool {
        self as usize >= Self::SitDown as usize
    }
}

/// One performance of an action.
pub struct Figure {
    action: Action,
    height: f32,
    vigour: f32,
    cycles: f32,
    phase: f32,
    place: f32,
}

impl Figure {
    pub fn new(action: Action, generator: &mut impl rand::Rng) -> Self {
        Self {
            action,
            height: generator.random_range(0.85..1.1),
            vigour: generator.random_range(0.8..1.1),
            cycles: generator.random_range(1.5..2.5),
            phase: generator.random_range(0.0..TAU),
            place: generator.random_range(-0.25..0.25),
        }
    }

    /// The pose at `time`, which runs from 0 to 1.
    pub fn at(&self, time: f32) -> Joints {
        let time = if matches!(self.action, Action::StandUp | Action::LowerArms) {
            1.0 - time
        } else {
            time
        };
        let swing = (TAU * self.cycles * time + self.phase).sin() * self.vigour;
        let progress = time * self.vigour;
        // Angles from straight down, away from the body: each side's upper and lower limb.
        let mut arms = [[0.2, 0.25]; 2];
        let mut legs = [[0.1, 0.05]; 2];
        let mut lift = 0.0;
        let mut drift = 0.0;
        match self.action {
            Action::Wave => arms[1] = [1.9, 2.7 + 0.6 * swing],
            Action::Walk => {
                legs = [[0.45 * swing, 0.3 * swing]; 2];
                arms = [[-0.4 * swing, -0.6 * swing]; 2];
                drift = 0.7 * (time - 0.5);
            }
            Action::Jump => (arms, lift) = ([[0.8, 1.0]; 2], 0.3 * swing.abs()),
            Action::SitDown | Action::StandUp => {
                legs = [[0.1 + 1.3 * progress, 0.05 - 0.5 * progress]; 2]
            }
            Action::RaiseArms | Action::LowerArms => {
                arms = [[0.2 + 2.4 * progress, 0.25 + 2.5 * progress]; 2]
            }
        }

        let mut joints = [[
            self.place + drift,
            0.42 * (legs[0][0].cos() + legs[0][1].cos()) + lift,
            3.0,
        ]; 25];
        let mut extend = |joint: usize, side: f32, angle: f32, length: f32| {
            let [x, y, z] = joints[PARENTS[joint]];
            joints[joint] = [
                x + side * length * angle.sin(),
                y - length * angle.cos(),
                z - 0.1 * length * angle.sin().abs(),
            ];
        };
        for (joint, length) in [(1, 0.28), (20, 0.22), (2, 0.08), (3, 0.15)] {
            extend(joint, 1.0, PI, length);
        }
        for (index, side) in [1.0, -1.0].into_iter().enumerate() {
            let [upper, fore] = arms[index];
            let [thigh, shin] = legs[index];
            let arm = 4 + 4 * index;
            let leg = 12 + 4 * index;
            let hand = 21 + 2 * index;
            let limbs = [
                (arm, 1.5, 0.17),
                (arm + 1, upper, 0.27),
                (arm + 2, fore, 0.24),
                (arm + 3, fore, 0.05),
                (hand, fore, 0.05),
                (hand + 1, fore - 0.8, 0.04),
            ];
            for (joint, angle, length) in limbs.into_iter().chain([
                (leg, 1.5, 0.08),
                (leg + 1, thigh, 0.42),
                (leg + 2, shin, 0.42),
                (leg + 3, 1.4, 0.1),
            ]) {
                extend(joint, side, angle, length);
            }
        }
        joints.map(|[x, y, z]| [x * self.height, y * self.height, z])
    }

    /// The whole performance.
    pub fn poses(&self, frames: usize) -> impl Iterator<Item = Joints> {
        (0..frames).map(move |frame| self.at(frame as f32 / (frames - 1) as f32))
    }
}

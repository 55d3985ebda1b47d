//! What the dimensions of a bare array of keypoints mean.

use crate::error::{Result, ensure};
use crate::skeleton::Keypoints;

/// The array's dimension for each of N, M, T, V and C that it has.
#[derive(Clone, Copy)]
pub(super) struct Axes {
    pub clips: Option<usize>,
    /// M, T, V and C.
    pub within_clip: [Option<usize>; 4],
}

impl Axes {
    pub fn parse(names: &str, shape: &[usize]) -> Result<Self> {
        let names = names.to_uppercase();
        let found @ [clips, people, frames, joints, channels] =
            ['N', 'M', 'T', 'V', 'C'].map(|axis| names.find(axis));
        let is_valid = found.iter().flatten().count() == names.len()
            && clips.is_none_or(|at| at == 0)
            && joints.and(channels).is_some();
        ensure!(
            is_valid && names.len() == shape.len(),
            bad_sample,
            "the axes `{names}` do not suit an array of {shape:?}: each of N (first), M, T, V and C may come once, and V and C must"
        );
        Ok(Self {
            clips,
            within_clip: [people, frames, joints, channels],
        })
    }
}

/// The usual orders of axes that suit a shape.
#[derive(Clone, Copy)]
pub(super) enum Readings {
    One(&'static str),
    /// People and channels may be either way round: two people with three channels, or three with two.
    Two {
        three_channels: &'static str,
        two_channels: &'static str,
    },
}

impl Readings {
    pub fn of(shape: &[usize]) -> Option<Self> {
        let (people_first, channels_first, clip) = match shape {
            [_, _, 2 | 3] => return Some(Self::One("TVC")),
            [_, _, _, _] => ("MTVC", "CTVM", shape),
            [_, clip @ ..] => ("NMTVC", "NCTVM", clip),
            [] => return None,
        };
        match clip {
            [1, _, _, 2 | 3] => Some(Self::One(people_first)),
            [2 | 3, _, _, 1] => Some(Self::One(channels_first)),
            [2, _, _, 3] => Some(Self::Two {
                three_channels: people_first,
                two_channels: channels_first,
            }),
            [3, _, _, 2] => Some(Self::Two {
                three_channels: channels_first,
                two_channels: people_first,
            }),
            _ => None,
        }
    }
}

/// Whether two people with three channels would make no sense as three people with two.
pub(super) fn plainly_has_three_channels(two_people: &Keypoints) -> bool {
    let (joints, _) = two_people.values().as_chunks();
    let (first, second) = joints.split_at(joints.len() / 2);
    let is_absent = |person: &[[f32; 3]]| person.iter().all(|joint| *joint == [0.0; 3]);
    // Read the other way, a lone person would be people whose every y is zero.
    (is_absent(second) && !is_absent(first)) || are_scored_pixels(joints)
}

/// Read the other way, scores would be a third person, tiny beside the others.
fn are_scored_pixels(joints: &[[f32; 3]]) -> bool {
    let is_scored_pixel = |&[x, y, score]: &[f32; 3]| x > 8.0 && y > 8.0 && score > 0.0;
    let has_score = |&[.., score]: &[f32; 3]| score.is_nan() || (0.0..=1.0).contains(&score);
    joints.iter().any(is_scored_pixel) && joints.iter().all(has_score)
}

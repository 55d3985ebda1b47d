use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Channels;
use crate::error::{Error, Result, ensure, suggest};

// Through an alias, serde does not take this for text that is borrowed from its input.
type Name = &'static str;
type Joints = Cow<'static, [usize]>;
/// An outer joint, and its neighbour towards the centre.
pub(super) type Edge = (usize, usize);

/// Which joints a skeleton has and how they connect. In a config it is a name, or a map of `parents`
/// and optionally `left`, `right`, `centre` and `scores`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Written", into = "Written")]
pub struct JointLayout {
    name: Option<Name>,
    /// The other end of each joint's bone. A root is its own parent.
    parents: Joints,
    left: Joints,
    right: Joints,
    pub(super) centre: usize,
    has_scores: bool,
    /// The graph's edges, where they are not the bones.
    edges: Option<&'static [Edge]>,
}

#[rustfmt::skip]
impl JointLayout {
    /// NTU RGB+D's 25 joints: `nturgb+d`.
    pub const NTU: Self = Self::built_in("nturgb+d", NTU_PARENTS, NTU_SIDES, 20, false, Some(&[
        (0, 1), (1, 20), (2, 20), (3, 2), (4, 20), (5, 4), (6, 5), (7, 6), (8, 20), (9, 8), (10, 9), (11, 10), (12, 0),
        (13, 12), (14, 13), (15, 14), (16, 0), (17, 16), (18, 17), (19, 18), (21, 7), (22, 7), (23, 11), (24, 11),
    ]));
    /// The same joints with the graph of the original ST-GCN and MMAction2 0.x: `ntu-rgb+d`.
    pub const NTU_STGCN: Self = Self::built_in("ntu-rgb+d", NTU_PARENTS, NTU_SIDES, 20, false, None);
    /// COCO's 17 joints: `coco`. Its hip bones hang from the nose, as published checkpoints expect.
    pub const COCO: Self = Self::built_in("coco", COCO_PARENTS, COCO_SIDES, 0, true, Some(&[
        (15, 13), (13, 11), (16, 14), (14, 12), (11, 5), (12, 6), (9, 7), (7, 5), (10, 8), (8, 6), (5, 0), (6, 0),
        (1, 0), (3, 1), (2, 0), (4, 2),
    ]));
    /// The same joints with the graph of MMAction2 0.x: `coco-0.x`.
    pub const COCO_STGCN: Self = Self::built_in("coco-0.x", COCO_PARENTS, COCO_SIDES, 0, true, Some(&[
        (15, 13), (13, 11), (16, 14), (14, 12), (11, 12), (5, 11), (6, 12), (5, 6), (7, 5), (8, 6), (9, 7), (10, 8),
        (1, 2), (1, 0), (2, 0), (3, 1), (4, 2), (3, 5), (4, 6),
    ]));
    /// OpenPose's 18 joints: `openpose-18` or `openpose`.
    pub const OPENPOSE_18: Self = Self::built_in(
        "openpose-18", &[0, 0, 1, 2, 3, 1, 5, 6, 2, 8, 9, 5, 11, 12, 0, 0, 14, 15],
        [&[5, 6, 7, 11, 12, 13, 15, 17], &[2, 3, 4, 8, 9, 10, 14, 16]], 1, true, Some(&[
            (4, 3), (3, 2), (7, 6), (6, 5), (13, 12), (12, 11), (10, 9), (9, 8), (11, 5), (8, 2), (5, 1), (2, 1),
            (0, 1), (15, 0), (14, 0), (17, 15), (16, 14),
        ]));
    /// OpenPose's BODY_25: `body-25` or `openpose-25`.
    pub const BODY_25: Self = Self::built_in(
        "body-25", &[1, 1, 1, 2, 3, 1, 5, 6, 1, 8, 9, 10, 8, 12, 13, 0, 0, 15, 16, 14, 19, 14, 11, 22, 11],
        [&[5, 6, 7, 12, 13, 14, 16, 18, 19, 20, 21], &[2, 3, 4, 9, 10, 11, 15, 17, 22, 23, 24]], 1, true, None);
    /// MediaPipe's 21 hand joints: `handmp`.
    pub const HAND: Self = Self::built_in(
        "handmp", &[0, 0, 1, 2, 3, 0, 5, 6, 7, 0, 9, 10, 11, 0, 13, 14, 15, 0, 17, 18, 19], [&[], &[]], 0, true, None);
}

const NTU_PARENTS: &[usize] = &[
    1, 20, 20, 2, 20, 4, 5, 6, 20, 8, 9, 10, 0, 12, 13, 14, 0, 16, 17, 18, 20, 22, 7, 24, 11,
];
const NTU_SIDES: [&[usize]; 2] = [
    &[4, 5, 6, 7, 12, 13, 14, 15, 21, 22],
    &[8, 9, 10, 11, 16, 17, 18, 19, 23, 24],
];
const COCO_PARENTS: &[usize] = &[0, 0, 0, 1, 2, 0, 0, 5, 6, 7, 8, 0, 0, 11, 12, 13, 14];
const COCO_SIDES: [&[usize]; 2] = [&[1, 3, 5, 7, 9, 11, 13, 15], &[2, 4, 6, 8, 10, 12, 14, 16]];
const MAX_JOINTS: usize = 4096;

impl JointLayout {
    const BUILT_IN: [Self; 7] = [
        Self::NTU,
        Self::COCO,
        Self::OPENPOSE_18,
        Self::BODY_25,
        Self::HAND,
        Self::NTU_STGCN,
        Self::COCO_STGCN,
    ];

    const fn built_in(
        name: &'static str,
        parents: &'static [usize],
        [left, right]: [&'static [usize]; 2],
        centre: usize,
        has_scores: bool,
        edges: Option<&'static [Edge]>,
    ) -> Self {
        Self {
            name: Some(name),
            parents: Cow::Borrowed(parents),
            left: Cow::Borrowed(left),
            right: Cow::Borrowed(right),
            centre,
            has_scores,
            edges,
        }
    }

    /// A built-in layout, by its name in configs.
    pub fn named(name: &str) -> Result<Self> {
        let canonical = match name.to_lowercase().replace('_', "-").as_str() {
            "openpose" => "openpose-18".to_owned(),
            "openpose-25" | "body25" => "body-25".to_owned(),
            other => other.to_owned(),
        };
        Self::BUILT_IN
            .into_iter()
            .find(|layout| layout.name == Some(&canonical))
            .ok_or_else(|| {
                Error::config(format_args!(
                    "unknown joint layout `{name}`; {}",
                    suggest(name, Self::BUILT_IN.iter().filter_map(|layout| layout.name))
                ))
            })
    }

    /// A layout of your own: each joint's parent, with a root as its own, and the (left, right) pairs
    /// that a flip exchanges. The graph's centre is the first root.
    pub fn new(parents: &[usize], mirrored: &[(usize, usize)]) -> Result<Self> {
        let (left, right) = mirrored.iter().copied().unzip();
        Own {
            parents: parents.to_vec(),
            left,
            right,
            centre: None,
            scores: false,
        }
        .try_into()
    }

    /// The usual layout for keypoints like these, for drawing them.
    #[cfg(feature = "image")]
    pub(crate) fn guess(joints: usize, channels: Channels) -> Option<Self> {
        let fits = |layout: &Self| layout.joints() == joints;
        let is_flat = matches!(channels, Channels::Xy | Channels::XyScore);
        Self::BUILT_IN
            .into_iter()
            .filter(fits)
            .min_by_key(|layout| layout.has_scores != is_flat)
    }

    /// The built-in layout whose left and right joints are exactly these pairs, either way round.
    pub(crate) fn with_sides(left: &[usize], right: &[usize]) -> Option<Self> {
        let is_given = |(&a, &b): (&usize, &usize)| {
            left.iter()
                .zip(right)
                .any(|(&left, &right)| [left, right] == [a, b] || [left, right] == [b, a])
        };
        let has_these_sides = |layout: &Self| {
            layout.left.len() == left.len() && layout.left.iter().zip(&*layout.right).all(is_given)
        };
        if left.is_empty() {
            None
        } else {
            Self::BUILT_IN.into_iter().find(has_these_sides)
        }
    }

    /// How many joints there are.
    pub fn joints(&self) -> usize {
        self.parents.len()
    }

    /// The other end of each joint's bone.
    pub fn parents(&self) -> &[usize] {
        &self.parents
    }

    /// The left joints, and their partners on the right.
    pub fn sides(&self) -> (&[usize], &[usize]) {
        (&self.left, &self.right)
    }

    /// The graph's edges, as (outer, inner).
    pub fn edges(&self) -> Vec<(usize, usize)> {
        match self.edges {
            Some(edges) => edges.to_vec(),
            None => self
                .parents
                .iter()
                .copied()
                .enumerate()
                .filter(|(joint, parent)| joint != parent)
                .collect(),
        }
    }

    /// What three unlabelled channels are taken for.
    pub(crate) fn third_channel(&self) -> Channels {
        if self.has_scores {
            Channels::XyScore
        } else {
            Channels::Xyz
        }
    }
}

impl fmt::Display for JointLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => write!(f, "the layout `{name}`"),
            None => f.write_str("the layout"),
        }
    }
}

/// The name of a built-in layout, or one of your own.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a layout's name, or a map of `parents` and optionally `left`, `right`, `centre` and `scores`"
)]
enum Written {
    Name(String),
    Own(Own),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Own {
    /// Each joint's parent. A root is its own.
    parents: Vec<usize>,
    /// The joints that a flip exchanges with those of `right`.
    #[serde(default)]
    left: Vec<usize>,
    #[serde(default)]
    right: Vec<usize>,
    /// The graph's centre. If unset, the first root.
    #[serde(default, alias = "center")]
    centre: Option<usize>,
    /// Whether the third channel of a bare array is a score, not depth.
    #[serde(default)]
    scores: bool,
}

impl TryFrom<Own> for JointLayout {
    type Error = Error;

    fn try_from(own: Own) -> Result<Self> {
        let joints = own.parents.len();
        ensure!(
            (1..=MAX_JOINTS).contains(&joints),
            config,
            "a layout has from 1 to {MAX_JOINTS} joints, not {joints}"
        );
        let highest = own
            .parents
            .iter()
            .chain(&own.left)
            .chain(&own.right)
            .chain(&own.centre)
            .max()
            .unwrap_or(&0);
        ensure!(
            *highest < joints,
            config,
            "there is no joint {highest}: the layout has {joints}, numbered from 0"
        );
        ensure!(
            own.left.len() == own.right.len(),
            config,
            "`left` and `right` must be equally long"
        );
        let first_root = (0..joints).find(|&joint| own.parents[joint] == joint);
        let centre = own.centre.or(first_root).unwrap_or(0);
        Ok(Self {
            name: None,
            parents: own.parents.into(),
            left: own.left.into(),
            right: own.right.into(),
            centre,
            has_scores: own.scores,
            edges: None,
        })
    }
}

impl TryFrom<Written> for JointLayout {
    type Error = Error;

    fn try_from(written: Written) -> Result<Self> {
        match written {
            Written::Name(name) => Self::named(&name),
            Written::Own(own) => own.try_into(),
        }
    }
}

impl From<JointLayout> for Written {
    fn from(layout: JointLayout) -> Self {
        let JointLayout {
            parents,
            left,
            right,
            centre,
            has_scores,
            ..
        } = layout;
        let own = Own {
            parents: parents.into(),
            left: left.into(),
            right: right.into(),
            centre: Some(centre),
            scores: has_scores,
        };
        layout
            .name
            .map_or(Self::Own(own), |name| Self::Name(name.to_owned()))
    }
}

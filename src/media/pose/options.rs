use crate::geometry::Size;

/// How pose files are read. In a config these are the keys under `pose:`.
#[derive(
    Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(default, deny_unknown_fields)]
pub struct PoseOptions {
    /// The axes of a bare array, such as `NCTVM` or `TVC`: N clips, M people, T frames, V joints and
    /// C channels. If unset they follow from its shape.
    pub axes: Option<String>,
    /// The size of the pictures, for files that do not say, such as OpenPose's.
    pub frame_size: Option<Size>,
    /// What 2-D coordinates are measured in. If unset, a clip's are shares if all lie from 0 to 1, and
    /// pixels if any is large. Otherwise a step that must know is an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coordinates: Option<Coordinates>,
    /// In a compressed Kinetics pickle, leave out detections whose box has a lower score.
    pub min_box_score: Option<f32>,
}

/// What 2-D coordinates are measured in.
#[derive(
    Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Coordinates {
    /// Pixels, from the top left corner.
    Pixels,
    /// Shares of the picture's width and height: 0 at the top left corner, and 1 at the opposite one.
    Shares,
}

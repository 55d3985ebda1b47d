use crate::geometry::Size;

/// How pose files are read. In a config these are the keys under `pose:`.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PoseOptions {
    /// The axes of a bare array, such as `NCTVM` or `TVC`: N clips, M people, T frames, V joints and
    /// C channels. If unset they follow from its shape.
    pub axes: Option<String>,
    /// The size of the pictures, for files that do not say, such as OpenPose's.
    pub frame_size: Option<Size>,
    /// In a compressed Kinetics pickle, leave out detections whose box has a lower score.
    pub min_box_score: Option<f32>,
}

//! Steps on keypoints.

mod decompress_pose;
mod format_gcn_input;
mod gen_ske_feat;
mod generate_pose_target;
mod heatmaps;
mod joint_to_bone;
mod merge_ske_feat;
mod pad_to;
mod pose_compact;
mod pose_decode;
mod pose_normalize;
mod pre_normalize_2d;
mod pre_normalize_3d;
mod random_rot;
mod random_scale;
mod to_motion;

pub use decompress_pose::DecompressPose;
pub use format_gcn_input::{FormatGCNInput, GcnLayout};
pub use gen_ske_feat::{GenSkeFeat, SkeletonStream};
pub use generate_pose_target::GeneratePoseTarget;
pub use joint_to_bone::JointToBone;
pub use merge_ske_feat::MergeSkeFeat;
pub use pad_to::{Filling, PadTo};
pub use pose_compact::PoseCompact;
pub use pose_decode::PoseDecode;
pub use pose_normalize::PoseNormalize;
pub use pre_normalize_2d::{NormalizedArea, PreNormalize2D};
pub use pre_normalize_3d::PreNormalize3D;
pub use random_rot::RandomRot;
pub use random_scale::RandomScale;
pub use to_motion::ToMotion;

super::prelude::steps! {
    PoseDecode;
    DecompressPose;
    PreNormalize2D;
    PreNormalize3D;
    PoseNormalize;
    RandomRot;
    RandomScale;
    JointToBone;
    ToMotion;
    MergeSkeFeat;
    GenSkeFeat;
    PadTo;
    PoseCompact or "MMCompact";
    GeneratePoseTarget;
    FormatGCNInput;
}

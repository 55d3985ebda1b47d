//! Steps on keypoints.

mod heatmaps;

super::prelude::steps! {
    pose_decode::{PoseDecode};
    decompress_pose::{DecompressPose};
    pre_normalize_2d::{PreNormalize2D, NormalizedArea};
    pre_normalize_3d::{PreNormalize3D};
    pose_normalize::{PoseNormalize};
    random_rot::{RandomRot};
    random_scale::{RandomScale};
    joint_to_bone::{JointToBone};
    to_motion::{ToMotion};
    merge_ske_feat::{MergeSkeFeat};
    gen_ske_feat::{GenSkeFeat, SkeletonStream};
    pad_to::{PadTo, Filling};
    pose_compact::{PoseCompact} or "MMCompact";
    generate_pose_target::{GeneratePoseTarget};
    format_gcn_input::{FormatGCNInput, GcnLayout};
}

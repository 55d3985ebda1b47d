use serde_json::{Value, json};

use super::super::{Dialect, ForeignStep};
use super::{Family, Translation, same};
use crate::error::Result;

pub(super) const STEPS: &[Translation] = &[
    ("UniformSampleFrames", uniform_sample_frames),
    ("UniformSampleDecode", uniform_sample_frames),
    ("MMUniformSampleFrames", |step, family| {
        family.has_frames_and_keypoints = true;
        uniform_sample_frames(step, family)
    }),
    ("MMDecode", |step, _| step.only("io_backend", "disk")),
    ("MMCompact", |step, _| {
        let parameters = json!({"hw_ratio": step.or("hw_ratio", json!(1))?});
        step.emit(
            "PoseCompact",
            parameters,
            &["padding", "threshold", "allow_imgpad"],
        );
        Ok(())
    }),
    ("PoseDecode", |step, _| same(step, &[])),
    ("DecompressPose", |step, _| {
        same(step, &["squeeze", "max_person"])
    }),
    ("PoseCompact", |step, _| {
        same(step, &["padding", "threshold", "hw_ratio", "allow_imgpad"])
    }),
    ("PoseNormalize", |step, _| {
        same(step, &["mean", "min_value", "max_value"])
    }),
    ("RandomRot", |step, _| same(step, &["theta"])),
    ("RandomScale", |step, _| same(step, &["scale"])),
    ("GenSkeFeat", |step, _| {
        same(step, &["dataset", "feats", "axis"])
    }),
    ("MergeSkeFeat", |step, _| {
        same(step, &["feat_list", "target", "axis"])
    }),
    ("PadTo", |step, _| same(step, &["length", "mode"])),
    ("PaddingWithLoop", |step, _| {
        let parameters = json!({"length": step.required::<usize>("clip_len")?, "truncate": true});
        step.emit("PadTo", parameters, &[]);
        step.only("num_clips", 1)
    }),
    ("PreNormalize2D", pre_normalize_2d),
    ("PreNormalize3D", pre_normalize_3d),
    ("JointToBone", |step, _| {
        let parameters = json!({"output_key": step.optional::<String>("target")?});
        step.emit("JointToBone", parameters, &["dataset"]);
        Ok(())
    }),
    ("ToMotion", |step, _| {
        let parameters = json!({"input_key": step.optional::<String>("source")?, "output_key": step.or("target", "motion".to_owned())?});
        step.emit("ToMotion", parameters, &["dataset"]);
        Ok(())
    }),
    ("GeneratePoseTarget", generate_pose_target),
    ("FormatGCNInput", |step, _| {
        same(step, &["input_format", "num_person", "mode"])
    }),
];

/// PYSKL's sampler takes its mode from the split, and always draws a stretch.
pub(super) fn uniform_sample_frames(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
    let parameters = if family.dialect == Dialect::Pyskl || step.name == "UniformSampleDecode" {
        step.ignore(&["test_mode"]);
        let bounds = match step.or("p_interval", json!(1))? {
            Value::Number(both) => json!([both, both]),
            bounds => bounds,
        };
        json!({"p_interval": bounds, "loop_stretch": (step.name == "UniformSampleDecode").then_some(true)})
    } else {
        json!({"test_mode": step.or("test_mode", false)?})
    };
    let name = if step.name.starts_with("MM") {
        step.name
    } else {
        "UniformSampleFrames"
    };
    step.emit(name, parameters, &["clip_len", "num_clips", "seed"]);
    Ok(())
}

fn pre_normalize_2d(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
    let mut parameters = json!({"img_shape": step.or("img_shape", json!([1080, 1920]))?});
    if family.dialect == Dialect::Pyskl {
        parameters["threshold"] = step.or("threshold", 0.01)?.into();
        step.emit("PreNormalize2D", parameters, &["mode"]);
    } else {
        step.emit("PreNormalize2D", parameters, &[]);
    }
    Ok(())
}

fn pre_normalize_3d(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
    let shoulders = if family.dialect == Dialect::Pyskl {
        "align_spine"
    } else {
        "align_shoulder"
    };
    let parameters = json!({"align_shoulder": step.optional::<bool>(shoulders)?});
    step.emit(
        "PreNormalize3D",
        parameters,
        &["zaxis", "xaxis", "align_spine", "align_center"],
    );
    Ok(())
}

fn generate_pose_target(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
    family.has_heatmaps = true;
    let name = if family.has_frames_and_keypoints {
        "heatmap_imgs"
    } else {
        "imgs"
    };
    let keys = [
        "sigma",
        "use_score",
        "with_kp",
        "with_limb",
        "skeletons",
        "double",
        "left_kp",
        "right_kp",
        "left_limb",
        "right_limb",
        "scaling",
    ];
    step.emit(
        "GeneratePoseTarget",
        json!({"name": name, "min_score": (family.dialect == Dialect::Pyskl).then_some(1e-3)}),
        &keys,
    );
    Ok(())
}

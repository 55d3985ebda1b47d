use serde_json::json;

use super::super::{Dialect, ForeignStep};
use super::{Family, Translation};
use crate::error::Result;

pub(super) const STEPS: &[Translation] = &[
    ("DecordInit", open),
    ("PyAVInit", open),
    ("OpenCVInit", open),
    ("DecordDecode", decode),
    ("PyAVDecode", decode),
    ("OpenCVDecode", decode),
    ("RawFrameDecode", |step, _| {
        step.ignore(&["decoding_backend"]);
        step.only("io_backend", "disk")
    }),
    ("SampleAVAFrames", |step, family| {
        let parameters = json!({"test_mode": test_mode(step, family)?});
        step.emit(
            "SampleAVAFrames",
            parameters,
            &["clip_len", "frame_interval"],
        );
        Ok(())
    }),
    ("SampleFrames", sample_frames),
    ("DenseSampleFrames", dense_sample_frames),
    ("UniformSample", uniform_sample),
];

const CLIP_KEYS: [&str; 5] = [
    "clip_len",
    "frame_interval",
    "num_clips",
    "temporal_jitter",
    "out_of_bound_opt",
];

/// The input is opened implicitly.
fn open(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    step.ignore(&["num_threads"]);
    step.only("io_backend", "disk")
}

/// Frames are decoded when they are rendered.
fn decode(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    step.only("io_backend", "disk")?;
    step.ignore(&["multi_thread"]);
    step.only("mode", "accurate")
}

fn sample_frames(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
    let centred_parts = (family.dialect != Dialect::Mmaction2).then_some(true);
    let parameters = json!({"test_mode": test_mode(step, family)?, "centred_parts": centred_parts});
    step.emit(
        "SampleFrames",
        parameters,
        &[
            &CLIP_KEYS[..],
            &["twice_sample", "keep_tail_frames", "target_fps"],
        ]
        .concat(),
    );
    Ok(())
}

fn dense_sample_frames(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    let parameters = json!({"test_mode": step.or("test_mode", false)?});
    step.emit(
        "DenseSampleFrames",
        parameters,
        &[&CLIP_KEYS[..], &["sample_range", "num_sample_positions"]].concat(),
    );
    Ok(())
}

fn uniform_sample(step: &mut ForeignStep, family: &mut Family) -> Result<()> {
    if family.dialect == Dialect::Pyskl {
        return super::pose::uniform_sample_frames(step, family);
    }
    let parameters = json!({"test_mode": step.or("test_mode", false)?});
    step.emit("UniformSample", parameters, &["clip_len", "num_clips"]);
    Ok(())
}

/// MMAction2's samplers are in test mode only when they say so. PYSKL's follow the split.
fn test_mode(step: &mut ForeignStep, family: &Family) -> Result<Option<bool>> {
    Ok(step
        .optional("test_mode")?
        .or((family.dialect != Dialect::Pyskl).then_some(false)))
}

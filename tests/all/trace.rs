//! What `bench --trace` says of each sample.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

fn trace(folder: &Folder, list: &str, arguments: &[&str]) -> Vec<Value> {
    folder.write("list.txt", list);
    folder.write(
        "config.yaml",
        "val: [{type: SampleFrames, clip_len: 1, num_clips: 3}]",
    );
    let done = Command::new(env!("CARGO_BIN_EXE_clipwick"))
        .current_dir(folder.path(""))
        .args([
            "bench",
            "-c",
            "config.yaml",
            "--list",
            "list.txt",
            "--trace",
            "trace",
        ])
        .args(arguments)
        .output()
        .unwrap();
    assert!(done.status.success(), "{done:?}");
    let lines = std::fs::read_to_string(folder.path("trace")).unwrap();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn a_label_is_a_number_a_list_or_null() {
    let folder = Folder::new();
    folder.clip("a.mp4", "");
    assert_eq!(trace(&folder, "a.mp4 7\n", &[])[0]["label"], 7);
    assert_eq!(
        trace(&folder, "a.mp4\n", &[])[0].get("label"),
        Some(&Value::Null)
    );
    let several = trace(
        &folder,
        "a.mp4 1 4\n",
        &["--list-format", "labels", "--class-count", "5"],
    );
    assert_eq!(several[0]["label"], json!([1, 4]));
}

#[test]
fn times_are_the_timestamps_from_the_first_frame() {
    let folder = Folder::new();
    // Frames 0 to 2, and then 24 to 47, of 24 a second.
    folder.clip(
        "gap.mp4",
        "-vf select=lt(n\\,3)+gt(n\\,23) -fps_mode vfr -g 8 -output_ts_offset 5",
    );
    let line = &trace(&folder, "gap.mp4\n", &[])[0];
    let frames: Vec<u32> = serde_json::from_value(line["frames"].clone()).unwrap();
    let times: Vec<f64> = serde_json::from_value(line["times"].clone()).unwrap();
    assert_eq!((frames.len(), times.len()), (3, 3));
    for (frame, time) in frames.into_iter().zip(times) {
        let original = if frame < 3 { frame } else { frame + 21 };
        assert!(
            (time - f64::from(original) / 24.0).abs() < 1e-6,
            "frame {frame} at {time}"
        );
    }
}

#[test]
fn frames_count_from_the_start_of_a_folder() {
    let folder = Folder::new();
    folder.write("clip/.keep", "");
    folder.clip("clip/img_%05d.jpg", "");
    let line = &trace(
        &folder,
        "clip 10 3 0\n",
        &["--list-format", "frames-offset"],
    )[0];
    assert_eq!(line["frames"], json!([10, 11, 12]));
    assert_eq!(line["times"], Value::Null);
}

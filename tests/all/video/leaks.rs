//! These count what the whole process holds, so each runs in a process of its own.

use clipwick::{Video, VideoOptions};

use super::H264;
use crate::support::*;

/// A number from the process's status, such as `Threads`, or `VmRSS` in KiB.
fn status(key: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(key)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[test]
fn ten_thousand_opens_and_seeks_leave_nothing_behind() {
    if ran_alone(&[]) {
        return;
    }
    let folder = Folder::new();
    let [by_headers, by_decoding] = [("a.mp4", H264), ("a.wmv", "")]
        .map(|(name, codec)| folder.clip(name, &format!("-s 32x32 -frames:v 6 -g 2 {codec}")));
    let bad = folder.write("bad.mp4", &std::fs::read(&by_headers).unwrap()[..40]);
    let held_after = |cycles: usize| {
        for cycle in 0..cycles {
            let options = VideoOptions {
                threads: 1 + cycle % 2,
                ..VideoOptions::default()
            };
            let path = if cycle % 5 == 0 {
                &by_decoding
            } else {
                &by_headers
            };
            Video::open_with(path, options)
                .unwrap()
                .frames(&[5])
                .unwrap();
            assert!(Video::open(&bad).is_err());
        }
        (
            status("Threads"),
            std::fs::read_dir("/proc/self/fd").unwrap().count(),
            status("VmRSS"),
        )
    };
    let before = held_after(500);
    let after = held_after(10_000);
    // A thread that has just been joined may still be counted.
    assert!(
        after.0 <= before.0 + 2 && after.1 == before.1,
        "{before:?}, then {after:?}"
    );
    assert!(
        after.2 < before.2 + 5_000,
        "half a KiB leaks in each cycle: {before:?}, then {after:?}"
    );
}

#[test]
fn stepping_through_4k_holds_only_a_few_frames() {
    if ran_alone(&[]) {
        return;
    }
    let folder = Folder::new();
    folder.ffmpeg(&format!(
        "-f lavfi -i color=s=3840x2160 -frames:v 40 {H264} -preset ultrafast a.mp4"
    ));
    let mut video = Video::open(folder.path("a.mp4")).unwrap();
    let mut frames = video.stream(..).unwrap().map(Result::unwrap);
    let before = status("VmHWM");
    assert_eq!(frames.by_ref().count(), 40);
    let frames_held = (status("VmHWM") - before) * 1024 / (3840 * 2160 * 3);
    assert!(frames_held < 8, "{frames_held}");
}

use std::time::Duration;

use clipwick::Video;

use super::H264;
use crate::support::*;

#[test]
fn one_second_at_25_a_second_is_25_frames() {
    let folder = Folder::new();
    for name in [
        "clip.mp4",
        "clip.mkv",
        "clip.ts",
        "clip.avi",
        "clip.h264",
        "clip.mpg",
    ] {
        let codec = if name == "clip.mpg" { "" } else { H264 };
        let start = if name == "clip.avi" { 0 } else { 2 };
        folder.ffmpeg(&format!(
            "-f lavfi -i testsrc2=s=96x64:r=25:d=3 {codec} -g 10 -output_ts_offset {start} {name}"
        ));
        let mut video = Video::open(folder.path(name)).unwrap();
        assert_eq!(video.rate(), 25.0, "{name}");
        assert_eq!(
            video
                .indices_between(Duration::from_secs(1)..Duration::from_secs(2))
                .unwrap(),
            25..50,
            "{name}"
        );
        assert_eq!(
            [0, 39, 40, 2999].map(|time| video.index_at(Duration::from_millis(time)).unwrap()),
            [0, 0, 1, 74],
            "{name}"
        );
        assert_fails(
            video.index_at(Duration::from_secs(3)),
            &[name, "past the end", "3s"],
        );
    }
}

#[test]
fn times_come_from_timestamps_not_from_the_rate() {
    let folder = Folder::new();
    let path = folder.clip(
        "clip.mp4",
        &format!("-vf select=lt(n\\,3)+gt(n\\,23) -fps_mode vfr {H264} -g 8"),
    );
    let mut video = Video::open(path).unwrap();
    assert_eq!(video.time_of(3).unwrap(), Duration::from_secs(1));
    let times = [0.9, 1.0, 1.0 / 24.0].map(Duration::from_secs_f64);
    assert_close(
        &video.frames_at(&times).unwrap(),
        &video.frames(&[2, 3, 1]).unwrap(),
        0.0,
    );
}

#[test]
fn a_stream_covers_its_range_and_may_be_left_early() {
    let mut video = Video::open(asset("walk.mp4")).unwrap();
    let expected = video.frames(&[30, 31, 32]).unwrap();
    assert_eq!(video.stream(5..).unwrap().take(2).count(), 2);
    let frames: Vec<_> = video.stream(30..=32).unwrap().map(Result::unwrap).collect();
    assert_close(
        &clipwick::candle::Tensor::stack(&frames, 0).unwrap(),
        &expected,
        0.0,
    );
    assert_fails(
        video.stream(70..73),
        &["walk.mp4", "frame 72 is past the end"],
    );
}

#[test]
fn target_fps_uses_the_files_own_rate() {
    let folder = Folder::new();
    folder.ffmpeg(&format!(
        "-f lavfi -i testsrc2=s=32x32:r=25:d=10 {H264} clip.mp4"
    ));
    let steps = pipeline(
        "{type: SampleFrames, clip_len: 4, frame_interval: 5, num_clips: 3, target_fps: 30, test_mode: true}",
    );
    let output = steps.run(folder.path("clip.mp4"), 0).unwrap();
    assert_eq!(
        output.frame_indices(),
        [0, 5, 10, 15, 116, 121, 126, 131, 232, 237, 242, 247]
    );
}

#[test]
fn timestamps_give_the_rate_where_the_header_does_not() {
    let folder = Folder::new();
    folder.ffmpeg("-f lavfi -i testsrc2=s=32x32:r=15:d=4 -c:v libvpx -live 1 browser.webm");
    // A browser writes no DefaultDuration. A Void element of the same length takes its place.
    let mut file = std::fs::read(folder.path("browser.webm")).unwrap();
    let at = file
        .windows(4)
        .position(|start| start == [0x23, 0xE3, 0x83, 0x84])
        .unwrap();
    file[at..at + 2].copy_from_slice(&[0xEC, 0x86]);
    assert!((Video::open(file).unwrap().rate() - 15.0).abs() < 0.01);

    // This header counts an empty chunk after each frame.
    folder.clip("clip.mp4", &format!("{H264} -bf 0"));
    folder.ffmpeg("-i clip.mp4 -c copy clip.avi");
    assert_eq!(Video::open(folder.path("clip.avi")).unwrap().rate(), 24.0);
}

#[cfg(all(feature = "image", feature = "cli"))]
#[test]
fn a_packed_file_keeps_the_rate_of_its_source() {
    let folder = Folder::new();
    let uneven = "-vf select=lt(mod(n\\,10)\\,3)+gt(n\\,30) -fps_mode vfr";
    let sources = [
        folder.clip("skips.avi", "-vf select=n-1 -fps_mode vfr -c:v mpeg4"),
        folder.clip("uneven.webm", &format!("{uneven} -c:v libvpx")),
        folder.clip("variable.mov", &format!("{uneven} {H264}")),
        folder.clip("ntsc.mkv", &format!("-r 30000/1001 {H264}")),
        folder.clip("single.mkv", &format!("-frames:v 1 {H264}")),
    ];
    let names = sources
        .each_ref()
        .map(|path| format!("{} 0\n", path.file_name().unwrap().display()));
    folder.write("list.txt", names.concat());
    let mut pack = std::process::Command::new(env!("CARGO_BIN_EXE_clipwick"));
    pack.current_dir(folder.path(""))
        .args(["pack", "--list", "list.txt", "-o", "packed"]);
    assert!(pack.output().unwrap().status.success());

    let copies = std::fs::read_to_string(folder.path("packed/list.txt")).unwrap();
    let copies = Vec::from_iter(
        copies
            .split_whitespace()
            .filter(|word| word.ends_with(".mp4")),
    );
    assert_eq!(copies.len(), sources.len());
    let rate_of = |name: &str| Video::open(folder.path(name)).unwrap().rate();
    for (source, copy) in sources.iter().zip(&copies) {
        assert_eq!(
            rate_of(&format!("packed/{copy}")),
            Video::open(source).unwrap().rate(),
            "{copy}"
        );
    }

    // The tag is copied to a file that it no longer describes.
    folder.ffmpeg(&format!(
        "-itsscale 2 -i packed/{} -c copy slow.mp4",
        copies[0]
    ));
    assert!(rate_of("slow.mp4") < 13.0);
}

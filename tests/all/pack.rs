use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use clipwick::*;

use crate::command::{clipwick, succeed};
use crate::support::*;

fn packed(folder: &Folder, list: &str, options: &PackOptions) -> (Packed, Dataset) {
    let outcome = pack(
        &Dataset::from_list(folder.write("in/list.txt", list)).unwrap(),
        folder.path("out"),
        options,
        |_, _| (),
    )
    .unwrap();
    (
        outcome,
        Dataset::from_list(folder.path("out/list.txt")).unwrap(),
    )
}

fn all_frames(path: &Path) -> candle::Tensor {
    let mut video = Video::open(path).unwrap();
    video
        .frames(&(0..video.frame_count()).collect::<Vec<_>>())
        .unwrap()
}

fn frame_times(path: &Path) -> Vec<f64> {
    let mut video = Video::open(path).unwrap();
    (0..video.frame_count())
        .map(|index| video.time_of(index).unwrap().as_secs_f64())
        .collect()
}

fn path_of(dataset: &Dataset, index: usize) -> std::path::PathBuf {
    dataset
        .record(index)
        .unwrap()
        .input
        .path()
        .unwrap()
        .to_owned()
}

fn contents(folder: &Path) -> BTreeMap<std::ffi::OsString, Vec<u8>> {
    let files = folder
        .read_dir()
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_file());
    files
        .map(|entry| (entry.file_name(), std::fs::read(entry.path()).unwrap()))
        .collect()
}

#[test]
fn frames_timing_colour_and_labels_are_kept() {
    let folder = Folder::new();
    folder.write("in/list.txt", "");
    folder.clip("plain.mp4", "-pix_fmt yuv420p");
    folder.ffmpeg("-i plain.mp4 -c copy -metadata:s:v rotate=90 in/turned.mp4");
    let sources = [
        folder.clip("in/a.mkv", r"-vf select=gt(mod(n\,5)\,1) -vsync vfr -pix_fmt yuv420p"),
        folder.clip("in/a.mp4", "-vf scale=out_color_matrix=bt709:out_range=pc -colorspace bt709 -color_range pc -pix_fmt yuv420p"),
        folder.clip("in/a.avi", "-c:v mpeg4 -bf 2"),
        folder.path("in/turned.mp4"),
    ];
    for (tradeoff, tolerance) in [(Tradeoff::Balanced, 4.0), (Tradeoff::Lossless, 0.0)] {
        let (outcome, dataset) = packed(
            &folder,
            "a.mkv 0\na.mp4 1\na.avi 2\nturned.mp4 3\n",
            &PackOptions {
                tradeoff,
                ..PackOptions::default()
            },
        );
        assert_eq!((outcome.written, outcome.bad.len()), (4, 0));
        for (index, source) in sources.iter().enumerate() {
            let [got, expected] = [&path_of(&dataset, index), source].map(|path| all_frames(path));
            assert_eq!(
                (got.dims(), dataset.record(index).unwrap().label),
                (expected.dims(), Some(Label::Class(index as u32)))
            );
            let (error, _) = errors(&bytes(&got), &bytes(&expected));
            assert!(error <= tolerance, "{source:?} as {tradeoff:?}: {error}");
            let [got, expected] = [&path_of(&dataset, index), source].map(|path| frame_times(path));
            assert!(
                got.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3),
                "{source:?}"
            );
        }
    }
}

#[test]
fn sound_is_kept_on_request() {
    let folder = Folder::new();
    folder.write("in/list.txt", "");
    folder.clip("in/a.mp4", "-f lavfi -i sine=d=2 -pix_fmt yuv420p");
    packed(
        &folder,
        "a.mp4 0",
        &PackOptions {
            sound: true,
            ..PackOptions::default()
        },
    );
    let sound = |path| folder.ffmpeg(&format!("-i {path} -vn -f s16le -"));
    assert!(sound("out/a.mp4") == sound("in/a.mp4"));
}

#[test]
fn folders_and_photos_shrink_and_boxes_stay_right() {
    let folder = Folder::new();
    folder.write("in/frames/.keep", "");
    folder.ffmpeg("-f lavfi -i testsrc2=s=150x100 -frames:v 5 in/frames/%03d.jpg");
    let options = PackOptions {
        short_side: 50,
        ..PackOptions::default()
    };
    assert_eq!(
        all_frames(&path_of(&packed(&folder, "frames 0", &options).1, 0)).dims(),
        [5, 50, 76, 3]
    );

    folder.write("in/boxes.txt", "frames/001.jpg 3 0.1 0.2 0.5 0.6\n");
    succeed(
        &folder,
        "pack --list in/boxes.txt --list-format boxes -o photos --short-side 50",
    );
    let record = Dataset::from_list_with(
        folder.path("photos/list.txt"),
        &ListOptions {
            format: Some(ListFormat::Boxes),
            ..Default::default()
        },
    )
    .unwrap()
    .record(0)
    .unwrap();
    assert_eq!(
        Image::open(record.input.path().unwrap()).unwrap().size(),
        Size::new(50, 75)
    );
    assert_eq!(record.boxes.unwrap().truth, [[0.1, 0.2, 0.5, 0.6]]);
}

#[test]
fn a_rerun_redoes_only_what_changed_and_stays_inside_its_folder() {
    let folder = Folder::new();
    folder.write("in/list.txt", "");
    let outside = folder.clip("a.mp4", "-frames:v 5");
    folder.clip("in/a.mp4", "-frames:v 6");
    let list = format!("a.mp4 0\n../a.mp4 1\n{} 2\n", outside.display());
    let before = std::fs::read(&outside).unwrap();
    let (_, dataset) = packed(&folder, &list, &PackOptions::default());
    assert!((0..3).all(|index| {
        path_of(&dataset, index)
            .canonicalize()
            .unwrap()
            .starts_with(folder.path("out").canonicalize().unwrap())
    }));
    assert_eq!(
        [0, 1, 2].map(|index| all_frames(&path_of(&dataset, index)).dims()[0]),
        [6, 5, 5]
    );
    assert_eq!(std::fs::read(outside).unwrap(), before);

    assert_eq!(packed(&folder, &list, &PackOptions::default()).0.written, 0);
    folder.clip("in/a.mp4", "-frames:v 7");
    assert_eq!(packed(&folder, &list, &PackOptions::default()).0.written, 1);
    let source = Dataset::from_list(folder.path("in/list.txt")).unwrap();
    assert_fails(
        pack(
            &source,
            folder.path("in"),
            &PackOptions::default(),
            |_, _| (),
        ),
        &["in"],
    );
    assert_eq!(all_frames(&folder.path("in/a.mp4")).dims()[0], 7);
}

#[test]
fn the_list_waits_for_every_shard_and_bad_files_are_named() {
    let folder = Folder::new();
    succeed(&folder, "pack --list @assets/list.txt -o out --shard 1/2");
    assert!(!folder.path("out/list.txt").exists());
    succeed(&folder, "pack --list @assets/list.txt -o out --shard 0/2");
    assert_eq!(
        Dataset::from_list(folder.path("out/list.txt"))
            .unwrap()
            .len(),
        3
    );

    folder.write("out/more.txt", "wave.mp4 0\nmissing.mp4 1\n");
    let (status, output, errors) = clipwick(&folder, "pack --list out/more.txt -o again");
    assert!(
        status == 1 && (output + &errors).contains("more.txt line 2"),
        "{errors}"
    );
    assert_eq!(
        Dataset::from_list(folder.path("again/list.txt"))
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_killed_run_ends_with_the_same_files() {
    let folder = Folder::new();
    succeed(&folder, "pack --list @assets/list.txt -o whole");
    for milliseconds in (40..300).step_by(20) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clipwick"));
        command
            .args(["pack", "--list"])
            .arg(asset("list.txt"))
            .arg("-o")
            .arg(folder.path("killed"));
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    succeed(&folder, "pack --list @assets/list.txt -o killed");
    let [whole, killed] = ["whole", "killed"].map(|name| contents(&folder.path(name)));
    assert!(whole.keys().eq(killed.keys()), "{:?}", killed.keys());
    assert!(whole == killed);
}

#[test]
fn the_original_size_is_recorded_and_users_hear_when_to_pack() {
    let folder = Folder::new();
    folder.ffmpeg(
        "-f lavfi -i testsrc2=s=96x64 -frames:v 100 -g 250 -sc_threshold 0 -pix_fmt yuv420p a.mp4",
    );
    folder.write("list.txt", "a.mp4 0\n");
    succeed(&folder, "pack --list list.txt -o out --short-side 32");
    assert_eq!(
        Video::open(folder.path("out/a.mp4"))
            .unwrap()
            .info()
            .unwrap()
            .original_size,
        Some(Size::new(64, 96))
    );

    let steps =
        try_pipeline("val: [{type: SampleFrames, clip_len: 1}, {type: Resize, size: 48}]").unwrap();
    let advice = |list| {
        inspect::packing_advice(
            &Dataset::from_list(folder.path(list)).unwrap(),
            Some(&steps),
            1,
        )
    };
    assert!(matches!(&advice("list.txt")[..], [only] if only.contains("`clipwick pack`")));
    assert!(matches!(&advice("out/list.txt")[..], [only] if only.contains("--short-side 48")));
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_up_ends_the_run_and_leaves_no_part_of_a_file() {
    let folder = Folder::new();
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        "trap '' XFSZ; ulimit -f 8; exec \"$0\" pack --list \"$1\" -o out",
        env!("CARGO_BIN_EXE_clipwick"),
    ]);
    let done = shell
        .arg(asset("list.txt"))
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    let errors = String::from_utf8(done.stderr).unwrap();
    assert!(
        done.status.code() == Some(1) && errors.contains(".mp4: cannot write the file"),
        "{errors}"
    );
    assert!(contents(&folder.path("out")).is_empty());
}

/// If this fails, data that users have packed has lost its record: read the old form too.
#[test]
fn a_stored_record_of_version_1_puts_keypoints_on_the_shrunk_video() {
    let folder = Folder::new();
    let record =
        r#"comment={"clipwick_pack":1,"original_size":[128,192],"stamp":"0123456789abcdef"}"#;
    folder.clip("clip.mp4", &format!("-frames:v 1 -metadata {record}"));
    let poses = r#"{"images": [{"id": 0, "vid_id": "clip"}], "annotations": [{"image_id": 0, "keypoints": [100, 60, 2]}]}"#;
    let steps = pipeline("{type: MMUniformSampleFrames, clip_len: {RGB: 1}}");
    let output = steps.run(folder.write("poses.json", poses), 0).unwrap();
    assert_eq!(floats(output.get("keypoint").unwrap()), [50.0, 30.0, 1.0]);
}

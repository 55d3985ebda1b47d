//! No command loses a file: not to its own output, a signal or a fault of the machine.

use std::process::{Command, Stdio};

use crate::command::{clipwick, succeed};
use crate::support::*;

#[cfg(unix)]
#[test]
fn no_output_replaces_an_input_by_any_spelling() {
    let folder = Folder::new();
    folder.write("data/a.mp4", std::fs::read(asset("wave.mp4")).unwrap());
    folder.write("video.npy", std::fs::read(asset("wave.mp4")).unwrap());
    folder.write("data/frames/.keep", "");
    folder.ffmpeg("-f lavfi -i testsrc2=s=32x32 -frames:v 2 data/frames/%d.png");
    folder.write("list.txt", "data/a.mp4 cat\ndata/frames cat\n");
    folder.write("map.txt", "cat\n");
    folder.write(
        "c.yaml",
        "pipeline: [{type: UniformSample, clip_len: 1}]\ndata: {val: {list: val.txt}}",
    );
    folder.write("val.txt", "data/a.mp4 0\n");
    folder.write(
        "base.py",
        "train_pipeline = [dict(type='SampleFrames', clip_len=1)]",
    );
    folder.write("child.py", "_base_ = 'base.py'");
    std::os::unix::fs::symlink("list.txt", folder.path("link.txt")).unwrap();
    std::os::unix::fs::symlink("data", folder.path("alias")).unwrap();
    std::fs::hard_link(folder.path("list.txt"), folder.path("twin.txt")).unwrap();

    let before = folder.contents("");
    let list = "--list list.txt --classes map.txt";
    let mut commands = Vec::new();
    for output in [
        "list.txt",
        "data/../link.txt",
        "twin.txt",
        "map.txt",
        "alias/a.mp4",
        "alias/frames/2.png",
        "./c.yaml",
        "val.txt",
    ] {
        commands.push(format!("check {list} -c c.yaml -o {output}"));
        commands.push(format!(
            "bench {list} -c c.yaml --samples 1 --trace {output}"
        ));
    }
    commands.extend(
        [
            "frames video.npy --indices 0 -o ./video.npy",
            "run -c c.yaml video.npy -o alias/../video.npy",
            "preview -c c.yaml data/frames -o alias/frames/1.png",
            "convert -c c.yaml -o c.yaml",
            "convert -c child.py -o base.py",
        ]
        .map(String::from),
    );
    for command in commands {
        let (status, _, errors) = clipwick(&folder, &command);
        assert!(
            status == 1 && errors.contains("the output would replace"),
            "{command}: {errors}"
        );
    }
    assert!(folder.contents("") == before);
    for _ in 0..2 {
        succeed(
            &folder,
            "preview -c c.yaml data/frames -o data/frames/sheet.png",
        );
    }
}

#[test]
fn a_check_under_the_wrong_root_keeps_the_last_clean_list() {
    let folder = Folder::new();
    folder.write("clean.txt", "kept");
    assert_eq!(
        clipwick(
            &folder,
            "check --list @assets/list.txt --root . -o clean.txt"
        )
        .0,
        1
    );
    assert_eq!(std::fs::read(folder.path("clean.txt")).unwrap(), b"kept");
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_sigterm_leave_no_unfinished_file() {
    let folder = Folder::new();
    folder
        .ffmpeg("-f lavfi -i testsrc2=s=320x256:d=20 -preset ultrafast -pix_fmt yuv420p long.mp4");
    folder.write("list.txt", "long.mp4 0\n");
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clipwick"));
        command
            .current_dir(folder.path(""))
            .args(["pack", "--list", "list.txt", "-o", "out"]);
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        while !folder
            .contents("out")
            .keys()
            .any(|file| file.extension().is_some_and(|own| own == "part"))
        {
            assert!(
                child.try_wait().unwrap().is_none(),
                "it ended before it could be stopped"
            );
            std::thread::yield_now();
        }
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert!(folder.contents("out").is_empty());
    }
}

#[cfg(unix)]
#[test]
fn too_many_open_files_make_no_sample_bad() {
    let folder = Folder::new();
    let lines = ["wave.mp4", "wave.jpg", "wave.skeleton"]
        .map(|name| format!("{} 0\n", asset(name).display()));
    folder.write("list.txt", lines.concat().repeat(20));
    let mut stopped = 0;
    for limit in [6, 7, 8, 10, 14] {
        let script = format!("ulimit -n {limit}; exec \"$0\" check --list list.txt --workers 32");
        let mut shell = Command::new("sh");
        let done = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_clipwick")])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        let errors = String::from_utf8(done.stderr).unwrap();
        assert!(
            done.status.success()
                || (done.stdout.is_empty() && errors.contains("Too many open files")),
            "{errors}"
        );
        stopped += usize::from(!done.status.success());
    }
    assert!(stopped > 0);
}

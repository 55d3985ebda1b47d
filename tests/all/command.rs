use std::process::Command;

use clipwick::candle::{self, Device, Tensor};
use clipwick::{Config, Split, Video};
use serde_json::Value;

use crate::support::*;

/// Runs the command in `folder`, and gives its status, output and errors. `@name` stands for a file of the project.
pub fn clipwick(folder: &Folder, arguments: &str) -> (i32, String, String) {
    let arguments = arguments
        .split_whitespace()
        .map(|word| word.replace('@', concat!(env!("CARGO_MANIFEST_DIR"), "/")));
    let done = Command::new(env!("CARGO_BIN_EXE_clipwick"))
        .current_dir(folder.path(""))
        .args(arguments)
        .output()
        .unwrap();
    (
        done.status.code().unwrap(),
        String::from_utf8(done.stdout).unwrap(),
        String::from_utf8(done.stderr).unwrap(),
    )
}

#[track_caller]
pub fn succeed(folder: &Folder, arguments: &str) -> String {
    let (status, output, errors) = clipwick(folder, arguments);
    assert_eq!(status, 0, "{errors}");
    output
}

#[test]
fn probe_and_frames() {
    let folder = Folder::new();
    let facts: Value =
        serde_json::from_str(&succeed(&folder, "probe @assets/wave.mp4 --json")).unwrap();
    assert_eq!(
        [
            &facts["frames"],
            &facts["width"],
            &facts["height"],
            &facts["key_frames"]
        ],
        [72, 170, 128, 3]
    );

    let expected = Video::open(asset("wave.mp4"))
        .unwrap()
        .frames(&[48, 0, 48])
        .unwrap();
    for request in ["--indices 48,0,48", "--times 2,0,2.01"] {
        succeed(
            &folder,
            &format!("frames @assets/wave.mp4 {request} -o out.npy"),
        );
        assert_close(
            &Tensor::read_npy(folder.path("out.npy")).unwrap(),
            &expected,
            0.0,
        );
    }
}

#[test]
fn run_writes_what_the_library_gives_in_each_format() {
    let folder = Folder::new();
    let steps = Config::load(asset("../configs/clip.yaml"))
        .unwrap()
        .pipeline(Split::Train)
        .unwrap();
    let expected = steps.run(asset("jump.mp4"), 9).unwrap();
    for name in ["a.npy", "a.npz", "a.safetensors"] {
        succeed(
            &folder,
            &format!("run -c @configs/clip.yaml @assets/jump.mp4 --seed 9 --label 2 -o {name}"),
        );
    }
    let npz = Tensor::read_npz_by_name(folder.path("a.npz"), &["frames", "label"]).unwrap();
    let safetensors =
        candle::safetensors::load(folder.path("a.safetensors"), &Device::Cpu).unwrap();
    for got in [
        &Tensor::read_npy(folder.path("a.npy")).unwrap(),
        &npz[0],
        &safetensors["frames"],
    ] {
        assert_close(got, expected.input(), 0.0);
    }
    assert_eq!(
        [floats(&npz[1]), floats(&safetensors["label"])],
        [[2.0], [2.0]]
    );
}

#[test]
fn bench_traces_the_same_samples_for_any_number_of_workers() {
    let folder = Folder::new();
    let trace = |workers| {
        succeed(
            &folder,
            &format!(
                "bench -c @configs/clip.yaml --list @assets/list.txt --samples 14 --workers {workers} --trace trace"
            ),
        );
        std::fs::read_to_string(folder.path("trace")).unwrap()
    };
    assert_eq!(trace(1), trace(3));
    let lines: Vec<Value> = trace(1)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(lines.len(), 14);
    assert!(
        lines[3]["path"].as_str().unwrap().ends_with("wave.mp4")
            && lines[3]["checksum"] != lines[0]["checksum"]
    );
    assert_eq!(lines[3]["shape"], serde_json::json!([1, 3, 16, 224, 224]));
}

#[test]
fn bad_input_is_one_line_and_leaves_no_output() {
    let folder = Folder::new();
    folder.write("list.txt", "\ngone\u{1b}[2J.mp4 0\n");
    folder.write("out.npy", "kept");
    for (arguments, expected) in [
        (
            "frames @assets/wave.mp4 --indices 72 -o out.npy",
            "wave.mp4: frame 72 is past the end",
        ),
        (
            "frames @assets/wave.mp4 --indices 1 -o out.png",
            "out.png: the output's name must end in .npy",
        ),
        (
            "frames @assets/wave.mp4 --indices 1 -o none/out.npy",
            "none/out.npy: cannot write the file",
        ),
        (
            "run -c none.yaml @assets/wave.mp4 -o out.npy",
            "none.yaml: no such file",
        ),
        (
            "bench -c @configs/clip.yaml --list list.txt --trace trace",
            "list.txt line 2: gone\\u{1b}[2J.mp4: no such file",
        ),
    ] {
        let (status, _, errors) = clipwick(&folder, arguments);
        assert!(
            status == 1
                && errors.starts_with("error: ")
                && errors.contains(expected)
                && errors.lines().count() == 1,
            "{errors}"
        );
    }
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
    assert_eq!(std::fs::read(folder.path("out.npy")).unwrap(), b"kept");
    assert_eq!(
        clipwick(&folder, "frames @assets/wave.mp4 --indices x -o out.npy").0,
        2
    );
}

#[test]
fn check_reports_bad_samples_and_writes_the_rest() {
    let folder = Folder::new();
    folder.clip("good.mp4", "");
    folder.write("empty.mp4", "");
    folder.write("list.txt", "empty.mp4 0\ngood.mp4 1\n");
    let (status, output, _) = clipwick(&folder, "check --list list.txt --json -o clean.txt");
    let report: Value = serde_json::from_str(&output).unwrap();
    assert_eq!(
        [
            &report["bad"][0]["line"],
            &report["frames"]["median"],
            &status.into()
        ],
        [1, 48, 1]
    );
    assert_eq!(
        std::fs::read_to_string(folder.path("clean.txt")).unwrap(),
        "good.mp4 1\n"
    );
}

#[test]
fn a_closed_pipe_changes_neither_the_status_nor_the_files() {
    let folder = Folder::new();
    folder.write(
        "list.txt",
        format!("gone.mp4 0\n{} 1\n", asset("wave.mp4").display()),
    );
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_clipwick"));
    command
        .current_dir(folder.path(""))
        .args(["check", "--list", "list.txt", "-o", "clean.txt"]);
    let done = command.stdout(writer).output().unwrap();
    assert_eq!(
        (done.status.code(), &done.stderr[..]),
        (Some(1), &b"error: 1 of 2 samples are bad\n"[..])
    );
    assert!(
        std::fs::read_to_string(folder.path("clean.txt"))
            .unwrap()
            .ends_with("wave.mp4 1\n")
    );
}

#[test]
fn names_and_labels_stay_text() {
    let folder = Folder::new();
    let odd = "\u{1b}[2J\u{9b}\u{202e}\"";
    folder.write("=1+1.jpg", std::fs::read(asset("wave.jpg")).unwrap());
    let quoted = odd.replace('"', "\"\"");
    folder.write(
        "list.csv",
        format!("path,label\n=1+1.jpg,\"{quoted}a\"\n\"{quoted}.jpg\",b\n"),
    );
    let [text, json] = ["-o clean.csv", "--json"]
        .map(|rest| clipwick(&folder, &format!("check --list list.csv {rest}")).1);
    assert!(
        [&text, &json]
            .iter()
            .all(|output| output.is_ascii() && !output.contains('\u{1b}')),
        "{text}{json}"
    );
    assert_eq!(
        serde_json::from_str::<Value>(&json).unwrap()["bad"][0]["path"],
        format!("{odd}.jpg")
    );
    assert_eq!(
        std::fs::read_to_string(folder.path("clean.csv")).unwrap(),
        format!("path,label,label_id\n./=1+1.jpg,\"{quoted}a\",0\n")
    );
    succeed(&folder, "check --list clean.csv");
}

#[test]
fn completions_offer_the_commands_and_their_flags() {
    let script = succeed(&Folder::new(), "completions bash");
    assert!(script.contains("preview") && script.contains("--short-side"));
}

#[test]
fn the_step_reference_and_the_schema_are_current() {
    for (flag, name) in [
        ("--reference", "steps.md"),
        ("--schema", "config.schema.json"),
    ] {
        let is_current = succeed(&Folder::new(), &format!("steps {flag}"))
            == std::fs::read_to_string(asset("../docs").join(name)).unwrap();
        assert!(is_current, "run `cargo run -- steps {flag} > docs/{name}`");
    }
}

#[test]
fn explain_convert_and_preview() {
    let folder = Folder::new();
    succeed(
        &folder,
        "convert -c tsn --set train.0.num_clips=3 -o mine.yaml",
    );
    assert!(
        succeed(&folder, "explain -c mine.yaml --split train").contains("f32 [3, 3, 224, 224]")
    );
    succeed(
        &folder,
        "preview -c mine.yaml @assets/wave.mp4 --draws 2 -o sheet.png",
    );
    let size = clipwick::Image::open(folder.path("sheet.png"))
        .unwrap()
        .size();
    assert!(size.width > size.height && size.height > 200, "{size:?}");
}

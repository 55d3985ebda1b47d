//! People remove their originals, so pack may lose nothing.

use std::time::{Duration, UNIX_EPOCH};

use clipwick::*;

use crate::command::{clipwick, succeed};
use crate::support::*;

/// Short clips that differ, all with one time of last change.
fn with_clips(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for (index, name) in names.iter().enumerate() {
        folder.write(name, "");
        let path = folder.clip(
            name,
            &format!("-frames:v 3 -vf hue=h={index}0 -pix_fmt yuv420p"),
        );
        set_time(&path);
    }
    folder
}

fn set_time(path: &std::path::Path) {
    let file = std::fs::File::options().write(true).open(path).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(1_000_000_000))
        .unwrap();
}

#[track_caller]
fn assert_changes_nothing(folder: &Folder, arguments: &str, cause: &str) {
    let before = folder.contents("");
    let (status, _, errors) = clipwick(folder, arguments);
    assert!(status == 1 && errors.contains(cause), "{errors}");
    assert!(folder.contents("") == before, "{arguments} changed files");
}

fn list(folder: &Folder) -> String {
    std::fs::read_to_string(folder.path("out/list.txt")).unwrap()
}

#[test]
fn copies_outlive_their_sources() {
    let folder = with_clips(&["src/a.mp4", "src/b.mp4", "src/c.jpg.mp4"]);
    folder.write("src/c.jpg", std::fs::read(asset("wave.jpg")).unwrap());
    folder.write("l.txt", "src/a.mp4 0\nsrc/b.mp4 1\nsrc/c.jpg 2\n");
    succeed(&folder, "pack --list l.txt -o out");
    assert_changes_nothing(&folder, "pack --list l.txt --root src -o out", "--root");

    let before = folder.contents("out");
    std::fs::remove_file(folder.path("src/c.jpg")).unwrap();
    folder.write("src/b.mp4", "no longer a video");
    let (status, output, _) = clipwick(&folder, "pack --list l.txt -o out");
    assert!(
        status == 1 && output.contains("1 already done, 2 bad"),
        "{output}"
    );
    assert!(
        before
            .iter()
            .all(|(file, bytes)| file.starts_with(folder.path("out/.pack"))
                || std::fs::read(file).unwrap() == *bytes)
    );

    folder.write("src/a.mp4", "nor is this");
    assert_changes_nothing(
        &folder,
        "pack --list l.txt -o out",
        "3 files could not be packed",
    );
}

#[test]
fn another_list_is_refused_whatever_its_names() {
    // Uncompressed, the first two have the same name, length and time.
    let folder = with_clips(&[
        "train/cat/1.y4m",
        "val/cat/1.y4m",
        "test/cat/2.y4m",
        "train/cat/3.y4m",
    ]);
    folder.write("one.txt", "train/cat/1.y4m 0\n");
    succeed(&folder, "pack --list one.txt -o out");
    assert_changes_nothing(
        &folder,
        "pack --list val -o out",
        "is not known to be a copy of val/cat/1.y4m",
    );
    assert_changes_nothing(&folder, "pack --list test -o out", "is of another list");
    folder.write("relabelled.txt", "train/cat/1.y4m 5\n");
    assert_changes_nothing(
        &folder,
        "pack --list relabelled.txt -o out",
        "is of another list",
    );

    succeed(&folder, "pack --list train -o out");
    std::fs::remove_file(folder.path("train/cat/3.y4m")).unwrap();
    assert_changes_nothing(&folder, "pack --list train -o out", "lacks 3.mp4");
}

#[test]
fn a_list_may_grow_and_shrink_and_copies_keep_their_names() {
    let folder = with_clips(&["src/x/a.mp4", "src/y/b.mp4"]);
    for (lines, done, expected) in [
        ("src/x/a.mp4 0\n", "1 written", "a.mp4 0\n"),
        (
            "src/x/a.mp4 2\nsrc/y/b.mp4 1\n",
            "1 written, 1 already",
            "a.mp4 2\ny/b.mp4 1\n",
        ),
        ("src/y/b.mp4 1\n", "0 written", "y/b.mp4 1\n"),
    ] {
        folder.write("l.txt", lines);
        assert!(succeed(&folder, "pack --list l.txt -o out").contains(done));
        assert_eq!(list(&folder), expected);
    }
    assert!(folder.path("out/a.mp4").exists());
}

#[test]
fn the_users_own_files_stay() {
    let folder = with_clips(&["src/a.mp4", "src/b.mp4"]);
    folder.write("src/l.csv", "path,label\na.mp4,0\n");
    folder.write("out/a.mp4.part", "a download");
    succeed(&folder, "pack --list src/l.csv -o out");
    assert!(folder.path("out/a.mp4.part").exists());
    folder.write("src/l.csv", "path,label\na.mp4,0\nb.mp4,1\n");
    for (name, text) in [
        ("b.mp4", "mine"),
        ("list.csv", "mine"),
        ("list.txt", "mine.mp4 3\n"),
    ] {
        let file = folder.write(&format!("out/{name}"), text);
        assert_changes_nothing(&folder, "pack --list src/l.csv -o out", name);
        std::fs::remove_file(file).unwrap();
    }
}

#[test]
fn a_second_pack_of_a_shard_is_refused() {
    let folder = with_clips(&["set/cat/a.mp4"]);
    let dataset = Dataset::from_list(folder.path("set")).unwrap();
    let while_running =
        |_, _| assert_changes_nothing(&folder, "pack --list set -o out", "another pack");
    assert_eq!(
        pack(
            &dataset,
            folder.path("out"),
            &PackOptions::default(),
            while_running
        )
        .unwrap()
        .written,
        1
    );
}

/// If this fails, folders that users have packed no longer count as done.
#[test]
fn a_folder_packed_by_the_first_release_counts_as_done() {
    let folder = Folder::new();
    set_time(&folder.write("a.mp4", std::fs::read(asset("wave.mp4")).unwrap()));
    folder.write("l.txt", "a.mp4 4\n");
    folder.write(
        "out/.pack/shard-0-of-1.json",
        r#"{"version":1,"plan_stamp":"0","bad_jobs":[]}"#,
    );
    folder.write("out/list.txt", "a.mp4 4\n");
    let record =
        r#"comment={"clipwick_pack":1,"original_size":[128,170],"stamp":"8d5c636bb6811271"}"#;
    folder.clip("out/a.mp4", &format!("-frames:v 1 -metadata {record}"));
    assert_changes_nothing(
        &folder,
        "pack --list l.txt -o out --short-side 64",
        "not known to be a copy",
    );
    assert!(succeed(&folder, "pack --list l.txt -o out").contains("0 written, 1 already done"));
}

#[test]
fn a_packed_list_is_plain_and_keeps_names_and_columns() {
    let folder = with_clips(&["a.mp4", "b.mp4"]);
    folder.write(
        "t.csv",
        "path,label,split,note\na.mp4,emu,train,hello\ngone.mp4,cat,train,\nb.mp4,ant,val,\n",
    );
    assert_eq!(clipwick(&folder, "pack --list t.csv -o out").0, 1);
    assert_eq!(list(&folder), "a.mp4 1\nb.mp4 2\n");
    assert!(
        std::fs::read_to_string(folder.path("out/list.csv"))
            .unwrap()
            .contains("a.mp4,emu,train,hello")
    );
    // As under a config that was written for folders of frames.
    let options = ListOptions {
        part: Some("val".into()),
        format: Some(ListFormat::Frames),
        ..Default::default()
    };
    let val = Dataset::from_list_with(folder.path("out/list.txt"), &options).unwrap();
    assert_eq!(val.record(0).unwrap().label, Some(Label::Class(2)));
    assert!(val.classes().unwrap().names().eq(["cat", "emu", "ant"]));
}

#[test]
fn a_packed_still_gif_reads_as_an_image_and_as_a_video() {
    let folder = Folder::new();
    folder.write(
        "set/cat/a.gif",
        std::fs::read(fixture("images/palette.gif")).unwrap(),
    );
    succeed(&folder, "pack --list set -o out");
    succeed(&folder, "check --list out/list.txt -c imagenet");
    succeed(&folder, "check --list out/list.txt -c tsn");
}

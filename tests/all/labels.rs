//! No label changes, and no sample vanishes, without a word.

use clipwick::*;

use crate::support::*;

fn classes(dataset: Result<Dataset>) -> Vec<u32> {
    let dataset = dataset.unwrap();
    (0..dataset.len())
        .map(|index| dataset.record(index).unwrap().label.unwrap().classes()[0])
        .collect()
}

fn names(dataset: Result<Dataset>) -> Vec<String> {
    let dataset = dataset.unwrap();
    let name = |record: Record| {
        record
            .input
            .path()
            .unwrap()
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned()
    };
    (0..dataset.len())
        .map(|index| name(dataset.record(index).unwrap()))
        .collect()
}

fn with_files(names: &str) -> Folder {
    let folder = Folder::new();
    for name in names.split_whitespace() {
        folder.write(name, "x");
    }
    folder
}

fn options(json: serde_json::Value) -> ListOptions {
    serde_json::from_value(json).unwrap()
}

#[test]
fn splits_side_by_side_share_the_training_splits_numbering() {
    for [train, val, test] in [
        ["train", "val", "test"],
        ["k400_Training", "k400_Validation", "k400_Testing"],
        ["train/videos", "valid/videos", "test/videos"],
        ["train_256", "val_small", "test-public"],
    ] {
        let folder = with_files(&format!(
            "{train}/cat/1.mp4 {train}/dog/1.mp4 {train}/emu/1.mp4 {val}/bee/1.mp4 {val}/Emu/1.mp4 \
             {test}/ant/1.mp4 {test}/dog/1.mp4 train.py"
        ));
        let [train, val, test] =
            [train, val, test].map(|name| Dataset::from_list(folder.path(name)).unwrap());
        assert!(
            train
                .classes()
                .unwrap()
                .names()
                .eq(["cat", "dog", "emu", "ant", "bee"])
        );
        assert_eq!(
            classes(Dataset::concatenate(vec![train, val, test])),
            [0, 1, 2, 2, 4, 3, 1]
        );
    }
}

#[test]
fn tables_side_by_side_share_it_too() {
    let folder = with_files("test/emu/1.mp4");
    let val = folder.write("val.csv", "path,label\nc.mp4,emu\n");
    folder.write("train.csv", "path,label\na.mp4,emu\nb.mp4,cat\n");
    assert_eq!(classes(Dataset::from_list(&val)), [1]);
    assert_eq!(classes(Dataset::from_list(folder.path("test"))), [1]);
    let numbering = Dataset::from_list(&val)
        .unwrap()
        .classes()
        .unwrap()
        .numbering()
        .to_string();
    assert!(numbering.ends_with("train.csv"), "{numbering}");

    folder.write(
        "train.csv",
        "path,label,label_id\na.mp4,emu,7\nb.mp4,cat,3\n",
    );
    assert_eq!(classes(Dataset::from_list(&val)), [7]);
    folder.write("train.csv", "path,label\na.mp4,\"emu\nb.mp4,cat\n");
    assert_fails(Dataset::from_list(&val), &["train.csv line 2", "--classes"]);
}

#[test]
fn a_class_is_the_same_with_its_accents_stored_apart() {
    let folder =
        with_files("train/abseil/1.mp4 train/\u{e9}p\u{e9}e/1.mp4 val/e\u{301}pe\u{301}e/1.mp4");
    assert_eq!(classes(Dataset::from_list(folder.path("val"))), [1]);
}

#[test]
fn a_test_folder_without_classes_adds_none() {
    let folder = with_files("train/cat/1.mp4 train/dog/1.mp4 test/unlabelled/1.mp4");
    assert_eq!(
        Dataset::from_list(folder.path("train"))
            .unwrap()
            .classes()
            .unwrap()
            .class_count(),
        2
    );
    assert_eq!(classes(Dataset::from_list(folder.path("test"))), [2]);
    assert_fails(Dataset::from_list(folder.path("")), &["named like splits"]);
}

#[test]
fn the_parts_of_a_table_share_it() {
    let folder = Folder::new();
    let table = folder.write(
        "all.csv",
        "path,label,split\na,ant,val\nb,emu,Train\nc,cat,train\nd,emu,val\ne,,test\n",
    );
    let part =
        |name: &str| Dataset::from_list_with(&table, &options(serde_json::json!({"part": name})));
    assert_eq!(classes(part("train")), [1, 0]);
    assert_eq!(classes(part("val")), [2, 1]);
    assert_eq!(part("test").unwrap().record(0).unwrap().label, None);
    assert_fails(part("vall"), &["did you mean `val`"]);
}

#[test]
fn the_splits_of_a_config_share_it() {
    let folder = with_files("a/cat/1.mp4 a/dog/1.mp4 b/ant/1.mp4 b/dog/1.mp4");
    let val = |train: serde_json::Value| {
        let data = serde_json::json!({"train": train, "val": {"list": folder.path("b")}});
        Config::parse(&format!("{{pipeline: [{{type: ToTensor}}], data: {data}}}"))?
            .dataset(Split::Val)
    };
    assert_eq!(
        classes(val(serde_json::json!({"list": folder.path("a")}))),
        [2, 1]
    );
    let map = folder.write("map", "dog\ncat\n");
    assert_eq!(
        classes(val(
            serde_json::json!({"list": folder.path("a"), "classes": map})
        )),
        [2, 0]
    );
    assert_fails(
        val(serde_json::json!({"list": folder.path("gone")})),
        &["training split", "gone"],
    );
}

#[test]
fn only_samples_count_in_class_folders() {
    let folder = with_files(
        "__MACOSX/cat/1.mp4 @eaDir/x cat/1.mp4 cat/1.jpg cat/1.mp4.json cat/1.srt cat/cover.png cat/@eaDir/1.mp4 \
         dog/2.gif dog/3.AVI dog/3-preview.gif dog/thumbs/3.jpg dog/frames/001.jpg",
    );
    let dataset = Dataset::from_list(folder.path(""));
    assert_eq!(
        names(dataset.clone()),
        ["1.mp4", "2.gif", "3.AVI", "frames"]
    );
    assert_eq!(classes(dataset.clone()), [0, 1, 1, 1]);
    assert_eq!(dataset.unwrap().passed_over(), 6);

    let photos = with_files("cat/1.jpg cat/1.json cat/2.jpg cat/stray.mov dog/3.png");
    assert_eq!(
        names(Dataset::from_list(photos.path(""))),
        ["1.jpg", "2.jpg", "stray.mov", "3.png"]
    );
}

#[test]
fn check_points_out_numbers_that_sort_as_text() {
    let folder = with_files("1/a.mp4 10/a.mp4 0/a.mp4 2/a.mp4");
    let advice = inspect::label_advice(
        &Dataset::from_list(folder.path("")).unwrap(),
        &Default::default(),
    );
    assert!(advice[0].contains("`10` is class 2"), "{advice:?}");
}

#[test]
fn no_record_vanishes_for_looking_like_a_header_or_a_comment() {
    let folder = with_files("walk/1.jpg video/1.jpg jump/1.jpg #20/1.jpg a.mp4 video/b.mp4");
    for (text, expected) in [
        ("walk\nvideo\njump\n", &["walk", "video", "jump"][..]),
        ("video\nwalk\n", &["video", "walk"]),
        ("video\nvideo/b.mp4\n", &["b.mp4"]),
        (
            "file\nwalk\n# a note\n#20\n#gone\n",
            &["walk", "#20", "#gone"],
        ),
        ("#note\nwalk 0\n#gone 1\n", &["walk", "#gone"]),
        ("a.mp4,0\nclip,1\n", &["a.mp4", "clip"]),
        ("\"a.mp4 0\"\n\"b, c.mp4 1\"\n", &["a.mp4", "b, c.mp4"]),
        ("\"path,label\"\n\"a.mp4,0\"\n", &["a.mp4"]),
    ] {
        assert_eq!(
            names(Dataset::from_list(folder.write("list", text))),
            expected,
            "{text:?}"
        );
    }
    assert_fails(
        Dataset::from_list(folder.write("list", "walk\na.mp4 1\n")),
        &["line 2", "line 1 has none"],
    );
}

#[test]
fn a_tables_labels_are_right_or_refused() {
    let folder = Folder::new();
    let read =
        |text: &str, json| Dataset::from_list_with(folder.write("t.csv", text), &options(json));
    let plain = |text: &str| read(text, serde_json::json!({}));
    assert_eq!(
        classes(plain("path,label,Label ID\na,walk,0\nb,run,1\n")),
        [0, 1]
    );
    assert_eq!(
        plain("path,class_name,class\na,walk,4\n")
            .unwrap()
            .classes()
            .unwrap()
            .name(4),
        Some("walk")
    );
    assert_eq!(
        classes(plain(
            "path,label,caption\na,1,\"two, short\nlines\"\nb,0,x\n"
        )),
        [1, 0]
    );
    assert_eq!(
        plain("video,prompt\na.mp4,a cat\n")
            .unwrap()
            .record(0)
            .unwrap()
            .label,
        None
    );
    let chosen =
        serde_json::json!({"path_column": "Take", "label_column": "verb", "whole_videos": true});
    assert_eq!(
        classes(read(
            "Take,label,verb,start\na,5,run,0\nb,6,jump,0\n",
            chosen
        )),
        [1, 0]
    );

    for (text, parts) in [
        (
            "path,label,label_id\na,walk,0\nb,run,0\n",
            &["line 3", "--label-column"][..],
        ),
        (
            "path,sport,split\na,1,train\n",
            &["line 1", "`sport`", "--label-column"],
        ),
        (
            "path,Start (s),End (s),label\na,0,1,cat\n",
            &["`Start (s)`, `End (s)`", "--whole-videos"],
        ),
        ("path,label\na,NA\nb,10\nc,2\n", &["line 2", "`NA`"]),
        ("path,label\na,1O\nb,10\nc,2\n", &["line 2", "`1O`"]),
        ("path,label\na,cat\nb,#N/A\n", &["line 3", "missing"]),
        ("path,label\na,cat\nb,Cat\n", &["line 3", "`Cat` and `cat`"]),
        ("path,label\na,\"cat\nb,dog\n", &["line 2", "quote"]),
        (
            "path,label,note\na.mp4,0,\"x\nb.mp4,1,y\"\n",
            &["line 2", "quote"],
        ),
    ] {
        assert_fails(plain(text), parts);
    }
}

#[test]
fn a_header_or_a_comment_in_a_label_map_shifts_nothing() {
    let folder = Folder::new();
    for text in [
        "label\ncat\ndog\n",
        "# classes\n\ncat\n\n# pets\ndog\n",
        "Class Name;\n\"cat\";\n\"dog\";\n",
        "id,name\n0,cat\n1,dog\n",
        "My pets\nname,id\ndog,1\ncat,0\n",
        "# from 1\n1 cat\n2 dog\n",
        "0 cat\n1 dog\n",
        "item {\n id: 0\n name: 'cat'\n}\nitem {\n id: 1\n name: 'dog'\n}\n",
    ] {
        assert_eq!(
            LabelMap::load(folder.write("map", text)).unwrap(),
            LabelMap::new(["cat", "dog"]).unwrap(),
            "{text}"
        );
    }
    for first in ["action", "#classes", "Kinetics classes"] {
        match LabelMap::load(folder.write("map", format!("{first}\ncat\n"))) {
            Ok(map) => assert_eq!(map.name(0), Some("cat")),
            refused => assert_fails(refused, &["line 1", "header or class 0"]),
        }
    }
}

#[test]
fn every_option_works_or_is_refused() {
    let folder = with_files("set/cat/a.mp4 set/dog/a.mp4 set/dog/b.mp4");
    let list = folder.write("set/list.txt", "cat/a.mp4 0\ndog/a.mp4 1\ndog/b.mp4 1\n");
    let table = folder.write(
        "set/t.csv",
        "path,label\ncat/a.mp4,0\ndog/a.mp4,1\ndog/b.mp4,1\n",
    );
    for path in [&list, &table, &folder.path("set")] {
        let read = |json| Dataset::from_list_with(path, &options(json));
        for (lines, expected) in [
            ("cat/a.mp4 0\n", &[1, 1][..]),
            ("b\r\n", &[0, 1]),
            ("a.mp4", &[1]),
        ] {
            assert_eq!(
                classes(read(
                    serde_json::json!({"exclude": folder.write("out", lines)})
                )),
                expected
            );
        }
        assert_fails(
            read(serde_json::json!({"class_count": 1})),
            &["class 1 is out of range"],
        );
        assert_fails(
            read(serde_json::json!({"ava": {"proposals": "p.pkl"}})),
            &["`proposals` does not apply"],
        );
    }
    let refused =
        |path, json, option| assert_fails(Dataset::from_list_with(path, &options(json)), &[option]);
    refused(
        folder.path("set"),
        serde_json::json!({"root": folder.path("")}),
        "`root`",
    );
    refused(
        list,
        serde_json::json!({"format": "label", "label_column": "x"}),
        "`label_column`",
    );
}

#[test]
fn ordinary_lists_find_their_files() {
    let folder =
        with_files("petting_animal_not_cat/x_000001_000011.mp4 site.org_wave.mp4 a.avi clip.mp4");
    let table = folder.write(
        "k.csv",
        "label,youtube_id,time_start,time_end\npetting animal (not cat),x,1,11\n",
    );
    assert!(
        Dataset::from_list(table)
            .unwrap()
            .record(0)
            .unwrap()
            .input
            .path()
            .unwrap()
            .exists()
    );
    let read = |text, json| Dataset::from_list_with(folder.write("list", text), &options(json));
    let found = read(
        "site.org_wave 3\na.avi 1\n",
        serde_json::json!({"default_extension": "mp4"}),
    );
    assert_eq!(names(found), ["site.org_wave.mp4", "a.avi"]);
    assert_fails(
        read("a 17 0\nb 6\n", serde_json::json!({"format": "frames"})),
        &["line 2", "fewer numbers"],
    );
    assert_fails(
        read("clip.mp4 5\n", serde_json::json!({"format": "frames"})),
        &["line 1", "may be a label"],
    );
    assert_fails(
        read("a 9 3 0\n", serde_json::json!({"format": "frames-range"})),
        &["line 1", "no range"],
    );
}

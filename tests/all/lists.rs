use clipwick::{Dataset, Label};

use crate::support::*;

fn entries(dataset: &Dataset, folder: &Folder) -> Vec<(String, Option<Label>)> {
    let records = (0..dataset.len()).map(|index| dataset.record(index).unwrap());
    records
        .map(|record| {
            (
                record
                    .input
                    .path()
                    .unwrap()
                    .strip_prefix(folder.path(""))
                    .unwrap()
                    .display()
                    .to_string(),
                record.label,
            )
        })
        .collect()
}

#[test]
fn lists_read_alike_however_they_were_saved() {
    let folder = Folder::new();
    let expected = [("my clip 2.mp4", 3), ("跳, 1/b.avi", 0)]
        .map(|(path, class)| (path.to_owned(), Some(Label::Class(class))));
    for text in [
        "my clip 2.mp4 3\n跳, 1/b.avi 0\n",
        "\u{FEFF}my clip 2.mp4 3\r\n\r\n跳, 1/b.avi 0",
        "my clip 2.mp4\t3\r跳, 1/b.avi\t0\r",
        "  my clip 2.mp4   3  \n# a note\n跳, 1/b.avi 0\n\n\n",
        "path,label\nmy clip 2.mp4,3\n\"跳, 1/b.avi\",0\n,\n",
        "Clips 2024;;\n;;\nVideo;Class;\n\"my clip 2.mp4\";\"3\";\n跳, 1/b.avi; 0.0;\n",
    ] {
        assert_eq!(
            entries(
                &Dataset::from_list(folder.write("list.txt", text)).unwrap(),
                &folder
            ),
            expected,
            "{text:?}"
        );
    }
    let unlabelled = Dataset::from_list(folder.write("list.txt", "a b.mp4\n7\n")).unwrap();
    assert_eq!(
        entries(&unlabelled, &folder),
        [("a b.mp4".to_owned(), None), ("7".to_owned(), None)]
    );
}

#[test]
fn an_error_has_its_file_line_and_step_as_data() {
    let folder = Folder::new();
    let skeleton = folder.write("a.skeleton", std::fs::read(asset("wave.skeleton")).unwrap());
    let list = folder.write("list.txt", "\na.skeleton 0\n");
    let steps = pipeline("{type: PoseDecode}, {type: JointToBone, layout: coco}");
    let loader = clipwick::Loader::builder(Dataset::from_list(&list).unwrap(), steps)
        .build()
        .unwrap();
    let error = loader.epoch(0).next().unwrap().unwrap_err();
    assert_eq!(error.line(), Some((&*list, 2)));
    assert_eq!(error.file(), Some(&*skeleton));
    assert_eq!(error.step(), Some((2, "JointToBone")));
    assert!(
        error
            .to_string()
            .ends_with(&format!("step 2 (JointToBone): {}", error.reason()))
    );
}

#[test]
fn doubtful_lines_are_refused_by_number() {
    let folder = Folder::new();
    for (text, parts) in [
        (
            &b"a.mp4 1\n\nb.mp4\n"[..],
            &["list.txt line 3", "does not end in a label"][..],
        ),
        (
            b"a.mp4 1\nb.mp4 wave\n",
            &["line 2", "does not end in a label"],
        ),
        (b"a.mp4 1.5\n", &["line 1", "whole number"]),
        (b"a.mp4 -2\n", &["line 1", "whole number"]),
        (b"a 300 0\n", &["line 1", "2 numbers"]),
        (b"a.mp4 1\ncaf\xe9.mp4 1\n", &["line 2", "UTF-8"]),
    ] {
        assert_fails(Dataset::from_list(folder.write("list.txt", text)), parts);
    }
    assert_fails(
        Dataset::from_list(folder.path("none.txt")),
        &["none.txt", "no such file"],
    );
}

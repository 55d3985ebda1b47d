//! What clipwick writes, it reads back with the same meaning.

use std::path::Path;

use clipwick::*;
use proptest::prelude::*;

use crate::support::*;

/// Names that a reader could take for something else.
const NAMES: [&str; 12] = [
    "a.mp4",
    "take 1",
    "video",
    "#20_clap",
    "b, c.avi",
    "=1+1.mp4",
    "-x.mp4",
    "7",
    "say \"hi\" 2",
    "跳;3",
    "x.y_z",
    "'q",
];
const FORMATS: [ListFormat; 14] = {
    use ListFormat::*;
    [
        Label,
        Labels,
        Frames,
        FramesOffset,
        FramesRange,
        Audio,
        Boxes,
        Ucf101,
        Hmdb51,
        Table,
        SomethingSomething,
        Ava,
        ClassFolders,
        Poses,
    ]
};
const CLASSES: [&str; 3] = ["cat", "dog, big", "emu"];

#[derive(Clone, Debug)]
struct Sample {
    name: &'static str,
    class: usize,
    is_labelled: bool,
    is_kept: bool,
}

fn samples() -> impl Strategy<Value = Vec<Sample>> {
    let sample = (
        prop::sample::select(&NAMES[..]),
        0..3usize,
        prop::bool::weighted(0.8),
        any::<bool>(),
    );
    let sample = sample.prop_map(|(name, class, is_labelled, is_kept)| Sample {
        name,
        class,
        is_labelled,
        is_kept,
    });
    prop::collection::vec(sample, 1..6)
}

/// Writes the samples' files under `data`, and their list in this format.
fn write_source(
    folder: &Folder,
    format: ListFormat,
    samples: &[Sample],
) -> (std::path::PathBuf, ListOptions) {
    use ListFormat::*;
    let mut options = ListOptions {
        format: Some(format),
        root: Some(folder.path("data")),
        ..Default::default()
    };
    let mut rows = Vec::new();
    for (
        index,
        Sample {
            name,
            class,
            is_labelled,
            ..
        },
    ) in samples.iter().enumerate()
    {
        let quoted = format!("\"{}\"", name.replace('"', "\"\""));
        let label = if *is_labelled { *class as i32 } else { -1 };
        let class_name = CLASSES[*class];
        match format {
            ClassFolders => folder.write(&format!("data/{class_name}/{name}"), "x"),
            Poses => folder.write(
                &format!("data/S001C001P001R00{index}A00{}.skeleton", class + 1),
                "x",
            ),
            _ => folder.write(&format!("data/{name}"), "x"),
        };
        rows.push(match format {
            Labels | Frames if *class == 2 => format!("{quoted} 9 1 2"),
            Frames | Audio => format!("{quoted} 17 {label}"),
            FramesOffset | FramesRange => format!("{quoted} 3 12 {label}"),
            Boxes if *class == 1 => format!("{quoted} {label} 0.1 0 0.35 1"),
            Ucf101 => format!("{quoted} {}", class + 1),
            Hmdb51 => format!("{quoted} 1"),
            Table => format!("{quoted},\"{class_name}\",train,=note {index}"),
            SomethingSomething => {
                serde_json::json!({"id": name, "template": class_name}).to_string()
            }
            Ava => format!(
                "-v{class},{},0.1,0.2,0.5,0.9,{},{index}",
                902 + index / 2,
                index + 1
            ),
            _ => format!("{quoted} {label}"),
        });
    }
    let list = match format {
        ClassFolders | Poses => options.root.take().unwrap(),
        Table => {
            options.part = Some("train".into());
            options.label_column = Some("Sport".into());
            folder.write(
                "list",
                format!("Video,Sport,split,note\n{}", rows.join("\n")),
            )
        }
        Hmdb51 => {
            options.part = Some("train".into());
            folder.write("wave_test_split1.txt", rows.join("\n"))
        }
        SomethingSomething => {
            folder.write("labels.json", serde_json::json!(CLASSES).to_string());
            folder.write("list", format!("[{}]", rows.join(",")))
        }
        _ => folder.write("list", rows.join("\n")),
    };
    (list, options)
}

fn meaning(dataset: &Dataset) -> Vec<String> {
    let describe = |index| {
        let Record {
            input,
            label,
            meta,
            boxes,
        } = dataset.record(index).unwrap();
        let path: std::path::PathBuf = input.path().unwrap().components().collect();
        format!("{path:?} {label:?} {meta:?} {boxes:?}")
    };
    let names = dataset
        .classes()
        .into_iter()
        .flat_map(|classes| classes.names().map(str::to_owned));
    (0..dataset.len()).map(describe).chain(names).collect()
}

proptest! {
    #![proptest_config(seeded(60))]
    #[test]
    fn every_format_reads_back_with_its_options_and_with_none(
        samples in samples(),
        output in prop::sample::select(&["clean.txt", "data/clean.csv", "trainlist01.txt", "clean.tsv"][..]),
    ) {
        for format in FORMATS {
            let folder = Folder::new();
            let (list, options) = write_source(&folder, format, &samples);
            let source = Dataset::from_list_with(list, &options).unwrap();
            let kept = source.subset((0..source.len()).filter(|&index| index == 0 || samples[index].is_kept)).unwrap();
            write_list(folder.path(output), &kept).unwrap();
            for options in [&options, &ListOptions::default()] {
                let again = Dataset::from_list_with(folder.path(output), options).unwrap();
                prop_assert_eq!(meaning(&again), meaning(&kept), "{:?}", format);
            }
        }
    }
}

fn text(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn a_table_keeps_its_columns_as_text_and_gains_the_numbers() {
    let folder = Folder::new();
    let table = folder.write(
        "all.csv",
        "Note;File;Label\n=1+1;a.mp4;cat\n\"x\ny\";b.mp4;dog\n@z;c.mp4;emu\n",
    );
    let expected = "Note,File,Label,label_id\n'=1+1,a.mp4,cat,0\n'@z,c.mp4,emu,2\n";
    write_list(
        folder.path("clean.csv"),
        &Dataset::from_list(table).unwrap().subset([0, 2]).unwrap(),
    )
    .unwrap();
    assert_eq!(text(&folder.path("clean.csv")), expected);
    write_list(
        folder.path("again.csv"),
        &Dataset::from_list(folder.path("clean.csv")).unwrap(),
    )
    .unwrap();
    assert_eq!(text(&folder.path("again.csv")), expected);

    // Even alone, the table says all but the name of the class that it lacks.
    let alone = Dataset::from_list(folder.write("elsewhere/clean.csv", expected)).unwrap();
    assert_eq!(alone.record(1).unwrap().label, Some(Label::Class(2)));
}

/// If this fails, lists that users have written lose their meaning: read the old form too.
#[test]
fn a_stored_description_of_version_1_holds_for_an_edited_list() {
    let folder = Folder::new();
    let description = r#"{"clipwick_list": 1, "checksum": "0", "format": "frames-range", "classes": {"1": "dog"}}"#;
    folder.write("list.txt.clipwick", description);
    let dataset = Dataset::from_list(folder.write("list.txt", "clip 3 12 1\n")).unwrap();
    assert_eq!(dataset.classes().unwrap().name(1), Some("dog"));
    assert_eq!(dataset.record(0).unwrap().meta["total_frames"], 10);
    folder.write("list.txt.clipwick", description.replace(": 1,", ": 2,"));
    assert_fails(
        Dataset::from_list(folder.path("list.txt")),
        &["list.txt.clipwick", "newer clipwick"],
    );
}

use clipwick::*;

use crate::support::*;

fn options(format: ListFormat) -> ListOptions {
    ListOptions {
        format: Some(format),
        ..ListOptions::default()
    }
}

/// Each record as `path class`, with the path from the folder on.
fn lines(folder: &Folder, dataset: Result<Dataset>) -> Vec<String> {
    let dataset = dataset.unwrap();
    let line = |record: Record| {
        let path = record
            .input
            .path()
            .unwrap()
            .strip_prefix(folder.path(""))
            .unwrap()
            .display();
        match &record.label {
            Some(Label::Class(class)) => format!("{path} {class}"),
            Some(Label::Several { classes, .. }) => format!("{path} {classes:?}"),
            None => path.to_string(),
        }
    };
    (0..dataset.len())
        .map(|index| line(dataset.record(index).unwrap()))
        .collect()
}

#[test]
fn ucf101_counts_from_one_and_is_never_guessed() {
    let folder = Folder::new();
    folder.write("classInd.txt", "1 Archery\r\n2 Biking\r\n");
    let train = folder.write("trainlist01.txt", "Biking/a.avi 2\r\n");
    let test = folder.write("testlist01.txt", "Archery/b.avi\r\n");
    assert_fails(Dataset::from_list(&train), &["--list-format ucf101"]);
    assert_eq!(
        lines(
            &folder,
            Dataset::from_list_with(train, &options(ListFormat::Ucf101))
        ),
        ["Biking/a.avi 1"]
    );
    assert_eq!(
        lines(
            &folder,
            Dataset::from_list_with(test, &options(ListFormat::Ucf101))
        ),
        ["Archery/b.avi 0"]
    );
}

#[test]
fn hmdb51s_numbers_are_parts() {
    let folder = Folder::new();
    folder.write("clap_test_split1.txt", "a.avi 1 \nb.avi 2 \nc.avi 0 \n");
    assert_fails(
        Dataset::from_list(folder.write("wave_test_split1.txt", "d.avi 2 \n")),
        &["--list-format hmdb51"],
    );
    let part = |name: &str| {
        Dataset::from_list_with(
            folder.path(""),
            &ListOptions {
                part: Some(name.into()),
                root: Some(folder.path("")),
                ..options(ListFormat::Hmdb51)
            },
        )
    };
    assert_eq!(lines(&folder, part("train1")), ["clap/a.avi 0"]);
    assert_eq!(
        lines(&folder, part("test1")),
        ["clap/b.avi 0", "wave/d.avi 1"]
    );
}

#[test]
fn kinetics_columns_are_found_by_name() {
    let folder = Folder::new();
    let tables = [
        "label,youtube_id,time_start,time_end,split\n\"yoga, hot\",-x,5,15,val\narchery,y,0,10,val\n",
        "\u{feff}Kinetics\r\n\r\nTime_End;YouTube_ID;Label;time_start\r\n15;-x;yoga, hot;5\r\n;;;\r\n10;y;archery;0\r\n",
    ];
    for table in tables {
        let dataset = Dataset::from_list(folder.write("val.csv", table));
        assert_eq!(
            lines(&folder, dataset),
            [
                "yoga, hot/-x_000005_000015.mp4 1",
                "archery/y_000000_000010.mp4 0"
            ]
        );
    }
}

#[test]
fn kinetics_test_table_has_no_labels() {
    let folder = Folder::new();
    let table = folder.write(
        "test.csv",
        "youtube_id,time_start,time_end,split\nx,5,15,test\n",
    );
    assert_eq!(
        lines(&folder, Dataset::from_list(table)),
        ["x_000005_000015.mp4"]
    );
}

#[test]
fn something_something_templates_are_the_classes() {
    let folder = Folder::new();
    folder.write(
        "labels.json",
        r#"{"Holding something": "0", "Pushing something": "1"}"#,
    );
    let list = folder.write(
        "train.json",
        r#"[{"id": "7", "label": "pushing a cup", "template": "Pushing [something]"}]"#,
    );
    assert_eq!(lines(&folder, Dataset::from_list(list)), ["7.webm 1"]);
}

#[test]
fn extra_numbers_mean_what_the_format_says() {
    let folder = Folder::new();
    let list = folder.write("list.txt", "x 300 0\n");
    assert_fails(Dataset::from_list(&list), &["line 1", "labels, frames"]);
    assert_eq!(
        lines(
            &folder,
            Dataset::from_list_with(&list, &options(ListFormat::Labels))
        ),
        ["x [300, 0]"]
    );
    assert_eq!(
        lines(
            &folder,
            Dataset::from_list_with(&list, &options(ListFormat::Audio))
        ),
        ["x.npy 0"]
    );
    let frames = Dataset::from_list_with(&list, &options(ListFormat::Frames))
        .unwrap()
        .record(0)
        .unwrap();
    assert_eq!(
        (frames.meta["total_frames"].as_u64(), frames.label),
        (Some(300), Some(Label::Class(0)))
    );
}

#[test]
fn folders_are_classes_and_data_sets_combine() {
    let folder = Folder::new();
    for name in [
        "walk/b.mp4",
        "jump/a.MP4",
        "jump/notes.txt",
        "jump/.DS_Store",
    ] {
        folder.write(name, "");
    }
    let dataset = Dataset::from_list(folder.path("")).unwrap();
    assert_eq!(dataset.classes().unwrap().name(1), Some("walk"));
    let joined = Dataset::concatenate(vec![
        dataset.subset([1]).unwrap().repeat(2).unwrap(),
        dataset.clone(),
    ]);
    assert_eq!(
        lines(&folder, joined),
        [
            "walk/b.mp4 1",
            "walk/b.mp4 1",
            "jump/a.MP4 0",
            "walk/b.mp4 1"
        ]
    );
    assert_fails(dataset.subset([2]), &["2"]);
}

#[test]
fn label_maps_in_their_usual_forms() {
    let folder = Folder::new();
    for text in [
        "cat\ndog\n",
        "\u{feff}cat\r\ndog\r\n\r\n",
        r#"{"cat": "0", "dog": "1"}"#,
        r#"{"0": ["cat", "a cat"], "1": ["dog", "a dog"]}"#,
    ] {
        assert_eq!(
            LabelMap::load(folder.write("map", text))
                .unwrap()
                .class("dog")
                .unwrap(),
            1,
            "{text}"
        );
    }
    assert_fails(
        LabelMap::load(folder.write("map", "cat\ndog\ncat\n")),
        &["map", "line 3", "cat"],
    );
    let options = ListOptions {
        classes: Some(folder.write("map", "cat\ndog\n")),
        ..ListOptions::default()
    };
    assert_fails(
        Dataset::from_list_with(folder.write("list", "a.jpg cat\nb.jpg dgo\n"), &options),
        &["line 2", "dgo"],
    );
}

#[test]
fn tables_from_spreadsheets_read_alike_or_name_the_cell() {
    let folder = Folder::new();
    let ava = |text: &str| {
        Dataset::from_list_with(folder.write("ava.csv", text), &options(ListFormat::Ava))
    };
    let expected = Boxes {
        truth: vec![[0.1, 0.25, 0.5, 1.0]],
        labels: vec![Label::Several {
            classes: vec![12],
            of: 81,
        }],
        proposals: None,
    };
    for text in [
        "v,902.0,0.1,0.25,0.5,1.0,12.0,0.0\n",
        "AVA\nExported,2024\n\nvideo;time;x1;y1;x2;y2;label\nv;902;0,1;0,25;0,5;1;12;0\nv;903;;;;;;\n",
    ] {
        let (dataset, record) = ava(text)
            .map(|dataset| (dataset.clone(), dataset.record(0).unwrap()))
            .unwrap();
        assert_eq!(
            (
                dataset.len(),
                record.boxes.as_ref(),
                &record.meta["timestamp"]
            ),
            (1, Some(&expected), &902.into())
        );
    }
    assert_fails(
        ava("v,n/a,0,0,1,1,12\nv,903,0,0,1,1,12\n"),
        &["line 1", "column 2", "`n/a`"],
    );
    for time in ["NaN", "1.200", "-5"] {
        let table = folder.write(
            "val.csv",
            format!("youtube_id;time_start;time_end\nx;{time};15\n"),
        );
        assert_fails(Dataset::from_list(table), &["line 2", "`time_start`", time]);
    }
}

#[test]
fn avas_rows_merge_into_key_frames() {
    let folder = Folder::new();
    let list = folder.write("ava.csv", "video,0902,0.1,0.2,0.5,0.9,12,0\nvideo,0902,0.1,0.2,0.5,0.9,80,0\nvideo,0902,0.6,0.2,0.7,0.9,1,1\nvideo,0903,0,0,1,1,1,0\nvideo,0904,0,0,1,1,1,0\n");
    let ava = AvaOptions {
        proposals: Some(fixture("proposals.pkl")),
        ..AvaOptions::default()
    };
    let dataset = Dataset::from_list_with(
        list,
        &ListOptions {
            ava,
            exclude: Some(folder.write("excluded", "video,0903\n")),
            ..options(ListFormat::Ava)
        },
    )
    .unwrap();
    assert_eq!(dataset.len(), 2);
    let [early, late] = [0, 1].map(|index| dataset.record(index).unwrap());
    let boxes = early.boxes.clone().unwrap();
    assert_eq!(
        (boxes.truth.len(), &boxes.labels[0]),
        (
            2,
            &Label::Several {
                classes: vec![12, 80],
                of: 81
            }
        )
    );
    assert_eq!(
        late.boxes.unwrap().proposals.unwrap(),
        [[0.0, 0.0, 1.0, 1.0]]
    );

    let frames = |record: Record| Record {
        input: Input::Tensor(coordinates(200, 4, 4)),
        ..record
    };
    let steps =
        try_pipeline("val: [{type: SampleAVAFrames, clip_len: 4, frame_interval: 8}]").unwrap();
    let records = vec![frames(early), frames(dataset.record(1).unwrap())];
    let batch = first(Loader::builder(Dataset::new(records), steps).batch_size(2));
    assert_eq!(batch.samples()[0].frame_indices, [45, 53, 61, 69]);
    assert!(
        batch
            .list("gt_bboxes")
            .unwrap()
            .iter()
            .map(|boxes| boxes.dims()[0])
            .eq([2, 1])
    );
}

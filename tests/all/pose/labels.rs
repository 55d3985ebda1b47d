use std::path::{Path, PathBuf};

use clipwick::candle::{Device, Tensor};
use clipwick::*;

use crate::support::*;

fn archive(folder: &Folder, name: &str, rows: &[&[f32]]) -> PathBuf {
    let labels =
        Tensor::from_vec(rows.concat(), (rows.len(), rows[0].len()), &Device::Cpu).unwrap();
    let keypoints = noise(&[rows.len(), 1, 5, 17, 2], 0);
    let path = folder.write(name, "");
    save_tensors(
        &path,
        &[("keypoint".into(), keypoints), ("label".into(), labels)],
    )
    .unwrap();
    path
}

/// The labels that samples end with.
fn labels(path: &Path, options: &ListOptions) -> Result<Vec<Option<Label>>> {
    let dataset = Dataset::from_poses(path, options)?;
    let steps = pipeline("{type: PoseDecode}");
    (0..dataset.len())
        .map(|index| Ok(steps.run(dataset.record(index)?, 0)?.label().cloned()))
        .collect()
}

fn several(classes: &[u32], of: usize) -> Option<Label> {
    Some(Label::Several {
        classes: classes.to_vec(),
        of,
    })
}

fn counted(count: usize) -> ListOptions {
    ListOptions {
        class_count: Some(count),
        ..ListOptions::default()
    }
}

#[test]
fn rows_of_labels_keep_every_class() {
    let folder = Folder::new();
    let read = |rows: &[&[f32]]| labels(&archive(&folder, "a.npz", rows), &ListOptions::default());
    let multi_hot = read(&[&[0., 1., 1., 0.], &[1., 0., 0., 0.], &[0.; 4]]).unwrap();
    assert_eq!(
        multi_hot,
        [several(&[1, 2], 4), several(&[0], 4), several(&[], 4)]
    );
    assert_eq!(
        read(&[&[3., 1.], &[2., -1.]]).unwrap(),
        [several(&[1, 3], 4), several(&[2], 4)]
    );
    assert_eq!(
        read(&[&[0., 1.], &[0.9, 0.1]]).unwrap(),
        [Some(Label::Class(1)), Some(Label::Class(0))]
    );
    assert_fails(
        read(&[&[0.4, 0.3, 0.3]]),
        &["a.npz", "no class has more than a half"],
    );
}

#[test]
fn a_class_count_bounds_labels_and_sizes_rows() {
    let folder = Folder::new();
    let path = archive(&folder, "a.npz", &[&[0., 1., 1.]]);
    assert_eq!(labels(&path, &counted(7)).unwrap(), [several(&[1, 2], 7)]);
    assert_fails(
        Dataset::from_poses(&path, &counted(2)),
        &["a.npz", "class 2 is out of range"],
    );

    let classes = Some(folder.write("classes.txt", "sit\nwave\nwalk\nrun\n"));
    let named = ListOptions {
        classes,
        ..ListOptions::default()
    };
    assert_eq!(labels(&path, &named).unwrap(), [several(&[1, 2], 4)]);
    assert_eq!(
        Dataset::from_poses(&path, &named)
            .unwrap()
            .classes()
            .unwrap()
            .name(1),
        Some("wave")
    );

    folder.write("ntu/S001C001P001R001A061.skeleton", "0");
    assert_fails(
        Dataset::from_poses(folder.path("ntu"), &counted(60)),
        &["A061", "class 60 is out of range"],
    );

    archive(&folder, "clips/a.npz", &[&[1., 3.]]);
    archive(&folder, "clips/b.npz", &[&[2., -1.]]);
    let clips = folder.path("clips");
    assert_eq!(
        labels(&clips, &counted(9)).unwrap(),
        [several(&[1, 3], 9), several(&[2], 9)]
    );
    assert_fails(
        labels(&clips, &counted(3)),
        &["a.npz", "class 3 is out of range"],
    );
    assert_fails(
        labels(&clips, &ListOptions::default()),
        &["a.npz", "`class_count`"],
    );
}

#[test]
fn exclude_leaves_out_named_clips_or_is_refused() {
    let folder = Folder::new();
    let without = |names: &str| ListOptions {
        exclude: Some(folder.write("exclude.txt", names)),
        ..ListOptions::default()
    };
    let count = |path: PathBuf, names: &str| {
        Dataset::from_poses(path, &without(names)).map(|own| own.len())
    };
    assert_eq!(
        count(fixture("poses4.pkl"), "nobody.mp4\nclip é1\n").unwrap(),
        3
    );
    assert_eq!(
        labels(&fixture("nctvm_data.npy"), &without("a\n")).unwrap(),
        [Some(Label::Class(1))]
    );
    assert_fails(
        count(fixture("ctrgcn.npz"), "a\n"),
        &["ctrgcn.npz", "these clips have none"],
    );
    for name in ["take.1", "take.2", "other"] {
        folder.write(&format!("clips/{name}.skeleton"), "0");
    }
    assert_eq!(
        count(folder.path("clips"), "take.1\nother.skeleton\n").unwrap(),
        1
    );
}

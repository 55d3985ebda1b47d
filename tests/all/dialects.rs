use clipwick::*;

use crate::support::*;

const BASE: &str =
    "model = dict(type='Recognizer3D', data_preprocessor=dict(type='ActionDataPreprocessor',
    mean=[100, 110, 120], std=[50, 50, 50], format_shape='NCTHW'))
train_dataloader = dict(batch_size=9, dataset=dict(type='VideoDataset'))
";

const MMACTION: &str = "_base_ = ['base.py']
root = 'nowhere'
size = 2 * 8
options = dict(io_backend='disk')
train_pipeline = [
    dict(type='DecordInit', **options),
    dict(type='SampleFrames', clip_len=2, frame_interval=2, num_clips=1),
    dict(type='DecordDecode'),
    dict(type='Resize', scale=(-1, 20)),
    dict(type='RandomResizedCrop'),
    dict(type='Resize', scale=(size + 2, size), keep_ratio=False),
    dict(type='Flip', flip_ratio=0.5),
    dict(type='FormatShape', input_format='NCTHW'),
    dict(type='PackActionInputs')]
train_dataloader = dict(batch_size=3, dataset=dict(ann_file=f'{root}/list.txt', data_prefix=dict(video=root), pipeline=train_pipeline))
";

const OLD_MMACTION: &str = "data = dict(videos_per_gpu=2, train=dict(type='VideoDataset', ann_file='x', pipeline=[
    dict(type='DecordInit'), dict(type='SampleFrames', clip_len=2), dict(type='DecordDecode'), dict(type='RandomCrop', size=16),
    dict(type='Normalize', mean=[100, 110, 120], std=[50, 50, 50], to_bgr=False), dict(type='FormatShape', input_format='NCTHW'),
    dict(type='Collect', keys=['imgs', 'label'], meta_keys=[]), dict(type='ToTensor', keys=['imgs', 'label'])]))
";

const PYSKL: &str = "data = dict(train=dict(type='RepeatDataset', times=5, dataset=dict(type='PoseDataset', ann_file='x.pkl', pipeline=[
    dict(type='PreNormalize3D'), dict(type='RandomRot', theta=0.2), dict(type='GenSkeFeat', dataset='nturgb+d', feats=['b']),
    dict(type='UniformSample', clip_len=10), dict(type='PoseDecode'), dict(type='FormatGCNInput', num_person=2),
    dict(type='Collect', keys=['keypoint', 'label'], meta_keys=[]), dict(type='ToTensor', keys=['keypoint'])])))
";

const SCEPTER: &str = "TRANSFORMS:
  - NAME: VideoToTensor
  - {NAME: AutoResizedCropVideo, SIZE: 16, SCALE: [0.5, 1.0]}
  - {NAME: NormalizeVideo, MEAN: [0.4, 0.4, 0.4], STD: [0.2, 0.2, 0.2]}
";

const MODELSCOPE: &str = r#"{"preprocessor": {"type": "image-classification-preprocessor", "train": [
    {"type": "RandomCrop", "size": 16, "padding": 4, "padding_mode": "reflect", "backend": "cv2"},
    {"type": "RandomHorizontalFlip"}, {"type": "ImageToTensor"}]}}"#;

const PADDLEHUB: &str = "task_config: {classifier: {input_size: 16, no_cache_img: true}}
search_space: {operators: [Rotate, Color], hp_policy: [1, 0.5, 1, 0.9]}
";

#[test]
fn each_family_is_recognised_and_converts_to_the_same_bytes() {
    let folder = Folder::new();
    folder.write("base.py", BASE);
    let clip = record(&noise(&[5, 24, 30, 3], 0)).label(1);
    let photo = record(&noise(&[24, 30, 3], 0));
    let pose = Record::from(asset("wave.skeleton")).label(1);
    for (name, text, record, shape) in [
        ("new.py", MMACTION, &clip, &[1, 3, 2, 16, 18][..]),
        ("old.py", OLD_MMACTION, &clip, &[1, 3, 2, 16, 16]),
        ("pyskl.py", PYSKL, &pose, &[1, 2, 10, 25, 3]),
        ("scepter.yaml", SCEPTER, &clip, &[3, 5, 16, 16]),
        ("configuration.json", MODELSCOPE, &photo, &[3, 16, 16]),
        ("pba.yaml", PADDLEHUB, &photo, &[3, 16, 16]),
    ] {
        let config = Config::load(folder.write(name, text)).unwrap();
        let converted = Config::parse(&config.to_yaml()).unwrap();
        let [a, b] = [config, converted].map(|config| {
            config
                .pipeline(Split::Train)
                .unwrap()
                .run(record.clone(), 4)
                .unwrap()
        });
        assert_eq!(a.input().dims(), shape, "{name}");
        assert_close(a.input(), b.input(), 0.0);
    }
}

#[cfg(feature = "video")]
#[test]
fn a_loader_comes_from_the_config_alone() {
    let folder = Folder::new();
    folder.write("base.py", BASE);
    let path = folder.write("recipe.py", MMACTION);
    assert_fails(
        Config::load(&path).unwrap().loader(Split::Train),
        &["nowhere", "--set"],
    );
    let overrides = vec![("root".into(), asset("").display().to_string())];
    let config = Config::load_with(
        path,
        ConfigOptions {
            overrides,
            ..ConfigOptions::default()
        },
    )
    .unwrap();
    let batch = config
        .loader(Split::Train)
        .unwrap()
        .build()
        .unwrap()
        .epoch(0)
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(batch.inputs().dims(), [3, 3, 2, 16, 18]);
    assert!(
        floats(batch.inputs())
            .iter()
            .all(|value| (-2.4..=3.1).contains(value))
    );
}

#[test]
fn python_is_never_run_and_runaway_configs_are_refused() {
    let folder = Folder::new();
    folder.write("other.py", "_base_ = 'bad.py'");
    let doubling = format!("a = [0]\n{}", "a = [a, a]\n".repeat(60));
    for (text, parts) in [
        (
            "x = 1\ny = open('made', 'w')",
            &["line 2", "call is not supported"][..],
        ),
        ("_base_ = 'other.py'", &["_base_", "other.py"]),
        ("x = [0] * 10 ** 12", &["line 1"]),
        ("x = 'a' * 10 ** 12", &["line 1"]),
        ("x = [i for i in range(10 ** 12)]", &["line 1"]),
        (&doubling, &["line"]),
        (
            &format!("x = {}{}", "[".repeat(100_000), "]".repeat(100_000)),
            &["nest"],
        ),
        (&format!("x = {}1", "-".repeat(100_000)), &[]),
        (&format!("x = 1{}", "+1".repeat(100_000)), &[]),
        (&format!("x = y{}", ".a".repeat(100_000)), &[]),
        (
            "train_pipeline = [\n dict(type='DecordInit'),\n dict(type='Imgaug')]",
            &["line 3", "Imgaug"],
        ),
    ] {
        let loaded = Config::load(folder.write("bad.py", text))
            .and_then(|config| config.pipeline(Split::Train));
        assert_fails(loaded, &[&["bad.py"], parts].concat());
    }
}

#[test]
fn every_preset_builds() {
    for config in Config::preset_names().map(|name| Config::preset(name).unwrap()) {
        assert!(
            config.splits().into_iter().all(|split| config
                .pipeline(split)
                .unwrap()
                .steps()
                .count()
                > 2)
        );
    }
    assert_fails(Config::preset("slowfsat"), &["slowfast"]);
}

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread::ThreadId;

use clipwick::transform::{Step, StepContext};
use clipwick::*;

use crate::support::*;

const STEPS: &str = "{type: SampleFrames, clip_len: 2, num_clips: 2}, {type: VideoToTensor}, {type: RandomResizedCrop, size: 5}, \
    {type: FormatShape, input_format: NCTHW}";

/// Records labelled with their own index. Those in `bad` cannot be read.
fn dataset(count: u32, bad: &[u32]) -> Dataset {
    let frames = |index| {
        noise(
            if bad.contains(&index) {
                &[1]
            } else {
                &[9, 8, 8, 3]
            },
            index.into(),
        )
    };
    Dataset::new(
        (0..count)
            .map(|index| record(&frames(index)).label(index))
            .collect::<Vec<_>>(),
    )
}

fn builder(count: u32, bad: &[u32]) -> LoaderBuilder {
    Loader::builder(dataset(count, bad), pipeline(STEPS)).batch_size(4)
}

fn contents(batches: impl Iterator<Item = Result<Batch>>) -> Vec<(Vec<u32>, Vec<f32>)> {
    batches
        .map(Result::unwrap)
        .map(|batch| {
            (
                batch.labels().unwrap().to_vec1().unwrap(),
                floats(batch.inputs()),
            )
        })
        .collect()
}

fn labels(builder: LoaderBuilder) -> Vec<Vec<u32>> {
    contents(builder.build().unwrap().epoch(0))
        .into_iter()
        .map(|batch| batch.0)
        .collect()
}

#[test]
fn batches_come_in_order_and_none_is_empty() {
    assert_eq!(labels(builder(0, &[])).len(), 0);
    assert_eq!(labels(builder(8, &[])), [[0, 1, 2, 3], [4, 5, 6, 7]]);
    assert_eq!(
        labels(builder(9, &[])),
        [vec![0, 1, 2, 3], vec![4, 5, 6, 7], vec![8]]
    );
    assert_eq!(labels(builder(9, &[]).drop_last(true)).len(), 2);
    assert_eq!(
        labels(builder(3, &[]).samples_per_epoch(5)),
        [vec![0, 1, 2, 0], vec![1]]
    );
    assert_eq!(builder(9, &[]).build().unwrap().batches_per_epoch(), 3);
}

#[test]
fn batches_are_identical_for_any_number_of_workers_and_new_in_each_epoch() {
    let epoch = |workers, epoch| {
        let policy = OnBadSample::Replace { at_most: 50 };
        contents(
            builder(23, &[3, 11])
                .shuffle(5)
                .on_bad_sample(policy)
                .workers(workers)
                .build()
                .unwrap()
                .epoch(epoch),
        )
    };
    assert!(epoch(1, 0) == epoch(2, 0) && epoch(1, 0) == epoch(7, 0));
    assert!(epoch(1, 0) != epoch(1, 1));
}

#[test]
fn a_sample_replays_from_its_index_and_seed() {
    let loader = builder(6, &[])
        .shuffle(1)
        .repeat_augmentation(2, false)
        .build()
        .unwrap();
    let batch = loader.epoch(3).next().unwrap().unwrap();
    assert_eq!(
        (batch.inputs().dims(), batch.views()),
        (&[16, 3, 2, 5, 5][..], 2)
    );
    for (row, info) in batch.samples().iter().enumerate() {
        let again = pipeline(STEPS)
            .run(loader.dataset().record(info.index).unwrap(), info.seed)
            .unwrap();
        assert_close(again.input(), &batch.sample_input(row).unwrap(), 0.0);
        assert_eq!(again.frame_indices(), info.frame_indices);
    }
    assert_ne!(
        floats(&batch.sample_input(0).unwrap()),
        floats(&batch.sample_input(1).unwrap())
    );
}

#[cfg(feature = "video")]
#[test]
fn repeats_of_real_videos_replay_bit_for_bit() {
    let folder = Folder::new();
    let plain = folder.clip("plain.mp4", "-pix_fmt yuv420p -g 12 -bf 2");
    let deep = folder.clip("deep.mkv", "-c:v ffv1 -pix_fmt yuv420p10le");
    folder.ffmpeg("-i plain.mp4 -c copy -metadata:s:v rotate=90 turned.mp4");
    let files = [plain, deep, folder.path("turned.mp4"), asset("wave.mp4")];
    let dataset = Dataset::new(files.map(Record::from).to_vec());
    let keyed = "{type: SampleFrames, clip_len: 3, output_key: fast}, {type: SampleFrames, clip_len: 2}, \
        {type: VideoToTensor}, {type: RandomResizedCrop, size: 21}, {type: Collect, keys: [frames]}";

    for steps in [pipeline(STEPS), pipeline(keyed)] {
        for share_frames in [true, false] {
            let builder = Loader::builder(dataset.clone(), steps.clone())
                .batch_size(4)
                .shuffle(7);
            let batch = first(builder.repeat_augmentation(3, share_frames));
            for (row, info) in batch.samples().iter().enumerate() {
                let stored = serde_json::to_string(&info.seed).unwrap();
                let seed: Seed = serde_json::from_str(&stored).unwrap();
                let again = steps
                    .run(dataset.record(info.index).unwrap(), seed)
                    .unwrap();
                assert_eq!(again.frame_indices(), info.frame_indices);
                assert_close(again.input(), &batch.sample_input(row).unwrap(), 0.0);
            }
            for repeats in batch.samples().chunks(3) {
                let are_alike = repeats
                    .iter()
                    .all(|info| info.frame_indices == repeats[0].frame_indices);
                assert_eq!(are_alike, share_frames);
            }
            assert_ne!(
                floats(&batch.sample_input(0).unwrap()),
                floats(&batch.sample_input(1).unwrap())
            );
        }
    }
}

#[test]
fn a_seed_from_an_older_trace_still_reads() {
    let stored = r#"{"run": 1, "epoch": 2, "position": 3, "repeat": 0, "retry": 0}"#;
    let expected = Seed {
        run: 1,
        epoch: 2,
        position: 3,
        ..Seed::default()
    };
    assert_eq!(serde_json::from_str::<Seed>(stored).unwrap(), expected);
}

#[test]
fn repeats_can_share_their_frames() {
    let loader = builder(4, &[])
        .repeat_augmentation(3, true)
        .build()
        .unwrap();
    let batch = loader.epoch(0).next().unwrap().unwrap();
    assert!(batch.samples().chunks(3).all(|repeats| {
        repeats
            .iter()
            .all(|info| info.frame_indices == repeats[0].frame_indices)
    }));
}

struct Counting(Dataset, Arc<AtomicUsize>);

impl Records for Counting {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.record(index % 4)
    }
}

#[test]
fn resuming_at_every_position_gives_the_rest_and_reads_nothing_before_it() {
    let build = || builder(10, &[]).shuffle(2).build().unwrap();
    let loader = build();
    let whole = contents(build().epoch(4));
    for done in 0..=whole.len() {
        let mut epoch = loader.epoch(4);
        epoch.by_ref().take(done).for_each(drop);
        let saved = serde_json::to_string(&epoch.state()).unwrap();
        let fresh = build();
        assert!(
            contents(
                fresh
                    .resume(&serde_json::from_str(&saved).unwrap())
                    .unwrap()
            ) == whole[done..]
        );
        assert_eq!(
            fresh.statistics().records as usize,
            10usize.saturating_sub(4 * done)
        );
    }
    let state = loader.epoch(0).state();
    assert_fails(
        builder(11, &[]).shuffle(2).build().unwrap().resume(&state),
        &["data set has changed"],
    );
    assert_fails(
        builder(10, &[]).shuffle(3).build().unwrap().resume(&state),
        &["seed"],
    );
    let other = Loader::builder(
        dataset(10, &[]),
        pipeline(&STEPS.replace("size: 5", "size: 6")),
    )
    .batch_size(4)
    .shuffle(2);
    assert_fails(
        other.build().unwrap().resume(&state),
        &["pipeline has changed"],
    );
}

#[test]
fn ranks_get_equal_training_batches_and_evaluation_sees_each_sample_once() {
    let shards = || (0..3).map(|rank| Shard::new(rank, 3).unwrap());
    let training: Vec<_> = shards()
        .map(|shard| labels(builder(13, &[]).shuffle(1).shard(shard)))
        .collect();
    assert!(
        training
            .iter()
            .all(|batches| batches.iter().map(Vec::len).eq([4, 1]))
    );
    assert_eq!(
        training
            .concat()
            .concat()
            .into_iter()
            .collect::<std::collections::BTreeSet<_>>()
            .len(),
        13
    );

    let evaluation = try_pipeline("val: [{type: SampleFrames, clip_len: 2}]").unwrap();
    let mut seen: Vec<u32> = shards()
        .flat_map(|shard| {
            labels(Loader::builder(dataset(13, &[]), evaluation.clone()).shard(shard)).concat()
        })
        .collect();
    seen.sort_unstable();
    assert_eq!(seen, (0..13).collect::<Vec<_>>());
}

#[test]
fn weighted_and_class_balanced_sampling() {
    let weighted = builder(3, &[])
        .weights(vec![1.0, 0.0, 3.0])
        .samples_per_epoch(600);
    assert_shares(&labels(weighted).concat(), &[(0, 0.25), (2, 0.75)]);
    let skewed: Vec<_> = (0..10)
        .map(|index| record(&coordinates(1, 1, 1)).label(u32::from(index == 0)))
        .collect();
    let balanced = Loader::builder(Dataset::new(skewed), pipeline("{type: VideoToTensor}"))
        .balance_classes()
        .samples_per_epoch(600);
    assert_shares(&labels(balanced).concat(), &[(0, 0.5), (1, 0.5)]);
    assert_fails(
        builder(3, &[]).weights(vec![1.0]).build(),
        &["1 weights for 3 records"],
    );
}

#[test]
fn bad_samples_stop_the_epoch_or_are_counted_against_a_budget() {
    let stopping = builder(12, &[5]).build().unwrap();
    let mut outcomes: Vec<_> = stopping.epoch(0).collect();
    assert_fails(
        outcomes.pop().unwrap(),
        &["record 5", "must be u8 [T, H, W, C]"],
    );
    assert_eq!(outcomes.len(), 1);

    let skipping = builder(12, &[1, 4, 5, 6, 7])
        .on_bad_sample(OnBadSample::Skip { at_most: 20 })
        .build()
        .unwrap();
    let batches: Vec<_> = skipping.epoch(0).map(Result::unwrap).collect();
    assert!(
        batches
            .iter()
            .map(|batch| batch.samples().len())
            .eq([3, 1, 4])
    );
    assert_eq!(
        skipping.statistics().bad_samples as usize,
        batches
            .iter()
            .map(|batch| batch.bad_samples().len())
            .sum::<usize>()
    );
    let clean = first(builder(12, &[]));
    assert_close(
        &batches[0].sample_input(1).unwrap(),
        &clean.sample_input(2).unwrap(),
        0.0,
    );

    let replaced =
        labels(builder(8, &[1]).on_bad_sample(OnBadSample::Replace { at_most: 5 })).concat();
    assert!(replaced.len() == 8 && !replaced.contains(&1));
    let over_budget = builder(12, &[1, 2, 9])
        .on_bad_sample(OnBadSample::Skip { at_most: 2 })
        .build()
        .unwrap();
    assert_fails(
        over_budget.epoch(0).last().unwrap(),
        &["more than 2 bad samples", "record 9"],
    );
    let hopeless = builder(2, &[0, 1])
        .on_bad_sample(OnBadSample::Replace {
            at_most: usize::MAX,
        })
        .build()
        .unwrap();
    assert_fails(
        hopeless.epoch(0).last().unwrap(),
        &["no sample to stand in"],
    );
}

/// Fails as a machine does, in the way that a record's `fault` says.
struct Outage;

impl Step for Outage {
    fn check(&self, _: &mut Outline) -> Result<()> {
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let disk = || std::io::Error::from_raw_os_error(libc::EIO);
        match sample.meta_as::<String>("fault")?.as_deref() {
            Some("step") => Err(Error::system("the store is down")),
            Some("disk") => sample.frames_mut()?.edit(|_| Err(disk().into())),
            Some("device") => sample
                .frames_mut()?
                .edit(|_| Err(candle::Error::Cuda(disk().into()).bt())),
            Some("shape") => sample.frames_mut()?.edit(|frames| frames.reshape(7)),
            _ => Ok(()),
        }
    }
}

#[test]
fn no_policy_swallows_a_system_error() {
    for policy in [
        OnBadSample::Skip { at_most: 99 },
        OnBadSample::Replace { at_most: 99 },
    ] {
        for batch_size in [1, 4] {
            let epoch = |fault: &str| {
                let mut records = vec![record(&noise(&[1, 2, 2, 3], 0)); 8];
                records[5] = records[5].clone().meta("fault", fault);
                let steps = Pipeline::builder().then(Outage).build().unwrap();
                let builder = Loader::builder(Dataset::new(records), steps).batch_size(batch_size);
                builder
                    .on_bad_sample(policy)
                    .build()
                    .unwrap()
                    .epoch(0)
                    .collect::<Result<Vec<_>>>()
            };
            for fault in ["step", "disk", "device"] {
                let error = epoch(fault).unwrap_err();
                assert!(
                    error.is_system() && error.to_string().contains("record 5"),
                    "{fault}: {error}"
                );
            }
            assert!(
                epoch("shape")
                    .unwrap()
                    .iter()
                    .any(|batch| !batch.bad_samples().is_empty())
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_batch_that_does_not_fit_in_memory_is_a_system_error() {
    if ran_alone(&[]) {
        return;
    }
    let limit = format!("--pid={} --as={}", std::process::id(), 6u64 << 30);
    assert!(
        std::process::Command::new("prlimit")
            .args(limit.split(' '))
            .status()
            .unwrap()
            .success()
    );
    // 64 samples of 200 MB. Each alone would fit.
    let steps = pipeline("{type: VideoToTensor}, {type: Resize, size: [4096, 4096]}");
    let records = Dataset::new(vec![record(&noise(&[1, 2, 2, 3], 0)); 64]);
    let builder = Loader::builder(records, steps).batch_size(64).workers(1);
    let loader = builder
        .on_bad_sample(OnBadSample::Skip { at_most: 99 })
        .build()
        .unwrap();
    let error = loader.epoch(0).next().unwrap().unwrap_err();
    assert!(
        error.is_system() && error.to_string().contains("out of memory"),
        "{error}"
    );
}

#[test]
fn a_label_past_its_own_count_is_one_bad_sample() {
    let labelled = |class| {
        record(&noise(&[9, 8, 8, 3], 0)).label(Label::Several {
            classes: vec![class],
            of: 3,
        })
    };
    let builder = Loader::builder(
        Dataset::new([0, 3, 2].map(labelled).to_vec()),
        pipeline(STEPS),
    );
    let batch = first(
        builder
            .batch_size(3)
            .on_bad_sample(OnBadSample::Skip { at_most: 1 }),
    );
    assert_eq!(
        floats(batch.labels().unwrap()),
        [1.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    );
}

struct Panics;

impl Step for Panics {
    fn check(&self, _: &mut Outline) -> Result<()> {
        Ok(())
    }

    fn apply(&self, _: &mut Sample, context: &mut StepContext) -> Result<()> {
        assert!(context.epoch() > 0, "not in the first epoch");
        Ok(())
    }
}

#[test]
fn a_panic_in_a_step_is_an_error_and_the_workers_live_on() {
    let loader = Loader::builder(
        dataset(2, &[]),
        Pipeline::builder().then(Panics).build().unwrap(),
    )
    .workers(1)
    .build()
    .unwrap();
    assert_fails(
        loader.epoch(0).next().unwrap(),
        &[
            "record 0",
            "step 1 (Panics): panicked: not in the first epoch",
        ],
    );
    assert_eq!(contents(loader.epoch(1)).len(), 2);
}

#[test]
fn prefetching_is_bounded_and_stops_with_the_iterator() {
    let reads = Arc::new(AtomicUsize::new(0));
    let counting = Dataset::new(Counting(dataset(1000, &[]), Arc::clone(&reads)));
    let batch_bytes = 4 * (2 * 3 * 2 * 5 * 5) * 4;
    let loader = Loader::builder(counting, pipeline(STEPS))
        .batch_size(4)
        .workers(2)
        .prefetch_bytes(3 * batch_bytes)
        .build()
        .unwrap();
    let mut epoch = loader.epoch(0);
    epoch.next();
    std::thread::sleep(std::time::Duration::from_millis(100));
    drop(epoch);
    drop(loader);
    assert!((4..=16).contains(&reads.load(Ordering::Relaxed)));
}

/// Slow records, which tell when a read has begun and on which thread they are dropped.
struct Watched {
    reading: Sender<()>,
    dropped_on: Sender<ThreadId>,
}

impl Records for Watched {
    fn count(&self) -> usize {
        100
    }

    fn record(&self, _: usize) -> Result<Record> {
        _ = self.reading.send(());
        std::thread::sleep(std::time::Duration::from_millis(50));
        dataset(1, &[]).record(0)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        _ = self.dropped_on.send(std::thread::current().id());
    }
}

#[test]
fn a_loader_releases_its_data_itself_after_its_workers_have_ended() {
    let (reading, has_begun) = channel();
    let (dropped_on, dropper) = channel();
    let loader = Loader::builder(
        Dataset::new(Watched {
            reading,
            dropped_on,
        }),
        pipeline(STEPS),
    )
    .build()
    .unwrap();
    let epoch = loader.epoch(0);
    has_begun.recv().unwrap();
    drop(epoch);
    drop(loader);
    assert_eq!(dropper.try_recv().unwrap(), std::thread::current().id());
}

#[cfg(feature = "image")]
#[test]
fn a_pipeline_without_its_cache_reads_each_time_with_the_same_result() {
    let folder = Folder::new();
    let photo = folder.write("photo.jpg", std::fs::read(asset("wave.jpg")).unwrap());
    let config =
        Config::parse("{image: {cache_size: 16}, pipeline: [{type: ImageToTensor}]}").unwrap();
    let cached = config.pipeline(Split::Train).unwrap();
    let cold = config
        .pipeline_builder(Split::Train)
        .unwrap()
        .without_cache()
        .build()
        .unwrap();
    assert_close(
        cold.run(&photo, 0).unwrap().input(),
        cached.run(&photo, 0).unwrap().input(),
        0.0,
    );

    std::fs::remove_file(&photo).unwrap();
    cached.run(&photo, 0).unwrap();
    assert_fails(cold.run(&photo, 0), &["no such file"]);
}

#[test]
fn shapes_that_differ_fail_or_are_padded_or_split() {
    let records: Vec<_> = [2, 2, 3]
        .map(|width| {
            record(&coordinates(1, 1, width).ones_like().unwrap()).meta("ids", vec![0; width])
        })
        .into();
    let steps = pipeline(
        "{type: UniformSample, clip_len: 1}, {type: Transpose, order: [0, 1, 3, 2]}, {type: ToTensor, meta_keys: [ids]}",
    );
    let builder = || {
        Loader::builder(Dataset::new(records.clone()), steps.clone())
            .batch_size(3)
            .collate("ids", Collate::List)
    };
    assert_fails(
        builder().build().unwrap().epoch(0).next().unwrap(),
        &["cannot stack `frames`", "[1, 1, 3, 3]"],
    );

    let padded = first(builder().collate(
        "frames",
        Collate::Pad {
            dims: 1,
            value: 7.0,
        },
    ));
    assert_eq!(
        bytes(&padded.inputs().narrow(3, 0, 1).unwrap()),
        [1, 1, 7, 1, 1, 7, 1, 1, 1]
    );
    assert!(
        padded
            .list("ids")
            .unwrap()
            .iter()
            .map(|ids| ids.elem_count())
            .eq([2, 2, 3])
    );
    assert_fails(padded.labels(), &["no label"]);

    let split = builder().split_by_shape(true).build().unwrap();
    assert!(
        split
            .epoch(0)
            .map(|batch| batch.unwrap().samples().len())
            .eq([2, 1])
    );
    assert_fails(
        builder().collate("id", Collate::List).build(),
        &["did you mean `ids`?"],
    );
}

#[test]
fn scores_are_averaged_over_each_samples_views() {
    let batch = first(builder(2, &[]));
    let scores =
        candle::Tensor::new(&[[1f32], [3.0], [10.0], [20.0]], &candle::Device::Cpu).unwrap();
    assert_eq!(floats(&batch.average_views(&scores).unwrap()), [2.0, 15.0]);
}

/// Runs itself under `mpirun`, where each process saves the labels that it sees.
#[test]
fn three_processes_cover_an_epoch_without_overlap() {
    if let Ok(folder) = std::env::var("RANKS_FOLDER") {
        let shard = Shard::from_environment().unwrap();
        let seen = labels(builder(24, &[]).shuffle(1).shard(shard)).concat();
        assert_eq!(
            labels(builder(24, &[])).concat().len(),
            24,
            "a process is a shard only on request"
        );
        return std::fs::write(
            format!("{folder}/{}", shard.rank()),
            serde_json::to_vec(&seen).unwrap(),
        )
        .unwrap();
    }
    let folder = Folder::new();
    let mut mpirun = std::process::Command::new("mpirun");
    mpirun
        .args(["--allow-run-as-root", "--oversubscribe", "-n", "3"])
        .arg(std::env::current_exe().unwrap());
    let done = mpirun
        .arg("three_processes_cover")
        .env("RANKS_FOLDER", folder.path(""))
        .output()
        .unwrap();
    assert!(done.status.success(), "{done:?}");
    let ranks = ["0", "1", "2"].map(|rank| {
        serde_json::from_slice::<Vec<u32>>(&std::fs::read(folder.path(rank)).unwrap()).unwrap()
    });
    assert!(ranks.iter().all(|seen| seen.len() == 8));
    assert!(
        std::collections::BTreeSet::from_iter(ranks.concat())
            .into_iter()
            .eq(0..24)
    );
}

#[test]
fn torchrun_and_srun_give_their_ranks() {
    let torchrun_within_slurm = [
        ("RANK", "2"),
        ("WORLD_SIZE", "5"),
        ("SLURM_PROCID", "0"),
        ("SLURM_STEP_NUM_TASKS", "1"),
    ];
    let srun = [("SLURM_PROCID", "2"), ("SLURM_STEP_NUM_TASKS", "5")];
    let srun_from_a_script_that_exports_a_count = [("WORLD_SIZE", "8"), srun[0], srun[1]];
    let srun_with_an_empty_rank = [("RANK", ""), ("WORLD_SIZE", "8"), srun[0], srun[1]];
    let environments: [&[_]; 4] = [
        &torchrun_within_slurm,
        &srun,
        &srun_from_a_script_that_exports_a_count,
        &srun_with_an_empty_rank,
    ];
    if !environments.into_iter().all(ran_alone) {
        assert_eq!(
            Shard::from_environment().unwrap(),
            Shard::new(2, 5).unwrap()
        );
    }
}

#[test]
fn half_of_a_launchers_variables_make_no_shard() {
    if !ran_alone(&[("WORLD_SIZE", "4"), ("SLURM_PROCID", "0")]) {
        assert_eq!(Shard::from_environment().unwrap(), Shard::WHOLE);
    }
}

/// If this fails, users' checkpoints no longer resume: add a migration, and leave this state as it is.
#[test]
fn a_stored_state_of_version_1_resumes_with_the_same_samples() {
    let stored = r#"{"version": 1, "epoch": 4, "samples_done": 4, "bad_samples": 0, "fingerprints":
        {"dataset": "16b48286d7c75577", "pipeline": "c781053147c498b8", "settings": "64cd4cd9004d82f6"}}"#;
    let loader = builder(10, &[]).shuffle(2).build().unwrap();
    let batch = loader
        .resume(&serde_json::from_str(stored).unwrap())
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let samples: Vec<_> = batch
        .samples()
        .iter()
        .map(|sample| (sample.index, &sample.frame_indices[..]))
        .collect();
    assert_eq!(
        samples,
        [
            (1, &[1, 2, 6, 7][..]),
            (9, &[1, 2, 6, 7]),
            (8, &[3, 4, 6, 7]),
            (7, &[2, 3, 5, 6])
        ]
    );
}

#[test]
fn windows_slide_over_a_stream_and_cover_its_end() {
    let frames = coordinates(11, 1, 1);
    let steps = try_pipeline("val: [{type: UniformSample, clip_len: 4}]").unwrap();
    let windows = steps
        .windows(4, 3)
        .unwrap()
        .over((0..11).map(|index| Ok(frames.get(index)?)));
    let seen: Vec<_> = windows
        .map(Result::unwrap)
        .map(|window| (window.frames, bytes(window.output.input())[2]))
        .collect();
    assert_eq!(seen, [(0..4, 0), (3..7, 3), (6..10, 6), (7..11, 7)]);
}

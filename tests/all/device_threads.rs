//! Batches and devices that pass between threads. A fault here shows only on a GPU, where it may end
//! the process: see `scripts/test-cuda`.

use clipwick::candle::{DType, Device, Tensor};
use clipwick::*;

use crate::device::device;
use crate::support::*;

const STEPS: &str = "{type: Cast, dtype: f32}";

fn clip_shape(device: &Device) -> (usize, usize, usize, usize) {
    if device.is_cpu() {
        (2, 4, 4, 3)
    } else {
        (8, 128, 128, 3)
    }
}

/// Batches of two clips. Every value in clip `n` is `n`.
fn numbered_clips(device: &Device, batches: u8) -> LoaderBuilder {
    let clip = |level: u8| record(&Tensor::full(level, clip_shape(device), &Device::Cpu).unwrap());
    let clips = Dataset::new((0..2 * batches).map(clip).collect::<Vec<_>>());
    Loader::builder(clips, pipeline(STEPS))
        .batch_size(2)
        .workers(4)
        .device(device)
        .send_bytes(true)
}

/// The least and the greatest value, without waiting for the device.
fn extremes(values: &Tensor) -> Tensor {
    Tensor::stack(&[values.min_all().unwrap(), values.max_all().unwrap()], 0).unwrap()
}

fn expected_extremes(batch: usize) -> [f32; 2] {
    [2.0 * batch as f32, 2.0 * batch as f32 + 1.0]
}

#[track_caller]
fn assert_numbered(batches: &[Batch], count: usize) {
    assert_eq!(batches.len(), count);
    for (number, batch) in batches.iter().enumerate() {
        assert_eq!(floats(&extremes(batch.inputs())), expected_extremes(number));
    }
}

fn epoch_of(builder: LoaderBuilder) -> Vec<Batch> {
    builder
        .build()
        .unwrap()
        .epoch(0)
        .map(Result::unwrap)
        .collect()
}

/// Queues work that holds up whatever this thread asks of the GPU next.
fn keep_busy(device: &Device) {
    let side = if device.is_cpu() { 2 } else { 4096 };
    let load = Tensor::ones((side, side), DType::F32, device).unwrap();
    for _ in 0..4 {
        load.matmul(&load).unwrap();
    }
}

/// Leaves the frames as they are, behind other work on the worker's stream.
struct Delayed;

impl transform::Step for Delayed {
    fn check(&self, _: &mut Outline) -> Result<()> {
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut transform::StepContext) -> Result<()> {
        keep_busy(sample.tensor("frames")?.device());
        Ok(())
    }
}

#[test]
fn batches_of_the_devices_tensors_are_complete_without_naming_the_device() {
    let device = device();
    let zeros = Tensor::zeros(clip_shape(&device), DType::U8, &device).unwrap();
    keep_busy(&device);
    // These sums are still queued when the workers start.
    let clips: Vec<_> = (0..32)
        .map(|level| record(&(&zeros + f64::from(level)).unwrap()))
        .collect();
    let steps = Config::parse(&format!("pipeline: [{STEPS}]"))
        .unwrap()
        .pipeline_builder(Split::Train)
        .unwrap();
    let loader = Loader::builder(Dataset::new(clips), steps.then(Delayed).build().unwrap());
    let loader = loader.batch_size(2).workers(4).build().unwrap();
    for (number, batch) in loader.epoch(0).map(Result::unwrap).enumerate() {
        assert_eq!(batch.inputs().device().location(), device.location());
        assert_eq!(floats(&extremes(batch.inputs())), expected_extremes(number));
    }
}

#[test]
fn many_workers_finish_their_first_batches_at_once() {
    for _ in 0..5 {
        // A device that is opened anew has loaded no kernel.
        assert_numbered(&epoch_of(numbered_clips(&device(), 16).workers(16)), 16);
    }
}

#[test]
fn a_batch_may_be_dropped_by_another_thread_than_its_user() {
    let device = device();
    let loader = numbered_clips(&device, 100)
        .prefetch_bytes(1)
        .build()
        .unwrap();
    let (used, to_drop) = std::sync::mpsc::channel::<Batch>();
    let results = std::thread::scope(|scope| {
        scope.spawn(|| to_drop.into_iter().for_each(drop));
        let mut results = Vec::new();
        for batch in loader.epoch(0).map(Result::unwrap) {
            keep_busy(&device);
            results.push(extremes(batch.inputs()));
            used.send(batch).unwrap();
        }
        drop(used);
        results
    });
    let expected: Vec<f32> = (0..100).flat_map(expected_extremes).collect();
    assert_eq!(floats(&Tensor::stack(&results, 0).unwrap()), expected);
}

#[test]
fn unused_batches_may_be_dropped_by_a_thread_that_never_met_the_device() {
    let device = device();
    let batches = epoch_of(numbered_clips(&device, 4));
    std::thread::spawn(|| drop(batches)).join().unwrap();
    assert_numbered(&epoch_of(numbered_clips(&device, 4)), 4);
}

#[test]
fn a_loader_may_be_dropped_while_its_workers_upload() {
    for _ in 0..5 {
        let batch = first(numbered_clips(&device(), 50));
        assert_numbered(&[batch], 1);
    }
}

#[test]
fn batches_outlive_the_workers_that_allocated_them() {
    let device = device();
    for _ in 0..5 {
        assert_numbered(&epoch_of(numbered_clips(&device, 8)), 8);
    }
}

/// Only candle is used, so a failure is not the loader's.
#[test]
fn candle_frees_memory_that_an_ended_thread_allocated() {
    let device = device();
    for level in 0..20u8 {
        let own = device.clone();
        let maker = std::thread::spawn(move || {
            let ones = Tensor::ones(clip_shape(&own), DType::F32, &own).unwrap();
            let values = (ones * f64::from(level)).unwrap();
            own.synchronize().unwrap();
            values
        });
        assert_eq!(
            floats(&extremes(&maker.join().unwrap())),
            [f32::from(level); 2]
        );
    }
}

/// Only candle is used, so a failure is not the loader's.
#[test]
fn candles_tensors_outlive_a_second_device() {
    let ones = Tensor::ones((64, 64), DType::F32, &device()).unwrap();
    for _ in 0..5 {
        keep_busy(&device());
        assert_eq!(floats(&extremes(&ones)), [1.0; 2]);
    }
}

#[test]
fn batches_outlive_a_second_device_and_its_loader() {
    let kept = epoch_of(numbered_clips(&device(), 4));
    for _ in 0..5 {
        assert_numbered(&epoch_of(numbered_clips(&device(), 4)), 4);
        assert_numbered(&kept, 4);
    }
}

//! Where a plan's pixels come from.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use candle_core::{CpuStorage, DType, Storage, Tensor};

use super::plan::Stage;
use super::u8_frames::U8Frames;
use crate::error::{Result, bail};
use crate::geometry::{Orientation, Size};
use crate::media::{DecodeHint, FrameSource, Visitor, check_indices, visit_in_any_order};
use crate::pixels::{Grid, Picture, StoredFrame};

/// What a plan is executed against. Clones share the results of stages.
#[derive(Clone)]
pub(super) struct Source(Arc<SharedSource>);

struct SharedSource {
    pixels: Pixels,
    results: Mutex<Vec<StageResult>>,
}

struct StageResult {
    stage: Arc<Stage>,
    pixels: Pixels,
}

impl Source {
    pub fn new(pixels: Pixels) -> Self {
        Self(Arc::new(SharedSource {
            pixels,
            results: Mutex::default(),
        }))
    }

    pub fn pixels(&self) -> &Pixels {
        &self.0.pixels
    }

    pub fn encoded(&self) -> Option<&Arc<Encoded>> {
        match self.pixels() {
            Pixels::Encoded(encoded) => Some(encoded),
            _ => None,
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    fn results(&self) -> MutexGuard<'_, Vec<StageResult>> {
        self.0
            .results
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn result_of(&self, stage: &Arc<Stage>) -> Option<Pixels> {
        self.results()
            .iter()
            .find(|result| Arc::ptr_eq(&result.stage, stage))
            .map(|result| result.pixels.clone())
    }

    pub fn keep(&self, stage: &Arc<Stage>, pixels: Pixels) {
        self.results().push(StageResult {
            stage: stage.clone(),
            pixels,
        });
    }
}

/// What a pass reads.
#[derive(Clone)]
pub(super) enum Pixels {
    Encoded(Arc<Encoded>),
    /// `[N, C, H, W]`, with any strides.
    Tensor(Tensor),
    U8(Arc<U8Frames>),
}

impl std::fmt::Debug for Encoded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Encoded")
    }
}

/// A decoder that the fields of a sample share.
pub(crate) struct Encoded {
    frames: Mutex<Box<dyn FrameSource>>,
    decoding_nanoseconds: AtomicU64,
}

impl Encoded {
    pub fn new(frames: Box<dyn FrameSource>) -> Arc<Self> {
        Arc::new(Self {
            frames: Mutex::new(frames),
            decoding_nanoseconds: AtomicU64::new(0),
        })
    }

    pub fn lock(&self) -> MutexGuard<'_, Box<dyn FrameSource>> {
        self.frames.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The times of these frames, if they are a video's.
    pub fn times(&self, indices: &[usize]) -> Result<Option<Vec<Duration>>> {
        let mut source = self.lock();
        // Keypoints that are sampled beside a video may outlast it.
        if indices.iter().any(|&index| index >= source.frame_count()) {
            return Ok(None);
        }
        source.times(indices)
    }

    /// The frame at a time after the first, if frames have times. Outside the video, frames are
    /// counted on at its average rate.
    pub fn frame_at(&self, seconds: f64) -> Result<Option<isize>> {
        let mut source = self.lock();
        let rate = source.rate();
        let last = source.frame_count() - 1;
        let mut time_of = |index: usize| -> Result<Option<f64>> {
            Ok(source.times(&[index])?.map(|times| times[0].as_secs_f64()))
        };
        let Some(rate) = rate else { return Ok(None) };
        let guess = (seconds * rate).floor() as isize;
        if guess < 0 {
            return Ok(Some(guess));
        }
        // At a steady rate the guess is right, and no other part of the file is read.
        let nearest = last.min(guess as usize);
        let Some(time) = time_of(nearest)? else {
            return Ok(None);
        };
        if (seconds - time).abs() < 1.0 / rate {
            return Ok(Some(nearest as isize));
        }
        let mut low = 0;
        let mut high = last;
        while low < high {
            let middle = (low + high).div_ceil(2);
            if time_of(middle)? <= Some(seconds) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        let overrun = if low == last {
            seconds - time_of(last)?.unwrap_or(seconds)
        } else {
            0.0
        };
        Ok(Some(
            (low as isize).saturating_add((overrun * rate) as isize),
        ))
    }

    fn visit(&self, indices: &[usize], hint: DecodeHint, visit: &mut Visitor) -> Result<()> {
        let start = Instant::now();
        let mut visiting = Duration::ZERO;
        let outcome = visit_in_any_order(
            self.lock().as_mut(),
            indices,
            hint,
            &mut |position, frame| {
                let start = Instant::now();
                visit(position, frame).inspect(|()| visiting += start.elapsed())
            },
        );
        let decoding = start.elapsed().saturating_sub(visiting);
        self.decoding_nanoseconds
            .fetch_add(decoding.as_nanos() as u64, Ordering::Relaxed);
        outcome
    }

    pub fn decoding_time(&self) -> Duration {
        Duration::from_nanos(self.decoding_nanoseconds.load(Ordering::Relaxed))
    }
}

impl Pixels {
    /// The tensor, if it is on another device than the CPU.
    pub fn on_device(&self) -> Option<&Tensor> {
        match self {
            Self::Tensor(tensor) if !tensor.device().is_cpu() => Some(tensor),
            _ => None,
        }
    }

    /// Shows `visit` each position in `indices` with its frame, in any order.
    pub fn visit(&self, indices: &[usize], hint: DecodeHint, visit: &mut Visitor) -> Result<()> {
        match self {
            Self::Tensor(tensor) => visit_tensor(tensor, indices, visit),
            Self::Encoded(encoded) => encoded.visit(indices, hint, visit),
            Self::U8(frames) => {
                for (position, &index) in indices.iter().enumerate() {
                    visit(position, &frames.frame(index))?;
                }
                Ok(())
            }
        }
    }
}

fn visit_tensor(tensor: &Tensor, indices: &[usize], visit: &mut Visitor) -> Result<()> {
    let (count, channels, height, width) = tensor.dims4()?;
    check_indices(indices, count)?;
    let tensor = if tensor.dtype() == DType::U8 {
        tensor.clone()
    } else {
        tensor.to_dtype(DType::F32)?
    };
    let is_interleaved = tensor.stride()[1] == 1 && tensor.stride()[3] == channels;
    let tensor = if is_interleaved || tensor.stride()[3] == 1 {
        tensor
    } else {
        tensor.force_contiguous()?
    };
    let (storage, layout) = tensor.storage_and_layout();
    let strides = layout.stride();
    let size = Size::new(height, width);
    let row_stride = strides[2];
    let plane_stride = (!is_interleaved).then_some(strides[1]);
    for (position, index) in indices.iter().enumerate() {
        let start = layout.start_offset() + index * strides[0];
        let picture = match &*storage {
            Storage::Cpu(CpuStorage::U8(all)) => Picture::Bytes(Grid {
                values: &all[start..],
                row_stride,
                channels,
                plane_stride,
                missing: 0,
            }),
            Storage::Cpu(CpuStorage::F32(all)) => Picture::Floats(Grid {
                values: &all[start..],
                row_stride,
                channels,
                plane_stride,
                missing: 0,
            }),
            _ => bail!(system, "the kernel reads only host memory"),
        };
        visit(
            position,
            &StoredFrame {
                picture,
                size,
                orientation: Orientation::default(),
            },
        )?;
    }
    Ok(())
}

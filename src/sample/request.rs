//! What planned samples will ask of their video.

use std::sync::Arc;

use candle_core::DType;

use super::layout::Layout;
use super::plan::Pass;
use super::render::Renderer;
use super::{Frames, Sample};
use crate::geometry::{Rect, Size};

/// The frames that are read, and the part of each.
pub(crate) struct Request {
    /// Ascending, without repeats.
    pub frames: Vec<usize>,
    /// In the upright frame.
    pub region: Rect,
    /// The pass that reads them, if there is only one.
    pub sole_pass: Option<FirstPass>,
}

/// The pass of a plan that reads its source, and the layout that it writes.
#[derive(PartialEq)]
pub(crate) struct FirstPass {
    pass: Pass,
    layout: Layout,
}

impl Request {
    /// `None` if the samples read nothing from their decoder.
    pub fn of(samples: &[Sample]) -> Option<Self> {
        let mut passes = Vec::new();
        for sample in samples {
            let decoder = sample.decoder.as_ref()?;
            for (_, frames) in sample.frame_fields() {
                if frames
                    .source
                    .encoded()
                    .is_some_and(|own| Arc::ptr_eq(own, decoder))
                {
                    let first = FirstPass::of(frames);
                    if !passes.contains(&first) {
                        passes.push(first);
                    }
                }
            }
        }
        let region = passes
            .iter()
            .map(|first| first.pass.hint().region)
            .reduce(around_both)?;
        let mut frames: Vec<usize> = passes.iter().flat_map(FirstPass::input_frames).collect();
        frames.sort_unstable();
        frames.dedup();
        let sole_pass = if passes.len() == 1 {
            passes.pop()
        } else {
            None
        };
        Some(Self {
            frames,
            region,
            sole_pass,
        })
    }
}

fn around_both(one: Rect, other: Rect) -> Rect {
    let top = one.top.min(other.top);
    let left = one.left.min(other.left);
    let bottom = (one.top + one.size.height as isize).max(other.top + other.size.height as isize);
    let right = (one.left + one.size.width as isize).max(other.left + other.size.width as isize);
    Rect {
        top,
        left,
        size: Size::new((bottom - top) as usize, (right - left) as usize),
    }
}

impl FirstPass {
    fn of(frames: &Frames) -> Self {
        match frames.plan.stages.first() {
            Some(stage) => Self {
                pass: stage.pass.clone(),
                layout: Layout::tchw(),
            },
            None => Self {
                pass: frames.plan.last.clone(),
                layout: frames.layout.clone(),
            },
        }
    }

    pub fn dtype(&self) -> DType {
        self.pass.dtype
    }

    pub fn output_bytes(&self) -> usize {
        let lens = self.pass.lens().0;
        lens.into_iter()
            .fold(self.dtype().size_in_bytes(), usize::saturating_mul)
    }

    /// The source's frame behind each output frame.
    pub fn input_frames(&self) -> Vec<usize> {
        self.pass.input_frames()
    }

    pub fn renderer(&self) -> Renderer<'_> {
        Renderer::new(&self.pass, &self.layout)
    }

    pub fn fingerprint(&self) -> u64 {
        self.pass.fingerprint(&self.layout)
    }
}

impl Pass {
    /// Equal only for passes that make the same bytes of the same source. The debug form holds every
    /// field, and every digit of a float.
    pub(super) fn fingerprint(&self, layout: &Layout) -> u64 {
        xxhash_rust::xxh3::xxh3_64(format!("{self:?} {layout:?}").as_bytes())
    }
}

//! What steps that are not linear do to u8 frames, with every parameter already drawn.

use rand::Rng;

use crate::geometry::{Rect, Size};
use crate::pixels::{Affine, Baseline, Canvas, Jitter, Sampling, Warp};
use crate::random::{Generator, normal};

#[derive(Clone, Debug)]
pub(crate) enum Operation {
    Enhance(Baseline, f64),
    AutoContrast,
    Equalize,
    Posterize(u32),
    Solarize(u32),
    Jitter(Vec<Jitter>),
    Warp {
        affine: Affine,
        sampling: Sampling,
        fill: [u8; 3],
    },
    /// The colour's values repeat if there are more channels.
    Fill {
        rects: Vec<Rect>,
        colour: Vec<u8>,
    },
    Noise {
        rect: Rect,
        noise: Noise,
        generator: Box<Generator>,
    },
    Mirror {
        horizontally: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Noise {
    Uniform,
    /// With a value for each channel.
    Normal {
        mean: Vec<f32>,
        std: Vec<f32>,
    },
}

/// Changes one frame after another, in order.
pub(super) type Editor<'a> = Box<dyn FnMut(&mut Canvas) + 'a>;

impl Operation {
    /// Sets up the tables and the scratch memory that frames of this size share.
    pub(super) fn editor(&self, size: Size) -> Editor<'_> {
        match *self {
            Self::Enhance(baseline, factor) => {
                let mut scratch = Vec::new();
                Box::new(move |canvas| canvas.enhance(baseline, factor as f32, &mut scratch))
            }
            Self::AutoContrast => Box::new(|canvas| canvas.auto_contrast()),
            Self::Equalize => Box::new(|canvas| canvas.equalize()),
            Self::Posterize(bits) => Box::new(move |canvas| canvas.posterize(bits)),
            Self::Solarize(threshold) => Box::new(move |canvas| canvas.solarize(threshold)),
            Self::Jitter(ref jitters) => {
                let mut scratch = Vec::new();
                Box::new(move |canvas| canvas.jitter(jitters, &mut scratch))
            }
            Self::Warp {
                affine,
                sampling,
                fill,
            } => {
                let mut warp = Warp::new(affine, sampling, size, fill);
                Box::new(move |canvas| warp.apply(canvas))
            }
            Self::Fill {
                ref rects,
                ref colour,
            } => Box::new(move |canvas| {
                for &rect in rects {
                    canvas.paint(rect, |channel, row| {
                        row.fill(colour[channel % colour.len()])
                    });
                }
            }),
            Self::Noise {
                rect,
                ref noise,
                ref generator,
            } => {
                let mut generator = generator.clone();
                Box::new(move |canvas| {
                    canvas.paint(rect, |channel, row| {
                        noise.fill(row, channel, &mut generator)
                    })
                })
            }
            Self::Mirror { horizontally } => Box::new(move |canvas| canvas.mirror(horizontally)),
        }
    }
}

impl Noise {
    fn fill(&self, row: &mut [u8], channel: usize, generator: &mut Generator) {
        match self {
            Self::Uniform => generator.fill_bytes(row),
            Self::Normal { mean, std } => {
                row.fill_with(|| (mean[channel] + std[channel] * normal(generator) as f32) as u8)
            }
        }
    }
}

//! Heatmaps as a source of frames, drawn one at a time when they are rendered.

use candle_core::DType;

use crate::geometry::Orientation;
use crate::media::{DecodeHint, FrameSource, Visitor};
use crate::pixels::{Grid, Picture, StoredFrame};
use crate::skeleton::{Keypoints, Painter};
use crate::transform::prelude::*;

pub(super) struct Heatmaps {
    pub keypoints: Keypoints,
    pub painter: Painter,
    /// The two joints that each channel draws between. They are the same for a joint's own channel.
    pub strokes: Vec<[usize; 2]>,
    /// If the frames are followed by their mirror images: the channel that each of those shows.
    pub mirrored_channels: Option<Vec<usize>>,
    pub uses_scores: bool,
    pub min_score: f32,
    pub scaling: f32,
}

impl Heatmaps {
    fn draw(&self, map: &mut [f32], frame: usize, [from, to]: [usize; 2]) {
        let channels = self.keypoints.channels.count();
        for person in 0..self.keypoints.people {
            let [(from, from_score), (to, to_score)] = [from, to].map(|joint| {
                let joint = &self.keypoints.pose(person, frame)[joint * channels..][..channels];
                (
                    [joint[0] * self.scaling, joint[1] * self.scaling],
                    joint
                        .get(2)
                        .copied()
                        .filter(|_| self.uses_scores)
                        .unwrap_or(1.0),
                )
            });
            match from_score.min(to_score) {
                weight if weight < self.min_score => {}
                _ if (to[0] - from[0]).powi(2) + (to[1] - from[1]).powi(2) < 1.0 => {
                    self.painter.stroke(map, from, from, from_score)
                }
                weight => self.painter.stroke(map, from, to, weight),
            }
        }
    }
}

impl FrameSource for Heatmaps {
    fn frame_count(&self) -> usize {
        self.keypoints.frames
            * if self.mirrored_channels.is_some() {
                2
            } else {
                1
            }
    }

    fn size(&self) -> Size {
        self.painter.size
    }

    fn channels(&self) -> usize {
        self.strokes.len()
    }

    fn dtype(&self) -> DType {
        DType::F32
    }

    fn visit(&mut self, indices: &[usize], _: DecodeHint, visit: &mut Visitor) -> Result<()> {
        let size = self.size();
        let channels = self.channels();
        let len = crate::limits::product_within(
            &[channels, size.area()],
            crate::limits::MAX_TENSOR_BYTES / 4,
            "heatmap values",
        )?;
        let mut values = crate::device::zeroed::<f32>(len)?;
        for &index in indices {
            let order = self
                .mirrored_channels
                .as_ref()
                .filter(|_| index >= self.keypoints.frames);
            for (channel, map) in values.chunks_exact_mut(size.area()).enumerate() {
                map.fill(0.0);
                self.draw(
                    map,
                    index % self.keypoints.frames,
                    self.strokes[order.map_or(channel, |order| order[channel])],
                );
            }
            let picture = Picture::Floats(Grid {
                values: &values,
                row_stride: size.width,
                channels,
                plane_stride: Some(size.area()),
                missing: 0,
            });
            visit(
                index,
                &StoredFrame {
                    picture,
                    size,
                    orientation: Orientation {
                        mirror_columns: order.is_some(),
                        ..Orientation::default()
                    },
                },
            )?;
        }
        Ok(())
    }
}

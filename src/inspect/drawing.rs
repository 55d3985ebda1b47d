//! RGB pictures to draw a preview on.

use crate::geometry::Size;
use crate::skeleton::{JointLayout, Keypoints, Painter};

pub(super) const BACKGROUND: [u8; 3] = [28, 28, 32];

#[derive(Clone)]
pub(super) struct Tile {
    pub size: Size,
    pub pixels: Vec<[u8; 3]>,
}

/// One of `count` colours around the wheel.
pub(super) fn hue(index: usize, count: usize) -> [f32; 3] {
    [5.0, 3.0, 1.0].map(|start: f32| {
        let sector = (start + 6.0 * index as f32 / count as f32) % 6.0;
        255.0 - 190.0 * sector.min(4.0 - sector).clamp(0.0, 1.0)
    })
}

impl Tile {
    pub fn filled(size: Size, colour: [u8; 3]) -> Self {
        Self {
            size,
            pixels: vec![colour; size.area()],
        }
    }

    /// Rows of tiles, with gaps between them.
    pub fn sheet(rows: &[Vec<Self>], gap: usize) -> Self {
        let height =
            |row: &[Self]| row.iter().map(|tile| tile.size.height).max().unwrap_or(0) + gap;
        let width = rows
            .iter()
            .map(|row| row.iter().map(|tile| tile.size.width + gap).sum())
            .max()
            .unwrap_or(0);
        let mut sheet = Self::filled(
            Size::new(
                rows.iter().map(|row| height(row)).sum::<usize>() + gap,
                width + gap,
            ),
            BACKGROUND,
        );
        let mut top = gap;
        for row in rows {
            let mut left = gap;
            for tile in row {
                for (y, pixels) in tile.pixels.chunks(tile.size.width).enumerate() {
                    sheet.pixels[(top + y) * sheet.size.width + left..][..pixels.len()]
                        .copy_from_slice(pixels);
                }
                left += tile.size.width + gap;
            }
            top += height(row);
        }
        sheet
    }

    fn lines(&mut self, ends: impl Iterator<Item = [[f32; 2]; 2]>, colour: [f32; 3]) {
        let painter = Painter {
            size: self.size,
            sigma: 0.8,
        };
        let mut cover = vec![0.0; self.size.area()];
        for [from, to] in ends {
            painter.stroke(&mut cover, from, to, 1.6);
        }
        for (pixel, cover) in self.pixels.iter_mut().zip(cover) {
            *pixel = std::array::from_fn(|channel| {
                (f32::from(pixel[channel])
                    + cover.min(1.0) * (colour[channel] - f32::from(pixel[channel])))
                    as u8
            });
        }
    }

    pub fn boxes(&mut self, boxes: &[[f32; 4]], scale: f32, colour: [f32; 3]) {
        let sides = boxes
            .iter()
            .map(|own| own.map(|edge| edge * scale))
            .flat_map(|[left, top, right, bottom]| {
                let corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
                (0..4).map(move |side| [corners[side], corners[(side + 1) % 4]])
            });
        self.lines(sides, colour);
    }

    /// Draws each person in a colour of their own. `place` gives a joint's pixel, unless it is missing.
    pub fn skeletons(
        &mut self,
        keypoints: &Keypoints,
        frame: usize,
        place: impl Fn(&[f32]) -> Option<[f32; 2]>,
    ) {
        let dots = || (0..keypoints.joints).map(|joint| (joint, joint)).collect();
        let edges = JointLayout::guess(keypoints.joints, keypoints.channels)
            .map_or_else(dots, |layout| layout.edges());
        for person in 0..keypoints.people {
            let points: Vec<_> = keypoints
                .pose(person, frame)
                .chunks(keypoints.channels.count())
                .map(&place)
                .collect();
            self.lines(
                edges
                    .iter()
                    .filter_map(|&(from, to)| Some([points[from]?, points[to]?])),
                hue((1 + 2 * person) % 7, 7),
            );
        }
    }
}

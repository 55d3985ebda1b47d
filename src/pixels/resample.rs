//! The one kernel behind every crop, pad, flip, resize, normalisation, cast and layout.
//!
//! # Note: strips
//!
//! Blending rows is easy in SIMD and blending columns is not, so the kernel only ever blends rows.
//! It works on a strip of as many output rows as a vector has lanes: blend the picture's rows into
//! the strip, transpose it so that each column is one vector, blend those, and transpose back. Any
//! tap table then runs at full width, and interleaving channels or turning the frame is only a
//! choice of which vector goes where.
//!
//! | File | Takes a strip from | To |
//! |---|---|---|
//! | `convert` | a decoder's planes | rows of RGB bytes |
//! | `rows` | the picture's rows | columns: a vector for each picture column and channel |
//! | `columns` | columns | lines: a vector for each output column and channel |
//! | `lines` | lines | the output's rows |
//!
//! Every sum adds its terms in the order of the tap table, so no choice of path changes a result.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::bands::{Bands, MAX_PADDED};
use super::columns::ColumnBlender;
use super::lanes::{Floats, MAX_BLOCK, MAX_LANES, block_len, isolated, starts};
use super::lines::Lines;
use super::picture::{Picture, RowLayout};
use super::rows::{RowReader, Strip};
use super::target::{Placement, Values};
use super::value_map::{ChannelMap, ValueMap};
use super::{copy, packing};
use crate::geometry::Taps;

/// Output columns that are blended and written together, while their lines are in the nearest cache.
const GROUP: usize = MAX_BLOCK;

/// The tables and value map of one output frame, along the picture's stored axes.
#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub rows: &'a Taps,
    pub columns: &'a Taps,
    pub values: &'a ValueMap,
}

/// Owns the kernel's scratch memory. Reuse one for many frames.
pub(crate) struct Resampler {
    level: Level,
    scratch: Vec<f32>,
    rows: RowReader,
    column_bands: Bands,
}

impl Default for Resampler {
    fn default() -> Self {
        Self::with_level(Level::new())
    }
}

impl Resampler {
    pub fn with_level(level: Level) -> Self {
        Self {
            level,
            scratch: Vec::new(),
            rows: RowReader::default(),
            column_bands: Bands::default(),
        }
    }

    /// Renders `picture` by `recipe` into its place in `out`.
    pub fn render(
        &mut self,
        picture: &Picture,
        recipe: Recipe,
        out: &mut Values,
        place: Placement,
    ) {
        let is_copied = match (picture, &mut *out) {
            (Picture::Bytes(grid), Values::U8(out)) => {
                copy::crop(grid, recipe, out, place)
                    || copy::rearrange(self.level, grid, recipe, out, place)
            }
            (Picture::Floats(grid), Values::F32(out)) => copy::crop(grid, recipe, out, place),
            _ => false,
        };
        if is_copied {
            return;
        }
        let layout = RowLayout::new(picture, recipe.columns.reach());

        // Padded bands read past the end of the tile and of the columns, and whole squares are transposed.
        let tile_rows = recipe
            .rows
            .reach()
            .len()
            .min(MAX_LANES * recipe.rows.widest_band());
        let tile_len = (tile_rows + MAX_PADDED) * MAX_BLOCK;
        let columns_len =
            (layout.run_len * layout.runs + 2 * MAX_LANES * layout.channels) * MAX_LANES;
        let lines_len =
            (2 * GROUP + MAX_LANES) * layout.channels.max(recipe.values.channels.len()) * MAX_LANES;
        let spare_len = lines_len.max(recipe.columns.len().next_multiple_of(MAX_BLOCK));
        let lens = [tile_len, columns_len, lines_len, spare_len];
        let needed = lens.iter().sum::<usize>() + MAX_LANES;
        self.scratch.resize(needed.max(self.scratch.len()), 0.0);
        let misalignment = self
            .scratch
            .as_ptr()
            .align_offset(size_of::<[f32; MAX_LANES]>());
        let mut free = &mut self.scratch[misalignment..];
        let [tile, columns, lines, spare] =
            lens.map(|len| free.split_off_mut(..len).unwrap_or_default());

        let gives_levels = matches!(out, Values::U8(_))
            && recipe.values.channels.iter().all(ChannelMap::is_identity);
        let mut pass = Pass {
            picture,
            layout,
            recipe,
            gives_levels,
            column_bands: &mut self.column_bands,
            tile,
            columns,
            lines,
            spare,
        };
        dispatch!(self.level, simd => pass.run(simd, &mut self.rows, out, place));
    }
}

/// One frame's way through the kernel. See "Note: strips".
struct Pass<'a> {
    picture: &'a Picture<'a>,
    layout: RowLayout,
    recipe: Recipe<'a>,
    /// Whether the output is bytes that no map changes.
    gives_levels: bool,
    column_bands: &'a mut Bands,
    /// A block of each row that the strip reads, as floats.
    tile: &'a mut [f32],
    /// The blended strip, transposed: a vector for each picture column and channel.
    columns: &'a mut [f32],
    /// A vector for each output column of a group and each channel, with the value map applied.
    lines: &'a mut [f32],
    /// Rows on their way to an output that needs converting.
    spare: &'a mut [f32],
}

impl Pass<'_> {
    /// Whether values round to levels before the map, where the output's own rounding is not enough.
    fn rounds(&self) -> bool {
        self.recipe.values.rounds && !self.gives_levels
    }

    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        reader: &mut RowReader,
        out: &mut Values,
        place: Placement,
    ) {
        let Recipe {
            rows,
            columns,
            values,
        } = self.recipe;
        let lanes = Floats::<S>::LEN;
        let keeps_columns =
            self.layout.runs == self.layout.channels && columns.is_crop() && !values.has_fill();
        let transposes = !(keeps_columns && place.column_stride == 1);
        reader.start(self.picture, rows);
        if transposes {
            self.prepare_transposing(lanes);
        }
        for top in starts(rows.len(), lanes) {
            let strip = reader.strip(
                simd,
                self.picture,
                &self.layout,
                rows,
                top..rows.len().min(top + lanes),
            );
            if keeps_columns
                && self.gives_levels
                && let Values::U8(out) = out
                && self.copy_rows(simd, &strip, out, place).is_some()
            {
                continue;
            }
            if transposes {
                isolated(
                    simd,
                    #[inline(always)]
                    || {
                        strip.blend_transposed(
                            simd,
                            self.layout,
                            self.tile,
                            self.spare,
                            self.columns,
                        )
                    },
                );
                self.blend_columns(simd, strip.outputs, out, place);
            } else {
                isolated(
                    simd,
                    #[inline(always)]
                    || self.blend_rows(simd, &strip, out, place),
                );
            }
        }
    }

    fn prepare_transposing(&mut self, lanes: usize) {
        let RowLayout {
            first_column,
            channels,
            runs,
            run_len,
        } = self.layout;
        let taps = self.recipe.columns;
        let start =
            |x: usize| (taps.band(x).first.saturating_sub(first_column) * channels * lanes) as u32;
        self.column_bands.starts.clear();
        self.column_bands.starts.extend((0..taps.len()).map(start));
        self.column_bands
            .set_weights(taps, self.picture.is_finite());
        // What padded bands read must be finite too, whatever an earlier picture left there.
        self.tile.fill(0.0);
        self.columns[runs * run_len * lanes..][..MAX_PADDED * channels * lanes].fill(0.0);
    }

    /// Copies a strip whose columns are a crop. It gives up if rows need blending, or at an unusual layout.
    #[inline(always)]
    fn copy_rows<S: Simd>(
        &self,
        simd: S,
        strip: &Strip,
        out: &mut [u8],
        place: Placement,
    ) -> Option<()> {
        let Recipe {
            columns, values, ..
        } = self.recipe;
        let skipped = columns.band(0).first - self.layout.first_column;
        let width = columns.len();
        for y in strip.outputs.clone() {
            let run = |map: &ChannelMap| {
                strip
                    .copied_bytes::<S>(y, map.source)?
                    .get(skipped..skipped + width)
            };
            let out = &mut out[place.starting_at(y, 0).offset..];
            if place.column_stride == 1 {
                for (channel, map) in values.channels.iter().enumerate() {
                    out[channel * place.channel_stride..][..width].copy_from_slice(run(map)?);
                }
            } else if let [a, b, c] = &values.channels[..]
                && place.is_packed(3)
            {
                let row = packing::Rows {
                    count: 1,
                    width,
                    source_stride: 0,
                    out_stride: 0,
                };
                packing::join_with(simd, [run(a)?, run(b)?, run(c)?], out, row);
            } else {
                return None;
            }
        }
        Some(())
    }

    /// Writes a strip whose columns are a crop, from planes to planes. That needs no transposing.
    #[inline(always)]
    fn blend_rows<S: Simd>(&mut self, simd: S, strip: &Strip, out: &mut Values, place: Placement) {
        let Recipe {
            columns, values, ..
        } = self.recipe;
        let rounds = self.rounds();
        let skipped = columns.band(0).first - self.layout.first_column;
        let row = &mut self.spare[..columns.len().next_multiple_of(block_len::<S>())];
        for y in strip.outputs.clone() {
            for (channel, &map) in values.channels.iter().enumerate() {
                strip.blend_run(simd, y, map.source, skipped, row);
                if rounds || !map.is_identity() {
                    for values in row.chunks_exact_mut(Floats::<S>::LEN) {
                        map.apply::<S>(Floats::<S>::from_slice(simd, values), rounds)
                            .store_slice(values);
                    }
                }
                let at = place.starting_at(y, 0).offset + channel * place.channel_stride;
                out.write(simd, row, columns.len(), at, 1);
            }
        }
    }

    /// Blends and writes the transposed strip, a group of output columns at a time.
    #[inline(always)]
    fn blend_columns<S: Simd>(
        &mut self,
        simd: S,
        outputs: Range<usize>,
        out: &mut Values,
        place: Placement,
    ) {
        let Recipe {
            rows,
            columns,
            values,
        } = self.recipe;
        let row_coverage = values.has_fill().then(|| {
            std::array::from_fn(|y| rows.coverage((outputs.start + y).min(outputs.end - 1)))
        });
        let blender = ColumnBlender {
            taps: columns,
            bands: self.column_bands,
            picture_channels: self.layout.channels,
            values,
            rounds: self.rounds(),
            row_coverage,
        };
        let groups = (columns.len() / GROUP).max(1);
        for group in 0..groups {
            let left = group * GROUP;
            // The last group takes the rest too, since a narrow one would be slow to write.
            let right = if group + 1 == groups {
                columns.len()
            } else {
                left + GROUP
            };
            blender.blend(simd, self.columns, left..right, self.lines, self.spare);
            let lines = Lines {
                values: self.lines,
                height: outputs.len(),
                width: right - left,
                channels: values.channels.len(),
            };
            lines.write(
                simd,
                out,
                place.starting_at(outputs.start, left),
                self.spare,
            );
        }
    }
}

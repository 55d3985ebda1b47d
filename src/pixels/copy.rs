//! Crops and mirror images that keep their values, which need no arithmetic.

use fearless_simd::Level;

use super::packing::{self, Rows};
use super::{Grid, Placement, Recipe};

/// Copies the crop and returns true, if that is all there is to the recipe and the channels lie as they did.
pub(super) fn crop<T: Copy>(
    grid: &Grid<T>,
    recipe: Recipe,
    out: &mut [T],
    place: Placement,
) -> bool {
    let Some(source) = top_left(grid, recipe).filter(|_| recipe.columns.is_crop()) else {
        return false;
    };
    let planes = match grid.plane_stride {
        Some(_) if place.column_stride == 1 => grid.channels,
        None if place.is_packed(grid.channels) => 1,
        _ => return false,
    };
    let mut height = recipe.rows.len();
    let mut len = recipe.columns.len() * grid.channels / planes;
    if grid.row_stride == len && place.row_stride == len {
        // With no gaps between them, the rows are one long row.
        len *= height;
        height = 1;
    }
    for plane in 0..planes {
        let source = &source[plane * grid.plane_stride.unwrap_or(0)..];
        let out = &mut out[place.offset + plane * place.channel_stride..];
        for y in 0..height {
            out[y * place.row_stride..][..len]
                .copy_from_slice(&source[y * grid.row_stride..][..len]);
        }
    }
    true
}

/// Like [`crop`], for RGB bytes that are mirrored, or that go between packed pixels and planes.
pub(super) fn rearrange(
    level: Level,
    grid: &Grid<u8>,
    recipe: Recipe,
    out: &mut [u8],
    place: Placement,
) -> bool {
    let Some(source) = top_left(grid, recipe).filter(|_| grid.channels == 3) else {
        return false;
    };
    let out = &mut out[place.offset..];
    let rows = Rows {
        count: recipe.rows.len(),
        width: recipe.columns.len(),
        source_stride: grid.row_stride,
        out_stride: place.row_stride,
    };
    let is_planar =
        place.column_stride == 1 && place.channel_stride >= rows.count * place.row_stride;
    match (grid.plane_stride, recipe.columns.is_crop()) {
        (None, true) if is_planar => {
            let (reds, rest) = out.split_at_mut(place.channel_stride);
            let (greens, blues) = rest.split_at_mut(place.channel_stride);
            packing::split(level, source, [reds, greens, blues], rows);
        }
        (Some(plane), true) if place.is_packed(3) => {
            let planes = [0, 1, 2].map(|channel| &source[channel * plane..]);
            packing::join(level, planes, out, rows);
        }
        (None, false) if place.is_packed(3) && recipe.columns.is_mirrored_crop() => {
            packing::mirror(level, source, out, rows);
        }
        _ => return false,
    }
    true
}

/// The values from the first that is read, if the recipe takes a run of rows and changes no value.
fn top_left<'a, T>(
    grid: &Grid<'a, T>,
    Recipe {
        rows,
        columns,
        values,
    }: Recipe,
) -> Option<&'a [T]> {
    let keeps_channels = values.channels.len() == grid.channels
        && values
            .channels
            .iter()
            .enumerate()
            .all(|(at, map)| map.source == at && map.is_identity());
    let rounds_floats = values.rounds && size_of::<T>() > 1;
    if !keeps_channels || rounds_floats || !rows.is_crop() {
        return None;
    }
    let pixel = if grid.plane_stride.is_some() {
        1
    } else {
        grid.channels
    };
    let start = rows.band(0).first * grid.row_stride + columns.reach().start * pixel;
    grid.values.get(start.checked_sub(grid.missing)?..)
}

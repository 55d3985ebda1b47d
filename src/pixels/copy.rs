//! Crops and mirror images that keep their values, which need no arithmetic.

use fearless_simd::Level;

use super::{Grid, Placement, Recipe, packing};

/// Copies the crop and returns true, if that is all there is to the recipe and the channels lie as they did.
pub(super) fn crop<T: Copy>(grid: &Grid<T>, recipe: Recipe, out: &mut [T], place: Placement) -> bool {
    let Some(source) = top_left(grid, recipe).filter(|_| recipe.columns.is_crop()) else { return false };
    let (planes, pixel) = match grid.plane_stride {
        Some(_) if place.column_stride == 1 => (grid.channels, 1),
        None if is_packed(place, grid.channels) => (1, grid.channels),
        _ => return false,
    };
    let (height, len) = (recipe.rows.len(), recipe.columns.len() * pixel);
    let (height, len) =
        if [grid.row_stride, place.row_stride] == [len; 2] { (1, height * len) } else { (height, len) };
    for plane in 0..planes {
        let source = &source[plane * grid.plane_stride.unwrap_or(0)..];
        let out = &mut out[place.offset + plane * place.channel_stride..];
        (0..height).for_each(|y| {
            out[y * place.row_stride..][..len].copy_from_slice(&source[y * grid.row_stride..][..len])
        });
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
    let Some(source) = top_left(grid, recipe).filter(|_| grid.channels == 3) else { return false };
    let (height, width, out) = (recipe.rows.len(), recipe.columns.len(), &mut out[place.offset..]);
    let rows = |a: usize, b: usize| (0..height).map(move |y| (y * a, y * b));
    let is_planar = place.column_stride == 1 && place.channel_stride >= height * place.row_stride;
    match (grid.plane_stride, recipe.columns.is_crop()) {
        (None, true) if is_planar => {
            let (reds, rest) = out.split_at_mut(place.channel_stride);
            let (greens, blues) = rest.split_at_mut(place.channel_stride);
            packing::split(
                level,
                source,
                [reds, greens, blues],
                width,
                rows(grid.row_stride, place.row_stride),
            );
        }
        (Some(plane), true) if is_packed(place, 3) => {
            let planes = [0, 1, 2].map(|channel| &source[channel * plane..]);
            packing::join(level, out, planes, width, rows(place.row_stride, grid.row_stride));
        }
        (None, false) if is_packed(place, 3) && recipe.columns.is_mirrored_crop() => {
            packing::mirror(level, source, out, width, rows(grid.row_stride, place.row_stride));
        }
        _ => return false,
    }
    true
}

fn is_packed(place: Placement, channels: usize) -> bool {
    place.channel_stride == 1 && place.column_stride == channels
}

/// The values from the first that is read, if the recipe takes a run of rows and changes no value.
fn top_left<'a, T>(grid: &Grid<'a, T>, Recipe { rows, columns, values }: Recipe) -> Option<&'a [T]> {
    let keeps_values = values.channels.len() == grid.channels
        && values.channels.iter().enumerate().all(|(at, map)| map.source == at && map.is_identity())
        && !(values.rounds && size_of::<T>() > 1);
    if !(keeps_values && rows.is_crop()) {
        return None;
    }
    let pixel = if grid.plane_stride.is_some() { 1 } else { grid.channels };
    grid.values
        .get((rows.band(0).0 * grid.row_stride + columns.reach().start * pixel).checked_sub(grid.missing)?..)
}

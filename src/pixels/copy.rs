//! Plain crops that keep their number type, which need no arithmetic.

use super::{Grid, Placement, Recipe, vectorised};

/// Copies the crop and returns true, if that is all there is to the recipe.
pub(super) fn crop<T: Copy>(grid: &Grid<T>, recipe: Recipe, out: &mut [T], place: Placement) -> bool {
    let (Recipe { rows, columns, values }, channels) = (recipe, grid.channels);
    let keeps_values = values.channels.len() == channels
        && values.channels.iter().enumerate().all(|(at, map)| map.source == at && map.is_identity());
    if !(keeps_values && rows.is_crop() && columns.is_crop()) || (values.rounds && size_of::<T>() > 1) {
        return false;
    }
    let (height, width, pixel) =
        (rows.len(), columns.len(), if grid.plane_stride.is_some() { 1 } else { channels });
    let source = &grid.values[rows.band(0).0 * grid.row_stride + columns.band(0).0 * pixel - grid.missing..];
    let out = &mut out[place.offset..];
    let is_interleaved = place.channel_stride == 1 && place.column_stride == channels;
    match (grid.plane_stride, channels) {
        (Some(plane), _) if place.column_stride == 1 => (0..channels).for_each(|channel| {
            copy_rows(
                &source[channel * plane..],
                grid.row_stride,
                &mut out[channel * place.channel_stride..],
                place.row_stride,
                height,
                width,
            );
        }),
        (None, _) if is_interleaved => {
            copy_rows(source, grid.row_stride, out, place.row_stride, height, width * channels)
        }
        (None, 3) if place.column_stride == 1 && place.channel_stride >= height * place.row_stride => {
            let (reds, rest) = out.split_at_mut(place.channel_stride);
            let (greens, blues) = rest.split_at_mut(place.channel_stride);
            for_each_run(height, width, [grid.row_stride, place.row_stride], |from, to, len| {
                let planes =
                    reds[to..][..len].iter_mut().zip(&mut greens[to..][..len]).zip(&mut blues[to..][..len]);
                vectorised(
                    #[inline(always)]
                    || {
                        for (((red, green), blue), pixel) in
                            planes.zip(source[from..][..3 * len].as_chunks().0)
                        {
                            [*red, *green, *blue] = *pixel;
                        }
                    },
                );
            });
        }
        (Some(plane), 3) if is_interleaved => {
            for_each_run(height, width, [place.row_stride, grid.row_stride], |to, from, len| {
                let planes = source[from..][..len]
                    .iter()
                    .zip(&source[plane + from..][..len])
                    .zip(&source[2 * plane + from..][..len]);
                vectorised(
                    #[inline(always)]
                    || {
                        for (((red, green), blue), pixel) in
                            planes.zip(out[to..][..3 * len].as_chunks_mut().0)
                        {
                            *pixel = [*red, *green, *blue];
                        }
                    },
                );
            })
        }
        _ => return false,
    }
    true
}

/// Calls `copy` with each row's start among RGB pixels and in a plane, and its length. Rows with no gaps make one run.
fn for_each_run(
    height: usize,
    width: usize,
    [packed, planar]: [usize; 2],
    mut copy: impl FnMut(usize, usize, usize),
) {
    if (packed, planar) == (3 * width, width) {
        return copy(0, 0, height * width);
    }
    (0..height).for_each(|y| copy(y * packed, y * planar, width));
}

fn copy_rows<T: Copy>(
    from: &[T],
    from_stride: usize,
    to: &mut [T],
    to_stride: usize,
    height: usize,
    len: usize,
) {
    let (height, len) =
        if (from_stride, to_stride) == (len, len) { (1, height * len) } else { (height, len) };
    (0..height).for_each(|y| to[y * to_stride..][..len].copy_from_slice(&from[y * from_stride..][..len]));
}

//! Between packed RGB bytes and three planes, at the speed of a copy.
//!
//! A vector's length is never a multiple of three. So in three vectors of packed pixels each lane
//! holds each channel exactly once, and two selects and one shuffle gather a channel.

use fearless_simd::{Level, dispatch, prelude::*};

use super::lanes::starts;

type Bytes<S> = <S as Simd>::u8s;

#[inline(always)]
fn table<S: Simd>(simd: S, entry: impl Fn(usize) -> usize) -> Bytes<S> {
    Bytes::<S>::from_fn(
        simd,
        #[inline(always)]
        |lane| entry(lane) as u8,
    )
}

/// Each lane of the vector that `choice` numbers.
#[inline(always)]
fn choose<S: Simd>(choice: Bytes<S>, [a, b, c]: [Bytes<S>; 3]) -> Bytes<S> {
    choice.simd_eq(0).select(a, choice.simd_eq(1).select(b, c))
}

/// Splits rows of `width` pixels. `rows` gives each one's start in `packed` and in the planes.
pub(super) fn split(
    level: Level,
    packed: &[u8],
    mut planes: [&mut [u8]; 3],
    width: usize,
    rows: impl Iterator<Item = (usize, usize)>,
) {
    dispatch!(level, simd => split_with(simd, packed, &mut planes, width, rows));
}

#[inline(always)]
fn split_with<S: Simd>(
    simd: S,
    packed: &[u8],
    planes: &mut [&mut [u8]; 3],
    width: usize,
    rows: impl Iterator<Item = (usize, usize)>,
) {
    let lanes = Bytes::<S>::LEN;
    let choice = |channel: usize| table(simd, |lane| (channel + 2 * lane) * lanes % 3);
    let order = |channel: usize| table(simd, |pixel| (3 * pixel + channel) % lanes);
    let tables = [(choice(0), order(0)), (choice(1), order(1)), (choice(2), order(2))];
    for (from, to) in rows {
        if width < lanes {
            (0..3 * width).for_each(|at| planes[at % 3][to + at / 3] = packed[from + at]);
            continue;
        }
        for x in starts(width, lanes) {
            let (a, rest) = packed[from + 3 * x..][..3 * lanes].split_at(lanes);
            let (b, c) = rest.split_at(lanes);
            let vectors = [
                Bytes::<S>::from_slice(simd, a),
                Bytes::<S>::from_slice(simd, b),
                Bytes::<S>::from_slice(simd, c),
            ];
            for (plane, (choice, order)) in planes.iter_mut().zip(tables) {
                choose::<S>(choice, vectors).swizzle_dyn(order).store_slice(&mut plane[to + x..][..lanes]);
            }
        }
    }
}

/// The reverse of [`split`].
pub(super) fn join(
    level: Level,
    packed: &mut [u8],
    planes: [&[u8]; 3],
    width: usize,
    rows: impl Iterator<Item = (usize, usize)>,
) {
    dispatch!(level, simd => join_with(simd, packed, planes, width, rows));
}

#[inline(always)]
fn join_with<S: Simd>(
    simd: S,
    packed: &mut [u8],
    planes: [&[u8]; 3],
    width: usize,
    rows: impl Iterator<Item = (usize, usize)>,
) {
    let lanes = Bytes::<S>::LEN;
    let order = |channel: usize| table(simd, |lane| ((channel + 2 * lane) * lanes % 3 * lanes + lane) / 3);
    let choice = |vector: usize| table(simd, |lane| (vector * lanes + lane) % 3);
    let (orders, choices) = ([order(0), order(1), order(2)], [choice(0), choice(1), choice(2)]);
    for (to, from) in rows {
        if width < lanes {
            (0..3 * width).for_each(|at| packed[to + at] = planes[at % 3][from + at / 3]);
            continue;
        }
        for x in starts(width, lanes) {
            let mut vectors = orders;
            for (vector, plane) in vectors.iter_mut().zip(planes) {
                *vector = Bytes::<S>::from_slice(simd, &plane[from + x..][..lanes]).swizzle_dyn(*vector);
            }
            for (out, choice) in packed[to + 3 * x..][..3 * lanes].chunks_exact_mut(lanes).zip(choices) {
                choose::<S>(choice, vectors).store_slice(out);
            }
        }
    }
}

/// Copies rows of `width` packed pixels, each from right to left. `rows` gives each one's start in `from` and in `to`.
pub(super) fn mirror(
    level: Level,
    from: &[u8],
    to: &mut [u8],
    width: usize,
    rows: impl Iterator<Item = (usize, usize)>,
) {
    dispatch!(level, simd => mirror_with(simd, from, to, width, rows));
}

#[inline(always)]
fn mirror_with<S: Simd>(
    simd: S,
    from: &[u8],
    to: &mut [u8],
    width: usize,
    rows: impl Iterator<Item = (usize, usize)>,
) {
    let (lanes, len) = (Bytes::<S>::LEN, 3 * width);
    // A vector's spare bytes are overwritten by the next.
    let (step, order) =
        (lanes / 3 * 3, table(simd, |lane| (2 * lanes - 3 - lane / 3 * 3 + lane % 3) % lanes));
    for (start, out) in rows {
        let (row, out, mut done) = (&from[start..][..len], &mut to[out..][..len], 0);
        while done + lanes <= len {
            Bytes::<S>::from_slice(simd, &row[len - done - lanes..][..lanes])
                .swizzle_dyn(order)
                .store_slice(&mut out[done..][..lanes]);
            done += step;
        }
        for (out, pixel) in
            out[done..].as_chunks_mut::<3>().0.iter_mut().zip(row[..len - done].as_chunks().0.iter().rev())
        {
            *out = *pixel;
        }
    }
}

//! Between packed RGB bytes and three planes, at the speed of a copy.
//!
//! A vector's length is never a multiple of three. So in three vectors of packed pixels each lane
//! holds each channel exactly once, and two selects and one shuffle gather a channel.

use fearless_simd::{Level, dispatch, prelude::*};

use super::lanes::{prefetch, starts};

type Bytes<S> = <S as Simd>::u8s;

/// The rows to copy.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub count: usize,
    /// In pixels.
    pub width: usize,
    pub source_stride: usize,
    pub out_stride: usize,
}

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

/// Splits packed pixels into planes.
pub(super) fn split(level: Level, packed: &[u8], mut planes: [&mut [u8]; 3], rows: Rows) {
    dispatch!(level, simd => split_with(simd, packed, &mut planes, rows));
}

#[inline(always)]
fn split_with<S: Simd>(simd: S, packed: &[u8], planes: &mut [&mut [u8]; 3], rows: Rows) {
    let lanes = Bytes::<S>::LEN;
    let choice = |channel: usize| table(simd, |lane| (channel + 2 * lane) * lanes % 3);
    let order = |channel: usize| table(simd, |pixel| (3 * pixel + channel) % lanes);
    let choices = [choice(0), choice(1), choice(2)];
    let orders = [order(0), order(1), order(2)];
    for y in 0..rows.count {
        let from = y * rows.source_stride;
        let to = y * rows.out_stride;
        if rows.width < lanes {
            for at in 0..3 * rows.width {
                planes[at % 3][to + at / 3] = packed[from + at];
            }
            continue;
        }
        for x in starts(rows.width, lanes) {
            let (a, rest) = packed[from + 3 * x..][..3 * lanes].split_at(lanes);
            let (b, c) = rest.split_at(lanes);
            let vectors = [
                Bytes::<S>::from_slice(simd, a),
                Bytes::<S>::from_slice(simd, b),
                Bytes::<S>::from_slice(simd, c),
            ];
            for (channel, plane) in planes.iter_mut().enumerate() {
                let levels = choose::<S>(choices[channel], vectors).swizzle_dyn(orders[channel]);
                levels.store_slice(&mut plane[to + x..][..lanes]);
            }
        }
    }
}

/// The reverse of [`split`].
pub(super) fn join(level: Level, planes: [&[u8]; 3], packed: &mut [u8], rows: Rows) {
    dispatch!(level, simd => join_with(simd, planes, packed, rows));
}

#[inline(always)]
pub(super) fn join_with<S: Simd>(simd: S, planes: [&[u8]; 3], packed: &mut [u8], rows: Rows) {
    let lanes = Bytes::<S>::LEN;
    let order = |channel: usize| {
        table(simd, |lane| {
            ((channel + 2 * lane) * lanes % 3 * lanes + lane) / 3
        })
    };
    let choice = |vector: usize| table(simd, |lane| (vector * lanes + lane) % 3);
    let orders = [order(0), order(1), order(2)];
    let choices = [choice(0), choice(1), choice(2)];
    for y in 0..rows.count {
        let from = y * rows.source_stride;
        let to = y * rows.out_stride;
        if rows.width < lanes {
            for at in 0..3 * rows.width {
                packed[to + at] = planes[at % 3][from + at / 3];
            }
            continue;
        }
        for x in starts(rows.width, lanes) {
            let mut vectors = orders;
            for (vector, plane) in vectors.iter_mut().zip(planes) {
                *vector =
                    Bytes::<S>::from_slice(simd, &plane[from + x..][..lanes]).swizzle_dyn(*vector);
            }
            for (out, choice) in packed[to + 3 * x..][..3 * lanes]
                .chunks_exact_mut(lanes)
                .zip(choices)
            {
                choose::<S>(choice, vectors).store_slice(out);
            }
        }
    }
}

/// Copies rows of packed pixels, each from right to left.
pub(super) fn mirror(level: Level, from: &[u8], to: &mut [u8], rows: Rows) {
    dispatch!(level, simd => mirror_with(simd, from, to, rows));
}

#[inline(always)]
fn mirror_with<S: Simd>(simd: S, from: &[u8], to: &mut [u8], rows: Rows) {
    let lanes = Bytes::<S>::LEN;
    let len = 3 * rows.width;
    // A vector's spare bytes are overwritten by the next.
    let step = lanes / 3 * 3;
    let order = table(simd, |lane| {
        let from_end = lanes - 1 - lane;
        (from_end / 3 * 3 + 2 - from_end % 3) % lanes
    });
    for y in 0..rows.count {
        let row = &from[y * rows.source_stride..][..len];
        let out = &mut to[y * rows.out_stride..][..len];
        let mut done = 0;
        // The CPU fetches ahead only forwards, so it is the writes that go backwards, into memory asked for a row earlier.
        while done + lanes <= len {
            let pixels = Bytes::<S>::from_slice(simd, &row[done..][..lanes]);
            prefetch(simd, out, rows.out_stride + done);
            pixels
                .swizzle_dyn(order)
                .store_slice(&mut out[len - done - lanes..][..lanes]);
            done += step;
        }
        let (pixels, _) = row[done..].as_chunks::<3>();
        let (places, _) = out[..len - done].as_chunks_mut::<3>();
        for (out, pixel) in places.iter_mut().zip(pixels.iter().rev()) {
            *out = *pixel;
        }
    }
}

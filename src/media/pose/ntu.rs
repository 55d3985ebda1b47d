//! NTU RGB+D's `.skeleton` text.

use super::ntu_actors::{JOINTS, Track, choose_actors};
use super::{Entry, NtuName, Pose};
use crate::error::{Error, Result, ensure};
use crate::limits::{MAX_FRAMES, product_within};

/// Kinect tracks six bodies at once, and gives one a new id whenever it loses it.
const MAX_TRACKS: usize = 1000;

pub(super) fn read(text: &str, name: &str) -> Result<(Entry, Pose)> {
    let mut lines = Lines {
        rest: text.as_bytes(),
    };
    let (tracks, frames) = parse(&mut lines).map_err(|error| {
        let line = text[..text.len() - lines.rest.len()]
            .replace("\r\n", "\n")
            .matches(['\n', '\r'])
            .count()
            + 1;
        error.at(format_args!("line {line}"))
    })?;
    let entry = Entry {
        name: name.to_owned(),
        classes: Vec::from_iter(NtuName::parse(name).map(|name| name.class)),
        video: Some(format!("{name}_rgb.avi")),
    };
    Ok((entry, choose_actors(tracks, frames)?.into()))
}

/// The tracks, and the number of frames with somebody in them, or of all frames if none has.
fn parse<'a>(lines: &mut Lines<'a>) -> Result<(Vec<Track<'a>>, usize)> {
    let mut tracks = Vec::<Track>::new();
    let mut occupied = 0;
    let frames = product_within(
        &[lines.count("the number of frames")?],
        MAX_FRAMES,
        "frames",
    )?;
    for _ in 0..frames {
        let bodies = lines.count("the number of bodies")?;
        for _ in 0..bodies {
            let id = lines
                .next("a body's id")?
                .split(u8::is_ascii_whitespace)
                .next()
                .unwrap_or_default();
            let joints = lines.count("the number of joints")?;
            ensure!(
                joints == JOINTS,
                bad_sample,
                "expected {JOINTS} joints, but the body has {joints}"
            );
            let track = tracks
                .iter()
                .position(|track| track.id == id)
                .unwrap_or(tracks.len());
            if track == tracks.len() {
                product_within(&[track + 1], MAX_TRACKS, "body ids")?;
                tracks.push(Track {
                    id,
                    start: occupied,
                    bodies: Vec::with_capacity(frames.min(300)),
                });
            }
            let mut body = [[0.0; 3]; JOINTS];
            for joint in &mut body {
                *joint = lines.joint()?;
            }
            tracks[track].bodies.push(body);
        }
        occupied += usize::from(bodies > 0);
    }
    ensure!(
        lines.rest.trim_ascii().is_empty(),
        bad_sample,
        "there is more after the {frames} frames that the first line promises"
    );
    Ok((tracks, if occupied > 0 { occupied } else { frames }))
}

struct Lines<'a> {
    rest: &'a [u8],
}

impl<'a> Lines<'a> {
    /// The next line that is not blank.
    fn next(&mut self, what: &str) -> Result<&'a [u8]> {
        let rest = self.rest.trim_ascii_start();
        ensure!(
            !rest.is_empty(),
            bad_sample,
            "the file is truncated: expected {what}"
        );
        let line;
        (line, self.rest) =
            rest.split_at(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        Ok(line)
    }

    fn count(&mut self, what: &str) -> Result<usize> {
        let line = self.next(what)?.trim_ascii_end();
        str::from_utf8(line)
            .ok()
            .and_then(|line| line.parse().ok())
            .ok_or_else(|| unexpected(what, line))
    }

    fn joint(&mut self) -> Result<[f32; 3]> {
        let what = "a joint's x, y, z and nine more numbers";
        let line = self.next(what)?;
        let mut rest = line;
        let mut number = || {
            let (value, len) = fast_float2::parse_partial(rest).ok()?;
            rest.get(len).filter(|next| next.is_ascii_whitespace())?;
            rest = rest[len + 1..].trim_ascii_start();
            Some(value)
        };
        (|| Some([number()?, number()?, number()?]))().ok_or_else(|| unexpected(what, line))
    }
}

#[cold]
fn unexpected(what: &str, line: &[u8]) -> Error {
    Error::bad_sample(format_args!(
        "expected {what}, but found `{}`",
        String::from_utf8_lossy(&line[..line.len().min(60)])
    ))
}

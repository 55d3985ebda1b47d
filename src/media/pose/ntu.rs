//! NTU RGB+D's `.skeleton` text, with PYSKL's rules for choosing the actors.

use super::{Entry, Pose};
use crate::error::{Error, Result, ensure};
use crate::limits::{MAX_FRAMES, product_within};
use crate::skeleton::{Channels, Keypoints};

const JOINTS: usize = 25;
/// Kinect tracks six bodies at once, and gives one a new id whenever it loses it.
const MAX_TRACKS: usize = 1000;

type Body = [[f32; 3]; JOINTS];

/// What a name such as `S001C002P003R001A050` says.
pub(crate) struct NtuName {
    setup: u32,
    camera: u32,
    subject: u32,
    pub class: u32,
}

impl NtuName {
    pub const SPLITS: [&str; 6] =
        ["xsub_train", "xsub_val", "xview_train", "xview_val", "xset_train", "xset_val"];

    pub fn parse(name: &str) -> Option<Self> {
        let field = |at: usize, letter: &str| {
            name.get(4 * at..4 * at + 1).filter(|own| own.eq_ignore_ascii_case(letter))?;
            name.get(4 * at + 1..4 * at + 4)?.parse::<u32>().ok()
        };
        Some(Self {
            setup: field(0, "S")?,
            camera: field(1, "C")?,
            subject: field(2, "P")?,
            class: field(4, "A")?.checked_sub(1)?,
        })
    }

    pub fn is_in(&self, split: &str) -> bool {
        const TRAINING_SUBJECTS: [u32; 53] = [
            1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38, 45, 46, 47, 49, 50, 52,
            53, 54, 55, 56, 57, 58, 59, 70, 74, 78, 80, 81, 82, 83, 84, 85, 86, 89, 91, 92, 93, 94, 95, 97,
            98, 100, 103,
        ];
        let trains = match split.split('_').next() {
            Some("xsub") => TRAINING_SUBJECTS.contains(&self.subject),
            Some("xview") => self.camera != 1,
            _ => self.setup.is_multiple_of(2),
        };
        trains == split.ends_with("_train")
    }
}

/// One body id: the frame it first appears in, and its poses without gaps.
struct Track<'a> {
    id: &'a [u8],
    start: usize,
    bodies: Vec<Body>,
}

pub(super) fn read(text: &str, name: &str) -> Result<(Entry, Pose)> {
    let mut lines = Lines { rest: text.as_bytes() };
    let (tracks, frames) = parse(&mut lines).map_err(|error| {
        let line =
            text[..text.len() - lines.rest.len()].replace("\r\n", "\n").matches(['\n', '\r']).count() + 1;
        error.at(format_args!("line {line}"))
    })?;
    let entry = Entry {
        name: name.to_owned(),
        label: NtuName::parse(name).map(|name| name.class),
        video: Some(format!("{name}_rgb.avi")),
    };
    Ok((entry, choose_actors(tracks, frames)?.into()))
}

/// The tracks, and the number of frames with somebody in them, or of all frames if none has.
fn parse<'a>(lines: &mut Lines<'a>) -> Result<(Vec<Track<'a>>, usize)> {
    let (mut tracks, mut occupied) = (Vec::<Track>::new(), 0);
    let frames = product_within(&[lines.count("the number of frames")?], MAX_FRAMES, "frames")?;
    for _ in 0..frames {
        let bodies = lines.count("the number of bodies")?;
        for _ in 0..bodies {
            let id = lines.next("a body's id")?.split(u8::is_ascii_whitespace).next().unwrap_or_default();
            let joints = lines.count("the number of joints")?;
            ensure!(joints == JOINTS, bad_sample, "expected {JOINTS} joints, but the body has {joints}");
            let track = tracks.iter().position(|track| track.id == id).unwrap_or(tracks.len());
            if track == tracks.len() {
                product_within(&[track + 1], MAX_TRACKS, "body ids")?;
                tracks.push(Track { id, start: occupied, bodies: Vec::with_capacity(frames.min(300)) });
            }
            let mut body = [[0.0; 3]; JOINTS];
            body.iter_mut().try_for_each(|joint| lines.joint().map(|read| *joint = read))?;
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
        ensure!(!rest.is_empty(), bad_sample, "the file is truncated: expected {what}");
        let line;
        (line, self.rest) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        Ok(line)
    }

    fn count(&mut self, what: &str) -> Result<usize> {
        let line = self.next(what)?.trim_ascii_end();
        str::from_utf8(line).ok().and_then(|line| line.parse().ok()).ok_or_else(|| unexpected(what, line))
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

/// The summed variance of x, y and z.
fn motion<'a>(bodies: impl Iterator<Item = &'a Body>) -> f64 {
    let (mut count, mut sums, mut squares) = (0.0, [0.0; 3], 0.0);
    for joint in bodies.flatten().filter(|joint| joint.iter().all(|value| value.is_finite())) {
        count += 1.0;
        for (sum, value) in sums.iter_mut().zip(joint.map(f64::from)) {
            (*sum, squares) = (*sum + value, squares + value * value);
        }
    }
    (squares / count - sums.iter().map(|sum| (sum / count).powi(2)).sum::<f64>()).max(0.0)
}

/// People are taller than they are wide. Furniture that Kinect takes for a person is not.
fn is_upright(body: &&Body) -> bool {
    let extent = |axis: usize| {
        let values = body.iter().map(|joint| joint[axis]);
        values.clone().fold(f32::MIN, f32::max) - values.fold(f32::MAX, f32::min)
    };
    extent(0) <= 0.8 * extent(1)
}

fn choose_actors(mut tracks: Vec<Track>, frames: usize) -> Result<Keypoints> {
    let is_long = |track: &Track| track.bodies.len() > 11;
    let is_human = |track: &Track| {
        1.0 - (track.bodies.iter().filter(is_upright).count() as f64 / track.bodies.len() as f64) < 0.69754
    };
    for is_actor in [&is_long as &dyn Fn(&Track) -> bool, &is_human] {
        if tracks.len() > 1 && tracks.iter().any(is_actor) {
            tracks.retain(is_actor);
        }
    }
    if let [track] = &tracks[..] {
        return Keypoints::new(
            track.bodies.as_flattened().as_flattened().to_vec(),
            [1, track.bodies.len(), JOINTS],
            Channels::Xyz,
        );
    }
    let mut keypoints = Keypoints::zeros([tracks.len().clamp(1, 2), frames, JOINTS], Channels::Xyz)?;
    if tracks.is_empty() {
        return Ok(keypoints);
    }
    // The bits of a float that is not negative sort as the float does.
    tracks.sort_by_cached_key(|track| {
        let upright = track
            .bodies
            .iter()
            .any(|body| is_upright(&body))
            .then(|| motion(track.bodies.iter().filter(is_upright)));
        std::cmp::Reverse(motion(track.bodies.iter()).min(upright.unwrap_or(f64::MAX)).to_bits())
    });

    // A track joins the first person whose time it does not overlap: it is that person, lost and found again.
    let mut spans = [tracks[0].start..tracks[0].start, 0..0];
    for track in &tracks {
        let own = track.start..frames.min(track.start + track.bodies.len());
        if let Some(person) = spans.iter().position(|span| own.start.max(span.start) >= own.end.min(span.end))
        {
            spans[person] = own.start.min(spans[person].start)..own.end.max(spans[person].end);
            own.zip(&track.bodies).for_each(|(frame, body)| {
                keypoints.pose_mut(person, frame).copy_from_slice(body.as_flattened())
            });
        }
    }
    let has_somebody = |&frame: &usize| {
        (0..2).flat_map(|person| keypoints.pose(person, frame)).any(|value| value.abs() >= 1e-3)
    };
    let (first, last) =
        ((0..frames).find(has_somebody).unwrap_or(0), (0..frames).rfind(has_somebody).unwrap_or(0));
    let lacks_spine = |person: usize| keypoints.pose(person, first)[3..6] == [0.0; 3];
    keypoints.select(
        &if lacks_spine(0) && !lacks_spine(1) { [1, 0] } else { [0, 1] },
        &Vec::from_iter(first..=last),
    )
}

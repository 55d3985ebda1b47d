//! PYSKL's rules for choosing the actors among the bodies that Kinect tracked.

use crate::error::Result;
use crate::skeleton::{Channels, Keypoints};

pub(super) const JOINTS: usize = 25;

pub(super) type Body = [[f32; 3]; JOINTS];

/// One body id: the frame it first appears in, and its poses without gaps.
pub(super) struct Track<'a> {
    pub id: &'a [u8],
    pub start: usize,
    pub bodies: Vec<Body>,
}

/// The summed variance of x, y and z.
fn motion<'a>(bodies: impl Iterator<Item = &'a Body>) -> f64 {
    let mut count = 0.0;
    let mut sums = [0.0; 3];
    let mut squares = 0.0;
    for joint in bodies
        .flatten()
        .filter(|joint| joint.iter().all(|value| value.is_finite()))
    {
        count += 1.0;
        for (sum, value) in sums.iter_mut().zip(joint.map(f64::from)) {
            *sum += value;
            squares += value * value;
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

pub(super) fn choose_actors(mut tracks: Vec<Track>, frames: usize) -> Result<Keypoints> {
    let is_long = |track: &Track| track.bodies.len() > 11;
    let is_human = |track: &Track| {
        1.0 - (track.bodies.iter().filter(is_upright).count() as f64 / track.bodies.len() as f64)
            < 0.69754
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
    let mut keypoints =
        Keypoints::zeros([tracks.len().clamp(1, 2), frames, JOINTS], Channels::Xyz)?;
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
        std::cmp::Reverse(
            motion(track.bodies.iter())
                .min(upright.unwrap_or(f64::MAX))
                .to_bits(),
        )
    });

    // A track joins the first person whose time it does not overlap: it is that person, lost and found again.
    let mut spans = [tracks[0].start..tracks[0].start, 0..0];
    for track in &tracks {
        let own = track.start..frames.min(track.start + track.bodies.len());
        if let Some(person) = spans
            .iter()
            .position(|span| own.start.max(span.start) >= own.end.min(span.end))
        {
            spans[person] = own.start.min(spans[person].start)..own.end.max(spans[person].end);
            for (frame, body) in own.zip(&track.bodies) {
                keypoints
                    .pose_mut(person, frame)
                    .copy_from_slice(body.as_flattened());
            }
        }
    }
    let has_somebody = |&frame: &usize| {
        (0..2)
            .flat_map(|person| keypoints.pose(person, frame))
            .any(|value| value.abs() >= 1e-3)
    };
    let first = (0..frames).find(has_somebody).unwrap_or(0);
    let last = (0..frames).rfind(has_somebody).unwrap_or(0);
    let lacks_spine = |person: usize| keypoints.pose(person, first)[3..6] == [0.0; 3];
    keypoints.select(
        &if lacks_spine(0) && !lacks_spine(1) {
            [1, 0]
        } else {
            [0, 1]
        },
        &Vec::from_iter(first..=last),
    )
}

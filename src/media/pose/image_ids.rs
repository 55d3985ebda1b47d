//! Which frame each image of a list of results is. Such a list leaves out the images with nobody in
//! them, so only the numbers in the others' ids tell of those.

/// Ids that span more frames than this are times or keys, not the numbers of frames.
const MAX_SPAN: usize = 1 << 20;

/// The frame of each id. The ids are distinct, and in order.
pub(super) fn frames_of(ids: &[String], is_alphapose: bool) -> Vec<usize> {
    let of_video = if is_alphapose {
        video_frames(ids)
    } else {
        None
    };
    of_video
        .or_else(|| series_frames(ids))
        .unwrap_or_else(|| (0..ids.len()).collect())
}

/// AlphaPose names a video's frames `0.jpg`, `1.jpg` and so on.
fn video_frames(ids: &[String]) -> Option<Vec<usize>> {
    let frame = |id: &String| {
        let number: usize = id.strip_suffix(".jpg")?.parse().ok()?;
        (number < MAX_SPAN && *id == format!("{number}.jpg")).then_some(number)
    };
    ids.iter().map(frame).collect()
}

/// Ids that differ only in a number, which mostly rises by one even step. The lowest is frame 0.
fn series_frames(ids: &[String]) -> Option<Vec<usize>> {
    let first = NumberedId::parse(ids.first()?)?;
    let mut offsets = Vec::new();
    for id in ids {
        let id = NumberedId::parse(id)
            .filter(|id| id.before == first.before && id.after == first.after)?;
        offsets.push(id.number.checked_sub(first.number)?);
    }
    let gaps = offsets.windows(2).map(|pair| pair[1].checked_sub(pair[0]));
    let gaps: Vec<usize> = gaps.collect::<Option<_>>()?;
    let step = gaps.iter().copied().min().filter(|&step| step > 0)?;
    let single_steps = gaps.iter().filter(|&&gap| gap == step).count();
    let is_series = gaps.iter().all(|gap| gap.is_multiple_of(step))
        && 2 * single_steps >= gaps.len()
        && offsets.last()? / step < MAX_SPAN;
    is_series.then(|| offsets.iter().map(|offset| offset / step).collect())
}

/// An id, split at its last number.
struct NumberedId<'a> {
    before: &'a str,
    number: usize,
    after: &'a str,
}

impl<'a> NumberedId<'a> {
    fn parse(id: &'a str) -> Option<Self> {
        let up_to_number = id.trim_end_matches(|c: char| !c.is_ascii_digit());
        let before = up_to_number.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = up_to_number[before.len()..].parse().ok()?;
        Some(Self {
            before,
            number,
            after: &id[up_to_number.len()..],
        })
    }
}

use super::check::{likely_kind, open_as_expected};
use super::{Report, Spread};
use crate::dataset::Dataset;
use crate::pipeline::Pipeline;
use crate::sample::InputKind;

/// Beyond this many frames between key frames, most decoding is of frames that nobody asked for.
const LONG_GOP: usize = 64;

/// Points out classes whose numbers may not be what the user expects.
pub fn label_advice(dataset: &Dataset, report: &Report) -> Vec<String> {
    let Some(classes) = dataset.classes().filter(|classes| classes.is_inferred()) else {
        return Vec::new();
    };
    let mut advice = Vec::new();
    let are_numbers = classes.names().all(|name| name.parse::<u32>().is_ok());
    let misplaced = (0..)
        .zip(classes.names())
        .find(|&(class, name): &(u32, &str)| name.parse() != Ok(class));
    if let Some((class, name)) = misplaced.filter(|_| are_numbers) {
        advice.push(format!(
            "the classes' names are numbers, but are sorted as text, so `{name}` is class {class}; to number them otherwise, name a label map with `--classes`"
        ));
    }
    let mut unused = (0..)
        .zip(classes.names())
        .filter(|(class, _)| !report.classes.contains_key(class));
    if let Some((_, name)) = unused.next() {
        advice.push(format!(
            "{} of the classes, such as `{name}`, have no good sample here",
            unused.count() + 1
        ));
    }
    advice
}

/// Says when packing would pay, and when the pipeline enlarges frames that packing has shrunk.
/// It opens up to `files` records, spread over the data set, and passes over any that are bad.
pub fn packing_advice(dataset: &Dataset, pipeline: Option<&Pipeline>, files: usize) -> Vec<String> {
    let mut gops = Vec::new();
    let mut enlarged = None;
    for index in (0..dataset.len()).step_by(dataset.len().div_ceil(files.max(1)).max(1)) {
        let Ok(record) = dataset.record(index) else {
            continue;
        };
        let kind = pipeline.map_or_else(
            || likely_kind(&record),
            |pipeline| Ok(pipeline.input_kind()),
        );
        let is_video = matches!(kind, Ok(InputKind::Video | InputKind::VideoAndPose));
        let Some((_, Some(decoder))) = is_video
            .then(|| open_as_expected(&record, pipeline).ok())
            .flatten()
        else {
            continue;
        };
        let source = decoder.lock();
        gops.extend(source.longest_gop());
        let was_shrunk = source
            .original_size()
            .is_some_and(|original| original.short_side() > source.size().short_side());
        let side = pipeline
            .and_then(|pipeline| pipeline.largest_short_side(source.size()))
            .filter(|&side| side > source.size().short_side());
        enlarged = enlarged.or(side
            .filter(|_| was_shrunk)
            .map(|side| (source.size().short_side(), side)));
    }
    let packing = Spread::of(gops.into_iter()).filter(|gops| gops.median > LONG_GOP).map(|gops| {
        format!("key frames are up to {} frames apart, so most decoded frames are thrown away; `clipwick pack` makes a copy that reads several times faster", gops.median)
    });
    let enlarging = enlarged.map(|(packed, wanted)| {
        format!("the config enlarges frames that were packed to a short side of {packed}; pack again with `--short-side {wanted}` to keep their detail")
    });
    packing.into_iter().chain(enlarging).collect()
}

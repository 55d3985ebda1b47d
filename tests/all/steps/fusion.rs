//! A fused chain gives what its steps give when each is rendered before the next.

use clipwick::candle::DType;
use clipwick::transform::*;
use clipwick::{Clip, PadMode};
use proptest::prelude::*;

use crate::support::*;

#[derive(Clone, Debug)]
enum Choice {
    Resize((usize, usize), Interpolation, bool),
    Crop((usize, usize)),
    Pad(usize, PadMode, f32),
    Flip(FlipDirection),
    ToFloat,
}

fn choice() -> impl Strategy<Value = Choice> {
    use Interpolation::*;
    let size = || (1..40usize, 1..40usize);
    let modes = [
        PadMode::Constant,
        PadMode::Edge,
        PadMode::Reflect,
        PadMode::Symmetric,
    ];
    prop_oneof![
        3 => (size(), prop::sample::select(&[Nearest, Bilinear, Bicubic, Area, Lanczos][..]), any::<bool>()).prop_map(|(a, b, c)| Choice::Resize(a, b, c)),
        1 => size().prop_map(Choice::Crop),
        1 => (1..9usize, prop::sample::select(modes.to_vec()), 0..3u8).prop_map(|(a, b, c)| Choice::Pad(a, b, f32::from(c) * 100.0)),
        1 => prop::sample::select(&[FlipDirection::Horizontal, FlipDirection::Vertical][..]).prop_map(Choice::Flip),
        1 => Just(Choice::ToFloat),
    ]
}

fn apply(clip: Clip, choice: &Choice, size: (usize, usize)) -> Clip {
    match *choice {
        Choice::Resize(size, interpolation, antialias) => clip.apply(
            &Resize::new()
                .size(size)
                .interpolation(interpolation)
                .antialias(antialias),
        ),
        Choice::Crop(size) => clip.apply(&CenterCrop::new(size)),
        Choice::Pad(margin, mode, fill) => {
            let whole = (size.0 + 2 * margin, size.1 + 2 * margin);
            clip.apply(
                &RandomCrop::new(whole)
                    .padding(Padding::All(margin))
                    .padding_mode(mode)
                    .fill(fill),
            )
        }
        Choice::Flip(direction) => clip.apply(&Flip::new().p(1.0).direction(direction)),
        Choice::ToFloat => {
            let normalize =
                Normalize::new([3.0, 20.0, 100.0], [1.0, 2.0, 1.5]).reverse_channels(true);
            clip.apply(&Cast::new(NumberType::F32))
                .and_then(|clip| clip.apply(&normalize))
        }
    }
    .unwrap()
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn within_one_level_a_resize_of_the_staged_result(seed: u64, size in (1..40usize, 1..40usize), chain in prop::collection::vec(choice(), 1..6)) {
        let mut staged = noise(&[2, size.0, size.1, 3], seed);
        let mut fused = Clip::thwc(&staged).unwrap();
        let mut tolerance = 2e-3;
        for choice in &chain {
            let size = (staged.dims()[1], staged.dims()[2]);
            // Only u8 is rounded between steps. Later resizes can magnify that, but by less than a level.
            tolerance += if matches!(choice, Choice::Resize(..)) && (staged.dtype() == DType::U8 || tolerance > 1.0) { 1.0 } else { 0.0 };
            fused = apply(fused, choice, size);
            staged = apply(Clip::thwc(&staged).unwrap(), choice, size).to_tensor().unwrap();
        }
        assert_close(&fused.to_tensor().unwrap(), &staged, tolerance);
    }
}

#[test]
fn any_strides_and_any_axis_order_give_the_same_result() {
    let frames = noise(&[5, 20, 31, 4], 0)
        .narrow(0, 1, 3)
        .unwrap()
        .narrow(2, 2, 25)
        .unwrap()
        .narrow(3, 1, 3)
        .unwrap();
    let finish = |clip: clipwick::Result<Clip>| {
        clip.unwrap()
            .apply(&Resize::exact(9, 40))
            .unwrap()
            .apply(&FormatShape::NCTHW)
            .unwrap()
            .to_tensor()
            .unwrap()
    };
    let expected = finish(Clip::thwc(&frames.contiguous().unwrap()));
    let cthw = frames.permute((3, 0, 1, 2)).unwrap();
    let tchw = frames.permute((0, 3, 1, 2)).unwrap();
    for clip in [
        Clip::thwc(&frames),
        Clip::cthw(&cthw),
        Clip::cthw(&cthw.contiguous().unwrap()),
        Clip::tchw(&tchw.contiguous().unwrap()),
    ] {
        assert_close(&finish(clip), &expected, 0.0);
    }
    assert_fails(Clip::hwc(&frames), &["[H, W, C]", "[3, 20, 25, 3]"]);
}

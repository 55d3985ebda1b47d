use clipwick::Clip;
use clipwick::candle::{DType, Device, Tensor};
use clipwick::transform::*;

use crate::support::*;

#[test]
fn the_float_chain_equals_candles_own_arithmetic() {
    let frames = noise(&[3, 5, 7, 3], 0);
    let unit = (frames
        .permute((3, 0, 1, 2))
        .unwrap()
        .to_dtype(DType::F32)
        .unwrap()
        / 255.0)
        .unwrap();
    let clip = Clip::thwc(&frames).unwrap().apply(&VideoToTensor).unwrap();
    assert_close(&clip.to_tensor().unwrap(), &unit, 1e-6);

    let [mean, std] = [[0.485f32, 0.456, 0.406], [0.229, 0.224, 0.225]]
        .map(|values| Tensor::from_slice(&values, (3, 1, 1, 1), &Device::Cpu).unwrap());
    let expected = unit
        .broadcast_sub(&mean)
        .unwrap()
        .broadcast_div(&std)
        .unwrap();
    let clip = clip.apply(&Normalize::IMAGENET).unwrap();
    for (number, tolerance) in [
        (NumberType::F32, 1e-5),
        (NumberType::F16, 1e-3),
        (NumberType::Bf16, 8e-3),
    ] {
        let cast = clip
            .clone()
            .apply(&Cast::new(number))
            .unwrap()
            .to_tensor()
            .unwrap();
        assert_eq!(cast.dtype(), number.into());
        assert_close(&cast, &expected, tolerance);
    }
    assert_fails(
        clip.apply(&VideoToTensor),
        &["needs u8 values but gets f32"],
    );
}

#[test]
fn a_cast_to_u8_rounds_and_saturates_before_later_steps() {
    let values = Tensor::from_slice(&[-5f32, 0.4, 0.6, 300.0], (1, 1, 4), &Device::Cpu).unwrap();
    let clip = Clip::chw(&values)
        .unwrap()
        .apply(&Cast::new(NumberType::U8))
        .unwrap();
    assert_eq!(bytes(&clip.to_tensor().unwrap()), [0, 0, 1, 255]);
    assert_eq!(
        floats(
            &clip
                .apply(&Cast::new(NumberType::F32))
                .unwrap()
                .to_tensor()
                .unwrap()
        ),
        [0.0, 0.0, 1.0, 255.0]
    );
}

#[test]
fn mmactions_normalize_works_on_levels_and_can_reverse_channels() {
    let steps = in_dialect(
        "mmaction2",
        "{type: Normalize, mean: [10, 20, 30], std: [1, 2, 4], to_bgr: true}",
    );
    let pixel = Tensor::from_slice(&[50u8, 60, 70], (1, 1, 1, 3), &Device::Cpu).unwrap();
    assert_eq!(floats(run(&steps, &pixel, 0).input()), [60.0, 20.0, 5.0]);
}

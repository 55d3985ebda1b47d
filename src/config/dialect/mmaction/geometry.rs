use serde::Deserialize;
use serde_json::json;

use super::super::ForeignStep;
use super::{Family, Translation};
use crate::error::Result;
use crate::geometry::Size;

pub(super) const STEPS: &[Translation] = &[
    ("Resize", resize),
    ("RandomRescale", random_rescale),
    ("CenterCrop", center_crop),
    ("RandomCrop", random_crop),
    ("RandomResizedCrop", random_resized_crop),
    ("MultiScaleCrop", multi_scale_crop),
    ("ThreeCrop", several_crops),
    ("TenCrop", several_crops),
    ("Flip", flip),
];

const CONVENTION: &str = "mmaction2";

/// A size that is written as (width, height).
fn size(step: &mut ForeignStep, key: &'static str) -> Result<Size> {
    Ok(step.required::<Size>(key)?.transposed())
}

fn resize(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a factor, or a pair such as [-1, 256]")]
    enum Scale {
        Pair(i64, i64),
        Number(serde_json::Number),
    }
    step.only("lazy", false)?;
    let mut parameters = match (step.required("scale")?, step.or("keep_ratio", true)?) {
        (Scale::Pair(-1, side) | Scale::Pair(side, -1), true) => json!({"size": side}),
        (Scale::Pair(width @ 1.., height @ 1..), true) => json!({"within": [height, width]}),
        (Scale::Pair(width @ 1.., height @ 1..), false) => json!({"size": [height, width]}),
        (Scale::Number(factor), true) if factor.is_f64() => json!({"factor": factor}),
        (Scale::Number(side), true) => {
            return Err(step.error(format_args!(
                "for a short side, write `scale: [-1, {side}]`"
            )));
        }
        _ => {
            return Err(step.error(
                "`scale` must be a width and a height, both above 0, unless `keep_ratio` is on",
            ));
        }
    };
    parameters["convention"] = CONVENTION.into();
    step.emit("Resize", parameters, &["interpolation"]);
    Ok(())
}

fn random_rescale(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    step.emit(
        "RandomRescale",
        json!({"convention": CONVENTION}),
        &["scale_range", "interpolation"],
    );
    Ok(())
}

fn center_crop(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    let parameters = json!({"size": size(step, "crop_size")?, "convention": CONVENTION});
    step.emit("CenterCrop", parameters, &[]);
    step.only("lazy", false)
}

fn random_crop(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    let parameters = json!({"size": step.required::<usize>("size")?, "convention": CONVENTION});
    step.emit("RandomCrop", parameters, &[]);
    step.only("lazy", false)
}

fn random_resized_crop(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    let scale = step.optional::<[f64; 2]>("area_range")?;
    let ratio = step.optional::<[f64; 2]>("aspect_ratio_range")?;
    step.emit(
        "RandomResizedCrop",
        json!({"scale": scale, "ratio": ratio, "convention": CONVENTION}),
        &[],
    );
    step.only("lazy", false)
}

fn multi_scale_crop(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    let parameters = json!({"input_size": size(step, "input_size")?});
    step.emit(
        "MultiScaleCrop",
        parameters,
        &[
            "scales",
            "max_wh_scale_gap",
            "random_crop",
            "num_fixed_crops",
        ],
    );
    step.only("lazy", false)
}

fn several_crops(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    let parameters = json!({"size": size(step, "crop_size")?});
    step.emit(step.name, parameters, &[]);
    Ok(())
}

fn flip(step: &mut ForeignStep, _: &mut Family) -> Result<()> {
    // `layout` is not the family's. It is the way to flip a skeleton that only starts like a built-in one.
    let keys = [
        "flip_ratio",
        "direction",
        "flip_label_map",
        "left_kp",
        "right_kp",
        "layout",
    ];
    step.emit("Flip", json!({}), &keys);
    step.only("lazy", false)
}

use serde_json::{Value, json};

use super::{Translation, same};

pub(super) const STEPS: &[Translation] = &[
    ("ColorJitter", |step, _| {
        same(step, &["brightness", "contrast", "saturation", "hue"])
    }),
    ("RandomErasing", |step, _| {
        let aspect_range = match step.or("aspect_range", Value::Null)? {
            Value::Number(one) => {
                json!(
                    one.as_f64()
                        .map(|ratio| [ratio.min(ratio.recip()), ratio.max(ratio.recip())])
                )
            }
            bounds => bounds,
        };
        let keys = [
            "erase_prob",
            "min_area_ratio",
            "max_area_ratio",
            "mode",
            "fill_color",
            "fill_std",
        ];
        step.emit(
            "RandomErasing",
            json!({"aspect_range": aspect_range}),
            &keys,
        );
        Ok(())
    }),
    ("PytorchVideoWrapper", |step, _| {
        step.required::<String>("op")?;
        step.emit(
            "RandAugment",
            json!({}),
            &["magnitude", "num_layers", "prob"],
        );
        step.only("op", "RandAugment")
    }),
];

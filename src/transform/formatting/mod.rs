//! Steps that arrange dimensions and fields. They move no data.

super::prelude::steps! {
    format_shape::{FormatShape, ShapeFormat};
    transpose::{Transpose};
    to_tensor::{ToTensor};
    rename::{Rename};
    collect::{Collect};
}

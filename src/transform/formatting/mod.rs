//! Steps that arrange dimensions and fields. They move no data.

mod collect;
mod format_shape;
mod rename;
mod to_tensor;
mod transpose;

pub use collect::Collect;
pub use format_shape::{FormatShape, ShapeFormat};
pub use rename::Rename;
pub use to_tensor::ToTensor;
pub use transpose::Transpose;

super::prelude::steps! {
    FormatShape;
    Transpose;
    ToTensor;
    Rename;
    Collect;
}

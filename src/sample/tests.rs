//! The route for tensors on a device, run on the CPU against the kernel.

use candle_core::{DType, Device, Tensor};

use super::layout::{Axis, Layout};
use super::{Frames, Picks};
use crate::geometry::{Filter, PadMode, Rect, Size, View};

#[test]
fn matrix_products_agree_with_the_kernel() {
    let values = (0..4 * 3 * 20 * 31).map(|at: usize| (at * at % 251) as u8);
    let source = Tensor::from_iter(values, &Device::Cpu).unwrap().reshape((4, 3, 20, 31)).unwrap();
    let layouts = [
        Layout::thwc(),
        Layout::with_views(&[
            &[Axis::Crop, Axis::Clip],
            &[Axis::Channel],
            &[Axis::Time],
            &[Axis::Row],
            &[Axis::Column],
        ]),
    ];
    for (dtype, layout) in
        [DType::U8, DType::F16, DType::BF16, DType::F32].into_iter().zip(layouts.iter().cycle())
    {
        let mut frames = Frames::from_tchw(source.clone(), layout.clone()).unwrap();
        frames.select(&Picks::clips(vec![3, 0, 0, 2], 2)).unwrap();
        frames
            .window(
                Rect { top: -2, left: 3, size: Size::new(19, 30) },
                PadMode::Constant,
                &[9.0, 99.0, 199.0],
            )
            .unwrap();
        frames.resize(Size::new(12, 37), Filter::BicubicAntialiased).unwrap();
        frames.multiply(&[View::whole(frames.size()), View::mirror(frames.size(), false, true)]).unwrap();
        frames.reverse_channels();
        frames.cast(dtype).unwrap();
        if dtype.is_float() {
            frames.map_values(&[1.0, 0.5, 0.25], &[-3.0]).unwrap();
        }
        let [kernel, products] =
            [frames.to_tensor(), frames.render_by_products(&source, layout)].map(Result::unwrap);
        assert_eq!((kernel.dims(), kernel.dtype()), (products.dims(), products.dtype()));
        let [kernel, products] = [kernel, products].map(|tensor| tensor.to_dtype(DType::F32).unwrap());
        let errors = (kernel - products).unwrap().abs().unwrap();
        assert!(errors.max_all().unwrap().to_scalar::<f32>().unwrap() <= 1.0);
        assert!(errors.mean_all().unwrap().to_scalar::<f32>().unwrap() < 0.01);
    }
}

//! The route for tensors on a device, run on the CPU against the kernel.

use candle_core::{DType, Device, Tensor};

use super::layout::{Axis, Layout};
use super::{DeviceSkeletons, Frames, GraphFormat, Picks, Skeletons};
use crate::geometry::{Filter, PadMode, Rect, Size, TapTables};
use crate::skeleton::{Channels, JointLayout, Keypoints};

#[test]
fn matrix_products_agree_with_the_kernel() {
    let values = (0..4 * 3 * 20 * 31).map(|at: usize| (at * at % 251) as u8);
    let source = Tensor::from_iter(values, &Device::Cpu)
        .unwrap()
        .reshape((4, 3, 20, 31))
        .unwrap();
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
    for (dtype, layout) in [DType::U8, DType::F16, DType::BF16, DType::F32]
        .into_iter()
        .zip(layouts.iter().cycle())
    {
        let mut frames = Frames::from_tchw(source.clone(), layout.clone()).unwrap();
        frames.select(&Picks::clips(vec![3, 0, 0, 2], 2)).unwrap();
        frames
            .window(
                Rect {
                    top: -2,
                    left: 3,
                    size: Size::new(19, 30),
                },
                PadMode::Constant,
                &[9.0, 99.0, 199.0],
            )
            .unwrap();
        frames
            .resize(Size::new(12, 37), Filter::BicubicAntialiased)
            .unwrap();
        frames
            .multiply(&[
                TapTables::whole(frames.size()),
                TapTables::mirror(frames.size(), false, true),
            ])
            .unwrap();
        frames.reverse_channels();
        frames.cast(dtype).unwrap();
        if dtype.is_float() {
            frames.map_values(&[1.0, 0.5, 0.25], &[-3.0]).unwrap();
        }
        let [kernel, products] = [
            frames.to_tensor(),
            frames.plan.last.render_by_products(&source, layout),
        ]
        .map(Result::unwrap);
        assert_eq!(
            (kernel.dims(), kernel.dtype()),
            (products.dims(), products.dtype())
        );
        let [kernel, products] =
            [kernel, products].map(|tensor| tensor.to_dtype(DType::F32).unwrap());
        let errors = (kernel - products).unwrap().abs().unwrap();
        assert!(errors.max_all().unwrap().to_scalar::<f32>().unwrap() <= 1.0);
        assert!(errors.mean_all().unwrap().to_scalar::<f32>().unwrap() < 0.01);
    }
}

#[test]
fn candle_operations_agree_with_the_host_on_keypoints() {
    let mut values: Vec<f32> = (0..4 * 17 * 3).map(|at| (at * at % 61) as f32).collect();
    values[7] = f32::NAN;
    let tensor = Tensor::from_slice(&values, (1, 4, 17, 3), &Device::Cpu).unwrap();
    for (channels, flag) in [
        (Channels::Xyz, false),
        (Channels::Unlabelled, true),
        (Channels::XyScore, false),
    ] {
        let format = GraphFormat {
            channels_first: flag,
            people: 2,
            repeats_lone_person: channels == Channels::Xyz,
        };
        let mut on_device = DeviceSkeletons {
            clips: 2,
            ..DeviceSkeletons::new(&tensor, channels).unwrap()
        };
        on_device.make_bones(&JointLayout::COCO).unwrap();

        let mut keypoints = Keypoints::new(values.clone(), [1, 4, 17], channels).unwrap();
        keypoints.remove_non_finite();
        keypoints.make_bones(&JointLayout::COCO, false).unwrap();
        let on_host = Skeletons {
            pose: keypoints.into(),
            clips: 2,
            format: Some(format),
        };

        let [got, expected] =
            [on_device.formatted(format), on_host.to_tensor()].map(Result::unwrap);
        assert_eq!(got.dims(), expected.dims());
        assert_eq!(
            got.flatten_all().unwrap().to_vec1::<f32>().unwrap(),
            expected.flatten_all().unwrap().to_vec1::<f32>().unwrap()
        );
    }
}

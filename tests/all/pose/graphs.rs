use clipwick::candle::Device;
use clipwick::{JointLayout, Partition};

use crate::support::*;

/// The number of non-zero entries of each matrix, and their sum.
fn checksums(layout: &JointLayout, partition: Partition) -> String {
    let values = floats(&layout.adjacency(partition, &Device::Cpu).unwrap());
    let slices = values.chunks(layout.joints().pow(2));
    slices
        .map(|slice| {
            format!(
                "{} {:.4}; ",
                slice.iter().filter(|&&entry| entry != 0.0).count(),
                slice.iter().sum::<f32>()
            )
        })
        .collect()
}

#[test]
fn checksums_equal_mmactions() {
    for (name, stgcn, spatial) in [
        (
            "coco",
            "17 6.3667; 22 7.1333; 10 3.5000; ",
            "17 17.0000; 16 16.0000; 16 11.0000; ",
        ),
        (
            "openpose",
            "18 6.6667; 25 8.5833; 9 2.7500; ",
            "18 18.0000; 17 17.0000; 17 12.0000; ",
        ),
        (
            "nturgb+d",
            "25 9.1167; 40 13.1333; 8 2.7500; ",
            "25 25.0000; 24 24.0000; 24 18.0000; ",
        ),
    ] {
        let layout = JointLayout::named(name).unwrap();
        assert_eq!(
            [
                checksums(&layout, Partition::STGCN),
                checksums(&layout, Partition::Spatial)
            ],
            [stgcn, spatial]
        );
    }
    for (name, edges) in [
        ("handmp", 20),
        ("body-25", 24),
        ("ntu-rgb+d", 24),
        ("coco-0.x", 19),
    ] {
        assert_eq!(
            checksums(&JointLayout::named(name).unwrap(), Partition::Binary),
            format!("{0} {0}.0000; ", 2 * edges)
        );
    }
}

#[test]
fn a_chain_of_three_joints() {
    let chain = JointLayout::new(&[0, 0, 1], &[]).unwrap();
    let matrices = |partition| {
        floats(
            &(chain.adjacency(partition, &Device::Cpu).unwrap() * 6.0)
                .unwrap()
                .round()
                .unwrap(),
        )
        .iter()
        .map(f32::to_string)
        .collect::<String>()
    };
    assert_eq!(
        matrices(Partition::Spatial),
        ["600060006", "060006000", "000600060"].concat()
    );
    assert_eq!(
        matrices(Partition::STGCN),
        ["300020003", "000300020", "020003000"].concat()
    );
    assert_eq!(
        matrices(Partition::Uniform {
            max_hop: 1,
            dilation: 1
        }),
        "320323023"
    );
    assert_eq!(
        matrices(Partition::Distance {
            max_hop: 2,
            dilation: 2
        }),
        ["300060003", "003000300"].concat()
    );

    let noise = floats(
        &JointLayout::NTU
            .adjacency(
                Partition::Random {
                    count: 3,
                    mean: 0.04,
                    std: 0.02,
                    seed: 1,
                },
                &Device::Cpu,
            )
            .unwrap(),
    );
    assert_shares(
        &noise.iter().map(|&entry| entry > 0.06).collect::<Vec<_>>(),
        &[(true, 0.1587), (false, 0.8413)],
    );
    assert_fails(JointLayout::new(&[0, 5], &[]), &["no joint 5"]);
}

//! Adjacency matrices for graph networks.

use candle_core::{Device, Tensor};

use super::JointLayout;
use crate::error::{Result, ensure};
use crate::random::{Seed, normal};

/// How a graph's neighbourhoods are divided among `K` matrices.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Partition {
    /// Self, inward and outward edges, as in 2s-AGCN and CTR-GCN. `spatial` in MMAction2 1.x and PYSKL,
    /// and `agcn` in 0.x. `K` is 3.
    Spatial,
    /// The ST-GCN paper's: `stgcn_spatial`, and `spatial` in 0.x. `K` is 1, and 2 more for each hop.
    Stgcn {
        /// The farthest neighbours that count.
        max_hop: usize,
        /// Only every so many hops get matrices.
        dilation: usize,
    },
    /// One matrix for each distance.
    Distance {
        /// The farthest neighbours that count.
        max_hop: usize,
        /// Only every so many hops get a matrix.
        dilation: usize,
    },
    /// All neighbours in one matrix.
    Uniform {
        /// The farthest neighbours that count.
        max_hop: usize,
        /// Only every so many hops count.
        dilation: usize,
    },
    /// One symmetric matrix of zeros and ones, with no self-loops: `binary_adj`.
    Binary,
    /// Normal noise, as a start for graphs that are learnt. PYSKL uses 3, 0.04 and 0.02.
    Random {
        /// `K`.
        count: usize,
        /// The mean of the entries.
        mean: f64,
        /// Their standard deviation.
        std: f64,
        /// Seeds the noise.
        seed: u64,
    },
}

impl Partition {
    /// ST-GCN's partition of direct neighbours.
    pub const STGCN: Self = Self::Stgcn { max_hop: 1, dilation: 1 };
}

impl JointLayout {
    /// The graph as f32 `[K, V, V]`. Where entries are normalised, each column sums to one.
    ///
    /// ```
    /// use clipwick::{JointLayout, Partition, candle::Device};
    ///
    /// assert_eq!(JointLayout::NTU.adjacency(Partition::STGCN, &Device::Cpu)?.dims(), [3, 25, 25]);
    /// # Ok::<(), clipwick::Error>(())
    /// ```
    pub fn adjacency(&self, partition: Partition, device: &Device) -> Result<Tensor> {
        let (joints, edges) = (self.joints(), self.edges());
        let matrix = |entry: &dyn Fn(usize, usize) -> bool| {
            (0..joints * joints).map(|at| f32::from(entry(at / joints, at % joints))).collect::<Vec<_>>()
        };
        let inward = |row, column| edges.contains(&(column, row));
        let slices: Vec<Vec<f32>> = match partition {
            Partition::Spatial => [
                matrix(&|row, column| row == column),
                matrix(&inward),
                matrix(&|row, column| inward(column, row)),
            ]
            .map(|slice| normalised(slice, joints))
            .into(),
            Partition::Binary => vec![matrix(&|row, column| inward(row, column) || inward(column, row))],
            Partition::Random { count, mean, std, seed } => {
                let generator = &mut Seed::from(seed).generator(0);
                vec![(0..count * joints * joints).map(|_| (mean + std * normal(generator)) as f32).collect()]
            }
            Partition::Stgcn { max_hop, dilation }
            | Partition::Distance { max_hop, dilation }
            | Partition::Uniform { max_hop, dilation } => {
                ensure!(
                    dilation > 0 && max_hop <= joints,
                    config,
                    "`dilation` must be at least 1, and `max_hop` at most {joints}"
                );
                let hops = hop_distances(joints, &edges, max_hop);
                let all = normalised(
                    matrix(&|row, column| {
                        hops[row][column] <= max_hop && hops[row][column].is_multiple_of(dilation)
                    }),
                    joints,
                );
                let part = |belongs: &dyn Fn(usize, usize) -> bool| {
                    matrix(belongs).iter().zip(&all).map(|(mask, entry)| mask * entry).collect()
                };
                // Joints past `max_hop` from the centre all count as equally far. Checkpoints depend on that.
                let is_no_nearer =
                    |row: usize, column: usize| hops[row][self.centre] >= hops[column][self.centre];
                let at_hop = |hop: usize| match partition {
                    Partition::Stgcn { .. } if hop > 0 => [true, false]
                        .map(|side| {
                            part(&|row, column| hops[row][column] == hop && is_no_nearer(row, column) == side)
                        })
                        .into(),
                    _ => vec![part(&|row, column| hops[row][column] == hop)],
                };
                match partition {
                    Partition::Uniform { .. } => vec![all.clone()],
                    _ => (0..=max_hop).step_by(dilation).flat_map(at_hop).collect(),
                }
            }
        };
        Ok(Tensor::from_vec(slices.concat(), ((), joints, joints), device)?)
    }
}

/// The hops between each pair of joints, or `usize::MAX` past `max_hop`.
fn hop_distances(joints: usize, edges: &[(usize, usize)], max_hop: usize) -> Vec<Vec<usize>> {
    let from = |start: usize| {
        let mut hops = vec![usize::MAX; joints];
        hops[start] = 0;
        for hop in 0..max_hop {
            for (near, far) in edges.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
                if hops[near] == hop {
                    hops[far] = hops[far].min(hop + 1);
                }
            }
        }
        hops
    };
    (0..joints).map(from).collect()
}

fn normalised(mut matrix: Vec<f32>, joints: usize) -> Vec<f32> {
    for column in 0..joints {
        let sum: f32 = matrix[column..].iter().step_by(joints).sum();
        matrix[column..].iter_mut().step_by(joints).for_each(|entry| *entry /= sum.max(1.0));
    }
    matrix
}

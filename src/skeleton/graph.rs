//! Adjacency matrices for graph networks.

use candle_core::{Device, Tensor};

use super::JointLayout;
use super::layout::Edge;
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
    pub const STGCN: Self = Self::Stgcn {
        max_hop: 1,
        dilation: 1,
    };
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
        let joints = self.joints();
        let edges = self.edges();
        let is_inward = |row, column| edges.contains(&(column, row));
        let matrices = match partition {
            Partition::Spatial => {
                let own = mask(joints, |row, column| row == column);
                let inward = mask(joints, is_inward);
                let outward = mask(joints, |row, column| is_inward(column, row));
                [own, inward, outward]
                    .map(|matrix| normalised(matrix, joints))
                    .concat()
            }
            Partition::Binary => mask(joints, |row, column| {
                is_inward(row, column) || is_inward(column, row)
            }),
            Partition::Random {
                count,
                mean,
                std,
                seed,
            } => {
                let generator = &mut Seed::from(seed).generator(0);
                (0..count * joints * joints)
                    .map(|_| (mean + std * normal(generator)) as f32)
                    .collect()
            }
            Partition::Uniform { max_hop, dilation } => {
                Neighbourhoods::new(self, max_hop, dilation)?.weights
            }
            Partition::Distance { max_hop, dilation } => {
                Neighbourhoods::new(self, max_hop, dilation)?.by_distance()
            }
            Partition::Stgcn { max_hop, dilation } => {
                Neighbourhoods::new(self, max_hop, dilation)?.by_distance_and_side(self.centre)
            }
        };
        Ok(Tensor::from_vec(matrices, ((), joints, joints), device)?)
    }
}

/// Each joint's neighbours within some hops.
struct Neighbourhoods {
    /// The hops between each pair of joints.
    hops: Vec<Vec<usize>>,
    /// The numbers of hops that count.
    distances: Vec<usize>,
    /// All neighbours in one normalised matrix.
    weights: Vec<f32>,
}

impl Neighbourhoods {
    fn new(layout: &JointLayout, max_hop: usize, dilation: usize) -> Result<Self> {
        let joints = layout.joints();
        ensure!(
            dilation > 0 && max_hop <= joints,
            config,
            "`dilation` must be at least 1, and `max_hop` at most {joints}"
        );
        let hops = hop_distances(joints, &layout.edges(), max_hop);
        let counts = |hop: usize| hop <= max_hop && hop.is_multiple_of(dilation);
        let weights = normalised(
            mask(joints, |row, column| counts(hops[row][column])),
            joints,
        );
        let distances = (0..=max_hop).step_by(dilation).collect();
        Ok(Self {
            hops,
            distances,
            weights,
        })
    }

    /// The weights of the pairs that are `distance` hops apart and that `keeps` accepts.
    fn part(&self, distance: usize, keeps: impl Fn(usize, usize) -> bool) -> Vec<f32> {
        let kept = mask(self.hops.len(), |row, column| {
            self.hops[row][column] == distance && keeps(row, column)
        });
        kept.iter()
            .zip(&self.weights)
            .map(|(kept, weight)| kept * weight)
            .collect()
    }

    fn by_distance(&self) -> Vec<f32> {
        self.distances
            .iter()
            .flat_map(|&distance| self.part(distance, |_, _| true))
            .collect()
    }

    /// Two matrices for each distance but zero: the neighbours that are no nearer to `centre`, and the rest.
    fn by_distance_and_side(&self, centre: usize) -> Vec<f32> {
        // Joints past `max_hop` from the centre all count as equally far. Checkpoints depend on that.
        let is_nearer =
            |row: usize, column: usize| self.hops[row][centre] < self.hops[column][centre];
        let mut matrices = Vec::new();
        for &distance in &self.distances {
            matrices.extend(self.part(distance, |row, column| !is_nearer(row, column)));
            if distance > 0 {
                matrices.extend(self.part(distance, is_nearer));
            }
        }
        matrices
    }
}

/// A matrix with ones where `is_set` holds for the row and column, and zeros elsewhere.
fn mask(joints: usize, is_set: impl Fn(usize, usize) -> bool) -> Vec<f32> {
    (0..joints * joints)
        .map(|at| f32::from(is_set(at / joints, at % joints)))
        .collect()
}

/// The hops between each pair of joints, or `usize::MAX` past `max_hop`.
fn hop_distances(joints: usize, edges: &[Edge], max_hop: usize) -> Vec<Vec<usize>> {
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
        for entry in matrix[column..].iter_mut().step_by(joints) {
            *entry /= sum.max(1.0);
        }
    }
    matrix
}

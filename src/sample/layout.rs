//! Layout is strides: a step that reorders axes only changes where the kernel writes.

use std::ops::{Index, IndexMut};

use crate::error::{Result, ensure};
use crate::geometry::Size;

/// What a value's position can stand for. Frames are ordered by the first four, in this order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Axis {
    Crop,
    Proposal,
    Clip,
    Time,
    Channel,
    Row,
    Column,
}

use Axis::*;

pub(crate) const FRAME_AXES: [Axis; 4] = [Crop, Proposal, Clip, Time];

/// A number for each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PerAxis<T>(pub [T; 7]);

impl<T> Index<Axis> for PerAxis<T> {
    type Output = T;

    fn index(&self, axis: Axis) -> &T {
        &self.0[axis as usize]
    }
}

impl<T> IndexMut<Axis> for PerAxis<T> {
    fn index_mut(&mut self, axis: Axis) -> &mut T {
        &mut self.0[axis as usize]
    }
}

/// The length of each axis, where it is known.
pub(crate) type Extent = PerAxis<Option<usize>>;

impl Extent {
    pub fn size(&self) -> Option<Size> {
        Some(Size::new(self[Row]?, self[Column]?))
    }

    pub fn set_size(&mut self, size: Option<Size>) {
        self[Row] = size.map(|size| size.height);
        self[Column] = size.map(|size| size.width);
    }

    pub fn product(&self, axes: &[Axis]) -> Option<usize> {
        axes.iter().try_fold(1usize, |product, &axis| {
            Some(product.saturating_mul(self[axis]?))
        })
    }
}

/// The dimensions of a tensor, each made of one or more axes. An axis left out has length 1.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layout {
    dims: Vec<Vec<Axis>>,
    /// Whether the first dimension counts views, which a batch folds into its own first dimension.
    pub has_views: bool,
}

impl Layout {
    pub fn new(dims: &[&[Axis]]) -> Self {
        Self {
            dims: dims.iter().map(|axes| axes.to_vec()).collect(),
            has_views: false,
        }
    }

    pub fn with_views(dims: &[&[Axis]]) -> Self {
        Self {
            has_views: true,
            ..Self::new(dims)
        }
    }

    pub fn thwc() -> Self {
        Self::new(&[&FRAME_AXES, &[Row], &[Column], &[Channel]])
    }

    pub fn cthw() -> Self {
        Self::new(&[&[Channel], &FRAME_AXES, &[Row], &[Column]])
    }

    pub fn tchw() -> Self {
        Self::new(&[&FRAME_AXES, &[Channel], &[Row], &[Column]])
    }

    pub fn hwc() -> Self {
        Self::new(&[&[Row], &[Column], &[Channel]])
    }

    pub fn chw() -> Self {
        Self::new(&[&[Channel], &[Row], &[Column]])
    }

    pub fn has(&self, axis: Axis) -> bool {
        self.dims.iter().any(|axes| axes.contains(&axis))
    }

    pub fn ends_in_pixels(&self) -> bool {
        self.dims.ends_with(&[vec![Row], vec![Column]])
    }

    pub fn dims(&self) -> &[Vec<Axis>] {
        &self.dims
    }

    /// Channels before rows and columns, and after the frames if there are any.
    pub fn channels_first(&self) -> Self {
        match (self.has(Time), self.has(Crop)) {
            (true, _) => Self::tchw(),
            (false, true) => Self::chw().with_crops(),
            (false, false) => Self::chw(),
        }
    }

    /// This layout with a place for several crops.
    pub fn with_crops(mut self) -> Self {
        if !self.has(Crop) {
            self.dims.insert(0, vec![Crop]);
            self.has_views = true;
        }
        self
    }

    pub fn without_first_dim(mut self) -> Self {
        self.dims.remove(0);
        Self {
            has_views: false,
            ..self
        }
    }

    /// Dimension `k` of the result is dimension `order[k]` of this.
    pub fn permuted(&self, order: &[usize]) -> Result<Self> {
        let rank = self.dims.len();
        let is_permutation = order.len() == rank && (0..rank).all(|dim| order.contains(&dim));
        ensure!(
            is_permutation,
            config,
            "`order` must name each of the {rank} dimensions once, from 0, but is {order:?}"
        );
        let dims = order.iter().map(|&dim| self.dims[dim].clone()).collect();
        Ok(Self {
            dims,
            has_views: self.has_views && order[0] == 0,
        })
    }

    pub fn shape(&self, lens: &PerAxis<usize>) -> Vec<usize> {
        self.dims
            .iter()
            .map(|axes| axes.iter().map(|&axis| lens[axis]).product())
            .collect()
    }

    pub fn strides(&self, lens: &PerAxis<usize>) -> PerAxis<usize> {
        let mut strides = PerAxis::default();
        let mut stride = 1;
        for &axis in self.dims.iter().flatten().rev() {
            strides[axis] = stride;
            stride *= lens[axis];
        }
        strides
    }
}

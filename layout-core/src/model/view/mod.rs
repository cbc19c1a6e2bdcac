//! Shape, stride and offset arithmetic for N-dimensional arrays, apart from any storage.

mod reshape;
mod slice;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::ops::Range;

pub use slice::Select;

use crate::error::{Error, Result, error};

/// Which axis of a compact array changes fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The last: C's order.
    RowMajor,
    /// The first: Fortran's order.
    ColumnMajor,
}

/// Where the items of an array are in a buffer: item `[i, j]` is at
/// `offset + i * strides[0] + j * strides[1]`, counted in items. No such sum overflows or is
/// negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    shape: Vec<usize>,
    strides: Vec<isize>,
    offset: usize,
}

impl View {
    /// A view with any strides, checked against a buffer of `buffer_len` items. An empty view
    /// fits any buffer.
    pub fn new(
        shape: &[usize],
        strides: &[isize],
        offset: usize,
        buffer_len: usize,
    ) -> Result<Self> {
        if shape.len() != strides.len() {
            return Err(error!(
                Shape,
                "the shape {shape:?} and the strides {strides:?} differ in rank"
            ));
        }
        checked_len(shape)?;
        let view = Self { shape: shape.to_vec(), strides: strides.to_vec(), offset };
        let (first, last) = view.ends();
        if !view.is_empty() && (first < 0 || last >= buffer_len.min(isize::MAX as usize) as i128) {
            return Err(error!(
                Shape,
                "the view reaches items {first} to {last} of a buffer of {buffer_len}"
            )
            .help("check the offset and the strides, which count items and not bytes"));
        }
        Ok(view)
    }

    /// A view of `shape` without gaps, from the start of a buffer.
    pub fn compact(shape: &[usize], order: Order) -> Result<Self> {
        checked_len(shape)?;
        Ok(Self::dense(shape, &order.axes(shape.len())))
    }

    /// `axes` runs from the slowest to the fastest, and `shape` has passed [`checked_len`].
    fn dense(shape: &[usize], axes: &[usize]) -> Self {
        let mut strides = vec![0; shape.len()];
        let mut stride = 1;
        for &axis in axes.iter().rev() {
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        Self { shape: shape.to_vec(), strides, offset: 0 }
    }

    /// The view of a compact copy that keeps this one's order of axes in memory.
    pub fn compacted(&self) -> Self {
        Self::dense(&self.shape, &self.memory_order())
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The step along each axis, in items.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// The place of the item whose indices are all zero.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of items; 1 at rank 0.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether some axis has length zero.
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Walks `axis` from its last item to its first. The view must not be empty.
    pub fn reverse(&mut self, axis: usize) {
        if self.shape[axis] > 1 {
            let reach = (self.shape[axis] as isize - 1) * self.strides[axis];
            self.offset = self.offset.wrapping_add_signed(reach);
            self.strides[axis] = -self.strides[axis];
        }
    }

    /// Whether the items follow each other in `order`. The strides of axes of length 1 do not
    /// matter, nor does any stride of an empty view.
    pub fn is_contiguous(&self, order: Order) -> bool {
        self.steps_like(&Self::dense(&self.shape, &order.axes(self.shape.len())))
    }

    fn steps_like(&self, other: &Self) -> bool {
        self.is_empty() || self.long_axes().all(|axis| self.strides[axis] == other.strides[axis])
    }

    /// The axes from the slowest to the fastest in memory. Axes that do not move keep their place.
    pub fn memory_order(&self) -> Vec<usize> {
        let moving: Vec<usize> = self.long_axes().filter(|&axis| self.strides[axis] != 0).collect();
        let mut sorted = moving.clone();
        sorted.sort_by_key(|&axis| Reverse(self.strides[axis].unsigned_abs()));
        let mut axes: Vec<usize> = (0..self.shape.len()).collect();
        for (place, axis) in moving.into_iter().zip(sorted) {
            axes[place] = axis;
        }
        axes
    }

    /// The smallest range of the buffer that holds every item.
    pub fn span(&self) -> Range<usize> {
        let (first, last) = self.ends();
        if self.is_empty() { 0..0 } else { first as usize..last as usize + 1 }
    }

    /// Whether two indices may reach one item, as in a broadcast. Interleaved axes count as such.
    pub fn may_repeat_items(&self) -> bool {
        if self.is_empty() {
            return false;
        }
        let mut steps: Vec<_> = self
            .long_axes()
            .map(|axis| (self.strides[axis].unsigned_abs(), self.shape[axis]))
            .collect();
        steps.sort_unstable();
        let mut reach = 0;
        steps.into_iter().any(|(stride, len)| {
            let repeats = stride <= reach;
            reach += stride * (len - 1);
            repeats
        })
    }

    /// The view with its axes reversed.
    pub fn transposed(&self) -> Self {
        self.with_axes(&Order::ColumnMajor.axes(self.shape.len()))
    }

    /// The view whose axis `i` is this one's axis `axes[i]`.
    pub fn permuted(&self, axes: &[usize]) -> Result<Self> {
        let mut sorted = axes.to_vec();
        sorted.sort_unstable();
        if !sorted.into_iter().eq(0..self.shape.len()) {
            return Err(error!(
                Shape,
                "{axes:?} does not name each of {} axes once",
                self.shape.len()
            ));
        }
        Ok(self.with_axes(axes))
    }

    /// The view repeated to fill `shape`, by numpy's rules.
    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        checked_len(shape)?;
        let refusal = || {
            error!(Shape, "the shape {:?} does not broadcast to {shape:?}", self.shape)
                .help("counted from the last, each axis must have the same length or length 1")
        };
        let added = shape.len().checked_sub(self.shape.len()).ok_or_else(refusal)?;
        let mut strides = vec![0; shape.len()];
        for (axis, &len) in self.shape.iter().enumerate() {
            match shape[added + axis] {
                wanted if wanted == len => strides[added + axis] = self.strides[axis],
                _ if len == 1 => {}
                _ => return Err(refusal()),
            }
        }
        Ok(Self { shape: shape.to_vec(), strides, offset: self.offset })
    }

    fn with_axes(&self, axes: &[usize]) -> Self {
        Self {
            shape: axes.iter().map(|&axis| self.shape[axis]).collect(),
            strides: axes.iter().map(|&axis| self.strides[axis]).collect(),
            offset: self.offset,
        }
    }

    fn long_axes(&self) -> impl Iterator<Item = usize> {
        (0..self.shape.len()).filter(|&axis| self.shape[axis] > 1)
    }

    /// The lowest and highest place reached. The lengths' product is below 2^63, so these fit.
    fn ends(&self) -> (i128, i128) {
        let reaches = self
            .long_axes()
            .map(|axis| (self.shape[axis] as i128 - 1) * self.strides[axis] as i128);
        let start = self.offset as i128;
        reaches.fold((start, start), |(first, last), reach| {
            (first + reach.min(0), last + reach.max(0))
        })
    }
}

impl Order {
    /// The axes from the slowest to the fastest.
    fn axes(self, rank: usize) -> Vec<usize> {
        match self {
            Self::RowMajor => (0..rank).collect(),
            Self::ColumnMajor => (0..rank).rev().collect(),
        }
    }
}

/// The number of items. As in ndarray, even the non-zero lengths of an empty shape must multiply.
fn checked_len(shape: &[usize]) -> Result<usize, Error> {
    let product = shape.iter().try_fold(1_usize, |product, &len| product.checked_mul(len.max(1)));
    match product {
        Some(product) if isize::try_from(product).is_ok() => Ok(shape.iter().product()),
        _ => Err(error!(Shape, "the shape {shape:?} has too many items to count")),
    }
}

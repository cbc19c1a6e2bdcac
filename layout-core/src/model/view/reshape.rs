//! Giving a view another shape without moving its items.

use super::{Order, View, checked_len};
use crate::error::{Result, error};

impl View {
    /// The same items, read and placed in `order`, under another shape. `None` means that no
    /// strides can do that, and the items must be copied first.
    pub fn reshaped(&self, shape: &[usize], order: Order) -> Result<Option<Self>> {
        if checked_len(shape)? != self.len() {
            return Err(error!(
                Shape,
                "the {} items of shape {:?} cannot take the shape {shape:?}",
                self.len(),
                self.shape
            ));
        }
        let mut reshaped = Self { offset: self.offset, ..Self::compact(shape, order)? };
        if self.is_empty() {
            return Ok(Some(reshaped));
        }
        // Each new axis must divide what is left of one evenly spaced run of the old ones.
        let mut runs = self.runs(order).into_iter();
        let (mut left, mut stride) = (1, 1);
        for axis in order.axes(shape.len()).into_iter().rev().filter(|&axis| shape[axis] > 1) {
            if left == 1 {
                (left, stride) = runs.next().unwrap_or((1, 1));
            }
            if !left.is_multiple_of(shape[axis]) {
                return Ok(None);
            }
            reshaped.strides[axis] = stride;
            left /= shape[axis];
            stride = stride.saturating_mul(shape[axis] as isize);
        }
        Ok(Some(reshaped))
    }

    /// The length and stride of each group of axes that steps as one, from the fastest in `order`.
    fn runs(&self, order: Order) -> Vec<(usize, isize)> {
        let mut runs: Vec<(usize, isize)> = Vec::new();
        for axis in
            order.axes(self.shape.len()).into_iter().rev().filter(|&axis| self.shape[axis] > 1)
        {
            match runs.last_mut() {
                Some((len, stride))
                    if stride.checked_mul(*len as isize) == Some(self.strides[axis]) =>
                {
                    *len *= self.shape[axis]
                }
                _ => runs.push((self.shape[axis], self.strides[axis])),
            }
        }
        runs
    }
}

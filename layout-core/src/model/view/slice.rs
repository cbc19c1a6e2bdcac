//! Slicing and indexing, with ndarray's meaning.

use super::View;
use crate::error::{Result, error};

/// What a slice takes from one axis. A negative position counts from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Select {
    /// Every `step`th item of `start..end`; with a negative step, from the range's last item back.
    Range {
        /// The first position.
        start: isize,
        /// The position after the last, or `None` for the end of the axis.
        end: Option<isize>,
        /// The distance between items, which is not zero.
        step: isize,
    },
    /// One position; the axis goes away.
    Index(isize),
    /// A new axis of length 1, which takes nothing.
    NewAxis,
}

impl View {
    /// The part that `selects` takes from the first axes. The other axes stay whole.
    pub fn slice(&self, selects: &[Select]) -> Result<Self> {
        let mut sliced = Self { shape: Vec::new(), strides: Vec::new(), offset: self.offset };
        let mut axes = self.shape.iter().zip(&self.strides).enumerate();
        for &select in selects {
            if select == Select::NewAxis {
                sliced.push_axis(1, 0);
                continue;
            }
            let (axis, (&len, &stride)) = axes.next().ok_or_else(|| {
                error!(Shape, "the slice has more axes than the shape {:?}", self.shape)
            })?;
            let first = sliced
                .take(select, len, stride)
                .map_err(|error| error.within(format_args!("axis {axis}")))?;
            // The strides of an empty view are unchecked, and lead nowhere.
            if !self.is_empty() {
                sliced.offset = sliced.offset.wrapping_add_signed(first as isize * stride);
            }
        }
        axes.for_each(|(_, (&len, &stride))| sliced.push_axis(len, stride));
        Ok(sliced)
    }

    /// Adds what `select` leaves of an axis, and returns the position of its first item.
    fn take(&mut self, select: Select, len: usize, stride: isize) -> Result<usize> {
        let position = |given: isize, limit: usize| {
            let position =
                if given < 0 { len.checked_add_signed(given) } else { Some(given as usize) };
            position
                .filter(|position| *position < limit)
                .ok_or_else(|| error!(Shape, "{given} is outside a length of {len}"))
        };
        match select {
            Select::Index(index) => position(index, len),
            Select::Range { step: 0, .. } => {
                Err(error!(Shape, "a step cannot be zero").help("broadcast to repeat an item"))
            }
            Select::Range { start, end, step } => {
                let start = position(start, len + 1)?;
                let end = end.map_or(Ok(len), |end| position(end, len + 1))?;
                let taken = end.saturating_sub(start).div_ceil(step.unsigned_abs());
                self.push_axis(taken, if taken > 1 { stride.saturating_mul(step) } else { stride });
                Ok(match taken {
                    0 => 0,
                    _ if step < 0 => end - 1,
                    _ => start,
                })
            }
            Select::NewAxis => Ok(0),
        }
    }

    fn push_axis(&mut self, len: usize, stride: isize) {
        self.shape.push(len);
        self.strides.push(stride);
    }

    /// Slices of at most `max_len` items each that cover this view in row-major order.
    pub fn slabs(&self, max_len: usize) -> impl Iterator<Item = Vec<Select>> + use<> {
        // Axes after `cut` stay whole, `cut` is taken in runs, and those before it one by one.
        let (mut cut, mut inner_len) = (self.shape.len(), 1);
        while cut > 0 && inner_len * self.shape[cut - 1] <= max_len.max(1) {
            cut -= 1;
            inner_len *= self.shape[cut];
        }
        let lens = self.shape[..cut].to_vec();
        let mut runs = vec![1; cut];
        if let Some(run) = runs.last_mut() {
            *run = (max_len / inner_len.max(1)).max(1);
        }
        let counts: Vec<usize> =
            lens.iter().zip(&runs).map(|(len, run)| len.div_ceil(*run)).collect();
        let total = if self.is_empty() { 0 } else { counts.iter().product() };
        (0..total).map(move |mut slab| {
            let mut selects = vec![Select::NewAxis; cut];
            for axis in (0..cut).rev() {
                let start = slab % counts[axis] * runs[axis];
                let end = (start + runs[axis]).min(lens[axis]);
                selects[axis] =
                    Select::Range { start: start as isize, end: Some(end as isize), step: 1 };
                slab /= counts[axis];
            }
            selects
        })
    }
}

//! Host records that are put together from parts: strided arrays, each of which has whole records or
//! some members of each. All access is by pointers, as the bytes between may be another thread's.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::member_bytes::MemberBytes;
use crate::error::{Error, Result};
use crate::model::layout::Layout;
use crate::model::view::View;
use crate::transfer::copy::line::Line;
use crate::transfer::staging::Scattered;

type Axes = SmallVec<[Axis; 4]>;

/// A loop over fewer items than this takes longer to start than to run.
const MIN_LINE_LEN: usize = 16;

/// Some items of each record, and where they are on the host.
#[derive(Clone)]
pub struct Part {
    /// Of the item whose indices are all zero.
    start: *mut u8,
    /// Along the axes of the records.
    strides: SmallVec<[isize; 4]>,
    /// Of the first item within a record.
    offset: usize,
    /// The axes within a record.
    repeats: Axes,
    item: Item,
}

// SAFETY: the address is used only by `unsafe` functions, whose callers vouch for the memory.
unsafe impl Send for Part {}
// SAFETY: as above.
unsafe impl Sync for Part {}

/// How one item moves.
#[derive(Clone)]
pub enum Item {
    /// All of so many bytes.
    Bytes(usize),
    /// Only the bytes of its members.
    Members(Arc<MemberBytes>),
    /// It is a number, which becomes one of another type.
    Cast(Arc<dyn Cast>),
}

/// Turns numbers into those of another type, in the direction of one transfer.
pub trait Cast: Send + Sync {
    /// Casts the numbers of `line`. If one does not fit, it says why, and any of the places may be written.
    ///
    /// # Safety
    ///
    /// The line's numbers must be readable and initialised, and their places writable.
    unsafe fn run(&self, line: Line) -> Result<(), String>;

    /// Whether [`Self::run`] can fail.
    fn may_refuse(&self) -> bool;

    /// The bytes of a number on the host.
    fn host_size(&self) -> usize;

    /// The numbers' path within a record, for errors.
    fn field(&self) -> &str;

    /// What to do about a number that does not fit.
    fn remedy(&self) -> &str;
}

/// So many items, at even steps on the host and within the records.
#[derive(Clone, Copy)]
pub struct Axis {
    /// The number of items.
    pub len: usize,
    /// In bytes.
    pub host_step: isize,
    /// In bytes.
    pub record_step: usize,
}

/// The records of `shape`, in row-major order.
pub struct Parts {
    shape: SmallVec<[usize; 4]>,
    record_size: usize,
    parts: SmallVec<[Part; 1]>,
}

/// From the host's memory, or to it.
#[derive(Clone, Copy)]
pub enum Way {
    Up,
    Down,
}

impl Item {
    /// An item of `layout` whose gaps are not touched.
    pub fn members_of(layout: &Layout) -> Result<Self> {
        Ok(match MemberBytes::of(layout)? {
            Some(members) => Self::Members(Arc::new(members)),
            None => Self::Bytes(layout.size()),
        })
    }

    /// Its bytes on the host.
    fn size(&self) -> usize {
        match self {
            Self::Bytes(size) => *size,
            Self::Members(members) => members.record_size,
            Self::Cast(cast) => cast.host_size(),
        }
    }
}

impl Part {
    /// One item at the start of each record. `start` is that of the record whose indices are all zero.
    pub fn new(start: *mut u8, strides: &[isize], item: Item) -> Self {
        Self { start, strides: strides.into(), offset: 0, repeats: Axes::new(), item }
    }

    /// With the items of `repeats` in each record, from `offset`.
    pub fn within_record(self, offset: usize, repeats: impl IntoIterator<Item = Axis>) -> Self {
        Self { offset, repeats: Axes::from_iter(repeats), ..self }
    }

    /// Moves the items of `axes`, of which the first is at these two places.
    ///
    /// # Safety
    ///
    /// All of them must be valid on both sides, for reading on one and for writing on the other.
    unsafe fn transfer(
        &self,
        way: Way,
        host: *mut u8,
        record: *mut u8,
        axes: &[Axis],
    ) -> Result<(), String> {
        let (src, dst) = match way {
            Way::Up => (host, record),
            Way::Down => (record, host),
        };
        let first = Line { src, dst, len: 1, src_step: 0, dst_step: 0 };

        // SAFETY: the caller's promise. A member's bytes are among those of its item.
        unsafe {
            match &self.item {
                Item::Bytes(len) => copy(way, first, merged(axes), *len),
                Item::Members(members) => {
                    for run in &members.runs {
                        let repeats = run.repeats.iter().map(|repeat| Axis {
                            len: repeat.count,
                            host_step: repeat.step as isize,
                            record_step: repeat.step,
                        });
                        let axes = Axes::from_iter(axes.iter().copied().chain(repeats));
                        let offset = run.offset as isize;
                        copy(way, first.moved(offset, offset), merged(&axes), run.len);
                    }
                }
                Item::Cast(cast) => {
                    let axes = with_long_lines(merged(axes));
                    return for_each_line(way, first, &axes, &mut |line| cast.run(line));
                }
            }
        }
        Ok(())
    }
}

impl Parts {
    /// Each of `parts` has a stride for each axis of `shape`, and lies within a record.
    pub fn new(shape: &[usize], record_size: usize, parts: impl IntoIterator<Item = Part>) -> Self {
        let parts: SmallVec<[Part; 1]> = parts.into_iter().collect();
        debug_assert!(parts.iter().all(|part| part.strides.len() == shape.len()));
        Self { shape: shape.into(), record_size, parts }
    }

    /// The number of records.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub(crate) fn record_size(&self) -> usize {
        self.record_size
    }

    /// The first byte, if the records are whole on the host and follow each other.
    pub(crate) fn as_run(&self) -> Option<*mut u8> {
        let [part] = &self.parts[..] else { return None };
        if matches!(part.item, Item::Cast(_)) {
            return None;
        }

        let axes = Axes::from_iter(self.axes_of(part, 0).chain(part.repeats.iter().copied()));
        let size = part.item.size();
        let len = match merged(&axes)[..] {
            [] => 1,
            [Axis { len, host_step, record_step }]
                if host_step == size as isize && record_step == size =>
            {
                len
            }
            _ => return None,
        };
        (len * size == self.count() * self.record_size).then_some(part.start)
    }

    /// Whether some item may have a byte at one of these addresses.
    #[cfg(feature = "opencl")]
    pub(crate) fn may_overlap(&self, addresses: &Range<usize>) -> bool {
        self.parts.iter().any(|part| {
            let mut extent = part.start.addr()..part.start.addr() + part.item.size();
            for axis in self.axes_of(part, 0).chain(part.repeats.iter().copied()) {
                let reach = (axis.len as isize - 1) * axis.host_step;
                let end = if reach < 0 { &mut extent.start } else { &mut extent.end };
                *end = end.wrapping_add_signed(reach);
            }
            extent.start < addresses.end && addresses.start < extent.end
        })
    }

    /// Whether two indices may reach one item on the host.
    pub(crate) fn may_repeat_items(&self) -> Result<bool> {
        for part in &self.parts {
            let axes = self.axes_of(part, 0).chain(part.repeats.iter().copied());
            let (shape, strides): (Vec<_>, Vec<_>) =
                axes.map(|axis| (axis.len, axis.host_step.saturating_abs())).unzip();

            if View::new(&shape, &strides, 0, usize::MAX)?.may_repeat_items() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Turns the axes so that the first part's memory is walked forwards, and gives `other`, which has
    /// this shape, turned alike.
    pub(crate) fn turn_forwards(&mut self, mut other: View) -> Result<View> {
        let Some(first) = self.parts.first() else { return Ok(other) };
        if first.strides.is_sorted_by(|outer, inner| outer >= inner)
            && first.strides.last().is_none_or(|stride| *stride >= 0)
        {
            return Ok(other);
        }

        let strides = first.strides.clone();
        for (axis, _) in strides.iter().enumerate().filter(|(_, stride)| **stride < 0) {
            other.reverse(axis);
            for part in &mut self.parts {
                let reach = (self.shape[axis] as isize - 1) * part.strides[axis];
                part.start = part.start.wrapping_offset(reach);
                part.strides[axis] = -part.strides[axis];
            }
        }

        let order = View::new(&self.shape, &self.parts[0].strides, 0, usize::MAX)?.memory_order();
        self.shape = order.iter().map(|axis| self.shape[*axis]).collect();
        for part in &mut self.parts {
            part.strides = order.iter().map(|axis| part.strides[*axis]).collect();
        }
        other.permuted(&order)
    }

    /// The axes of the records, from `outermost` on.
    fn axes_of(&self, part: &Part, outermost: usize) -> impl Iterator<Item = Axis> {
        (outermost..self.shape.len()).map(move |axis| Axis {
            len: self.shape[axis],
            host_step: part.strides[axis],
            record_step: self.records_per_step(axis) * self.record_size,
        })
    }

    fn records_per_step(&self, axis: usize) -> usize {
        self.shape[axis + 1..].iter().product()
    }

    /// The largest box at the start of `records`: its outermost axis, and its length along that.
    fn first_box(&self, records: &Range<usize>) -> (usize, usize) {
        for (axis, side) in self.shape.iter().enumerate() {
            let step = self.records_per_step(axis);
            if records.start.is_multiple_of(step) && step <= records.len() {
                return (axis, (records.len() / step).min(side - records.start / step % side));
            }
        }
        (0, 1)
    }

    /// # Safety
    ///
    /// As for the two methods of [`Scattered`].
    unsafe fn transfer(&self, way: Way, records: Range<usize>, block: *mut u8) -> Result<()> {
        let mut left = records.clone();

        while !left.is_empty() {
            let (outermost, len) = self.first_box(&left);
            let first = block.wrapping_add((left.start - records.start) * self.record_size);
            let count = len * self.shape.iter().skip(outermost + 1).product::<usize>();

            for part in &self.parts {
                let mut axes = Axes::from_iter(self.axes_of(part, outermost));
                if let Some(axis) = axes.first_mut() {
                    axis.len = len;
                }
                axes.extend_from_slice(&part.repeats);

                let host = self.place_of(part, left.start);
                // SAFETY: the box is among the caller's records, and the part lies within each.
                let outcome = unsafe { part.transfer(way, host, first.add(part.offset), &axes) };
                if let (Err(complaint), Item::Cast(cast)) = (outcome, &part.item) {
                    // A line does not know its records, so the box is taken apart to find the one.
                    for index in (0..count).take_while(|_| count > 1) {
                        let record = left.start + index;
                        let place = first.wrapping_add(index * self.record_size);
                        // SAFETY: it is one of the caller's records.
                        unsafe { self.transfer(way, record..record + 1, place) }?;
                    }
                    return Err(Error::invalid_value(left.start, cast.field(), &complaint)
                        .help(cast.remedy()));
                }
            }

            left.start += count;
        }
        Ok(())
    }

    fn place_of(&self, part: &Part, mut record: usize) -> *mut u8 {
        let mut place = part.start;
        for (side, stride) in self.shape.iter().zip(&part.strides).rev() {
            place = place.wrapping_offset((record % side) as isize * stride);
            record /= side;
        }
        place
    }
}

impl Scattered for Parts {
    unsafe fn gather(&self, records: Range<usize>, block: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(Way::Up, records, block) }
    }

    unsafe fn scatter(&self, records: Range<usize>, block: *const u8) -> Result<()> {
        // SAFETY: the caller's promise. The block is only read.
        unsafe { self.transfer(Way::Down, records, block.cast_mut()) }
    }

    fn may_refuse(&self) -> bool {
        self.parts.iter().any(|part| matches!(&part.item, Item::Cast(cast) if cast.may_refuse()))
    }
}

/// The same items along as few axes as can describe them.
fn merged(axes: &[Axis]) -> Axes {
    let mut merged = Axes::new();
    for axis in axes.iter().filter(|axis| axis.len != 1) {
        match merged.last_mut() {
            Some(outer)
                if outer.host_step == axis.host_step * axis.len as isize
                    && outer.record_step == axis.record_step * axis.len =>
            {
                *outer = Axis { len: outer.len * axis.len, ..*axis };
            }
            _ => merged.push(*axis),
        }
    }
    merged
}

/// A block is in the cache, so any axis may be the innermost.
fn with_long_lines(mut axes: Axes) -> Axes {
    if axes.last().is_some_and(|axis| axis.len < MIN_LINE_LEN) {
        axes.sort_by_key(|axis| axis.len);
    }
    axes
}

/// # Safety
///
/// As for [`Line::copy`], for all items of `axes`.
unsafe fn copy(way: Way, first: Line, mut axes: Axes, mut len: usize) {
    if let Some(&Axis { len: count, host_step, record_step }) = axes.last()
        && host_step == len as isize
        && record_step == len
    {
        axes.pop();
        len *= count;
    }

    let _ = for_each_line(way, first, &with_long_lines(axes), &mut |line| {
        // SAFETY: the caller's promise.
        unsafe { line.copy(len) };
        Ok(())
    });
}

/// `first` is the one item whose indices are all zero.
fn for_each_line(
    way: Way,
    first: Line,
    axes: &[Axis],
    visit: &mut impl FnMut(Line) -> Result<(), String>,
) -> Result<(), String> {
    let Some((axis, inner)) = axes.split_first() else { return visit(first) };
    let (src_step, dst_step) = match way {
        Way::Up => (axis.host_step, axis.record_step as isize),
        Way::Down => (axis.record_step as isize, axis.host_step),
    };

    if inner.is_empty() {
        return visit(Line { len: axis.len, src_step, dst_step, ..first });
    }
    for index in 0..axis.len as isize {
        for_each_line(way, first.moved(index * src_step, index * dst_step), inner, visit)?;
    }
    Ok(())
}

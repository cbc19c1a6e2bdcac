//! Copying items between any two sets of strides, on the device.

use crate::error::Result;
use crate::opencl::context::Context;
use crate::opencl::driver::{Allocation, Operation, Region};
use crate::opencl::helpers::{GROUP, HelperArgument};
use crate::transfer::copy::gcd;
use crate::transfer::staging::strided::MemberBytes;

pub(super) static SOURCE: &str = include_str!("strided_copy.cl");

/// These are fixed by the kernels.
const MAX_RANK: usize = 8;
const TILE: usize = 32;

/// Where one side's items are, in bytes.
#[derive(Clone)]
pub(super) struct Side<'a> {
    pub memory: &'a Allocation,
    pub at: isize,
    pub strides: Vec<isize>,
}

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    dst: isize,
    src: isize,
}

/// A copy of words, along as few axes as can describe it. All lie within their allocations.
struct WordCopy<'a> {
    dst: (&'a Allocation, isize),
    src: (&'a Allocation, isize),
    word: usize,
    /// From the one that moves least in the destination.
    axes: Vec<Axis>,
}

/// Queues the copy of the items of `shape`, which is not empty. No destination may overlap another
/// item, or the result is garbage.
pub(super) fn copy_strided(
    context: &Context,
    operation: &mut Operation,
    dst: &Side,
    src: &Side,
    shape: &[usize],
    item_size: usize,
) -> Result<()> {
    let written = dst.extent(shape, item_size)?;
    let read = src.extent(shape, item_size)?;
    let copy = WordCopy::new(dst, src, shape, item_size);
    if copy.is_one_run() {
        return copy.enqueue(context, operation);
    }
    // The driver's copies may do what a buffer's flags forbid to kernels.
    let mut stand_in = |extent: Region| -> Result<Allocation> {
        let memory = context.allocate(extent.len())?;
        operation.copy(extent, memory.whole())?;
        Ok(memory)
    };
    let src_copy = (!src.memory.kernels_may_read()).then(|| stand_in(read)).transpose()?;
    let dst_copy = (!dst.memory.kernels_may_write()).then(|| stand_in(written)).transpose()?;
    let src = src_copy.as_ref().map(|memory| src.within(memory, read)).unwrap_or(src.clone());
    let dst = dst_copy.as_ref().map(|memory| dst.within(memory, written)).unwrap_or(dst.clone());
    WordCopy::new(&dst, &src, shape, item_size).enqueue(context, operation)?;
    dst_copy.as_ref().map_or(Ok(()), |memory| operation.copy(memory.whole(), written))
}

impl<'a> Side<'a> {
    /// The bytes from the lowest item to the end of the highest.
    fn extent(&self, shape: &[usize], item_size: usize) -> Result<Region<'a>> {
        let reaches =
            || shape.iter().zip(&self.strides).map(|(len, step)| (*len as isize - 1) * step);
        let lowest = self.at + reaches().filter(|reach| *reach < 0).sum::<isize>();
        let highest = self.at + reaches().filter(|reach| *reach > 0).sum::<isize>();
        self.memory.region(lowest as usize, highest.abs_diff(lowest) + item_size)
    }

    /// The same items in `memory`, which is a copy of their extent.
    fn within<'b>(&self, memory: &'b Allocation, extent: Region) -> Side<'b> {
        Side { memory, at: self.at - extent.offset() as isize, strides: self.strides.clone() }
    }
}

impl<'a> WordCopy<'a> {
    fn new(dst: &Side<'a>, src: &Side<'a>, shape: &[usize], item_size: usize) -> Self {
        let (mut dst_at, mut src_at) = (dst.at, src.at);
        let mut axes = Vec::with_capacity(shape.len() + 1);
        for ((&len, &dst), &src) in
            shape.iter().zip(&dst.strides).zip(&src.strides).filter(|((len, _), _)| **len > 1)
        {
            // Walking the destination forwards lets axes that are reversed on both sides merge.
            if dst < 0 {
                (dst_at, src_at) =
                    (dst_at + (len as isize - 1) * dst, src_at + (len as isize - 1) * src);
            }
            axes.push(Axis { len, dst: dst.abs(), src: src * dst.signum() });
        }
        // The widest word at which every access is aligned.
        let steps = axes.iter().flat_map(|axis| [axis.dst, axis.src]);
        let places = [item_size as isize, dst_at, src_at].into_iter().chain(steps);
        let word = places
            .fold(dst.memory.alignment().min(src.memory.alignment()), |word, bytes| {
                gcd(word, bytes.unsigned_abs())
            });
        axes.push(Axis { len: item_size / word, dst: word as isize, src: word as isize });
        axes.sort_by_key(|axis| (axis.dst, axis.len));
        if axes.len() > 1 {
            axes.retain(|axis| axis.len > 1);
        }
        axes.dedup_by(|outer, inner| {
            let continues = inner.dst * inner.len as isize == outer.dst
                && inner.src * inner.len as isize == outer.src;
            inner.len *= if continues { outer.len } else { 1 };
            continues
        });
        Self { dst: (dst.memory, dst_at), src: (src.memory, src_at), word, axes }
    }

    fn is_one_run(&self) -> bool {
        let word = self.word as isize;
        matches!(self.axes[..], [Axis { dst, src, .. }] if dst == word && src == word)
    }

    fn enqueue(mut self, context: &Context, operation: &mut Operation) -> Result<()> {
        match self.axes[..] {
            [Axis { len, .. }] if self.is_one_run() => {
                let from = self.src.0.region(self.src.1 as usize, len * self.word)?;
                let to = self.dst.0.region(self.dst.1 as usize, len * self.word)?;
                return operation.copy(from, to);
            }
            [ref inner @ .., slowest] if inner.len() >= MAX_RANK => {
                return (0..slowest.len as isize).try_for_each(|index| {
                    let dst = (self.dst.0, self.dst.1 + index * slowest.dst);
                    let src = (self.src.0, self.src.1 + index * slowest.src);
                    Self { dst, src, axes: inner.to_vec(), ..self }.enqueue(context, operation)
                });
            }
            _ => {}
        }
        let word_type = ["uchar", "ushort", "uint", "uint2", "uint4"][self.word.ilog2() as usize];
        let helper = |kind: &str| context.helpers.kernel(SOURCE, &format!("{kind}_{word_type}"));
        let mut kernel = helper("words")?;
        let mut count = self.axes.iter().map(|axis| axis.len).product();
        if context.info.max_local >= TILE * (TILE + 1) * self.word && self.turn_for_tiles() {
            let tiled = helper("tiles")?;
            // The kernel needs groups of just this size, and counts them in 32 bits.
            if tiled.group == GROUP && u32::try_from(self.tile_count()).is_ok() {
                kernel = tiled;
                count = self.tile_count() * GROUP;
            }
        }
        let each_axis = |part: fn(&Axis) -> isize| {
            HelperArgument::Long8(std::array::from_fn(|index| {
                self.axes.get(index).map_or(0, part) as i64
            }))
        };
        let arguments = [
            HelperArgument::Memory(self.dst.0),
            HelperArgument::Long(self.dst.1 as i64),
            each_axis(|axis| axis.dst),
            HelperArgument::Memory(self.src.0),
            HelperArgument::Long(self.src.1 as i64),
            each_axis(|axis| axis.src),
            each_axis(|axis| axis.len as isize),
            self.axes.len().into(),
        ];
        // SAFETY: these are the kernel's parameters, and it touches only the words that they
        // describe. The tiled one ignores `end`, but `count` is whole groups.
        unsafe { kernel.launch(operation, &arguments, count) }.map(drop)
    }

    /// Tiles cover the first two axes.
    fn tile_count(&self) -> usize {
        let (covered, others) = self.axes.split_at(2);
        let sides = covered.iter().map(|axis| axis.len.div_ceil(TILE));
        sides.chain(others.iter().map(|axis| axis.len)).product()
    }

    /// Brings the axis that moves least in the source to second place, if that is not the first
    /// and both are long enough to fill tiles.
    fn turn_for_tiles(&mut self) -> bool {
        let moving = self.axes.iter().enumerate().filter(|(_, axis)| axis.src != 0);
        match moving.min_by_key(|(_, axis)| axis.src.abs()) {
            Some((index @ 1.., axis)) if axis.len.min(self.axes[0].len) >= TILE / 2 => {
                self.axes.swap(1, index);
                true
            }
            _ => false,
        }
    }
}

/// Queues the copy of the `members` of the records of `shape`, with a kernel for each run.
pub(super) fn copy_members(
    context: &Context,
    operation: &mut Operation,
    to: &Side,
    from: &Side,
    shape: &[usize],
    members: &MemberBytes,
) -> Result<()> {
    for run in &members.runs {
        let mut shape = shape.to_vec();
        shape.extend(run.repeats.iter().map(|repeat| repeat.count));
        let [to, from] = [to, from].map(|side| {
            let mut side = side.clone();
            side.at += run.offset as isize;
            side.strides.extend(run.repeats.iter().map(|repeat| repeat.step as isize));
            side
        });
        copy_strided(context, operation, &to, &from, &shape, run.len)?;
    }
    Ok(())
}

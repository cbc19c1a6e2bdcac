//! Copying items between any two sets of strides, on the device.

use crate::device::Device;
use crate::device::driver::{Memory, Setting};
use crate::error::Result;

pub(super) static SOURCE: &str = include_str!("strided_copy.cl");

/// These three are fixed by the kernels.
const MAX_RANK: usize = 8;
const TILE: usize = 32;
const GROUP: usize = 256;

/// Where one side's items are, in bytes.
#[derive(Clone)]
pub(super) struct Side<'a> {
    pub memory: &'a Memory,
    pub at: isize,
    pub strides: Vec<isize>,
}

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    dst: isize,
    src: isize,
}

/// A copy of words, along as few axes as can describe it.
struct WordCopy<'a> {
    dst: (&'a Memory, isize),
    src: (&'a Memory, isize),
    word: usize,
    /// From the one that moves least in the destination.
    axes: Vec<Axis>,
}

impl Device {
    /// # Safety
    ///
    /// Every item of `shape`, which is not empty, must lie within its memory on both sides, and no
    /// destination may overlap another item.
    pub(super) unsafe fn copy_strided(
        &self,
        dst: Side,
        src: Side,
        shape: &[usize],
        item_size: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise; the copy has the same bytes in another order.
        let started = unsafe { self.start(WordCopy::new(&dst, &src, shape, item_size)) };
        started.and(self.queue().finish())
    }

    /// # Safety
    ///
    /// As for [`Self::copy_strided`].
    unsafe fn start(&self, mut copy: WordCopy) -> Result<()> {
        let word = copy.word as isize;
        match copy.axes[..] {
            [Axis { len, dst, src }] if dst == word && src == word => {
                return self
                    .queue()
                    .copy(
                        (copy.src.0, copy.src.1 as usize),
                        (copy.dst.0, copy.dst.1 as usize),
                        len * copy.word,
                    )
                    .map(drop);
            }
            [.., slowest] if copy.axes.len() > MAX_RANK => {
                return (0..slowest.len as isize).try_for_each(|index| {
                    let (dst, src) = (
                        (copy.dst.0, copy.dst.1 + index * slowest.dst),
                        (copy.src.0, copy.src.1 + index * slowest.src),
                    );
                    // SAFETY: this is one layer of the caller's items.
                    unsafe {
                        self.start(WordCopy {
                            dst,
                            src,
                            axes: copy.axes[..copy.axes.len() - 1].to_vec(),
                            ..copy
                        })
                    }
                });
            }
            _ => {}
        }
        let is_tiled = self.info().max_group >= GROUP
            && self.info().max_local >= TILE * (TILE + 1) * copy.word
            && copy.turn_for_tiles();
        let lens = copy.axes.iter().enumerate().map(|(index, axis)| {
            if is_tiled && index < 2 { axis.len.div_ceil(TILE) } else { axis.len }
        });
        let count = lens.product::<usize>() * if is_tiled { GROUP } else { 1 };
        let word_type = ["uchar", "ushort", "uint", "uint2", "uint4"][copy.word.ilog2() as usize];
        let mut kernel = self
            .helper(SOURCE, &format!("{}_{word_type}", if is_tiled { "tiles" } else { "words" }))?;

        let long8 = |part: fn(&Axis) -> isize| -> Vec<u8> {
            (0..MAX_RANK)
                .flat_map(|index| self.long(copy.axes.get(index).map_or(0, part) as i64))
                .collect()
        };
        let [dst_at, src_at, rank, total] =
            [copy.dst.1, copy.src.1, copy.axes.len() as isize, count as isize]
                .map(|value| self.long(value as i64));
        // SAFETY: these are the kernel's parameters, and it touches only the words that they describe.
        // The tiled one has no use for `count`, but gets just that many, in groups of `GROUP`.
        unsafe {
            kernel.set_all(&[
                Setting::Memory(copy.dst.0.raw()),
                Setting::Bytes(&dst_at),
                Setting::Bytes(&long8(|axis| axis.dst)),
                Setting::Memory(copy.src.0.raw()),
                Setting::Bytes(&src_at),
                Setting::Bytes(&long8(|axis| axis.src)),
                Setting::Bytes(&long8(|axis| axis.len as isize)),
                Setting::Bytes(&rank),
                Setting::Bytes(&total),
            ])?;
            self.launch_linear(self.queue(), &kernel, count, GROUP).map(drop)
        }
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
        let all_bits = axes.iter().fold(item_size as isize | dst_at | src_at | 16, |bits, axis| {
            bits | axis.dst | axis.src
        });
        let word = 1 << all_bits.trailing_zeros();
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

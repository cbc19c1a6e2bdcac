//! Random chains of views, reads and writes, with ndarray as the oracle.
//!
//! ndarray applies each view to an array of positions. That says which items of the base array the
//! device's view must show, and which a write must change.

use std::fmt::Debug;

use cl_layout::{ClStruct, Device, DeviceArray, Order, TransferOptions};
use cl_layout_tests::zoo::Body;
use fastrand::Rng;
use ndarray::{Array, ArrayD, Axis, IxDyn, Slice, SliceInfoElem};

use crate::device;

struct Pair<T> {
    on_device: DeviceArray<T>,
    positions: ArrayD<usize>,
}

fn order(rng: &mut Rng) -> Order {
    if rng.bool() { Order::RowMajor } else { Order::ColumnMajor }
}

fn permutation(rng: &mut Rng, rank: usize) -> Vec<usize> {
    let mut axes = Vec::from_iter(0..rank);
    rng.shuffle(&mut axes);
    axes
}

/// A host array of `shape` with its axes in any order, any direction, and perhaps with gaps.
fn host_array<T: Clone>(rng: &mut Rng, shape: &[usize], make: fn(usize) -> T) -> ArrayD<T> {
    let (axes, steps) = (
        permutation(rng, shape.len()),
        Vec::from_iter(shape.iter().map(|_| [1, 1, 1, -1, 2_isize][rng.usize(..5)])),
    );
    let stored = Vec::from_iter(axes.iter().map(|&axis| shape[axis] * steps[axis].unsigned_abs()));
    let back = Vec::from_iter(
        (0..axes.len()).map(|axis| axes.iter().position(|placed| *placed == axis).unwrap()),
    );
    let mut array =
        ArrayD::from_shape_simple_fn(stored, || make(rng.usize(..1 << 20))).permuted_axes(back);
    steps
        .iter()
        .enumerate()
        .for_each(|(axis, step)| array.slice_axis_inplace(Axis(axis), Slice::new(0, None, *step)));
    array
}

impl<T> Pair<T> {
    /// Applies one random view. It is still a view of the base unless this returns false.
    fn step(&mut self, rng: &mut Rng) -> bool {
        let (shape, memory) = (self.positions.shape().to_vec(), self.on_device.cl_mem());
        (self.on_device, self.positions) = match rng.usize(..8) {
            0 => (self.on_device.t(), self.positions.t().to_owned()),
            1 => {
                let axes = permutation(rng, shape.len());
                (
                    self.on_device.permuted_axes(&axes).unwrap(),
                    self.positions.clone().permuted_axes(axes),
                )
            }
            2 => {
                let wider =
                    Vec::from_iter([rng.usize(1..3)].into_iter().chain(
                        shape.iter().map(|&len| if len == 1 { rng.usize(1..4) } else { len }),
                    ));
                (
                    self.on_device.broadcast(&wider).unwrap(),
                    self.positions.broadcast(wider).unwrap().to_owned(),
                )
            }
            3 => {
                let (len, order) = (self.positions.len(), order(rng));
                let first = rng
                    .choice(Vec::from_iter((1..=len.max(1)).filter(|first| len % first == 0)))
                    .unwrap();
                let new = [first, len / first];
                (
                    self.on_device.reshape(&new, order).unwrap(),
                    self.positions.to_shape((IxDyn(&new), order)).unwrap().to_owned(),
                )
            }
            _ => {
                let mut select = |&len: &usize| match (rng.usize(..8), len as isize) {
                    (0, len @ 1..) => SliceInfoElem::Index(rng.isize(-len..len)),
                    (1, len) => SliceInfoElem::Slice {
                        start: rng.isize(-len..=len),
                        end: Some(rng.isize(-len..=len)),
                        step: 1,
                    },
                    (_, len) => SliceInfoElem::Slice {
                        start: rng.isize(0..=len / 2),
                        end: None,
                        step: [1, 1, -1, 2, -2, 3][rng.usize(..6)],
                    },
                };
                let mut selects = Vec::from_iter(shape.iter().map(&mut select));
                if rng.usize(..8) == 0 {
                    selects.insert(rng.usize(..=selects.len()), SliceInfoElem::NewAxis);
                }
                (
                    self.on_device.slice(&selects).unwrap(),
                    self.positions.slice(&selects[..]).to_owned(),
                )
            }
        };
        self.on_device.cl_mem() == memory
    }
}

/// Returns whether it wrote items through a view, which it cannot where a step made a copy.
fn chain<T: ClStruct + Clone + PartialEq + Debug>(
    device: &Device,
    seed: u64,
    make: fn(usize) -> T,
) -> bool {
    let rng = &mut Rng::with_seed(seed);
    let shape = Vec::from_iter(
        (0..rng.usize(..4)).map(|_| if rng.usize(..30) == 0 { 0 } else { rng.usize(1..6) }),
    );
    let start = host_array(rng, &shape, make);
    let (base, mut items) = (device.array(&start).unwrap(), Vec::from_iter(start.iter().cloned()));
    let all = Array::from_iter(0..items.len()).into_shape_with_order(&shape[..]).unwrap();
    let mut view = Pair { on_device: base.clone(), positions: all.clone() };
    let is_view = (0..rng.usize(1..5)).filter(|_| !view.step(rng)).count() == 0;
    let Pair { on_device, positions } = view;

    let (expected, mut read) =
        (positions.map(|&at| items[at].clone()), host_array(rng, positions.shape(), make));
    on_device.read(&mut read).unwrap();
    assert_eq!(read, expected, "seed {seed}");
    let copy = if rng.bool() { on_device.clone() } else { on_device.to_order(order(rng)).unwrap() };
    assert_eq!(copy.to_ndarray().unwrap(), expected, "seed {seed}");
    if !is_view {
        return false;
    }

    let (outcome, written) = match rng.usize(..3) {
        0 => {
            let source = host_array(rng, positions.shape(), make);
            (on_device.write(&source), source)
        }
        1 => {
            let narrow = Vec::from_iter(
                positions.shape().iter().map(|&len| if rng.bool() { 1 } else { len }),
            );
            let source = host_array(rng, &narrow, make);
            (on_device.write(&source), source.broadcast(positions.shape()).unwrap().to_owned())
        }
        _ => {
            let flips = Vec::from_iter(positions.shape().iter().map(|_| SliceInfoElem::Slice {
                start: 0,
                end: None,
                step: if rng.bool() { -1 } else { 1 },
            }));
            (
                on_device.assign(&on_device.slice(&flips).unwrap()),
                expected.slice(&flips[..]).to_owned(),
            )
        }
    };
    let repeats =
        std::collections::HashSet::<&usize>::from_iter(&positions).len() < positions.len();
    assert_eq!(outcome.is_err(), repeats, "seed {seed}: {outcome:?}");
    if !repeats {
        positions.iter().zip(&written).for_each(|(&at, item)| items[at] = item.clone());
    }
    assert_eq!(base.to_ndarray().unwrap(), all.map(|&at| items[at].clone()), "seed {seed}");
    !repeats && !positions.is_empty()
}

/// Every other chain has so little staging memory that it works in many slabs.
fn chains<T: ClStruct + Clone + PartialEq + Debug>(
    seeds: std::ops::Range<u64>,
    make: fn(usize) -> T,
) {
    let tight = device()
        .with_transfer_options(TransferOptions::default().max_staging_bytes(7 * size_of::<T>()));
    let writes =
        |seed: &u64| chain(if seed.is_multiple_of(2) { device() } else { &tight }, *seed, make);
    let count = seeds.clone().filter(writes).count();
    assert!(2 * count > seeds.count(), "only {count} chains ended in a write");
}

#[test]
fn scalars_follow_ndarray() {
    chains(0..700, |n| n as i32);
    chains(700..1000, |n| n as u8);
}

#[test]
fn records_that_convert_follow_ndarray() {
    chains(1000..2000, Body::new);
}

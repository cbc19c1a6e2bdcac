//! Contestants that move records to one buffer and back, and the races between them.

use std::ops::DerefMut;

use bytemuck::cast_slice_mut;

use super::table::Times;
use crate::records::{Record, from_twins, to_twins};
use crate::timing::duel;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Up,
    Down,
}

pub trait Mover<R> {
    fn records(&mut self) -> &mut [R];
    /// It has ended when it returns.
    fn transfer(&mut self, direction: Direction);
}

/// Host memory, and a function that takes it for a transfer and gives it back.
struct Owning<H, F>(Option<H>, F);

impl<R, H: DerefMut<Target = [R]>, F: FnMut(H, Direction) -> H> Mover<R> for Owning<H, F> {
    fn records(&mut self) -> &mut [R] {
        self.0.as_mut().unwrap()
    }

    fn transfer(&mut self, direction: Direction) {
        self.0 = self.0.take().map(|host| (self.1)(host, direction));
    }
}

pub fn owning<R, H: DerefMut<Target = [R]>>(
    host: H,
    transfer: impl FnMut(H, Direction) -> H,
) -> impl Mover<R> {
    Owning(Some(host), transfer)
}

pub fn borrowing<R>(
    host: impl DerefMut<Target = [R]>,
    mut transfer: impl FnMut(&mut [R], Direction),
) -> impl Mover<R> {
    owning(host, move |mut host, direction| {
        transfer(&mut host, direction);
        host
    })
}

/// A loop into `twins`, and the driver's `copy` of those. Plain records cross from where they are.
pub fn by_hand<R: Record>(
    host: impl DerefMut<Target = [R]>,
    mut twins: impl DerefMut<Target = [u64]>,
    copy: impl Fn(&mut [u8], Direction),
) -> impl Mover<R> {
    borrowing(host, move |records, direction| {
        if let Some(bytes) = R::as_bytes(records) {
            return copy(bytes, direction);
        }

        let bytes = &mut cast_slice_mut(&mut twins)[..records.len() * size_of::<R::Twin>()];
        if direction == Direction::Up {
            to_twins(records, cast_slice_mut(bytes));
        }
        copy(bytes, direction);
        if direction == Direction::Down {
            from_twins(cast_slice_mut::<u8, _>(bytes), records);
        }
    })
}

/// What [`by_hand`] needs for `count` records.
pub fn twin_words<R: Record>(count: usize) -> usize {
    (count * size_of::<R::Twin>()).div_ceil(8)
}

/// Races up and down, once each has read what the other wrote. Both start with the same records.
pub fn race_movers<R: Record>(mut ours: impl Mover<R>, mut peer: impl Mover<R>) -> [Times; 2] {
    hand_over(&mut ours, &mut peer);
    hand_over(&mut peer, &mut ours);
    [Direction::Up, Direction::Down]
        .map(|direction| duel(|| ours.transfer(direction), || peer.transfer(direction)))
}

/// `link` moves other bytes to a buffer of its own, so ours only have to come back as they went.
pub fn race_link<R: Record>(mut ours: impl Mover<R>, mut link: impl Mover<u8>) -> [Times; 2] {
    let times = [Direction::Up, Direction::Down]
        .map(|direction| duel(|| ours.transfer(direction), || link.transfer(direction)));

    ours.records().fill(R::new(1));
    ours.transfer(Direction::Down);
    let mut numbered = ours.records().iter().zip(0..);
    assert!(numbered.all(|(record, index)| *record == R::new(index)), "{}", R::NAME);
    times
}

fn hand_over<R: Record>(from: &mut impl Mover<R>, to: &mut impl Mover<R>) {
    // The buffer must not hold the right records from before.
    to.records().fill(R::new(1));
    to.transfer(Direction::Up);

    from.transfer(Direction::Up);
    to.transfer(Direction::Down);
    assert!(from.records() == to.records(), "{}: the records have changed", R::NAME);
}

/// A new vector of the records whose twins `read` gives.
pub fn downloaded<R: Record>(count: usize, read: impl FnOnce(&mut [u8])) -> Vec<R> {
    let mut twins = bytemuck::zeroed_vec::<R::Twin>(count);
    read(cast_slice_mut(&mut twins));
    twins.iter().map(|twin| R::from_twin(twin).expect("a valid record")).collect()
}

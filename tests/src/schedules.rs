//! Random schedules of work on three streams, against a model that does each step in turn.

use std::ops::Range;

use cl_layout::opencl3::context::context;
use cl_layout::{Buffer, ClStruct, Device, Event, HostMemory, Kernel, Pending, Result, Stream};
use fastrand::Rng;
use pollster::block_on;

use crate::UserEvent;

/// Enough for a discrete device to convert them with a kernel.
const LEN: usize = 900;
const STEPS: usize = 14;

/// It converts, and is checked on its way back.
#[derive(ClStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Cell {
    is_on: bool,
    #[cl(vector)]
    lanes: [u32; 3],
    count: u16,
}

const SOURCE: &str = "kernel void mix(global Cell *to, global const Cell *from, uint salt) {
    size_t n = get_global_id(0);
    Cell other = from[n];
    to[n].lanes = to[n].lanes * 31 + other.lanes.zxy + salt;
    to[n].is_on ^= other.is_on;
    to[n].count += other.count;
}";

impl Cell {
    fn random(rng: &mut Rng) -> Self {
        Self { is_on: rng.bool(), lanes: [rng.u32(..), 7, rng.u32(..)], count: rng.u16(..) }
    }

    fn mix(&mut self, other: Self, salt: u32) {
        let [x, y, z] = other.lanes;
        for (lane, added) in self.lanes.iter_mut().zip([z, x, y]) {
            *lane = lane.wrapping_mul(31).wrapping_add(added).wrapping_add(salt);
        }
        self.is_on ^= other.is_on;
        self.count = self.count.wrapping_add(other.count);
    }
}

/// Waits for something that was started, and holds what it gives against the model.
type Waiter = Box<dyn FnOnce() -> Result<()>>;

/// Three buffers and three streams, on which schedules run one after another.
pub struct Schedules {
    device: Device,
    streams: Vec<Stream>,
    kernel: Kernel,
    buffers: Vec<Buffer<Cell>>,
    model: Vec<Vec<Cell>>,
    waiters: Vec<Waiter>,
    rng: Rng,
    seed: u64,
    /// Whether some `Pending`s are forgotten, which leaks their memory.
    pub forgets: bool,
    /// Whether a user event is completed only after the work behind it is queued. A call that
    /// fails waits for its commands, and so does each on Oclgrind.
    pub holds_streams_up: bool,
}

/// Whether the device takes slices, which PoCL does only before version 7.
pub fn has_slices(device: &Device) -> bool {
    let ids = context::get_context_info(device.cl_context(), context::CL_CONTEXT_DEVICES).unwrap();
    let id = Vec::<isize>::from(ids)[0] as *mut std::ffi::c_void;
    let version = cl_layout::opencl3::device::Device::new(id).driver_version().unwrap();
    !device.info().platform.starts_with("Portable") || version.starts_with(['3', '4', '5', '6'])
}

impl Schedules {
    /// Fails only if the device does.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            streams: (0..3).map(|_| device.stream()).collect::<Result<_>>()?,
            kernel: device.program(SOURCE).declare::<Cell>().build()?.kernel("mix")?.group_size(4),
            buffers: (0..3).map(|_| device.zeroed(LEN)).collect::<Result<_>>()?,
            model: vec![vec![Cell::default(); LEN]; 3],
            waiters: Vec::new(),
            rng: Rng::with_seed(0),
            seed: 0,
            forgets: true,
            holds_streams_up: !device.info().name.contains("Oclgrind"),
        })
    }

    /// Runs one schedule to its end, or to the first error. It panics if a call gives wrong data.
    pub fn run(&mut self, seed: u64) -> Result<()> {
        self.seed = seed;
        self.rng = Rng::with_seed(seed);
        (0..STEPS).try_for_each(|_| self.step())?;
        self.rng.shuffle(&mut self.waiters);
        self.waiters.drain(..).try_for_each(|waiter| waiter())?;
        for (buffer, model) in self.buffers.iter().zip(&self.model) {
            assert!(buffer.to_vec()? == *model, "seed {seed}: a buffer ends up wrong");
        }
        self.streams.iter().try_for_each(Stream::finish)
    }

    /// Does what a program would after an error: it hears of the rest, and writes its buffers anew.
    pub fn recover(&mut self) -> Result<()> {
        self.waiters.clear();
        for stream in &self.streams {
            stream.finish().or_else(|_| stream.finish())?;
        }
        for (buffer, model) in self.buffers.iter_mut().zip(&self.model) {
            buffer.resize(0)?;
            buffer.resize(LEN)?;
            buffer.write(model)?;
        }
        Ok(())
    }

    fn step(&mut self) -> Result<()> {
        let stream = self.streams[self.rng.usize(..3)].clone();
        let target = self.rng.usize(..3);
        let other = (target + self.rng.usize(1..3)) % 3;
        let range = self.range();
        let mut cells = Vec::from_iter(range.clone().map(|_| Cell::random(&mut self.rng)));
        match self.rng.usize(..18) {
            13 => {
                let value = Cell::random(&mut self.rng);
                let event = stream.fill(&mut self.buffers[target], &value)?;
                self.model[target].fill(value);
                self.maybe_wait_for(event);
            }
            14 => self.shrink_and_grow(&stream, target, range.len())?,
            15 if has_slices(&self.device) => self.launch_on_slices(&stream, target, other)?,
            16 => self.wait_for_outside_event(&stream, target, other, range)?,
            0 => self.write(&stream, target, range, cells)?,
            1 => self.write(&stream, target, range, self.device.pinned(&cells)?)?,
            2 => self.read(&stream, target, range, cells)?,
            3 => self.read(&stream, target, range, self.device.pinned(&cells)?)?,
            4..8 => {
                let source = if self.rng.usize(..5) == 0 { target } else { other };
                self.launch(&stream, target, source, range)?;
            }
            8 => {
                let start = self.rng.usize(..=LEN - range.len());
                let [to, from] = self.buffers.get_disjoint_mut([target, other]).unwrap();
                let event = stream.copy_range(to, start, from, range.clone())?;
                let copied = self.model[other][range].to_vec();
                self.model[target][start..][..copied.len()].copy_from_slice(&copied);
                self.maybe_wait_for(event);
            }
            9 => {
                self.buffers[target].write_at(range.start, &cells)?;
                self.model[target][range].copy_from_slice(&cells);
            }
            10 => {
                self.buffers[target].read_at(range.start, &mut cells)?;
                assert!(cells == self.model[target][range], "seed {}: a blocking read", self.seed);
            }
            11 if self.rng.bool() => {
                let event = stream.zero(&mut self.buffers[target])?;
                self.model[target].fill(Cell::default());
                self.maybe_wait_for(event);
            }
            _ if self.waiters.is_empty() => stream.finish()?,
            _ => self.waiters.swap_remove(self.rng.usize(..self.waiters.len()))()?,
        }
        Ok(())
    }

    /// The buffer ends up as long as it was, on the way perhaps in new memory.
    fn shrink_and_grow(&mut self, stream: &Stream, target: usize, kept: usize) -> Result<()> {
        let buffer = &mut self.buffers[target];
        let beyond = buffer.capacity().min(8 * LEN) + self.rng.usize(..2);
        for len in [kept, beyond, LEN] {
            match self.rng.usize(..4) {
                0 => buffer.resize(len)?,
                1 => drop(self.streams[self.rng.usize(..3)].resize(buffer, len)?),
                _ => drop(stream.resize(buffer, len)?),
            }
        }
        self.model[target][kept..].fill(Cell::default());
        Ok(())
    }

    fn launch_on_slices(&mut self, stream: &Stream, target: usize, source: usize) -> Result<()> {
        // Records are 48 bytes, and no device asks for more alignment than 4 KiB.
        let [to, from] = [(); 2].map(|()| 256 * self.rng.usize(..3));
        let len = 4 * self.rng.usize(..(LEN - to.max(from)) / 4);
        let salt = self.rng.u32(..);
        self.kernel.set_arg(0, &self.buffers[target].slice(to..to + len)?)?;
        self.kernel.set_arg(1, &self.buffers[source].slice(from..)?)?;
        self.kernel.set_arg(2, salt)?;
        self.kernel.set_global_offset(0);
        // SAFETY: both slices have that many records.
        let event = unsafe { self.kernel.enqueue(stream, len) }?;
        for index in 0..len {
            let other = self.model[source][from + index];
            self.model[target][to + index].mix(other, salt);
        }
        self.maybe_wait_for(event);
        Ok(())
    }

    /// A launch behind a user event, which must not end before that.
    fn wait_for_outside_event(
        &mut self,
        stream: &Stream,
        target: usize,
        source: usize,
        range: Range<usize>,
    ) -> Result<()> {
        let gate = UserEvent::new(&self.device);
        if !self.holds_streams_up {
            gate.complete();
        }
        let waited = stream.wait_for(&gate.0)?;
        self.launch(stream, target, source, range)?;
        if self.holds_streams_up {
            assert!(!waited.is_done(), "seed {}: the stream did not wait", self.seed);
            gate.complete();
        }
        self.maybe_wait_for(waited);
        Ok(())
    }

    /// Whole groups of the kernel: all of a buffer, most of it, or a little.
    fn range(&mut self) -> Range<usize> {
        let groups = LEN / 4;
        let len = [groups, groups - self.rng.usize(..30), self.rng.usize(..8)][self.rng.usize(..3)];
        let start = self.rng.usize(..=groups - len);
        4 * start..4 * (start + len)
    }

    fn write<H>(
        &mut self,
        stream: &Stream,
        target: usize,
        range: Range<usize>,
        host: H,
    ) -> Result<()>
    where
        H: HostMemory<Cell> + AsRef<[Cell]> + 'static,
    {
        let cells = host.as_ref().to_vec();
        let pending = stream.write_at(&mut self.buffers[target], range.start, host)?;
        self.model[target][range].copy_from_slice(&cells);
        self.dispose_of(pending, cells);
        Ok(())
    }

    /// Sometimes into a part of the host's memory, whose other records must stay.
    fn read<H>(
        &mut self,
        stream: &Stream,
        source: usize,
        range: Range<usize>,
        host: H,
    ) -> Result<()>
    where
        H: HostMemory<Cell> + AsRef<[Cell]> + 'static,
    {
        let [before, after] = [(); 2].map(|()| self.rng.usize(..2).min(range.len() / 2));
        let part = before..range.len() - after;
        let mut expected = host.as_ref().to_vec();
        expected[part.clone()].copy_from_slice(&self.model[source][range.start..][..part.len()]);
        let pending = stream.read_part(&self.buffers[source], range.start, host, part)?;
        self.dispose_of(pending, expected);
        Ok(())
    }

    fn launch(
        &mut self,
        stream: &Stream,
        target: usize,
        source: usize,
        range: Range<usize>,
    ) -> Result<()> {
        let salt = self.rng.u32(..);
        self.kernel.set_arg(0, &self.buffers[target])?;
        self.kernel.set_arg(1, &self.buffers[source])?;
        self.kernel.set_arg(2, salt)?;
        self.kernel.set_global_offset(range.start);
        // SAFETY: the range lies within both buffers.
        let event = unsafe { self.kernel.enqueue(stream, range.len()) }?;
        for index in range {
            let other = self.model[source][index];
            self.model[target][index].mix(other, salt);
        }
        self.maybe_wait_for(event);
        Ok(())
    }

    fn maybe_wait_for(&mut self, event: Event) {
        if self.rng.usize(..4) == 0 {
            let awaits = self.rng.bool();
            self.waiters
                .push(Box::new(move || if awaits { block_on(event) } else { event.wait() }));
        }
    }

    fn dispose_of<H: AsRef<[Cell]>>(&mut self, pending: Pending<H>, expected: Vec<Cell>) {
        let seed = self.seed;
        let awaits = self.rng.bool();
        match self.rng.usize(..16) {
            0 if self.forgets => std::mem::forget(pending),
            0..5 => drop(pending),
            _ => self.waiters.push(Box::new(move || {
                let host = if awaits { block_on(pending) } else { pending.wait() }?;
                assert!(host.as_ref() == expected, "seed {seed}: the host's records");
                Ok(())
            })),
        }
    }
}

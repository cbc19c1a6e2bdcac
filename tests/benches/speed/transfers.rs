//! Transfers and host conversions against their peers. Everyone writes into memory that exists
//! already, and every result is held against the hand-written loop's.

use std::cell::RefCell;
use std::hint::black_box;
use std::ptr;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use cl_layout::opencl3::command_queue::{
    enqueue_map_buffer, enqueue_read_buffer, enqueue_unmap_mem_object, enqueue_write_buffer, finish,
};
use cl_layout::opencl3::event::Event;
use cl_layout::opencl3::memory::{
    self, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem,
};
use cl_layout::opencl3::types::cl_mem;
use cl_layout::{Buffer, Device, Result, TransferOptions};

use crate::records::{Particle, Record, Way};
use crate::timing::{python_peer, race, report};

const MIB: usize = 1 << 20;
const LARGE: usize = 512 * MIB;

/// One record type at one size, with room for every contestant.
struct Bench<'a, R: Record> {
    device: &'a Device,
    records: Vec<R>,
    back: RefCell<Vec<R>>,
    twins: RefCell<Vec<R::Twin>>,
    buffer: RefCell<Buffer<<R::Way as Way<R>>::Element>>,
}

fn count<R>(bytes: usize) -> usize {
    (bytes / size_of::<R>()).max(1)
}

fn to_twins<R: Record>(records: &[R], twins: &mut [R::Twin]) {
    twins.iter_mut().zip(records).for_each(|(twin, record)| *twin = record.to_twin());
}

fn from_twins<R: Record>(twins: &[R::Twin], records: &mut [R]) {
    records
        .iter_mut()
        .zip(twins)
        .for_each(|(record, twin)| *record = R::from_twin(twin).expect("a valid record"));
}

impl<'a, R: Record> Bench<'a, R> {
    fn new(device: &'a Device, count: usize) -> Result<Self> {
        Ok(Self {
            device,
            records: (0..count as u32).map(R::new).collect(),
            back: vec![R::new(1); count].into(),
            twins: vec![R::Twin::zeroed(); count].into(),
            buffer: R::Way::zeroed(device, count)?.into(),
        })
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.records[..])
    }

    /// The driver's blocking write. Every caller passes memory of that length, and no more than
    /// the buffer holds.
    fn driver_write<T>(&self, src: *const T, len: usize) {
        let (queue, memory) = (self.device.cl_command_queue(), self.buffer.borrow().cl_mem());
        // SAFETY: see above; the call blocks.
        Event::new(
            unsafe { enqueue_write_buffer(queue, memory, 1, 0, len, src.cast(), 0, ptr::null()) }
                .unwrap(),
        );
    }

    fn driver_read(&self, dst: *mut u8, len: usize) {
        let (queue, memory) = (self.device.cl_command_queue(), self.buffer.borrow().cl_mem());
        // SAFETY: as in `driver_write`, and every caller passes plain bytes.
        Event::new(
            unsafe { enqueue_read_buffer(queue, memory, 1, 0, len, dst.cast(), 0, ptr::null()) }
                .unwrap(),
        );
    }

    fn write(&self) {
        R::Way::write(&mut self.buffer.borrow_mut(), &self.records);
    }

    fn read(&self) {
        R::Way::read(&self.buffer.borrow(), &mut self.back.borrow_mut());
    }

    fn write_by_hand(&self) {
        if R::IS_PLAIN {
            return self.driver_write(self.records.as_ptr(), self.bytes());
        }
        let twins = &mut self.twins.borrow_mut()[..];
        to_twins(&self.records, twins);
        self.driver_write(twins.as_ptr(), size_of_val(twins));
    }

    fn read_by_hand(&self) {
        let twins = &mut self.twins.borrow_mut()[..];
        self.driver_read(twins.as_mut_ptr().cast(), size_of_val(twins));
        if !R::IS_PLAIN {
            from_twins(twins, &mut self.back.borrow_mut());
        }
    }

    /// Leaves the records in the buffer.
    fn verify(&self) {
        self.write();
        self.read_by_hand();
        let is_twin = |(record, twin): (&R, &R::Twin)| {
            bytemuck::bytes_of(&record.to_twin()) == bytemuck::bytes_of(twin)
        };
        assert!(
            self.records.iter().zip(&*self.twins.borrow()).all(is_twin),
            "{}: the device's bytes are wrong",
            R::NAME
        );
        self.back.borrow_mut().fill(R::new(1));
        self.read();
        assert!(*self.back.borrow() == self.records, "{}: the records came back changed", R::NAME);
    }

    /// Our times and the hand-written way's: up, then down.
    fn against_hand(&self, rounds: usize) -> [[f64; 2]; 2] {
        self.verify();
        [
            race(rounds, [&mut || self.write(), &mut || self.write_by_hand()]),
            race(rounds, [&mut || self.read(), &mut || self.read_by_hand()]),
        ]
    }
}

/// Runs `work` with pinned memory of `len` bytes.
fn with_pinned<T>(device: &Device, len: usize, work: impl FnOnce(*mut u8) -> T) -> T {
    let (queue, mut mapped): (_, cl_mem) = (device.cl_command_queue(), ptr::null_mut());
    // SAFETY: the memory is created, mapped, used and unmapped here, in that order.
    unsafe {
        let raw = memory::create_buffer(
            device.cl_context(),
            CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
            len,
            ptr::null_mut(),
        );
        let pinned = memory::Buffer::<u8>::new(raw.unwrap());
        Event::new(
            enqueue_map_buffer(
                queue,
                pinned.get(),
                1,
                CL_MAP_READ | CL_MAP_WRITE,
                0,
                len,
                &mut mapped,
                0,
                ptr::null(),
            )
            .unwrap(),
        );
        mapped.cast::<u8>().write_bytes(0x5a, len);
        let result = work(mapped.cast());
        Event::new(enqueue_unmap_mem_object(queue, pinned.get(), mapped, 0, ptr::null()).unwrap());
        finish(queue).unwrap();
        result
    }
}

/// The plain copy and the pinned link move the host's bytes, unconverted.
pub fn large<R: Record>(device: &Device) -> Result<()> {
    let bench = Bench::<R>::new(device, count::<R>(LARGE))?;
    let (bytes, mut plain) = (bench.bytes(), vec![1_u8; bench.bytes()]);
    bench.verify();
    let (down, up) = with_pinned(device, bytes, |pinned| {
        let down = race(
            7,
            [
                &mut || bench.read(),
                &mut || bench.read_by_hand(),
                &mut || bench.driver_read(plain.as_mut_ptr(), bytes),
                &mut || bench.driver_read(pinned, bytes),
            ],
        );
        let up = race(
            7,
            [
                &mut || bench.write(),
                &mut || bench.write_by_hand(),
                &mut || bench.driver_write(bench.records.as_ptr(), bytes),
                &mut || bench.driver_write(pinned, bytes),
            ],
        );
        (down, up)
    });
    let peers = |[_, hand, plain, link]: [f64; 4]| {
        vec![("by hand", hand), ("plain copy", plain), ("pinned link", link)]
    };
    let mut up_peers = peers(up);
    if R::NAME == Particle::NAME {
        up_peers.push((
            "pyopencl",
            python_peer(&["particles", &bench.records.len().to_string(), &device.info().name]),
        ));
    }
    report(&format!("{}, up", R::NAME), bytes, up[0], &up_peers);
    report(&format!("{}, down", R::NAME), bytes, down[0], &peers(down));
    Ok(())
}

/// Slices and pinned records by size, as shares of the driver's own transfer of as many pinned bytes.
pub fn link<R: Record>(device: &Device) -> Result<()> {
    let streams = [device.stream()?, device.untimed_stream()?];
    for mib in [1, 4, 16, 64, 512] {
        let bench = Bench::<R>::new(device, count::<R>(mib * MIB))?;
        let bytes = bench.bytes();
        let rounds = (512 / mib).clamp(7, 101);
        let pinned = RefCell::new(Some(R::Way::pin(device, &bench.records)));
        let transfer = |stream: &cl_layout::Stream, is_up: bool| {
            let (buffer, host) = (&mut *bench.buffer.borrow_mut(), pinned.take().unwrap());
            let pending =
                if is_up { stream.write(buffer, host) } else { stream.read(buffer, host) };
            pinned.replace(Some(pending.unwrap().wait().unwrap()));
        };
        bench.verify();
        let [down, up] = with_pinned(device, bytes, |link| {
            [
                race(
                    rounds,
                    [
                        &mut || bench.driver_read(link, bytes),
                        &mut || bench.read(),
                        &mut || transfer(&streams[0], false),
                        &mut || transfer(&streams[1], false),
                    ],
                ),
                race(
                    rounds,
                    [
                        &mut || bench.driver_write(link, bytes),
                        &mut || bench.write(),
                        &mut || transfer(&streams[0], true),
                        &mut || transfer(&streams[1], true),
                    ],
                ),
            ]
        });
        // The pinned records came down before they went up last.
        bench.read();
        let mut pinned = pinned.take().unwrap();
        assert!(
            *bench.back.borrow() == bench.records && *R::Way::records(&mut pinned) == bench.records
        );
        let shares = |way: usize| {
            format!("{:3.0} / {:3.0}%", 100.0 * up[0] / up[way], 100.0 * down[0] / down[way])
        };
        let rate = |times: [f64; 4]| bytes as f64 / times[0] / 1e9;
        println!(
            "{:<18} {mib:3} MiB  slices {}  pinned {}  without times {}  of {:.1} / {:.1} GB/s",
            R::NAME,
            shares(1),
            shares(2),
            shares(3),
            rate(up),
            rate(down)
        );
    }
    Ok(())
}

/// The conversion alone, on one thread. Our time includes compiling the plan.
pub fn host<R: Record>(device: &Device) -> Result<()> {
    let Bench { records, back, twins, buffer, .. } = Bench::<R>::new(device, count::<R>(LARGE))?;
    let (layout, bytes) = (buffer.into_inner().layout().clone(), size_of_val(&records[..]));
    let encode = || R::Way::encode(&layout, &records, cast_slice_mut(&mut twins.borrow_mut()));
    let decode = || R::Way::decode(&layout, cast_slice(&twins.borrow()), &mut back.borrow_mut());
    encode();
    decode();
    assert!(*back.borrow() == records, "{}: the records came back changed", R::NAME);
    let [ours, hand] = race(
        5,
        [&mut || encode(), &mut || {
            to_twins(black_box(&records), black_box(&mut twins.borrow_mut()))
        }],
    );
    let mut peers = vec![("by hand", hand)];
    if R::NAME == Particle::NAME {
        peers.extend([
            ("numpy", python_peer(&["particles", &records.len().to_string()])),
            ("encase", encase_seconds(records.len())),
        ]);
    }
    report(&format!("{}, encode", R::NAME), bytes, ours, &peers);
    let [ours, hand] = race(
        5,
        [&mut || decode(), &mut || {
            from_twins(black_box(&twins.borrow()), black_box(&mut back.borrow_mut()))
        }],
    );
    report(&format!("{}, decode", R::NAME), bytes, ours, &[("by hand", hand)]);
    Ok(())
}

/// WGSL would put `mass` in the spare lane, so an attribute gives it OpenCL's offset.
fn encase_seconds(count: usize) -> f64 {
    #[derive(Clone, Copy)]
    struct Vec3([f32; 3]);

    impl AsRef<[f32; 3]> for Vec3 {
        fn as_ref(&self) -> &[f32; 3] {
            &self.0
        }
    }

    impl AsMut<[f32; 3]> for Vec3 {
        fn as_mut(&mut self) -> &mut [f32; 3] {
            &mut self.0
        }
    }

    impl From<[f32; 3]> for Vec3 {
        fn from(lanes: [f32; 3]) -> Self {
            Self(lanes)
        }
    }

    encase::impl_vector!(3, Vec3, f32; using AsRef AsMut From);

    #[derive(encase::ShaderType)]
    struct Shared {
        pos: Vec3,
        #[shader(size(16))]
        vel: Vec3,
        mass: f32,
        id: u32,
    }

    let shared =
        |Particle { pos, vel, mass, id }| Shared { pos: Vec3(pos), vel: Vec3(vel), mass, id };
    let records: Vec<Shared> = (0..count as u32).map(Particle::new).map(shared).collect();
    let mut bytes = vec![0_u8; 48 * count];
    let [seconds] = race(
        5,
        [&mut || encase::StorageBuffer::new(black_box(&mut bytes[..])).write(&records).unwrap()],
    );
    assert_eq!(&bytes[48..96], bytemuck::bytes_of(&Particle::new(1).to_twin()));
    seconds
}

pub fn small<R: Record>(device: &Device) -> Result<()> {
    print!("{:<18} x by hand, up/down:", R::NAME);
    for count in [1, 10, 100, 1000] {
        let [up, down] =
            Bench::<R>::new(device, count)?.against_hand(1001).map(|[ours, hand]| hand / ours);
        print!("  {count}: {up:.2}/{down:.2}");
    }
    println!();
    Ok(())
}

/// How far the process's peak memory rises during the first transfers of a new handle, on Linux.
pub fn memory<R: Record>(device: &Device) -> Result<()> {
    let peak = || {
        let status = std::fs::read_to_string("/proc/self/status").expect("Linux's /proc");
        status
            .lines()
            .find_map(|line| {
                line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<usize>().ok()
            })
            .expect("a peak")
            << 10
    };
    let device = device.with_transfer_options(TransferOptions::default());
    let bench = Bench::<R>::new(
        &device,
        count::<R>(2048 * MIB).min(device.info().max_allocation / size_of::<R::Twin>()),
    )?;
    std::fs::write("/proc/self/clear_refs", "5").expect("resetting the peak");
    let before = peak();
    bench.write();
    bench.read();
    println!(
        "{:<18} {} MiB up and down: {} MiB more at the peak",
        R::NAME,
        bench.bytes() / MIB,
        (peak() - before) / MIB
    );
    Ok(())
}

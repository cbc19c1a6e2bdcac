//! What a transfer costs the host: the conversion on one thread, and memory.

use std::cell::RefCell;
use std::hint::black_box;

use bytemuck::{cast_slice, cast_slice_mut};
use cl_layout::{Device, Result, TransferOptions};

use crate::records::{Particle, Record, Way, from_twins, many, to_twins};
use crate::timing::{python_peer, race, report};

const MIB: usize = 1 << 20;

/// The conversion alone, on one thread. Our time includes compiling the plan.
pub fn host<R: Record>(device: &Device) -> Result<()> {
    let records = many::<R>(512 * MIB);
    let back = RefCell::new(vec![R::new(1); records.len()]);
    let twins = RefCell::new(bytemuck::zeroed_vec::<R::Twin>(records.len()));
    let (layout, bytes) = (R::Way::zeroed(device, 1)?.layout().clone(), size_of_val(&records[..]));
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
    let most = device.info().max_allocation / size_of::<R::Twin>() * size_of::<R>();
    let mut records = many::<R>(most.min(2048 * MIB));
    let mut buffer = R::Way::zeroed(&device, records.len())?;
    std::fs::write("/proc/self/clear_refs", "5").expect("resetting the peak");
    let before = peak();
    R::Way::write(&mut buffer, &records);
    R::Way::read(&buffer, &mut records);
    println!(
        "{:<18} {} MiB up and down: {} MiB more at the peak",
        R::NAME,
        size_of_val(&records[..]) / MIB,
        (peak() - before) / MIB
    );
    Ok(())
}

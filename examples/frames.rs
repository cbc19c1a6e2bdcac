//! A frame loop: three kernels step a row of springs while each frame's forces go up and the last
//! frame's result comes down, and a trail grows by a bead in each frame. The host takes the same steps, and must agree.

use cl_layout::{ClStruct, Device, Pending, Pinned, Result};

const FRAMES: usize = 24;
const STEP: f32 = 0.125;

#[derive(ClStruct, Clone, Copy, Default)]
struct Bead {
    #[cl(vector)]
    pos: [f32; 3],
    #[cl(vector)]
    vel: [f32; 3],
    has_bounced: bool,
}

const SOURCE: &str = "
kernel void pull(global Bead *next, global const Bead *now, global const float *wind, float dt) {
    int n = get_global_id(0), last = get_global_size(0) - 1;
    float3 force = now[max(n - 1, 0)].pos + now[min(n + 1, last)].pos - 2 * now[n].pos;
    next[n] = now[n];
    next[n].vel += (force + (float3)(wind[n], 0, -1)) * dt;
}
kernel void advance(global Bead *beads, float dt) {
    beads[get_global_id(0)].pos += beads[get_global_id(0)].vel * dt;
}
kernel void bounce(global Bead *beads) {
    global Bead *bead = &beads[get_global_id(0)];
    bead->has_bounced |= bead->pos.z < 0;
    bead->vel.z += fmax(-bead->pos.z, 0);
}";

fn wind(frame: usize, bead: usize) -> f32 {
    ((frame + bead) % 7) as f32 - 3.0
}

fn step_on_host(now: &[Bead], frame: usize) -> Vec<Bead> {
    let step = |(n, mut bead): (usize, Bead)| {
        let neighbours = [now[n.saturating_sub(1)], now[(n + 1).min(now.len() - 1)]];
        for (axis, outer) in [wind(frame, n), 0.0, -1.0].into_iter().enumerate() {
            let force = neighbours[0].pos[axis] + neighbours[1].pos[axis] - 2.0 * bead.pos[axis];
            bead.vel[axis] += (force + outer) * STEP;
            bead.pos[axis] += bead.vel[axis] * STEP;
        }
        bead.has_bounced |= bead.pos[2] < 0.0;
        bead.vel[2] += (-bead.pos[2]).max(0.0);
        bead
    };
    now.iter().copied().enumerate().map(step).collect()
}

fn main() -> Result<()> {
    let count = std::env::args().nth(1).map_or(100_000, |count| count.parse().expect("a count"));
    let mut expected = vec![Bead { pos: [0.0, 0.0, 1.0], ..Bead::default() }; count];

    let device = Device::open()?;
    let program = device.program(SOURCE).declare::<Bead>().build()?;
    let (uploads, kernels, downloads) = (device.stream()?, device.stream()?, device.stream()?);
    // Two of each, so that one frame's transfers need not wait for the other's kernels.
    let beads = [device.upload(&expected)?, device.zeroed(count)?];
    let mut winds = [device.zeroed::<f32>(count)?, device.zeroed(count)?];
    let mut trail = device.zeroed::<Bead>(0)?;
    let mut pull = program.kernel("pull")?;
    let mut advance = program.kernel("advance")?;
    let mut bounce = program.kernel("bounce")?;
    pull.set_arg(3, STEP)?;
    advance.set_arg(1, STEP)?;

    let mut gusts = device.pinned_from_fn(count, |_| 0.0_f32)?;
    let mut spare = vec![device.pinned(&expected)?, device.pinned(&expected)?];
    let mut arriving: Option<Pending<Pinned<Bead>>> = None;
    let mut first_beads = Vec::new();
    let mut check = |frame: usize, found: &[Bead]| {
        expected = step_on_host(&expected, frame);
        let is_close = |(a, b): (&Bead, &Bead)| {
            a.has_bounced == b.has_bounced
                && (0..3).all(|axis| (a.pos[axis] - b.pos[axis]).abs() < 1e-3)
        };
        first_beads.push(found[0].pos);
        assert!(found.iter().zip(&expected).all(is_close), "frame {frame} differs");
    };
    for frame in 0..FRAMES {
        let (now, next) = (&beads[frame % 2], &beads[1 - frame % 2]);
        gusts.iter_mut().enumerate().for_each(|(bead, gust)| *gust = wind(frame, bead));
        let sent = uploads.write(&mut winds[frame % 2], gusts)?;
        pull.set_arg(0, next)?;
        pull.set_arg(1, now)?;
        pull.set_arg(2, &winds[frame % 2])?;
        advance.set_arg(0, next)?;
        bounce.set_arg(0, next)?;
        for kernel in [&pull, &advance, &bounce] {
            // SAFETY: there is one work-item for each bead, and each buffer has that many records.
            unsafe { kernel.enqueue(&kernels, count) }?;
        }
        // The buffer moves to new memory now and then, and the host does not wait for that either.
        kernels.resize(&mut trail, frame + 1)?;
        kernels.copy_range(&mut trail, frame, next, ..1)?;
        let started = downloads.read(next, spare.swap_remove(0))?;
        // The host looks at the last frame while the device works on this one.
        if let Some(last) = arriving.replace(started) {
            let last = last.wait()?;
            check(frame - 1, &last);
            spare.push(last);
        }
        gusts = sent.wait()?;
    }
    if let Some(last) = arriving {
        check(FRAMES - 1, &last.wait()?);
    }
    assert!(trail.to_vec()?.iter().map(|bead| bead.pos).eq(first_beads), "the trail differs");
    println!("{FRAMES} frames of {count} beads on {}, equal to the host's", device.info());
    Ok(())
}

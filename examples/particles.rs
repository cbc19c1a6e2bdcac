//! A million particles go to the device, take a step there, and must come back equal to the same
//! step on the host.

use cl_layout::{ClStruct, Device};

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
struct Material {
    kind: u8,
    drag: f32,
}

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
struct Particle {
    #[cl(vector)]
    pos: [f32; 3],
    #[cl(vector)]
    vel: [f32; 3],
    material: Material,
    visits: [[u16; 2]; 3],
    is_falling: bool,
}

#[derive(ClStruct, Clone, Copy)]
struct World {
    dt: f32,
    #[cl(vector)]
    gravity: [f32; 3],
}

// Without contraction the device rounds as the host does, and the results can be compared exactly.
const SOURCE: &str = "
#pragma OPENCL FP_CONTRACT OFF
kernel void advance(global Particle *particles, World world) {
    global Particle *p = &particles[get_global_id(0)];
    p->vel = p->vel * p->material.drag + world.gravity * world.dt;
    p->pos += p->vel * world.dt;
    p->visits[p->material.kind][1] += 1;
    p->is_falling = p->vel.z < 0;
}";

impl Particle {
    fn new(index: u32) -> Self {
        let spread = |modulus: u32| (index % modulus) as f32 - modulus as f32 / 2.0;
        Self {
            pos: [spread(101), spread(103), spread(107)],
            vel: [spread(7), spread(11), spread(13)],
            material: Material { kind: (index % 3) as u8, drag: 1.0 - (index % 4) as f32 / 8.0 },
            visits: [[index as u16, 1], [2, 3], [4, 5]],
            is_falling: false,
        }
    }

    fn advance(&mut self, world: &World) {
        for axis in 0..3 {
            self.vel[axis] = self.vel[axis] * self.material.drag + world.gravity[axis] * world.dt;
            self.pos[axis] += self.vel[axis] * world.dt;
        }
        self.visits[usize::from(self.material.kind)][1] += 1;
        self.is_falling = self.vel[2] < 0.0;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count = std::env::args().nth(1).map_or(Ok(1_000_000), |count| count.parse())?;
    let mut particles: Vec<Particle> = (0..count).map(Particle::new).collect();
    let world = World { dt: 0.25, gravity: [0.0, 0.0, -9.75] };

    let device = Device::open()?;
    let buffer = device.upload(&particles)?;
    println!("{}", cl_layout::declaration::<Particle>()?);
    println!(
        "{}: {} bytes a particle, and {} on the host",
        device.info(),
        buffer.layout().size(),
        size_of::<Particle>()
    );
    println!("{}", buffer.route());

    let program = device.program(SOURCE).declare::<Particle>().declare::<World>().build()?;
    // SAFETY: there is one work-item for each particle, and every `kind` is below 3.
    unsafe { program.kernel("advance")?.arg(&buffer).arg(world).launch(buffer.len())? };

    particles.iter_mut().for_each(|particle| particle.advance(&world));
    if buffer.to_vec()? != particles {
        return Err("the device's step differs from the host's".into());
    }
    println!("{count} particles stepped on the device, equal to the host's step");
    Ok(())
}

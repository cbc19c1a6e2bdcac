//! A small path tracer whose shapes and materials are enums with data. It writes a PNG, and checks
//! the device's picture against the host's.

use std::error::Error;
use std::f32::consts::TAU;
use std::fs::File;

use cl_layout::{ClStruct, Device};
use glam::{Vec3, vec3};

const WIDTH: usize = 320;
const HEIGHT: usize = 200;
const SAMPLES: usize = 24;
const BOUNCES: usize = 5;
const EPSILON: f32 = 1e-3;
const SKY: [f32; 3] = [0.45, 0.55, 0.75];

/// The most that the pictures may differ by, as a mean over all channels from 0 to 1. Both draw the
/// same random numbers, but rounding sends a few rays another way.
const TOLERANCE: f32 = 0.002;

#[derive(ClStruct)]
enum Shape {
    Floor(f32),
    Ball { centre: Vec3, radius: f32 },
}

#[derive(ClStruct)]
enum Material {
    Mirror,
    Lamp(Vec3),
    Matte { colour: Vec3, checker: Option<Vec3> },
}

#[derive(ClStruct)]
struct Object {
    shape: Shape,
    material: Material,
}

struct Random(u32);

impl Random {
    fn number(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        let word = ((self.0 >> ((self.0 >> 28) + 4)) ^ self.0).wrapping_mul(277_803_737);
        (((word >> 22) ^ word) >> 8) as f32 / 16_777_216.0
    }

    fn direction(&mut self) -> Vec3 {
        let z = 2.0 * self.number() - 1.0;
        let (sin, cos) = (TAU * self.number()).sin_cos();
        let radius = (1.0 - z * z).sqrt();
        vec3(radius * cos, radius * sin, z)
    }
}

impl Shape {
    /// The distance along the ray, which is not positive if it misses.
    fn intersect(&self, origin: Vec3, direction: Vec3) -> f32 {
        match *self {
            Self::Floor(height) => (height - origin.y) / direction.y,
            Self::Ball { centre, radius } => {
                let offset = origin - centre;
                let along = offset.dot(direction);
                let square = along * along - offset.dot(offset) + radius * radius;
                if square < 0.0 { -1.0 } else { -along - square.sqrt() }
            }
        }
    }

    fn normal(&self, point: Vec3) -> Vec3 {
        match *self {
            Self::Floor(_) => Vec3::Y,
            Self::Ball { centre, .. } => (point - centre).normalize(),
        }
    }
}

fn trace(objects: &[Object], mut direction: Vec3, random: &mut Random) -> Vec3 {
    let mut origin = Vec3::ZERO;
    let mut weight = Vec3::ONE;
    for _ in 0..BOUNCES {
        let hits = objects.iter().map(|object| (object.shape.intersect(origin, direction), object));
        let ahead = hits.filter(|(distance, _)| *distance > EPSILON && distance.is_finite());
        let Some((distance, hit)) = ahead.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return weight * Vec3::from(SKY);
        };
        origin += direction * distance;
        let normal = hit.shape.normal(origin);
        match hit.material {
            Material::Lamp(light) => return weight * light,
            Material::Mirror => direction = direction.reflect(normal),
            Material::Matte { colour, checker } => {
                let is_odd = (origin.x.floor() + origin.z.floor()) as i32 & 1 == 1;
                weight *= checker.filter(|_| is_odd).unwrap_or(colour);
                direction = (normal + random.direction()).normalize();
            }
        }
    }
    Vec3::ZERO
}

fn pixel_on_host(objects: &[Object], index: usize) -> Vec3 {
    let random = &mut Random(index as u32 * 9781 + 1);
    let sample = |_| {
        let across = (index % WIDTH) as f32 + random.number() - (WIDTH / 2) as f32;
        let up = (HEIGHT / 2) as f32 - (index / WIDTH) as f32 - random.number();
        trace(objects, vec3(across, up, HEIGHT as f32).normalize(), random)
    };
    (0..SAMPLES).map(sample).sum::<Vec3>() / SAMPLES as f32
}

fn scene() -> Vec<Object> {
    let ball = |x, y, z, radius, material| Object {
        shape: Shape::Ball { centre: vec3(x, y, z), radius },
        material,
    };
    let floor = Material::Matte { colour: Vec3::splat(0.8), checker: Some(Vec3::splat(0.25)) };
    vec![
        Object { shape: Shape::Floor(-1.0), material: floor },
        ball(-2.1, 0.0, 5.5, 1.0, Material::Matte { colour: vec3(0.85, 0.2, 0.15), checker: None }),
        ball(0.2, 0.2, 6.0, 1.2, Material::Mirror),
        ball(2.2, -0.3, 4.8, 0.7, Material::Lamp(vec3(3.0, 2.3, 1.0))),
    ]
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "path_tracer.png".to_owned());
    let objects = scene();

    let device = Device::open()?;
    let program = device
        .program(include_str!("path_tracer.cl"))
        .declare::<Object>()
        .constant("WIDTH", WIDTH)
        .constant("HEIGHT", HEIGHT)
        .constant("SAMPLES", SAMPLES)
        .constant("BOUNCES", BOUNCES)
        .constant("EPSILON", EPSILON)
        .constant("SKY", SKY)
        .build()?;
    let pixels = device.zeroed::<Vec3>(WIDTH * HEIGHT)?;
    let render = program.kernel("render")?.arg(&pixels).arg(&device.upload(&objects)?);
    // SAFETY: there is one work-item for each pixel, and the count is that of the objects.
    unsafe { render.arg(objects.len() as i32).launch(pixels.len())? };
    let pixels = pixels.to_vec()?;

    let mut encoder = png::Encoder::new(File::create(&path)?, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let channels = pixels.iter().flat_map(Vec3::to_array);
    let bytes = Vec::from_iter(channels.map(|light| (255.0 * light.sqrt()) as u8));
    encoder.write_header()?.write_image_data(&bytes)?;

    let difference = |(index, pixel): (usize, &Vec3)| {
        (pixel - pixel_on_host(&objects, index)).abs().element_sum()
    };
    let mean = pixels.iter().enumerate().map(difference).sum::<f32>() / bytes.len() as f32;
    assert!(mean < TOLERANCE, "the pictures differ by {mean}");
    println!("wrote {path}, which differs from the host's picture by {mean:.6}");
    Ok(())
}

//! Every speed claim of the project, as ratios within one run on one device. Run `scripts/bench`.

mod arrays;
mod colliders;
mod cuda;
mod frames;
mod gate;
mod records;
mod timing;
mod tools;
mod transfers;

use records::{BigEndian, Flagged, Nested, Particle, Plain};

const SECTIONS: [&str; 16] = [
    "large", "link", "calls", "vectors", "overlap", "host", "small", "memory", "arrays", "probe",
    "growth", "config", "gate", "python", "emit", "cuda",
];

fn main() -> cl_layout::Result<()> {
    let asked: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    assert!(
        asked.iter().all(|word| SECTIONS.contains(&word.as_str())),
        "the sections are {SECTIONS:?}"
    );
    let device = cl_layout_tests::open_device()?;
    println!(
        "{}, with {} host cores",
        device.info(),
        std::thread::available_parallelism().map_or(1, usize::from)
    );

    macro_rules! for_each_record {
        ($section:ident) => {{
            transfers::$section::<Particle>(&device)?;
            transfers::$section::<Plain>(&device)?;
            transfers::$section::<BigEndian>(&device)?;
            transfers::$section::<Nested>(&device)?;
            transfers::$section::<Flagged>(&device)?;
            transfers::$section::<colliders::Collider>(&device)?;
        }};
    }
    let is_wanted = |section: &&str| match asked[..] {
        [] => *section != "cuda",
        _ => asked.iter().any(|word| word == section),
    };
    for section in SECTIONS.into_iter().filter(is_wanted) {
        println!("\n== {section}");
        match section {
            "large" => for_each_record!(large),
            "link" => for_each_record!(link),
            "calls" => frames::calls(&device)?,
            "vectors" => frames::vectors(&device)?,
            "overlap" => frames::overlap(&device)?,
            "host" => for_each_record!(host),
            "small" => for_each_record!(small),
            "memory" => for_each_record!(memory),
            "arrays" => arrays::run(&device)?,
            "probe" => tools::probe(&device)?,
            "growth" => tools::growth(&device)?,
            "config" => tools::config(&device)?,
            "gate" => gate::run(),
            "python" => timing::python_package(&device),
            "cuda" => cuda::run(&device)?,
            _ => tools::emit()?,
        }
    }
    Ok(())
}

//! Every speed claim of the project, as ratios within one run on one device. Run `scripts/bench`.

mod colliders;
mod frames;
mod gate;
mod host;
mod records;
mod run;
mod timing;
mod tools;
mod wide;

use records::{BigEndian, Flagged, Nested, Particle, Plain};

const SECTIONS: [&str; 11] = [
    "wide", "calls", "overlap", "host", "memory", "probe", "growth", "config", "gate", "run",
    "emit",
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
            host::$section::<Particle>(&device)?;
            host::$section::<Plain>(&device)?;
            host::$section::<BigEndian>(&device)?;
            host::$section::<Nested>(&device)?;
            host::$section::<Flagged>(&device)?;
            host::$section::<colliders::Collider>(&device)?;
        }};
    }
    let is_wanted = |section: &&str| asked.is_empty() || asked.iter().any(|word| word == section);
    for section in SECTIONS.into_iter().filter(is_wanted) {
        println!("\n== {section}");
        match section {
            "wide" => wide::run(&device)?,
            "calls" => frames::calls(&device)?,
            "overlap" => frames::overlap(&device)?,
            "host" => for_each_record!(host),
            "memory" => for_each_record!(memory),
            "probe" => tools::probe(&device)?,
            "growth" => tools::growth(&device)?,
            "config" => tools::config(&device)?,
            "gate" => gate::run(),
            "run" => run::run(),
            _ => tools::emit()?,
        }
    }
    Ok(())
}

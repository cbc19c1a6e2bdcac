#![forbid(unsafe_code)]

#[path = "../types.rs"]
mod types;

fn main() -> layout::Result<()> {
    let header = layout::Header::new("ray.h", include_str!(concat!(env!("OUT_DIR"), "/ray.h")));
    let enrolled = layout::Registry::enrolled()?;
    let report = layout::Device::open()?.verify_header(enrolled.types(), &header)?;
    assert!(report.is_ok() && report.types.len() == 1, "{report}");
    print!("{report}");
    Ok(())
}

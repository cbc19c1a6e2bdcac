mod types;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let header = std::path::Path::new(&std::env::var("OUT_DIR")?).join("ray.h");
    Ok(std::fs::write(header, layout::declaration::<types::Ray>()?)?)
}

//! Compiles the layer that `cl-layout run` carries. Cargo cannot depend on a `cdylib`'s file.

use std::env::{var, var_os};
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=layer");
    println!("cargo::rustc-check-cfg=cfg(has_layer)");

    let target = var("TARGET")?;
    if !target.ends_with("-linux-gnu")
        || !["x86_64-", "aarch64-"].iter().any(|it| target.starts_with(it))
    {
        return Ok(());
    }

    let mut rustc = Command::new(var("RUSTC")?);
    rustc.args(["layer/lib.rs", "--crate-name=layer", "--crate-type=cdylib", "--edition=2024"]);
    rustc.args(["--cfg=has_layer", "-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols"]);
    // The layer walks the stack, through its own frames too.
    rustc.args(["-Cforce-unwind-tables", "--target", &target]);
    if let Some(linker) = var_os("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={}", linker.display()));
    }
    rustc.arg("-o").arg(Path::new(&var("OUT_DIR")?).join("layer.so"));

    if !rustc.status()?.success() {
        return Err("rustc could not build the layer".into());
    }
    println!("cargo::rustc-cfg=has_layer");
    Ok(())
}

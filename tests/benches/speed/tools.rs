//! Measuring, checking and emitting many or large types.

use cl_layout::describe::Description;
use cl_layout::emit::{self, Padding};
use cl_layout::{CheckOptions, Device, Header, Result};
use cl_layout_tests::programs::{Folder, Ran, binary};
use serde_json::{Value, json};

use crate::timing::{python_peer, seconds};

/// Structs of eight members. No two calls give the same text, so every build is cold.
fn structs(count: usize) -> Value {
    let (types, run) = (
        ["char", "ushort", "int", "float", "long", "float2", "float3", "uchar4", "int4"],
        fastrand::u32(..),
    );
    let mut rng = fastrand::Rng::with_seed(7);
    let mut one = |index: usize| {
        let fields: Vec<Value> = (0..8)
            .map(|member| json!({"name": format!("m{member}"), "type": rng.choice(types)}))
            .collect();
        json!({"name": format!("S{run}_{index}"), "fields": fields})
    };
    json!({"types": (0..count).map(&mut one).collect::<Vec<_>>()})
}

pub fn probe(device: &Device) -> Result<()> {
    // The first build of a process loads the compiler, which is no part of a check.
    check(device, 1, "")?;
    let theirs = python_peer(&["offsets", &structs(200).to_string(), &device.info().name]);
    println!("pyopencl's offsets of 200 structs {theirs:8.2} s");
    let show =
        |what: &str, ours: f64| println!("{what:<33} {ours:8.2} s  {:.1}x as fast", theirs / ours);

    let description = Description::parse(&structs(200).to_string(), "")?;
    let (time, layouts) = seconds(|| device.measure_types(description.types()));
    assert_eq!(layouts?.len(), 200);
    show("measuring them", time);

    show("checking a header, data included", check(device, 200, "")?);
    let folder = Folder::default();
    folder
        .write("structs.json", structs(200).to_string())
        .cli("emit structs.json -o structs.h")
        .expect(0, &[]);
    let mut command = folder.command(binary(), &["check", "structs.json", "--header", "structs.h"]);
    let (time, ran) = seconds(|| Ran::of(command.args(["--device", &device.info().to_string()])));
    ran.expect(0, &["checked 200 types"]);
    show("the same by the command", time);
    show(
        "checking it without data",
        check(&device.with_check_options(CheckOptions::default().without_data()), 200, "")?,
    );
    Ok(())
}

/// How the time of a check grows with the header's functions, and with its types.
pub fn growth(device: &Device) -> Result<()> {
    let median = |count: usize, functions: fn() -> String| -> Result<f64> {
        let mut times =
            (0..3).map(|_| check(device, count, &functions())).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Ok(times[1])
    };
    let alone = median(1, String::new)?;
    let beside = median(1, heavy_kernels)?;
    println!(
        "1 struct {alone:.2} s, beside 24 heavy kernels {beside:.2} s: {:.2}x",
        beside / alone
    );
    let kernels = heavy_kernels();
    let (building, program) = seconds(|| device.program(kernels).build());
    program?;
    println!("building those kernels {building:.2} s");
    let few = check(device, 20, "")?;
    let many = check(device, 200, "")?;
    println!("20 structs {few:.2} s, 200 structs {many:.2} s: {:.1}x", many / few);
    Ok(())
}

/// The seconds of a cold check of a header with `count` structs and `functions`.
fn check(device: &Device, count: usize, functions: &str) -> Result<f64> {
    let description = Description::parse(&structs(count).to_string(), "")?;
    let header =
        Header::new("structs.cl", emit::opencl(description.types(), Padding::Minimal)? + functions);
    let (time, report) = seconds(|| device.verify_header(description.types(), &header));
    let report = report?.strict();
    assert!(report.is_ok() && report.types.len() == count, "{report}");
    Ok(time)
}

/// 24 kernels that each unroll 2,048 rounds of a hash, as password crackers and miners do.
fn heavy_kernels() -> String {
    let round = |n: usize| {
        let [a, b, c] = [n, n + 1, n + 5].map(|word| word % 16);
        format!(
            "    w[{a}] += rotate(w[{b}], {}u) ^ (w[{c}] >> 3) ^ {}u;\n",
            n % 31 + 1,
            fastrand::u32(..)
        )
    };
    let kernel = |index: usize| {
        format!(
            "kernel void hash{index}(global uint *data) {{\n    uint w[16];\n    \
             for (int i = 0; i < 16; i++) w[i] = data[16 * get_global_id(0) + i];\n\
             #pragma unroll\nfor (int pass = 0; pass < 64; pass++) {{\n{}}}\n\
             for (int i = 0; i < 16; i++) data[16 * get_global_id(0) + i] = w[i];\n}}\n",
            (0..32).map(round).collect::<String>()
        )
    };
    (0..24).map(kernel).collect()
}

/// 100 pairs of a host and a kernel file: a run for each, against one config of all.
pub fn config(device: &Device) -> Result<()> {
    const PAIRS: usize = 100;
    let folder = Folder::default();
    let write_pairs = || -> Result<()> {
        for pair in 0..PAIRS {
            let description = Description::parse(&structs(1).to_string(), "")?;
            folder.write(&format!("{pair}.c"), emit::host_c(description.types())?);
            folder
                .write(&format!("{pair}.cl"), emit::opencl(description.types(), Padding::Minimal)?);
        }
        Ok(())
    };
    let table = |pair| format!("[[check]]\nhost = '{pair}.c'\nheader = '{pair}.cl'\n");
    folder.write("cl-layout.toml", (0..PAIRS).map(table).collect::<String>());
    let run = |args: &[&str]| {
        seconds(|| Ran::of(folder.command(binary(), &["check"]).args(args)).expect(0, &[])).0
    };
    let name = device.info().to_string();

    write_pairs()?;
    let alone = |pair| {
        run(&["--host", &format!("{pair}.c"), "--header", &format!("{pair}.cl"), "--device", &name])
    };
    let apart: f64 = (0..PAIRS).map(alone).sum();
    println!("{PAIRS} separate runs {apart:.1} s");
    for flags in [["--device", &name], ["--device-target", "spir64"]] {
        write_pairs()?;
        let together = run(&["--config", "cl-layout.toml", flags[0], flags[1]]);
        println!("one config with {} {together:.1} s: {:.3} of that", flags[0], together / apart);
    }
    Ok(())
}

pub fn emit() -> Result<()> {
    let huge = json!({"name": "Bank", "fields": [{"name": "mode", "type": "int"}, {"name": "cells", "type": "float", "shape": [17, 128, 128, 128]}]});
    for (what, description) in [
        ("a member of 136 MiB", huge),
        ("1,000 types", structs(1000)),
        ("10,000 types", structs(10_000)),
    ] {
        let text = description.to_string();
        let (time, emitted) = seconds(|| {
            let description = Description::parse(&text, "")?;
            assert!(description.notes().is_empty());
            emit::opencl(description.types(), Padding::Minimal)
        });
        println!("{what:<20} read and emitted in {time:.4} s ({} bytes of C)", emitted?.len());
    }
    Ok(())
}

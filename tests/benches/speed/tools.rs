//! Measuring, checking and emitting many or large types.

use cl_layout::describe::Description;
use cl_layout::emit::{self, Padding};
use cl_layout::{Device, Header, Result};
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
    let fresh = || Description::parse(&structs(200).to_string(), "");
    let theirs = python_peer(&["offsets", &structs(200).to_string(), &device.info().name]);
    println!("pyopencl's offsets of 200 structs {theirs:8.2} s");
    let show =
        |what: &str, ours: f64| println!("{what:<33} {ours:8.2} s  {:.1}x as fast", theirs / ours);

    let description = fresh()?;
    let (time, layouts) = seconds(|| device.measure_types(description.types()));
    assert_eq!(layouts?.len(), 200);
    show("measuring them", time);

    let description = fresh()?;
    let header = Header::new("structs.h", emit::opencl(description.types(), Padding::Minimal)?);
    let (time, report) = seconds(|| device.verify_header(description.types(), &header));
    assert!(report?.is_ok());
    show("checking a header, data included", time);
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

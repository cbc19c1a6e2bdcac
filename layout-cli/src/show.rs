//! `cl-layout show`.

use cl_layout::layout::Rules;
use cl_layout::layout::map::Map;
use cl_layout::{Device, Target, Type, draw};
use serde::Serialize;

use crate::args::{Drawing, Show};
use crate::failure::{Failure, Outcome, Status};
use crate::import::read_types;
use crate::input::{Input, pick};
use crate::output::print;
use crate::worker::{self, Job};

/// The `version` of the JSON. Within one version, keys are only ever added.
const MAP_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    device: Option<String>,
    types: &'a [Map],
}

pub fn run(args: &Show) -> Outcome {
    let target = args.kernels.target(std::slice::from_ref(&args.file));
    let input = input(args, target)?;
    let (device, maps) = match &args.device {
        Some(_) if target == Target::Cuda => {
            let remedy = "leave it out, as CUDA has one layout on all GPUs; `check` measures it";
            return Err(Failure::new(Status::BadInput, "--device is for OpenCL", Some(remedy)));
        }
        Some(selector) => {
            let timeout = args.timeout.duration();
            worker::ask(&Job::Show(selector.clone(), input), timeout)
                .map_err(|trouble| trouble.into_failure("measuring the types", timeout))?
        }
        None => {
            let mut rules = Rules::new(target);
            let predict = |types: &[Type]| types.iter().map(|ty| rules.layout(ty)).collect();
            (None, draw::maps(input.parse()?.types(), predict)?)
        }
    };
    print(&match args.format {
        Drawing::Text => {
            device.map_or(String::new(), |name| format!("measured on {name}\n\n"))
                + &draw::text(&maps, true)
        }
        Drawing::Json => {
            serde_json::to_string_pretty(&Document { version: MAP_VERSION, device, types: &maps })?
                + "\n"
        }
        Drawing::Svg => draw::svg(&maps),
    })?;
    Ok(Status::Fine)
}

fn input(args: &Show, target: Target) -> Outcome<Input> {
    let is_header = args.file.extension().is_some_and(|ending| {
        ["cu", "cuh", "h", "hpp"].iter().any(|known| ending.eq_ignore_ascii_case(known))
    });
    let types = if args.host || (target == Target::Cuda && is_header) {
        let host = args.host.then_some(&args.compiler);
        read_types(&args.file, target, host, &args.preprocessing, &args.types)?
    } else {
        let (input, description) = Input::load(&args.file, &args.reading, target)?;
        if args.types.is_empty() {
            return Ok(input);
        }
        pick(description.types(), &args.types)?
    };
    Input::of_types(&args.file, &types, args.reading.align, target)
}

/// The worker's side of `--device`: the device's name, and the maps.
pub fn measure(selector: &str, input: &Input) -> Outcome<(Option<String>, Vec<Map>)> {
    let description = input.parse()?;
    let device = Device::select(selector)?;
    let maps = draw::maps(description.types(), |types| device.measure_types(types))?;
    Ok((Some(device.info().to_string()), maps))
}

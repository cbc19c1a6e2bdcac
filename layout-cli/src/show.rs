//! `cl-layout show`.

use cl_layout::layout::map::Map;
use cl_layout::{Device, draw};
use serde::Serialize;

use crate::args::{Drawing, Show};
use crate::failure::{Outcome, Status};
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
    let input = input(args)?;
    let (device, maps) = match &args.device {
        Some(selector) => {
            let timeout = args.timeout.duration();
            worker::ask(&Job::Show(selector.clone(), input), timeout)
                .map_err(|trouble| trouble.into_failure("measuring the types", timeout))?
        }
        None => (None, draw::predicted_maps(input.parse()?.types())?),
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

fn input(args: &Show) -> Outcome<Input> {
    let types = if args.host {
        read_types(&args.file, Some(&args.compiler), &args.preprocessing, &args.types)?
    } else {
        let (input, description) = Input::load(&args.file, &args.reading)?;
        if args.types.is_empty() {
            return Ok(input);
        }
        pick(description.types(), &args.types)?
    };
    Input::of_types(&args.file, &types, args.reading.align)
}

/// The worker's side of `--device`: the device's name, and the maps.
pub fn measure(selector: &str, input: &Input) -> Outcome<(Option<String>, Vec<Map>)> {
    let description = input.parse()?;
    let device = Device::select(selector)?;
    let maps = draw::maps(description.types(), |types| device.measure_types(types))?;
    Ok((Some(device.info().to_string()), maps))
}

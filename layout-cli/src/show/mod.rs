//! `cl-layout show`.

mod lines;
mod svg;
mod text;

use cl_layout::layout::Rules;
use cl_layout::layout::map::Map;
use cl_layout::types::{Type, reachable};
use cl_layout::{Device, Layout};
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
        None => (None, predicted_maps(input.parse()?.types())?),
    };
    print(&match args.format {
        Drawing::Text => {
            device.map_or(String::new(), |name| format!("measured on {name}\n\n"))
                + &text::draw(&maps)
        }
        Drawing::Json => {
            serde_json::to_string_pretty(&Document { version: MAP_VERSION, device, types: &maps })?
                + "\n"
        }
        Drawing::Svg => svg::draw(&maps),
    })?;
    Ok(Status::Fine)
}

/// What `show` draws for `ty` and the records within it: as plain text, and as SVG.
pub fn drawings(ty: &Type) -> cl_layout::Result<(String, String)> {
    let maps = predicted_maps(std::slice::from_ref(ty))?;
    Ok((anstream::adapter::strip_str(&text::draw(&maps)).to_string(), svg::draw(&maps)))
}

fn predicted_maps(types: &[Type]) -> cl_layout::Result<Vec<Map>> {
    let types = to_draw(types);
    let mut rules = Rules::default();
    let layouts = types.iter().map(|ty| rules.layout(ty)).collect::<Result<Vec<_>, _>>()?;
    Ok(maps(&types, &layouts))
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
    let types = to_draw(input.parse()?.types());
    let device = Device::select(selector)?;
    Ok((Some(device.info().to_string()), maps(&types, &device.measure_types(&types)?)))
}

fn maps(types: &[Type], layouts: &[Layout]) -> Vec<Map> {
    types.iter().zip(layouts).map(|(ty, layout)| Map::new(ty, layout)).collect()
}

/// The description's own types, then the records within them. An anonymous member is drawn in its
/// parent.
fn to_draw(types: &[Type]) -> Vec<Type> {
    let all = reachable(types);
    let fields = all
        .iter()
        .rev()
        .filter_map(|ty| ty.as_record())
        .flat_map(|record| &record.fields)
        .filter(|field| field.name.is_some());
    let targets = all.iter().filter_map(|ty| match ty.kind() {
        cl_layout::types::Kind::Alias(_, target) => Some(target),
        _ => None,
    });
    let inner = fields.map(|field| &field.ty).chain(targets).map(|ty| ty.dimensions().0);
    let mut seen = std::collections::HashSet::new();
    types
        .iter()
        .chain(inner.filter(|ty| ty.as_record().is_some() && ty.as_complex().is_none()))
        .filter(|ty| seen.insert(*ty))
        .cloned()
        .collect()
}

//! One drift at a time is planted in the emitted header of a random type. Each that changes what a
//! kernel sees must be caught and named, and every other header must pass.

use cl_layout::emit::{self, Padding};
use cl_layout::layout::Shape;
use cl_layout::{Device, Header, Layout, Type};
use cl_layout_tests::random::Generator;
use serde_json::{Value, json};

const KINDS: [&str; 9] =
    ["swap", "retype", "resize", "repack", "realign", "drop", "add", "renumber", "rename"];

fn parse(definition: &Value) -> Option<Type> {
    Some(
        cl_layout::describe::Description::parse(&definition.to_string(), "").ok()?.types()[0]
            .clone(),
    )
}

/// Plants a drift in `record` or in one within it, and returns its kind.
fn mutate(record: &mut Value, generator: &mut Generator) -> &'static str {
    let count = record["fields"].as_array().unwrap().len();
    let (index, other) = (generator.rng.usize(..count), generator.rng.usize(..count));
    if record["fields"][index]["type"].get("fields").is_some() && generator.rng.bool() {
        return mutate(&mut record["fields"][index]["type"], generator);
    }
    let kind = KINDS[generator.rng.usize(..KINDS.len())];
    let is_union = record["kind"] == "union";
    match kind {
        "swap" => record["fields"].as_array_mut().unwrap().swap(index, other),
        // A `bool`, an enum or a `size_t` may be held by an integer of its size, which is no drift.
        "retype"
            if record["fields"][index]["type"]
                .as_str()
                .is_some_and(|name| name.starts_with("cl_")) =>
        {
            record["fields"][index]["type"] = json!(generator.number())
        }
        "retype" => {}
        "renumber" => constants(record)
            .into_iter()
            .for_each(|values| *values.values_mut().next().unwrap() = json!(99)),
        "rename" => constants(record).into_iter().for_each(|values| {
            let first = values.keys().next().unwrap().clone();
            let value = values.remove(&first).unwrap();
            values.insert(format!("{first}_OTHER"), value);
        }),
        // In a union it is one more view of the same bytes, or one fewer, which is no drift.
        "add" | "drop" if is_union => {}
        "add" => record["fields"]
            .as_array_mut()
            .unwrap()
            .insert(index + 1, json!({"name": "added", "type": "uchar"})),
        "resize" => record["fields"][index]["shape"] = json!([generator.rng.usize(1..5)]),
        "repack" => record["packed"] = json!(record["packed"] != true),
        "realign" => record["fields"][index]["align"] = json!(8 << generator.rng.usize(..4)),
        _ => drop(record["fields"].as_array_mut().unwrap().remove(index)),
    }
    kind
}

/// The constants of the first member that is an enum.
fn constants(record: &mut Value) -> Option<&mut serde_json::Map<String, Value>> {
    let mut fields = record["fields"].as_array_mut()?.iter_mut();
    fields.find_map(|field| field["type"].get_mut("values")?.as_object_mut())
}

/// What a kernel sees of each part: its path, offset, size and type.
fn parts(layout: &Layout, path: String, offset: usize) -> Vec<(String, usize, usize, String)> {
    let (element, shape) = layout.dimensions();
    let inner = |member: cl_layout::layout::Member| {
        parts(
            &member.layout,
            format!("{path}{}.{}", "[0]".repeat(shape.len()), member.label()),
            offset + member.offset,
        )
    };
    let constants = match element.shape() {
        Shape::Enum(_, definition) => format!("{:?}", definition.values),
        _ => String::new(),
    };
    [(path.clone(), offset, layout.size(), format!("{layout}{constants}"))]
        .into_iter()
        .chain(element.named_members().into_iter().flat_map(inner))
        .collect()
}

/// The emitted header with its constants in another style, and then macros that have members' names
/// and a kernel.
fn as_people_write(types: &[Type]) -> String {
    let text = emit::opencl(types, Padding::Minimal).unwrap().replace("    K", "    k_");
    let words = text.split(|c: char| !c.is_alphanumeric());
    let members = words.filter(|word| word.starts_with('m') && word.ends_with('7'));
    let macros: String = members.map(|member| format!("#define {member} 0\n")).collect();
    format!("{text}{macros}kernel void run(global int *out) {{ *out = 1; }}")
}

#[test]
#[ignore = "slow on PoCL: scripts/test runs it on Oclgrind"]
fn every_drift_is_caught_and_named_and_no_faithful_header_is_refused() {
    let device = Device::open().unwrap();
    let (mut generator, mut caught, mut passed) =
        (Generator::new(4, device.info().has_doubles), Vec::new(), 0);
    while caught.len() < 500 {
        let mut cases = Vec::new();
        while cases.len() < 100 {
            let mut definition = generator.record();
            let host = parse(&definition).unwrap();
            let kind = mutate(&mut definition, &mut generator);
            cases.extend(parse(&definition).map(|drifted| (host, drifted, kind)));
        }
        let (hosts, drifted): (Vec<Type>, Vec<Type>) =
            cases.iter().map(|(host, drifted, _)| (host.clone(), drifted.clone())).unzip();
        let header = Header::new("drifted.h", as_people_write(&drifted));
        let report = cl_layout_tests::report_of(device.verify_header(&hosts, &header));
        assert_eq!(report.types.len(), cases.len());

        for ((host, drifted, kind), found) in cases.iter().zip(&report.types) {
            let [ours, theirs] =
                [host, drifted].map(|ty| parts(&Layout::predicted(ty).unwrap(), ty.to_string(), 0));
            let changed = Vec::from_iter(
                ours.iter().filter(|part| !theirs.contains(part)).map(|part| &part.0),
            );
            let added = theirs.iter().find(|part| part.0.ends_with(".added")).map(|part| &part.0);

            // What only one side has is no error, unless it moves something.
            let may_be_lacking = ["add", "drop", "rename"].contains(kind);
            assert!(may_be_lacking || found.warnings.is_empty(), "{kind}: {found}");

            let all = found.findings.iter().chain(&found.warnings);
            let named = Vec::from_iter(all.map(|finding| &finding.path));
            let is_named = |path: &String| named.contains(&path);
            assert!(
                named.iter().all(|path| changed.contains(path) || Some(*path) == added),
                "{kind} blames the innocent: {found}"
            );
            // A member that only moved with its parent is named by that parent.
            assert!(
                changed.iter().all(|path| changed
                    .iter()
                    .any(|parent| path.starts_with(*parent) && is_named(parent))),
                "{kind} of {changed:?}: {found}"
            );
            let first_member = changed.iter().find(|path| path.contains('.'));
            assert!(
                first_member.is_none_or(|path| is_named(path)),
                "{kind} of {changed:?}: {found}"
            );
            assert!(added.is_none_or(is_named), "{kind}: {found}");
            if changed.is_empty() && added.is_none() { passed += 1 } else { caught.push(*kind) }
        }
    }
    println!("{} drifts caught, {passed} faithful headers passed", caught.len());
    let counts = KINDS.map(|kind| caught.iter().filter(|found| **found == kind).count());
    assert!(passed >= 100 && counts.iter().all(|count| *count >= 10), "{KINDS:?}: {counts:?}");
}

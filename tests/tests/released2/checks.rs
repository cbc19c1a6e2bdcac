//! Checks from Rust: on a device, by libclang, and of two layouts.

use cl_layout::clang::{Declarations, Declared, Dialect, LibClang, Pairs};
use cl_layout::describe::Description;
use cl_layout::report::{Finding, FindingKind, Format, Location, TypeReport};
use cl_layout::{CheckOptions, Compare, ErrorKind, Header, Layout, Report, Result, Type};

use crate::{data, device, json};

mod own_bytes {
    #[derive(cl_layout::ClStruct)]
    #[repr(C)]
    pub struct Spot {
        at: [f32; 3],
        #[cl(padding)]
        _lane: f32,
    }
}

fn described(text: &str) -> Result<Type> {
    Ok(Description::parse(text, "Point")?.root()?.clone())
}

fn project(name: &str) -> Result<Header> {
    Header::read(data("project").join(name))
}

fn kinds(report: &Report) -> Vec<FindingKind> {
    report.all_findings().map(|finding| finding.kind).collect()
}

#[test]
fn layouts_are_compared_and_reports_printed() -> Result<()> {
    let layout = |member: &str| {
        let text = format!(r#"{{"fields": [{{"name": "pos", "type": "{member}"}}]}}"#);
        Layout::predicted(&described(&text)?)
    };
    let (lanes, vector, ints) = (layout("float[4]")?, layout("float4")?, layout("int[4]")?);
    assert!(TypeReport::by_bytes("Point", &lanes, &vector).findings.is_empty());
    assert!(!TypeReport::by_bytes("Point", &lanes, &ints).findings.is_empty());
    assert!(!TypeReport::by_names("Point", &lanes, &vector).findings.is_empty());

    let report = Report::new("a device", vec![TypeReport::by_names("Point", &lanes, &ints)]);
    let reports = std::slice::from_ref(&report);
    assert!(!report.is_ok() && !report.strict && report.check.is_none());
    assert!(Format::Text.render(reports).contains("Point.pos"));
    assert_eq!(json(&Format::Json.render(reports))["devices"][0]["device"], "a device");
    assert!(Format::Junit.render(reports).contains("<failure"));
    assert!(Format::Github("point.h").render(reports).contains("::error file=point.h"));

    let allowed = report.clone().allow(&["Point.pos"]);
    assert!(allowed.is_ok() && !allowed.types[0].allowed.is_empty());
    let mut all = [report, Report::new(String::from("another"), Vec::new())];
    Report::allow_in_all(&mut all, &["Point".to_owned()]);
    assert!(all.into_iter().all(|report| report.strict().is_ok()));

    let unused = Report::new("a device", Vec::new()).allow(&["Nothing"]);
    let warning: &Finding = unused.all_warnings().next().unwrap();
    assert_eq!(warning.kind, FindingKind::Unused);
    assert!(unused.is_ok() && !unused.strict().is_ok());
    Ok(())
}

#[test]
fn libclang_reads_files() -> Result<()> {
    let libclang = LibClang::load()?;
    let host = project("host.cpp")?;
    let all: Declarations = libclang.read(&host, &Dialect::host(), &[])?;
    all.require_no_errors()?;
    let Declared { qualified_name, location, layout, .. } =
        all.types.iter().find(|ty| ty.name == "LampData").unwrap().clone();
    let Location { file, line, text, .. } = location.unwrap();
    assert_eq!((qualified_name.as_str(), line, layout?.size()), ("scene::LampData", 8, 4));
    assert!(file.ends_with("host.cpp") && text.contains("watts") && all.warnings.is_empty());

    let windows = Dialect::host().target("x86_64-pc-windows-msvc");
    assert_eq!(libclang.read(&host, &windows, &["Light"])?.layout("Light")?.size(), 8);

    let kernel = libclang.read(&project("lights.cl")?, &Dialect::opencl(), &["Light"])?;
    let (types, _notes): (Vec<Type>, Vec<String>) = kernel.to_types(&["Light"])?;
    assert_eq!((types.len(), Layout::predicted(&types[0])?.size()), (1, 16));
    assert_eq!(kernel.layout("Nothing").unwrap_err().kind(), ErrorKind::Name);

    let broken = Header::new("broken.cl", "typedef struct { nothing a; } Broken;");
    assert!(libclang.read(&broken, &Dialect::opencl(), &[])?.require_no_errors().is_err());
    Ok(())
}

#[test]
fn libclang_predicts_under_each_option() -> Result<()> {
    let libclang = LibClang::load()?;
    let predict = |ty: &Type, text: &str, options: CheckOptions| {
        let header = Header::from_reader("point.h", text.as_bytes())?;
        libclang.predict(std::slice::from_ref(ty), &header, &Dialect::opencl(), &options)
    };
    let point = described(r#"[["pos", "f4", 4]]"#)?;
    let text = "typedef struct { float4 pos; } Place;";
    assert_eq!(kinds(&predict(&point, text, CheckOptions::default())?), [FindingKind::Missing]);
    let paired = CheckOptions::default().pair("Point", String::from("Place"));
    assert!(!predict(&point, text, paired.clone())?.is_ok());
    assert!(!predict(&point, text, paired.clone().compare(Compare::Names))?.is_ok());
    assert!(predict(&point, text, paired.compare(Compare::Bytes))?.is_ok());

    let nested = r#"{"types": [{"name": "Inner", "fields": [{"name": "a", "type": "int"}]},
        {"name": "Outer", "fields": [{"name": "inner", "type": "Inner"}]}]}"#;
    let nested = Description::parse(nested, "S")?;
    let header = Header::new("outer.h", "typedef struct { struct { int a; } inner; } Outer;");
    let predict = |options| libclang.predict(nested.types(), &header, &Dialect::opencl(), &options);
    assert!(predict(CheckOptions::default())?.is_ok());
    assert_eq!(kinds(&predict(CheckOptions::default().require("Inner"))?), [FindingKind::Missing]);
    Ok(())
}

#[test]
fn hosts_are_paired_with_kernels() -> Result<()> {
    let libclang = LibClang::load()?;
    let (kernel, opencl) = (project("lights.cl")?, Dialect::opencl());
    let pair = |host: Header, names: &[(&str, &str)]| -> Result<Pairs> {
        libclang.pair(&[host], &Dialect::host(), &kernel, &opencl, names)
    };
    let options = CheckOptions::default().without_data();
    let named = pair(project("host.cpp")?, &[("Light", "Light"), ("scene::LampData", "Lamp")])?;
    let report = libclang.predict_pairs(&named, &kernel, &opencl, &options)?;
    assert!(report.is_ok() && report.types.len() == 2, "{report}");

    let drifted = pair(project("host.cpp")?.define("POWER", "int"), &[])?;
    let report = device().with_check_options(options).verify_pairs(&drifted, &kernel)?;
    let Finding { kind, path, location, host_location, .. } = report.all_findings().next().unwrap();
    assert_eq!((*kind, path.as_str()), (FindingKind::Kind, "Light.power"));
    assert!(location.as_ref().unwrap().to_string().ends_with("lights.cl:5"));
    assert!(host_location.as_ref().unwrap().to_string().ends_with("host.cpp:5"));
    Ok(())
}

#[test]
fn a_device_measures_headers_and_holds_layouts_against_them() -> Result<()> {
    let header = Header::new("first.h", "typedef float3 Place;\n")
        .followed_by(Header::new("second.h", "typedef struct { Place at; } Spot;\n"));
    let layouts: Vec<Layout> = Layout::enrolled_in(concat!(module_path!(), "::own_bytes"))?;
    assert_eq!((layouts.len(), layouts[0].size()), (1, size_of::<own_bytes::Spot>()));
    let quick = device().with_check_options(CheckOptions::default().without_data());
    let report = quick.verify_layouts(&layouts, &header)?.strict();
    assert!(report.is_ok() && report.types[0].spaces.is_empty(), "{report}");

    let header = Header::new("point.h", "typedef struct { int first; int second; } Point;");
    let point = described(r#"[["second", "i4"], ["first", "i4"]]"#)?;
    let measured: Vec<Layout> = device().measure_header(&[point], &header)?;
    assert_eq!(measured[0].find("second")?.0, 4);
    Ok(())
}

//! A program written against all of the first release's API. It must keep compiling and passing
//! as it is: never edit it to follow a change.

use std::panic::{RefUnwindSafe, UnwindSafe};

use cl_layout::copy::{Converter, Path};
use cl_layout::describe::{Description, Source};
use cl_layout::emit::{self, Padding};
use cl_layout::layout::{Member, Rules, Shape};
use cl_layout::ndarray::{Axis, array, s};
use cl_layout::opencl3::command_queue::CommandQueue;
use cl_layout::registry::{AddressSpace, DataModel, NameSet, Parameter, Qualifiers};
use cl_layout::report::{
    Finding, FindingKind, Part, Row, Space, SpaceOutcome, TypeReport, printable,
};
use cl_layout::types::{
    ByteOrder, Enum, Field, Kind, MAX_NESTING, Number, Record, RecordKind, Scalar, reachable,
};
use cl_layout::*;

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
#[cl(name = "State")]
enum Phase {
    #[cl(rename = "ASLEEP")]
    Idle,
    Busy,
}

#[derive(ClStruct, Clone, Debug, PartialEq)]
#[cl(align = 32, size = 96)]
struct Body {
    #[cl(vector, rename = "pos")]
    position: [f32; 3],
    #[cl(offset = 20)]
    mass: f32,
    #[cl(align = 8)]
    phase: Phase,
    #[cl(anonymous)]
    inner: Inner<u16>,
    #[cl(as = Float2)]
    uv: [f32; 2],
    #[cl(skip)]
    label: String,
}

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[cl(packed)]
struct Inner<T> {
    is_on: bool,
    count: T,
}

#[derive(ClStruct, Clone, Copy)]
#[repr(C)]
#[cl(zero_copy)]
union Word {
    int: u32,
    float: f32,
}

#[derive(ClStruct)]
struct Others(
    SizeT,
    PtrdiffT,
    IntptrT,
    UintptrT,
    f16,
    Half2,
    Complex<f32>,
    mint::Vector3<f32>,
    Word,
);

#[repr(transparent)]
struct Metres(f32);

// SAFETY: it is a transparent `f32`.
unsafe impl ClStruct for Metres {
    const BLUEPRINT: &'static Blueprint = f32::BLUEPRINT;
}

fn body(mass: f32) -> Body {
    let inner = Inner { is_on: true, count: 3 };
    Body { position: [1.0; 3], mass, phase: Phase::Busy, inner, uv: [0.5; 2], label: String::new() }
}

#[test]
fn types_keep_their_traits() {
    fn shared<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + std::fmt::Debug>() {}
    fn cloned<T: Clone>() {}
    shared::<(
        Device,
        DeviceInfo,
        Buffer<Body>,
        Buffer<Records>,
        DeviceArray<f32>,
        Program,
        ProgramBuilder,
        Kernel,
    )>();
    shared::<(
        Error,
        Type,
        Layout,
        Registry,
        Report,
        Header,
        Description,
        Converter<Body>,
        Route,
        Grid,
        TransferOptions,
    )>();
    cloned::<(
        Device,
        DeviceInfo,
        DeviceArray<f32>,
        Program,
        Error,
        Type,
        Layout,
        Registry,
        Report,
        Header,
        Grid,
    )>();
    let error: Box<dyn std::error::Error + Send + Sync> =
        Description::parse("[", "S").unwrap_err().into();
    let error = error.downcast::<Error>().unwrap();
    assert!(
        error.kind() == ErrorKind::Description && error.to_string().starts_with(error.message())
    );
    let _: (Option<&str>, Option<std::ops::Range<usize>>) = (error.remedy(), error.span());
    let mut vector = Float3::from([1.0, 2.0, 3.0]);
    vector[0] = vector.0[2];
    assert_eq!(<[f32; 3]>::from(vector), [3.0, 2.0, 3.0]);
    assert_eq!(
        size_of::<(Char16, Uchar16, Short8, Ushort8, Int4, Uint4, Long2, Ulong2, Double2)>(),
        144
    );
}

#[test]
fn types_layouts_and_text() -> Result<()> {
    let number = Number::new(Scalar::integer(2, true).unwrap(), 3)?;
    assert_eq!((number.scalar().name(), number.lanes(), number.size()), ("short", 3, 8));
    assert!(
        Scalar::Short.is_signed() && !Scalar::Short.is_float() && !Scalar::Short.is_pointer_sized()
    );
    assert!(
        Scalar::Short.size() < MAX_NESTING
            && [ByteOrder::NATIVE, ByteOrder::Little].contains(&number.order())
    );
    let choice =
        Type::enumeration(Enum::new("Choice", Scalar::UChar, vec![("YES".to_owned(), 1)]))?;
    let inner =
        Type::record(Record::new("Either", RecordKind::Union, vec![Field::new("a", Scalar::Int)]))?;
    let fields = vec![
        Field::new("lanes", Type::vector(Scalar::Float, 3)?),
        Field::new("choices", Type::array(choice, &[2])?),
        Field::new("z", Type::alias("Z", Type::complex(Scalar::Float)?)?),
        Field::anonymous(inner),
    ];
    let ty = Rules::default().simplified(Record::new("All", RecordKind::Struct, fields))?;
    assert!(
        matches!(ty.kind(), Kind::Record(record) if !record.packed && record.align.or(record.size).is_none())
    );
    let Field { name, ty: first, align, offset, .. } = &ty.as_record().unwrap().fields[0];
    assert!(name.is_some() && first.as_complex().is_none() && align.or(*offset).is_none());
    assert_eq!((ty.name(), ty.dimensions().1.len()), (Some("All"), 0));

    let layout = Rules::default().layout(&ty)?;
    assert!(matches!(layout.shape(), Shape::Record(name, RecordKind::Struct, _) if name == "All"));
    assert_eq!((layout.size(), layout.align(), layout.data_size()), (32, 16, 26));
    let member: &Member = &layout.members()[1];
    assert_eq!(
        (member.label(), member.offset, member.end(), member.layout.dimensions().1),
        ("choices", 16, 18, vec![2])
    );
    assert!(member.name.is_some() && layout.number().is_none() && layout.unfolded_members() > 3);
    assert_eq!((layout.named_members().len(), layout.find("z.im")?.0), (4, 24));
    assert_eq!(Layout::of::<Metres>()?.size(), Layout::predicted(&type_of::<f32>()?)?.size());

    let types = [ty];
    assert!(reachable(&types).len() > 4 && declaration::<Body>()?.contains("ASLEEP = 0"));
    for text in [
        emit::opencl(&types, Padding::Explicit)?,
        emit::host_c(&types)?,
        emit::rust(&types)?,
        emit::python(&types)?,
    ] {
        assert!(text.contains("choices"));
    }
    let source = Source::read(emit::json(&types)?.as_bytes())?;
    let description = Description::parse(source.text(), "S")?.realigned()?;
    assert!(description.notes().is_empty() && description.types().contains(description.root()?));
    assert_eq!(Description::read("missing.json").unwrap_err().kind(), ErrorKind::Io);
    assert!(emit::declaration::<Others>()?.contains("size_t _0;"));
    Ok(())
}

#[test]
fn registries() -> Result<()> {
    let mut registry = Registry::opencl();
    registry.add_names(NameSet::Stdint(DataModel::Lp64))?;
    registry.add_names(NameSet::HostC { model: DataModel::Lp64, with_bool: true })?;
    registry.add_names(NameSet::Complex)?;
    let ty = registry.register::<Body>()?;
    registry.get_or_register(&["body_t"], &ty)?;
    assert_eq!(
        (registry.get("body_t"), registry.name_of(registry.lookup(&["Body"])?)),
        (Some(&ty), Some("Body"))
    );
    let Parameter { ty: pointee, address_space, qualifiers, .. } =
        registry.parse_parameter("global const Body *b")?;
    let _: Qualifiers = qualifiers;
    assert_eq!((pointee, address_space), (Some(ty), Some(AddressSpace::Global)));
    Registry::new().register_types(Registry::enrolled_in("released")?.types())?;
    assert!(Registry::enrolled()?.get("Word").is_some());
    Ok(())
}

#[test]
fn converters() -> Result<()> {
    let converter = Converter::<Body>::new(&Layout::predicted(&type_of::<Body>()?)?)?;
    let mut bytes = [0; 96];
    let mut back = [body(0.0)];
    converter.encode(&[body(2.0)], &mut bytes)?;
    converter.decode(&bytes, &mut back)?;
    assert_eq!(converter.to_vec(&bytes)?, back);
    assert!(matches!(
        converter.route(),
        Route { upload: Path::Converted(_), download: Path::Converted(_), .. }
    ));
    Ok(())
}

fn pass(kernel: Kernel, argument: impl Argument) -> Kernel {
    kernel.arg(argument)
}

#[test]
fn devices_buffers_arrays_and_checks() -> Result<()> {
    let info: DeviceInfo = Device::open()?.info().clone();
    let DeviceInfo { platform, name, version, kind, has_doubles: _, max_allocation, .. } = &info;
    assert!(
        !platform.is_empty()
            && !version.is_empty()
            && *max_allocation > 0
            && !DeviceInfo::all()?.is_empty()
    );
    assert!([DeviceKind::Cpu, DeviceKind::Gpu, DeviceKind::Other].contains(kind));
    Device::select(name)?;
    let own = Device::from_info(&info)?;
    let queue = std::mem::ManuallyDrop::new(CommandQueue::new(own.cl_command_queue(), 3));
    let options = TransferOptions::default().max_threads(2).max_staging_bytes(1 << 20);
    let device =
        Device::adopt(&queue)?.with_build_options("-DUNUSED").with_transfer_options(options);
    assert_eq!(
        (device.cl_context(), device.route::<Word>()?.upload),
        (own.cl_context(), Path::Direct)
    );

    let mut bodies: Buffer<Body> = device.zeroed(4)?;
    let other = device.upload(&[1.0, 2.0, 3.0, 4.0].map(body))?;
    bodies.fill(&body(0.0))?;
    bodies.write(&other.to_vec()?)?;
    bodies.copy_from(&other)?;
    bodies.copy_range_from(0, &other, 3..)?;
    bodies.fill_range(1..=1, &body(5.0))?;
    bodies.write_at(2, &[body(6.0)])?;
    assert!(
        !bodies.is_empty()
            && !bodies.cl_mem().is_null()
            && bodies.route() == device.route::<Body>()?
    );
    assert_eq!(bodies.layout().size(), bodies.device().measure::<Body>()?.size());

    let description = Description::parse(r#"[["count", ">i4"]]"#, "Tally")?;
    let tally = description.root()?;
    let mut tallies: Buffer<Records> = device.zeroed_records(tally, 1)?;
    tallies.write_bytes(0, &device.upload_records(tally, &[0, 0, 0, 2])?.to_bytes()?)?;
    assert_eq!(device.measure_types(description.types())?[0].size(), 4);

    let matrix: DeviceArray<f32> = device.array(&array![[1.0, 2.0], [3.0, 4.0]])?;
    let source = "kernel void all(global Body *b, global Tally *t, global void *any, local int *room, global float *m,
        global uchar *base, long offset, long stride, float by) {
        b[get_global_id(0)].mass *= by + t->count + m[0] + *(global float *)(base + offset + stride);
    }";
    let builder: ProgramBuilder =
        device.program(source).declare::<Body>().declare_types(description.types());
    let program: Program = builder.options("-DOTHER").build()?;
    let _: String = program.log();
    let column = matrix.index_axis(Axis(1), 1)?;
    let strided: Strided<f32> = column.strided();
    let kernel = program.kernel("all")?.arg(&mut bodies).arg(&tallies).arg(Unchecked(&other));
    let kernel = pass(kernel.arg(Local::<i32>::new(1)).arg(&matrix).arg(strided), Metres(3.0))
        .group_size([1]);
    // SAFETY: there is one work-item for each body.
    unsafe { kernel.launch(Grid::from(bodies.len()))? };
    let mut back = [0.0; 4].map(body);
    bodies.read(&mut back)?;
    bodies.read_at(0, &mut back[3..])?;
    assert_eq!(back.map(|body| body.mass), [40.0, 50.0, 60.0, 40.0]);
    let mut bytes = [0; 4];
    tallies.read_bytes(0, &mut bytes)?;
    assert_eq!(bytes, [0, 0, 0, 2]);

    let blank = device.zeroed_array::<f32>(&[2, 2], Order::ColumnMajor)?;
    blank.fill(&1.0)?;
    blank.assign(&matrix.t().permuted_axes(&[1, 0])?.copy()?.to_order(Order::RowMajor)?)?;
    blank.slice(s![0, ..])?.write(&array![7.0, 8.0])?;
    let mut host = array![0.0, 0.0];
    blank.as_strided(&[2], &[3], 0)?.read(&mut host)?;
    assert_eq!(host, array![7.0, 4.0]);
    let flat = blank.broadcast(&[1, 2, 2])?.reshape(&[4], Order::RowMajor)?;
    assert_eq!(
        (flat.shape(), flat.strides(), flat.byte_strides(), flat.byte_offset()),
        (&[4][..], &[1][..], vec![4], 0)
    );
    assert!(
        flat.ndim() == 1
            && flat.len() == flat.layout().size()
            && !flat.is_empty()
            && flat.is_contiguous(Order::RowMajor)
    );
    assert!(!flat.cl_mem().is_null() && flat.device().info().name == *name);
    let complex = device.array(&array![Complex::new(1.0_f32, 2.0)])?.conj()?;
    assert_eq!((complex.real().to_ndarray()?[0], complex.imag().to_ndarray()?[0]), (1.0, -2.0));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.npy");
    complex.save_npy(&path)?;
    assert_eq!(device.load_npy::<Complex<f32>>(&path)?.field::<f32>("im")?.to_ndarray()?[0], -2.0);
    assert_eq!(device.load_npy_records(&path, "Saved")?.len(), 1);

    assert!(
        device.verify::<Word>()?.is_ok()
            && device.verify_types(description.types(), Padding::Minimal)?.is_ok()
    );
    std::fs::write(folder.path().join("tally.h"), "typedef struct { COUNT count; } Tally;")
        .unwrap();
    assert!(Header::read(folder.path().join("tally.h"))?.text().contains("COUNT"));
    let header = Header::new("all.h", "#include \"tally.h\"")
        .include_dir(folder.path())
        .define("COUNT", "float")
        .options("-w");
    let report: Report = device.verify_header(description.types(), &header)?;
    let finding: &Finding = report.all_findings().next().unwrap();
    assert_eq!(
        (finding.kind, finding.path.as_str(), header.name()),
        (FindingKind::Kind, "Tally.count", "all.h")
    );
    let checked: &TypeReport = &report.types[0];
    let _: (Option<Part>, Option<Row>, Option<Space>, Option<SpaceOutcome>) =
        (None, None, None, None);
    assert!(!report.is_ok() && report.device.contains(name) && checked.findings.len() == 1);
    assert!(!Report::driver_failed("a device", printable("it crashed")).is_ok());
    Ok(())
}

//! One use of each name that the released manual shows only in its prose or tables. It is enough
//! that this compiles.
#![allow(dead_code)]

use std::num::{NonZeroU32, Wrapping};

use cl_layout::copy::Converter;
use cl_layout::cuda::cudarc::driver::CudaSlice;
use cl_layout::cuda::{Cuda, Nvrtc};
use cl_layout::ndarray::{Axis, array};
use cl_layout::opencl3::command_queue::CommandQueue;
use cl_layout::registry::{DataModel, NameSet};
use cl_layout::report::{Format, TypeReport};
use cl_layout::*;

#[derive(ClStruct)]
#[cl(packed, align = 32, size = 512)]
struct Fields {
    vectors: (Uchar16, Float4, Half4, f16, Complex<f64>, mint::Vector3<f32>),
    integers: (SizeT, PtrdiffT, IntptrT, UintptrT, NonZeroU32, Wrapping<i16>),
    word: Word,
}

#[derive(ClStruct, Clone, Copy)]
#[repr(C)]
#[cl(zero_copy)]
union Word {
    int: u32,
    float: f32,
}

fn types(registry: &mut Registry, layout: &Layout) -> Result<()> {
    fn is_pod<T: bytemuck::Pod + From<[f32; 4]> + Into<mint::Vector4<f32>>>() {}
    fn takes_any_bits<T: bytemuck::AnyBitPattern>() {}
    is_pod::<Float4>();
    takes_any_bits::<Float3>();

    for model in [DataModel::Lp64, DataModel::Llp64, DataModel::Ilp32] {
        registry.add_names(NameSet::HostC { model, with_bool: true })?;
    }
    registry.add_names(NameSet::Complex)?;
    let _: Option<&str> = registry.name_of(&type_of::<Fields>()?);

    Converter::<Fields>::new(layout)?;
    Ok(())
}

fn checks(device: &Device, nvrtc: &Nvrtc, types: &[Type], layouts: &[Layout]) -> Result<()> {
    let header = Header::read("a.cl")?.include_dir("include").define("N", "1");
    let _: Vec<Layout> = device.measure_types(types)?;
    let _: Vec<Layout> = device.measure_header(types, &header)?;

    let reports: [Report; 3] = [
        device
            .with_check_options(CheckOptions::default())
            .verify_types(types, emit::Padding::Minimal)?,
        Check::new(CheckOptions::default()).types(types).header(header.clone()).run(device)?,
        nvrtc.verify_layouts(layouts, &header)?,
    ];
    for format in [Format::Text, Format::Json, Format::Junit, Format::Github("a.cl")] {
        let _: String = format.render(&reports);
    }

    let _ = TypeReport::by_bytes("S", &layouts[0], &layouts[1]);
    let _ = TypeReport::by_names("S", &layouts[0], &layouts[1]);
    Ok(())
}

fn buffers(device: &Device, buffer: &mut Buffer<f32>) -> Result<()> {
    let device = device.with_build_options("-w").with_transfer_options(TransferOptions::default());
    let _ = (device.route::<f32>()?, device.limits());

    buffer.write(&[1.0])?;
    buffer.write_at(0, &[1.0])?;
    buffer.read(&mut [0.0])?;
    let _: Vec<f32> = buffer.to_vec_range(1..)?;
    buffer.resize(2)?;
    buffer.reserve(buffer.capacity())
}

fn launches(device: &Device, buffer: &Buffer<f32>) -> Result<()> {
    let kernel = device.program("").options("-w").build()?.kernel("k")?;
    let kernel = kernel.arg(Local::<f32>::new(1)).arg(Null).arg(Some(buffer));
    let kernel = kernel.arg(&buffer.slice(1..)?).arg(Unchecked(buffer)).arg(Raw::bytes(&[0]));
    let kernel = kernel.group_size([1, 1]).global_offset(&[1_usize, 1][..]);
    let _: (bool, _) = (kernel.checks_arguments(), kernel.limits());
    Ok(())
}

async fn streams(device: &Device, buffer: &mut Buffer<f32>, other: &Buffer<f32>) -> Result<()> {
    let stream: Stream = device.untimed_stream()?;
    let host: Pinned<f32> = device.pinned(&[1.0])?;
    let host = stream.write_at(buffer, 0, host)?.await?;
    let host = stream.write_part(buffer, 0, host, ..1)?.await?;
    let host = stream.read_at(buffer, 0, host)?.await?;
    let _: Pending<Pinned<f32>> = stream.read_part(buffer, 0, host, ..1)?;

    let _: bool = stream.copy(buffer, other)?.is_done();
    stream.copy_range(buffer, 0, other, ..1)?.wait()?;
    stream.zero(buffer)?.await?;
    let _: Event = stream.fill(buffer, &1.0)?;
    let _ = stream.resize(buffer, 2)?.cl_event();
    let _: Option<i32> = stream.finish().unwrap_err().status();
    Ok(())
}

fn arrays(device: &Device, kernel: Kernel) -> Result<()> {
    let array: DeviceArray<f32> = device.zeroed_array(&[2, 2], Order::ColumnMajor)?;
    let view = array.t().permuted_axes(&[1, 0])?.index_axis(Axis(0), 0)?.broadcast(&[2, 2])?;
    let _ = (view.strides(), view.byte_strides(), view.as_strided(&[2], &[3], 0)?);

    array.fill(&1.0)?;
    array.assign(&view.copy()?.to_order(Order::RowMajor)?)?;
    array.read(&mut array![[0.0]])?;
    let _ = kernel.arg(&array).arg(view.strided()).arg(array.in_order(Order::RowMajor));

    let complex = device.load_npy::<Complex<f32>>("a.npy")?.conj()?;
    let _ = (complex.real(), complex.imag(), device.load_npy_records("a.npy", "S")?);
    complex.save_npy("b.npy")
}

fn own_code(device: &Device, queue: &CommandQueue, own: &opencl3::kernel::Kernel) -> Result<()> {
    let _ = (device.with_queue(queue)?.cl_command_queue(), device.cl_context());
    let _ = (device.adopt_stream(queue)?, Device::select("gpu")?.program("").build()?.cl_program());

    let (memory, ty) = (std::ptr::null_mut(), &type_of::<u8>()?);
    let place = Placement { ty, offset: 0, strides: &[1] };
    let kernel = device.wrap_kernel(own)?;
    // SAFETY: this never runs.
    unsafe {
        let _ = (device.wrap_buffer::<u8>(memory)?, device.wrap_records(ty, memory)?);
        device.write_strided(&[1], (memory, place), (&[0], place))?;
        device.read_strided(&[1], (memory, place), (&mut [0], place))?;
        kernel.apply_args()?;
        let _ = kernel.cl_kernel();
    }
    Ok(())
}

fn on_cuda(cuda: &Cuda, nvrtc: &Nvrtc, bytes: &mut CudaSlice<u8>) -> Result<Vec<f32>> {
    let _: &[std::path::PathBuf] = nvrtc.include_dirs();
    cuda.write_to(bytes, &[1.0_f32])?;
    cuda.read_from(bytes)
}

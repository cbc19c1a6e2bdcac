//! What can be passed to a kernel.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use crate::copy::{Codec, Mode};
use crate::device::buffer::Buffer;
use crate::device::handle::Device;
use crate::device::storage::Storage;
use crate::error::Result;
use crate::host::{ClStruct, HostType};
use crate::layout::{Layout, Shape};
use crate::types::Kind;

/// Something that [`Kernel::arg`](crate::Kernel::arg) takes.
#[expect(private_bounds, reason = "the trait is sealed")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    note = "pass `&buffer`, `&array`, `Local::new(len)`, or by value a number of fixed width (`u32` for `usize`) or a type that derives `ClStruct`"
)]
pub trait Argument: Sealed {}

pub(in crate::device) trait Sealed {
    /// One binding for each parameter that this fills. `device` has the program's build options.
    fn bind(self, device: &Device) -> Result<Vec<Binding>>;
}

pub(in crate::device) enum Binding {
    /// A union's unused bytes are uninitialised.
    Value {
        layout: Layout,
        bytes: Vec<MaybeUninit<u8>>,
    },
    /// `pointee` is `None` where any pointer may take the buffer.
    Buffer {
        storage: Storage,
        pointee: Option<Layout>,
        bytes_allowed: bool,
    },
    Local {
        layout: Layout,
        len: usize,
    },
}

impl Binding {
    pub fn value_layout(&self) -> Option<&Layout> {
        match self {
            Self::Value { layout, .. } => Some(layout),
            _ => None,
        }
    }

    pub fn buffer(storage: &Storage, pointee: &Layout) -> Self {
        Self::Buffer {
            storage: storage.clone(),
            pointee: Some(pointee.clone()),
            bytes_allowed: false,
        }
    }
}

/// Room for `len` records in `local` memory, in each work-group.
///
/// ```
/// use cl_layout::{Device, Local};
///
/// let source = "kernel void flip(global int *xs, local int *room) {
///     room[get_local_id(0)] = xs[get_local_id(0)];
///     barrier(CLK_LOCAL_MEM_FENCE);
///     xs[get_local_id(0)] = room[2 - get_local_id(0)];
/// }";
/// let device = Device::open()?;
/// let xs = device.upload(&[1, 2, 3])?;
/// let flip = device.program(source).build()?.kernel("flip")?.arg(&xs).arg(Local::<i32>::new(3));
/// // SAFETY: there is one group of three, and both arguments hold three.
/// unsafe { flip.group_size(3).launch(3)? };
/// assert_eq!(xs.to_vec()?, [3, 2, 1]);
/// # Ok::<(), cl_layout::Error>(())
/// ```
#[derive(Debug)]
pub struct Local<T> {
    len: usize,
    marker: PhantomData<fn(T) -> T>,
}

impl<T: ClStruct> Local<T> {
    /// Room for `len` records.
    pub fn new(len: usize) -> Self {
        Self { len, marker: PhantomData }
    }
}

/// A buffer for a pointer of any type, for a kernel that means to reinterpret it.
#[derive(Debug)]
pub struct Unchecked<'a, T>(pub &'a Buffer<T>);

impl<T: ClStruct> Argument for T {}
impl<T: ClStruct> Sealed for T {
    fn bind(self, device: &Device) -> Result<Vec<Binding>> {
        let host = HostType::of::<T>()?;
        let encode = |codec: &Codec| {
            let mut bytes = vec![MaybeUninit::uninit(); codec.device.size()];
            // SAFETY: the plan reads one `T`, and writes one record.
            unsafe {
                codec.up.run(
                    std::ptr::from_ref(&self).cast(),
                    bytes.as_mut_ptr().cast(),
                    1,
                    0,
                    Mode::cached(),
                )
            }?;
            Ok(vec![Binding::Value { layout: codec.device.clone(), bytes }])
        };
        match host.ty.kind() {
            // The specification fixes a number's size, so a first launch need not wait for a probe.
            Kind::Number(number) if !number.scalar().is_pointer_sized() => {
                let layout = Layout::new(
                    Shape::Number(number.with_order(device.info().byte_order)),
                    number.size(),
                    number.size(),
                )?;
                encode(&Codec::new(host.clone(), layout)?)
            }
            _ => encode(&device.element::<T>()?.codec),
        }
    }
}

impl<T> Argument for &Buffer<T> {}
impl<T> Sealed for &Buffer<T> {
    fn bind(self, _: &Device) -> Result<Vec<Binding>> {
        Ok(vec![Binding::buffer(&self.storage, self.layout())])
    }
}

impl<T> Argument for &mut Buffer<T> {}
impl<T> Sealed for &mut Buffer<T> {
    fn bind(self, device: &Device) -> Result<Vec<Binding>> {
        (&*self).bind(device)
    }
}

impl<T> Argument for Unchecked<'_, T> {}
impl<T> Sealed for Unchecked<'_, T> {
    fn bind(self, _: &Device) -> Result<Vec<Binding>> {
        Ok(vec![Binding::Buffer {
            storage: self.0.storage.clone(),
            pointee: None,
            bytes_allowed: true,
        }])
    }
}

impl<T: ClStruct> Argument for Local<T> {}
impl<T: ClStruct> Sealed for Local<T> {
    fn bind(self, device: &Device) -> Result<Vec<Binding>> {
        Ok(vec![Binding::Local { layout: device.measure::<T>()?, len: self.len }])
    }
}

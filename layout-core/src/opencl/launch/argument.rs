//! What can be passed to a kernel.

use std::any::TypeId;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::error::{Result, error};
use crate::lock::lock;
use crate::model::arguments::Given;
use crate::model::layout::Layout;
use crate::opencl::buffer::{Buffer, CurrentMemory, UsedMemory};
use crate::opencl::driver::{Allocation, Extent};
use crate::opencl::element::Element;
use crate::opencl::handle::Device;
use crate::opencl::slice::BufferSlice;
use crate::opencl::storage::Storage;
use crate::rust::ClStruct;
use crate::transfer::copy::{Codec, ValueBytes};

/// Something that [`Kernel::arg`](crate::Kernel::arg) takes. `Passed` is inferred, and only tells
/// `&T` from `T`.
#[expect(private_bounds, reason = "the trait is sealed")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    note = "pass `&buffer`, `&array`, `Local::new(len)`, or by value a number or a type that derives `ClStruct`"
)]
pub trait Argument<Passed = ()>: Sealed<Passed> {}

/// Marks an [`Argument`] that is a reference to a value.
#[derive(Debug)]
pub enum ByReference {}

pub(in crate::opencl) trait Sealed<Passed = ()> {
    /// One binding for each parameter that this fills. `device` has the program's build options.
    fn bind(self, device: &Device) -> Result<Vec<Binding>>;

    /// Puts itself into `old`, if the same parameter surely takes it too.
    fn refill(&self, _old: &mut Binding) -> Refill {
        Refill::Unlike
    }
}

/// What came of [`Sealed::refill`].
pub(in crate::opencl) enum Refill {
    /// The old binding is as it was, and this one needs its own checks.
    Unlike,
    /// It was there already.
    Same,
    NewValue,
    NewBuffer,
}

pub(in crate::opencl) enum Binding {
    Value {
        /// That of `element`.
        rust_type: TypeId,
        element: Arc<Element>,
        bytes: ValueBytes,
    },
    Buffer(BoundBuffer),
    Local {
        layout: Layout,
        len: usize,
    },
    Null,
    Raw(Vec<u8>),
    Foreign(Given, ForeignSetting),
}

/// What a launch's checks need of an argument from another language's OpenCL binding. The driver
/// has the argument itself already.
pub(in crate::opencl) enum ForeignSetting {
    Value(Layout),
    Buffer(Extent),
    Local(usize),
    Other,
}

pub(in crate::opencl) struct BoundBuffer {
    pub device: Device,
    pub element: Arc<Element>,
    pub memory: CurrentMemory,
    /// For a slice, its bytes.
    pub part: Option<Range<usize>>,
    /// `None` where any pointer may take the buffer.
    pub pointee: Option<Layout>,
    pub bytes_allowed: bool,
}

impl BoundBuffer {
    #[cfg_attr(not(feature = "ndarray"), expect(dead_code))]
    pub fn new(storage: &Storage, pointee: Option<&Layout>) -> Self {
        Self::with_memory(storage, Arc::new(Mutex::new(UsedMemory::of(storage))), pointee)
    }

    fn with_memory(storage: &Storage, memory: CurrentMemory, pointee: Option<&Layout>) -> Self {
        Self {
            device: storage.device.clone(),
            element: storage.element.clone(),
            memory,
            part: None,
            pointee: pointee.cloned(),
            bytes_allowed: pointee.is_none(),
        }
    }

    /// The bytes that the kernel can reach.
    pub fn len(&self) -> usize {
        let whole = || lock(&self.memory).allocation.as_ref().map_or(0, |memory| memory.len());
        self.part.as_ref().map_or_else(whole, Range::len)
    }

    /// Where its records are now. `None` if it has none.
    pub fn allocation(&self) -> Result<Option<Arc<Allocation>>> {
        let memory = lock(&self.memory);
        match &self.part {
            Some(part) if part.is_empty() => Ok(None),
            Some(part) if part.end > memory.len => {
                Err(error!(Shape, "the buffer has shrunk, and no longer has this slice")
                    .help("slice it again"))
            }
            _ => Ok(memory.allocation.clone()),
        }
    }

    fn following<T>(buffer: &Buffer<T>, pointee: Option<&Layout>) -> Self {
        Self::with_memory(&buffer.storage, buffer.current.clone(), pointee)
    }
}

impl Binding {
    /// `None` for raw bytes, which may be anything.
    pub fn given(&self) -> Option<Given> {
        Some(match self {
            Self::Value { .. } => Given::Value,
            Self::Buffer(_) => Given::Buffer,
            Self::Local { .. } => Given::Local,
            Self::Null => Given::Null,
            Self::Foreign(given, _) => *given,
            Self::Raw(_) => return None,
        })
    }

    pub fn local_bytes(&self) -> usize {
        match self {
            Self::Local { layout, len } => layout.size() * len,
            Self::Foreign(_, ForeignSetting::Local(bytes)) => *bytes,
            _ => 0,
        }
    }

    /// `None` for what is no buffer, or has no memory.
    pub fn extent(&self) -> Option<Extent> {
        let buffer = match self {
            Self::Buffer(buffer) => buffer,
            Self::Foreign(_, ForeignSetting::Buffer(extent)) => return Some(extent.clone()),
            _ => return None,
        };

        let memory = lock(&buffer.memory);
        let whole = memory.allocation.as_ref()?.extent();

        match &buffer.part {
            Some(part) if part.is_empty() => None,
            Some(part) => Some(whole.slice(part)),
            None => Some(whole.clone()),
        }
    }

    pub fn value_layout(&self) -> Option<&Layout> {
        match self {
            Self::Value { element, .. } => Some(element.layout()),
            Self::Foreign(_, ForeignSetting::Value(layout)) => Some(layout),
            _ => None,
        }
    }

    /// Whether no check can tell it from `other`.
    pub fn is_like(&self, other: &Self) -> bool {
        use ForeignSetting::{Buffer, Local, Other, Value};

        match (self, other) {
            (Self::Foreign(given, own), Self::Foreign(other_given, other)) => {
                given == other_given
                    && match (own, other) {
                        (Value(own), Value(other)) => own.identity() == other.identity(),
                        (Buffer(own), Buffer(other)) => own == other,
                        (Local(own), Local(other)) => own == other,
                        (Other, Other) => true,
                        _ => false,
                    }
            }
            _ => false,
        }
    }

    /// Whether a parameter that takes `other` surely takes this too.
    pub fn is_checked_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value { element, .. }, Self::Value { element: checked, .. }) => {
                element.layout().identity() == checked.layout().identity()
            }
            // An element belongs to one context and one set of build options.
            (Self::Buffer(buffer), Self::Buffer(checked)) => {
                let pointee = |buffer: &BoundBuffer| buffer.pointee.as_ref().map(Layout::identity);
                Arc::ptr_eq(&buffer.element, &checked.element)
                    && pointee(buffer) == pointee(checked)
                    && buffer.bytes_allowed == checked.bytes_allowed
            }
            _ => false,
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

/// The null pointer, for a `global` or `constant` parameter. An `Option<&Buffer>` is taken too.
#[derive(Clone, Copy, Debug)]
pub struct Null;

/// An argument that goes to the driver as it is, unchecked, such as an image or a sampler.
#[derive(Clone, Debug)]
pub struct Raw(Vec<u8>);

impl Raw {
    /// A `cl_mem` or `cl_sampler`. It must live until the last launch with it has ended.
    pub fn handle(handle: *mut c_void) -> Self {
        Self::bytes(&handle.expose_provenance().to_ne_bytes())
    }

    /// The bytes that `clSetKernelArg` is to get.
    pub fn bytes(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl<T: ClStruct> Argument for T {}
impl<T: ClStruct> Sealed for T {
    fn bind(self, device: &Device) -> Result<Vec<Binding>> {
        Sealed::<ByReference>::bind(&self, device)
    }

    fn refill(&self, old: &mut Binding) -> Refill {
        Sealed::<ByReference>::refill(&self, old)
    }
}

impl<T: ClStruct> Argument<ByReference> for &T {}
impl<T: ClStruct> Sealed<ByReference> for &T {
    fn bind(self, device: &Device) -> Result<Vec<Binding>> {
        let element = device.element::<T>()?;
        // SAFETY: it is the element of `T`.
        let bytes = unsafe { element.codec.encode_value(self, element.size()) }?;
        Ok(vec![Binding::Value { rust_type: TypeId::of::<T>(), element, bytes }])
    }

    fn refill(&self, old: &mut Binding) -> Refill {
        let Binding::Value { rust_type, element, bytes } = old else { return Refill::Unlike };
        // A type whose members move may be refused later, once it has passed `verify_layouts`.
        let Codec { host, up, .. } = &element.codec;
        if *rust_type != TypeId::of::<T>() || host.packer.is_some() || !up.keeps_places() {
            return Refill::Unlike;
        }

        // SAFETY: it is the element of `T`.
        let new = unsafe { element.codec.encode_value(*self, element.size()) };
        let Ok(new) = new else { return Refill::Unlike };
        *bytes = new;
        Refill::NewValue
    }
}

impl<T> Argument for &Buffer<T> {}
impl<T> Sealed for &Buffer<T> {
    fn bind(self, _: &Device) -> Result<Vec<Binding>> {
        Ok(vec![Binding::Buffer(BoundBuffer::following(self, Some(self.layout())))])
    }

    fn refill(&self, old: &mut Binding) -> Refill {
        let Binding::Buffer(old) = old else { return Refill::Unlike };
        let is_plain = old.part.is_none()
            && !old.bytes_allowed
            && old.pointee.as_ref().is_some_and(|it| it.identity() == self.layout().identity());

        // An element belongs to one context and one set of build options.
        if !is_plain || !Arc::ptr_eq(&old.element, &self.storage.element) {
            return Refill::Unlike;
        }
        if Arc::ptr_eq(&old.memory, &self.current) {
            return Refill::Same;
        }

        old.memory = self.current.clone();
        Refill::NewBuffer
    }
}

impl<T> Argument for &BufferSlice<'_, T> {}
impl<T> Sealed for &BufferSlice<'_, T> {
    fn bind(self, _: &Device) -> Result<Vec<Binding>> {
        let BufferSlice { buffer, range } = self;
        let size = buffer.layout().size();
        let whole = BoundBuffer::following(buffer, Some(buffer.layout()));
        Ok(vec![Binding::Buffer(BoundBuffer {
            part: Some(range.start * size..range.end * size),
            ..whole
        })])
    }
}

impl<T> Argument for Option<&Buffer<T>> {}
impl<T> Sealed for Option<&Buffer<T>> {
    fn bind(self, device: &Device) -> Result<Vec<Binding>> {
        self.map_or_else(|| Null.bind(device), |buffer| buffer.bind(device))
    }
}

impl Argument for Null {}
impl Sealed for Null {
    fn bind(self, _: &Device) -> Result<Vec<Binding>> {
        Ok(vec![Binding::Null])
    }
}

impl Argument for Raw {}
impl Sealed for Raw {
    fn bind(self, _: &Device) -> Result<Vec<Binding>> {
        Ok(vec![Binding::Raw(self.0)])
    }
}

impl<T> Argument for &mut Buffer<T> {}
impl<T> Sealed for &mut Buffer<T> {
    fn bind(self, device: &Device) -> Result<Vec<Binding>> {
        (&*self).bind(device)
    }

    fn refill(&self, old: &mut Binding) -> Refill {
        (&**self).refill(old)
    }
}

impl<T> Argument for Unchecked<'_, T> {}
impl<T> Sealed for Unchecked<'_, T> {
    fn bind(self, _: &Device) -> Result<Vec<Binding>> {
        Ok(vec![Binding::Buffer(BoundBuffer::following(self.0, None))])
    }
}

impl<T: ClStruct> Argument for Local<T> {}
impl<T: ClStruct> Sealed for Local<T> {
    fn bind(self, device: &Device) -> Result<Vec<Binding>> {
        Ok(vec![Binding::Local { layout: device.measure::<T>()?, len: self.len }])
    }
}

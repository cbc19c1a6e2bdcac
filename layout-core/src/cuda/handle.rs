//! `Cuda`: a user's stream, with what its transfers reuse.

use std::any::TypeId;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr, DevicePtrMut};

use super::conversion::Conversion;
use super::driver::{self, Doing};
use super::element::Element;
use super::link::{Converting, Dense};
use super::transfer::{self, Staging};
use crate::error::{Result, error};
use crate::lock::lock;
use crate::model::types::Type;
use crate::rust::{ClStruct, HostType, Places};
use crate::transfer::copy::{collect, whole_records};
use crate::transfer::staging::{HostSource, HostTarget, TransferOptions};

/// Converts records on their way to a GPU and back, on a stream of yours.
///
/// A transfer follows the stream's earlier work, and returns when it is done. Keep the handle:
/// it and its clones reuse threads and pinned memory.
#[derive(Clone)]
pub struct Cuda {
    pub(super) stream: Arc<CudaStream>,
    pub(super) staging: Arc<Staging>,
    elements: Arc<Mutex<HashMap<TypeId, Arc<Element>>>>,
    /// Where a kernel that converts finds the host's records.
    room: Arc<Mutex<Option<CudaSlice<u8>>>>,
}

impl Cuda {
    /// A handle for `stream`.
    pub fn new(stream: &Arc<CudaStream>) -> Result<Self> {
        stream.context().bind_to_thread().doing("binding the stream's context")?;
        Ok(Self {
            stream: stream.clone(),
            staging: Arc::new(Staging::new(TransferOptions::default())),
            elements: Arc::default(),
            room: Arc::default(),
        })
    }

    /// The same stream, with other limits on threads and pinned memory.
    #[must_use]
    pub fn with_transfer_options(&self, options: TransferOptions) -> Self {
        Self { staging: Arc::new(Staging::new(options)), ..self.clone() }
    }

    /// The default stream of a GPU's primary context, which is then kept. It may bind that context.
    ///
    /// Another library may reset the context, which frees a handle's pinned memory, buffers and
    /// kernels. That handle is then replaced, and never dropped, as that would free them again.
    pub(super) fn of_gpu(ordinal: usize) -> Result<&'static Self> {
        static OPEN: Mutex<BTreeMap<usize, (&Cuda, Option<u64>)>> = Mutex::new(BTreeMap::new());
        let mut open = lock(&OPEN);
        if let Some(&(known, id)) = open.get(&ordinal)
            && id.is_some()
            && id == driver::context_id(known.stream.context())?
        {
            return Ok(known);
        }

        driver::start()?;
        let context = CudaContext::new(ordinal).doing(&format!("opening GPU {ordinal}"))?;
        let id = driver::context_id(&context)?;
        let cuda = Box::leak(Box::new(Self::new(&context.default_stream())?));
        open.insert(ordinal, (cuda, id));
        Ok(cuda)
    }

    /// Converts `values` into cudarc's memory of just their size on the device, such as a
    /// `__constant__` variable from `get_global`.
    pub fn write_to<T: ClStruct>(
        &self,
        bytes: &mut impl DevicePtrMut<u8>,
        values: &[T],
    ) -> Result<()> {
        let element = self.element::<T>()?;
        // SAFETY: it is the element of `T`.
        self.send(bytes, unsafe { HostSource::values(&*element, values) }, 0)
    }

    /// The records in cudarc's memory, converted and checked.
    pub fn read_from<T: ClStruct>(&self, bytes: &impl DevicePtr<u8>) -> Result<Vec<T>> {
        let element = self.element::<T>()?;
        let read = |room: &mut [MaybeUninit<T>], places: Places| {
            self.staging.populate(room)?;
            // SAFETY: it is the element of `T`.
            self.fetch(bytes, unsafe { HostTarget::room(&*element, room, places) }, 0)
        };
        // SAFETY: `read` downloads to all of its room.
        unsafe { collect(whole_records(bytes.len(), element.layout())?, read) }
    }

    /// As [`write_to`](Self::write_to), for records in the layout of `Layout::predicted`.
    #[doc(hidden)]
    pub fn write_records(
        &self,
        bytes: &mut impl DevicePtrMut<u8>,
        ty: &Type,
        records: &[u8],
    ) -> Result<()> {
        self.send(
            bytes,
            HostSource::bytes(&*Element::by_rules(HostType::described(ty)?)?, records)?,
            0,
        )
    }

    /// The reverse of [`write_records`](Self::write_records).
    #[doc(hidden)]
    pub fn read_records(
        &self,
        bytes: &impl DevicePtr<u8>,
        ty: &Type,
        records: &mut [u8],
    ) -> Result<()> {
        self.fetch(
            bytes,
            HostTarget::bytes(&*Element::by_rules(HostType::described(ty)?)?, records)?,
            0,
        )
    }

    pub(super) fn element<T: ClStruct>(&self) -> Result<Arc<Element>> {
        if let Some(known) = lock(&self.elements).get(&TypeId::of::<T>()) {
            return Ok(known.clone());
        }
        let element = Element::by_rules(HostType::of::<T>()?)?;
        T::BLUEPRINT.check_own_bytes(element.layout())?;
        Ok(lock(&self.elements).entry(TypeId::of::<T>()).or_insert(element).clone())
    }

    /// Errors count the records from `first`.
    pub(super) fn send(
        &self,
        bytes: &mut impl DevicePtrMut<u8>,
        source: HostSource<Element>,
        first: usize,
    ) -> Result<()> {
        let size = self.record_size_in(bytes, source.element(), source.count())?;
        let (start, _ends_the_use) = bytes.device_ptr_mut(&self.stream);
        let Some(conversion) = self.conversion(source.element(), start, source.count())? else {
            // SAFETY: the memory is borrowed, and has room for the records.
            let mut link = unsafe { Dense::new(&self.stream, start, size) };
            return transfer::send(&self.staging, source, first, &mut link);
        };
        let room = &mut *lock(&self.room);
        // SAFETY: the same, and the conversion suits them.
        let mut link = unsafe { Converting::new(&self.stream, start, conversion, room) };
        transfer::send(&self.staging, source, first, &mut link)
    }

    pub(super) fn fetch(
        &self,
        bytes: &impl DevicePtr<u8>,
        target: HostTarget<Element>,
        first: usize,
    ) -> Result<()> {
        let size = self.record_size_in(bytes, target.element(), target.count())?;
        let (start, _ends_the_use) = bytes.device_ptr(&self.stream);
        let Some(conversion) = self.conversion(target.element(), start, target.count())? else {
            // SAFETY: the memory is borrowed, and holds the records.
            let mut link = unsafe { Dense::new(&self.stream, start, size) };
            return transfer::fetch(&self.staging, target, first, &mut link);
        };
        let room = &mut *lock(&self.room);
        // SAFETY: the same, and the conversion suits them.
        let mut link = unsafe { Converting::new(&self.stream, start, conversion, room) };
        transfer::fetch(&self.staging, target, first, &mut link)
    }

    /// Records that have one take no user's code, so they may be moved under a lock.
    fn conversion<'e>(
        &self,
        element: &'e Element,
        start: CUdeviceptr,
        count: usize,
    ) -> Result<Option<&'e Conversion>> {
        if Conversion::suits(&element.codec, start, count, &self.staging.options) {
            element.conversion(&self.stream)
        } else {
            Ok(None)
        }
    }

    /// Fails unless `bytes` are this context's, and just `count` records.
    fn record_size_in(
        &self,
        bytes: &impl cudarc::driver::DeviceSlice<u8>,
        element: &Element,
        count: usize,
    ) -> Result<usize> {
        if bytes.stream().context() != self.stream.context() {
            return Err(error!(Argument, "the memory belongs to another context than the stream")
                .help("make a `Cuda` for a stream of its own context"));
        }
        let (layout, size) = (element.layout(), element.size());
        if count.checked_mul(size) != Some(bytes.len()) {
            return Err(error!(Shape, "{} bytes are not {count} of `{layout}`, which has {size} in CUDA", bytes.len())
                .help("declare the variable with the type of `cuda::declaration`, or pass a slice of the memory"));
        }
        Ok(size)
    }
}

impl fmt::Debug for Cuda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cuda(GPU {})", self.stream.context().ordinal())
    }
}

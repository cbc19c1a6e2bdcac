//! Device memory that holds records, apart from their Rust type.

use std::any::TypeId;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use opencl3::types::cl_mem;

use super::Device;
use super::driver::{Memory, lock};
use super::transfer::{DeviceConversion, Span};
use crate::copy::{Codec, same_places};
use crate::error::{Result, error};
use crate::host::{ClStruct, HostType};
use crate::layout::Layout;
use crate::types::Type;

/// A host type, bound to a layout that was measured.
pub(super) struct Element {
    pub codec: Codec,
    pub conversion: OnceLock<Option<DeviceConversion>>,
    /// For a complex number, the offset and element of `re` and `im`. They are made here so that
    /// taking a view of one cannot fail.
    #[cfg_attr(not(all(feature = "ndarray", feature = "num-complex")), expect(dead_code))]
    pub parts: Vec<(usize, Arc<Element>)>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum ElementKey {
    Rust(TypeId),
    Described(Type),
}

impl Element {
    pub fn new(host: HostType, measured: Layout) -> Result<Arc<Self>> {
        let codec = Codec::new(host, measured)?;
        let mut parts = Vec::new();
        if let Some(number) = codec.host.ty.as_complex() {
            for ours in codec.host.layout.members() {
                let (offset, theirs) = codec.device.find(ours.label())?;
                parts.push((
                    offset,
                    Self::new(
                        HostType { ty: number.into(), layout: ours.layout.clone(), ..codec.host },
                        theirs,
                    )?,
                ));
            }
        }
        Ok(Arc::new(Self { codec, conversion: OnceLock::new(), parts }))
    }

    pub fn layout(&self) -> &Layout {
        &self.codec.device
    }

    /// The bytes of one record on the device.
    pub fn size(&self) -> usize {
        self.layout().size()
    }
}

impl Device {
    pub(super) fn element<T: ClStruct>(&self) -> Result<Arc<Element>> {
        self.cached_element(ElementKey::Rust(TypeId::of::<T>()), HostType::of::<T>)
    }

    pub(super) fn described_element(&self, ty: &Type) -> Result<Arc<Element>> {
        self.cached_element(ElementKey::Described(ty.clone()), || HostType::described(ty))
    }

    fn cached_element(
        &self,
        key: ElementKey,
        host: impl FnOnce() -> Result<HostType>,
    ) -> Result<Arc<Element>> {
        let key = (self.build_options.clone(), key);
        if let Some(element) = lock(&self.shared.elements).get(&key) {
            return Ok(element.clone());
        }
        let host = host()?;
        let measured = self.measure_one(&host.ty)?;
        let element = Element::new(host, measured)?;
        Ok(lock(&self.shared.elements).entry(key).or_insert(element).clone())
    }
}

/// `len` records in one allocation. Clones share it.
#[derive(Clone)]
pub(super) struct Storage {
    pub device: Device,
    pub element: Arc<Element>,
    pub len: usize,
    /// `None` when there are no records: OpenCL has no empty buffers.
    pub memory: Option<Arc<Memory>>,
}

impl Storage {
    /// The contents are undefined, and must all be written before a user can read them.
    pub fn allocate(device: &Device, element: Arc<Element>, len: usize) -> Result<Self> {
        let limit = device.info().max_allocation;
        let bytes = len.checked_mul(element.size()).filter(|bytes| *bytes <= limit).ok_or_else(|| {
            error!(Unsupported, "{len} records of {} bytes pass the device's limit of {limit} bytes for one buffer", element.size())
                .help("split the data over several buffers")
        })?;
        let memory =
            (bytes > 0).then(|| device.context().memory(bytes, false).map(Arc::new)).transpose()?;
        Ok(Self { device: device.clone(), element, len, memory })
    }

    pub fn zeroed(device: &Device, element: Arc<Element>, len: usize) -> Result<Self> {
        let storage = Self::allocate(device, element, len)?;
        storage.memory.iter().try_for_each(|memory| {
            device.queue().zero(memory, len * storage.element.size())?.wait()
        })?;
        Ok(storage)
    }

    pub fn cl_mem(&self) -> cl_mem {
        self.memory.as_ref().map_or(std::ptr::null_mut(), |memory| memory.raw())
    }

    /// Where `count` records from `start` are, or `None` if that is nowhere.
    pub fn span(&self, start: usize, count: usize) -> Result<Option<Span<'_>>> {
        if start.checked_add(count).is_none_or(|end| end > self.len) {
            return Err(error!(
                Shape,
                "{count} records from number {start} do not fit in a buffer of {}", self.len
            )
            .help("check the range"));
        }
        Ok(self.memory.as_deref().filter(|_| count > 0).map(|memory| Span {
            memory,
            at: start * self.element.size(),
            count,
            first: start,
        }))
    }

    /// # Safety
    ///
    /// `src` must be readable for `count` host records of the element.
    pub unsafe fn write(&self, start: usize, src: *const u8, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.span(start, count)?
            .map_or(Ok(()), |span| unsafe { self.device.send(&self.element, src, span) })
    }

    /// # Safety
    ///
    /// `dst` must be writable for `count` host records of the element, and nothing may write to
    /// those records meanwhile. A borrowed `Buffer` sees to that, as writing takes `&mut`.
    pub unsafe fn read(&self, start: usize, dst: *mut u8, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.span(start, count)?
            .map_or(Ok(()), |span| unsafe { self.device.fetch(&self.element, span, dst) })
    }

    /// Repeats the first record of `range` over the rest of it, by copies that double. OpenCL's
    /// own fill takes only patterns whose size is a small power of two.
    pub fn spread(&self, range: Range<usize>) -> Result<()> {
        let Some(span) = self.span(range.start, range.len())? else { return Ok(()) };
        let (size, mut done) = (self.element.size(), 1);
        while done < span.count {
            let count = done.min(span.count - done);
            self.device.queue().copy(
                (span.memory, span.at),
                (span.memory, span.at + done * size),
                count * size,
            )?;
            done += count;
        }
        self.device.queue().finish()
    }

    /// The ranges must not overlap.
    pub fn copy_from(&self, start: usize, source: &Self, range: Range<usize>) -> Result<()> {
        self.device.check_owns(&source.device)?;
        let (ours, theirs) = (self.element.layout(), source.element.layout());
        if !same_places(ours, theirs) {
            return Err(error!(
                Conversion,
                "`{theirs}` and `{ours}` lie differently in these two buffers"
            )
            .help(
                "make both from one type under the same build options, or copy through the host",
            ));
        }
        let (Some(from), Some(to)) =
            (source.span(range.start, range.len())?, self.span(start, range.len())?)
        else {
            return Ok(());
        };
        self.device
            .queue()
            .copy((from.memory, from.at), (to.memory, to.at), to.count * ours.size())?
            .wait()
    }
}

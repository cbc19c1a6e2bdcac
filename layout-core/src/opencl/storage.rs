//! Device memory that holds records, apart from their Rust type.

use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;

use opencl3::types::cl_mem;

use super::driver::{Access, Allocation, Operation, Use};
use super::element::{Element, ElementKey};
use super::handle::Device;
use super::transfer::{HostSource, HostTarget, Span};
use crate::error::{Result, error};
use crate::lock::lock;
use crate::model::layout::{Layout, Shape};
use crate::model::types::{Kind, Type};
use crate::rust::{ClStruct, HostType};
use crate::transfer::copy::{Codec, same_places, whole_records};

impl Device {
    /// The one way for a Rust type to reach the device.
    pub(super) fn element<T: ClStruct>(&self) -> Result<Arc<Element>> {
        let element = self.measured_element::<T>()?;
        T::BLUEPRINT.check_own_bytes(element.layout())?;

        let Codec { host, up, .. } = &element.codec;
        let is_moved = host.packer.is_none() && !up.keeps_places();
        if is_moved && !T::BLUEPRINT.says_convert && self.has_verified(host.layout.dimensions().0) {
            T::BLUEPRINT.check_same_bytes(element.layout(), "has passed `verify_layouts`")?;
        }
        Ok(element)
    }

    /// Whether a kernel was found to read these bytes as they are.
    pub(super) fn has_verified(&self, host: &Layout) -> bool {
        let Shape::Record(name, ..) = host.shape() else { return false };

        lock(&self.context.verified_as_they_are).iter().any(|verified| {
            matches!(verified.shape(), Shape::Record(other, ..) if other == name)
                && same_places(verified, host)
        })
    }

    pub(super) fn measured_element<T: ClStruct>(&self) -> Result<Arc<Element>> {
        self.cached(ElementKey::Rust(TypeId::of::<T>()), || {
            let host = HostType::of::<T>()?;
            match *host.ty.kind() {
                // The specification fixes a number's size, so it needs no probe.
                Kind::Number(number) if !number.scalar().is_pointer_sized() => {
                    let layout = Layout::new(
                        Shape::Number(number.with_order(self.info().byte_order)),
                        number.size(),
                        number.size(),
                    )?;
                    Element::new(host, layout)
                }
                _ => {
                    self.measure_with_enrolled(&host.ty)?;
                    self.measured(host)
                }
            }
        })
    }

    pub(super) fn described_element(&self, ty: &Type) -> Result<Arc<Element>> {
        self.cached(ElementKey::Described(ty.clone()), || self.measured(HostType::described(ty)?))
    }

    fn measured(&self, host: HostType) -> Result<Arc<Element>> {
        let layout = self.measure_one(&host.ty)?;
        Element::new(host, layout)
    }

    pub(super) fn cached(
        &self,
        key: ElementKey,
        make: impl FnOnce() -> Result<Arc<Element>>,
    ) -> Result<Arc<Element>> {
        let is_rust_type = matches!(key, ElementKey::Rust(_));
        let key = (self.build_options.clone(), key);
        if !is_rust_type {
            if let Some(element) = lock(&self.context.run_time_elements).get(&key) {
                return Ok(element.clone());
            }
            let element = make()?;
            lock(&self.context.run_time_elements).extend([(key, element.clone())]);
            return Ok(element);
        }
        if let Some(element) = lock(&self.context.elements).get(&key) {
            return Ok(element.clone());
        }
        let element = make()?;
        Ok(lock(&self.context.elements).entry(key).or_insert(element).clone())
    }
}

/// `len` records in one allocation. Clones share it.
#[derive(Clone)]
pub(super) struct Storage {
    pub device: Device,
    pub element: Arc<Element>,
    pub len: usize,
    /// `None` when there is room for no record: OpenCL has no empty buffers.
    pub memory: Option<Arc<Allocation>>,
}

impl Storage {
    /// The contents are undefined, and must all be written before a user can read them.
    pub fn allocate(device: &Device, element: Arc<Element>, len: usize) -> Result<Self> {
        let limit = device.info().max_allocation;
        let size = element.size();
        let Some(bytes) = len.checked_mul(size).filter(|bytes| *bytes <= limit) else {
            return Err(error!(
                Unsupported,
                "{len} records of {size} bytes pass the device's limit of {limit} bytes for one buffer"
            )
            .help("split the data over several buffers"));
        };
        let memory = (bytes > 0).then(|| device.context.allocate(bytes)).transpose()?;
        Ok(Self { device: device.clone(), element, len, memory: memory.map(Arc::new) })
    }

    pub fn zeroed(device: &Device, element: Arc<Element>, len: usize) -> Result<Self> {
        let storage = Self::allocate(device, element, len)?;
        if let Some(memory) = &storage.memory {
            device
                .queue
                .run([], |operation| device.context.helpers.zero(operation, memory.whole()))?;
        }
        Ok(storage)
    }

    /// Records in a user's own memory.
    pub fn within(device: &Device, element: Arc<Element>, memory: Allocation) -> Result<Self> {
        let len = whole_records(memory.len(), element.layout()).map_err(|error| {
            error.help("give the buffer a multiple of the size that `measure` gives")
        })?;
        Ok(Self { device: device.clone(), element, len, memory: Some(Arc::new(memory)) })
    }

    pub fn capacity(&self) -> usize {
        self.memory.as_ref().map_or(0, |memory| memory.len() / self.element.size())
    }

    /// The storage for `len` records, with room for `capacity`. It has this memory if that is enough.
    pub fn with_room(&self, len: usize, capacity: usize) -> Result<Self> {
        let own = self.capacity();
        if capacity <= own {
            return Ok(Self { len, ..self.clone() });
        }
        // Room to spare makes steady growth cheap, but must not be why it fails.
        let allocate = |len| Self::allocate(&self.device, self.element.clone(), len);
        let roomy = capacity.max(own + own / 2);
        let moved = allocate(roomy)
            .or_else(|error| if roomy > capacity { allocate(capacity) } else { Err(error) })?;
        Ok(Self { len, ..moved })
    }

    /// What gives `new`, which is from [`with_room`](Self::with_room), the first of these records and
    /// then zeros. `None` if it has them already.
    pub fn move_to<'a>(&'a self, new: &'a Self) -> Result<Option<Resize<'a>>> {
        let kept = self.len.min(new.len);
        let copy =
            if self.capacity() == new.capacity() { None } else { new.copy_from(0, self, 0..kept)? };
        let added = new.span(kept, new.len - kept)?;
        let mut uses = Vec::from_iter(new.writing(new.len - kept));
        uses.extend(copy.iter().filter_map(|_| self.reading()));
        Ok((copy.is_some() || added.is_some()).then_some(Resize {
            device: &self.device,
            copy,
            added,
            uses,
        }))
    }

    pub fn cl_mem(&self) -> cl_mem {
        self.memory
            .as_ref()
            .filter(|_| self.len > 0)
            .map_or(std::ptr::null_mut(), |memory| memory.raw())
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
        let Some(memory) = self.memory.as_deref().filter(|_| count > 0) else { return Ok(None) };
        let record_size = self.element.size();
        let region = memory.region(start * record_size, count * record_size)?;
        Ok(Some(Span { region, record_size, first: start }))
    }

    pub fn reading(&self) -> Option<Use<'_>> {
        Some((self.memory.as_deref()?, Access::Read))
    }

    /// The use of an operation that writes `count` whole records.
    pub fn writing(&self, count: usize) -> Option<Use<'_>> {
        let access = if count == self.len { Access::Overwrite } else { Access::Update };
        Some((self.memory.as_deref()?, access))
    }

    pub fn write(&self, start: usize, source: HostSource) -> Result<()> {
        let Some(span) = self.span(start, source.count())? else { return Ok(()) };
        let device = &self.device;
        device.staging.converting_before(source, start, |source| {
            let uses = self.writing(span.count());
            device.queue.run(uses, |operation| device.send(operation, source, span))
        })
    }

    pub fn read(&self, start: usize, target: HostTarget) -> Result<()> {
        let Some(span) = self.span(start, target.count())? else { return Ok(()) };
        let device = &self.device;
        device.staging.converting_after(target, start, |target| {
            device.queue.run(self.reading(), |operation| device.fetch(operation, span, target))
        })
    }

    /// Repeats the one record of `source` over `range`.
    pub fn fill(&self, range: Range<usize>, source: HostSource) -> Result<()> {
        let Some(span) = self.span(range.start, range.len())? else { return Ok(()) };
        let fill = |operation: &mut Operation, source: HostSource| {
            self.device.send(operation, source, Span { region: span.part(&(0..1))?, ..span })?;
            repeat_first(operation, span)
        };
        self.device.staging.converting_before(source, range.start, |source| {
            self.device.queue.run(self.writing(range.len()), |operation| fill(operation, source))
        })
    }

    /// The copy of `range` of `source` to the records from `start`, if there is anything to copy.
    pub fn copy_from<'a>(
        &'a self,
        start: usize,
        source: &'a Self,
        range: Range<usize>,
    ) -> Result<Option<DeviceCopy<'a>>> {
        self.device.check_owns(&source.device)?;
        let ours = self.element.layout();
        let theirs = source.element.layout();
        if !same_places(ours, theirs) {
            return Err(error!(
                Conversion,
                "the members of `{theirs}` and `{ours}` have different offsets in these two buffers"
            )
            .help(
                "make both from one type under the same build options, or copy through the host",
            ));
        }
        let from = source.span(range.start, range.len())?;
        let to = self.span(start, range.len())?;
        let uses = source.reading().into_iter().chain(self.writing(range.len())).collect();
        Ok(from.zip(to).map(|(from, to)| DeviceCopy { from, to, uses }))
    }
}

/// Copies the first record over the others, by copies that double. OpenCL's own fill takes only
/// patterns whose size is a small power of two.
pub(super) fn repeat_first(operation: &mut Operation, span: Span) -> Result<()> {
    let mut done = 1;
    while done < span.count() {
        let count = done.min(span.count() - done);
        operation.copy(span.part(&(0..count))?, span.part(&(done..done + count))?)?;
        done += count;
    }
    Ok(())
}

/// The device's part in a change of a buffer's length or capacity.
pub(super) struct Resize<'a> {
    device: &'a Device,
    copy: Option<DeviceCopy<'a>>,
    added: Option<Span<'a>>,
    pub uses: Vec<Use<'a>>,
}

impl Resize<'_> {
    pub fn enqueue(&self, operation: &mut Operation) -> Result<()> {
        self.copy.iter().try_for_each(|copy| copy.enqueue(operation))?;
        self.added.map_or(Ok(()), |added| self.device.context.helpers.zero(operation, added.region))
    }
}

/// A copy between buffers that was checked, and can be queued.
pub(super) struct DeviceCopy<'a> {
    from: Span<'a>,
    to: Span<'a>,
    pub uses: Vec<Use<'a>>,
}

impl DeviceCopy<'_> {
    pub fn enqueue(&self, operation: &mut Operation) -> Result<()> {
        operation.copy(self.from.region, self.to.region)
    }
}

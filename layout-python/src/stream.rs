//! Transfers that do not block. The package's Python files hand their events to pyopencl.

use std::sync::Mutex;

use cl_layout::Event;
use cl_layout::internal::StridedRead;
use numpy::PyUntypedArray;
use pyo3::prelude::*;

use crate::errors::Result;
use crate::transfer::{DeviceSide, HostSide};
use crate::types::Type;

#[pyclass(frozen, module = "cl_layout._native")]
pub struct Stream {
    stream: cl_layout::Stream,
    /// The same for `drop`, to be the last one.
    _last: Detached<cl_layout::Stream>,
}

/// Work that was started, and whose `handles` stay valid while this lives.
#[pyclass(frozen, module = "cl_layout._native")]
pub struct Started {
    events: Vec<Event>,
    download: Mutex<Download>,
    _stream: Py<Stream>,
}

struct Download {
    pending: Option<StridedRead>,
    outcome: cl_layout::Result<()>,
}

/// Dropping the value may wait for the device, so other Python threads run meanwhile.
struct Detached<T: Send>(Option<T>);

impl<T: Send> Drop for Detached<T> {
    fn drop(&mut self) {
        let value = self.0.take();
        Python::try_attach(|py| py.detach(|| drop(value)));
    }
}

impl From<cl_layout::Stream> for Stream {
    fn from(stream: cl_layout::Stream) -> Self {
        Self { _last: Detached(Some(stream.clone())), stream }
    }
}

#[pymethods]
impl Stream {
    /// Takes the `int_ptr`s of events that the caller keeps alive.
    fn wait_for(&self, py: Python, events: Vec<usize>) -> Result<()> {
        Ok(py.detach(|| {
            let events = events.into_iter().map(std::ptr::with_exposed_provenance_mut);
            // SAFETY: the caller keeps them alive.
            unsafe { self.stream.wait_for_all(&Vec::from_iter(events)) }
        })?)
    }

    /// Takes the `int_ptr` of a buffer that the caller keeps alive.
    fn zero(this: Bound<Self>, memory: usize) -> Result<Started> {
        let stream = &this.get().stream;
        let event = this.py().detach(|| {
            let memory = std::ptr::with_exposed_provenance_mut(memory);
            // SAFETY: the caller keeps it alive, and orders its uses by events.
            stream.zero(&mut unsafe { stream.device().wrap_buffer::<u8>(memory) }?)
        })?;
        Ok(Started::new(this, vec![event], None))
    }

    /// As `Device.write`.
    fn write(
        this: Bound<Self>,
        target: DeviceSide,
        host: &Bound<PyUntypedArray>,
        ty: &Type,
        is_new: bool,
    ) -> Result<Started> {
        let (stream, side, owner) =
            (&this.get().stream, HostSide::of(host, ty), host.clone().unbind());
        // SAFETY: the user leaves the array alone until the events have ended, as with pyopencl's own.
        let events = this.py().detach(|| unsafe {
            stream.write_strided(&side.shape, target.parts(), side.owned_by(owner), is_new)
        })?;
        Ok(Started::new(this, events, None))
    }

    /// As `Device.read`.
    fn read(
        this: Bound<Self>,
        source: DeviceSide,
        host: &Bound<PyUntypedArray>,
        ty: &Type,
        is_new: bool,
    ) -> Result<Started> {
        let (stream, side, owner) =
            (&this.get().stream, HostSide::of(host, ty), host.clone().unbind());
        // SAFETY: the user leaves the array alone until `wait` has returned.
        let read = this.py().detach(|| unsafe {
            stream.read_strided(&side.shape, source.parts(), side.owned_by(owner), is_new)
        })?;
        Ok(Started::new(this, read.iter().map(StridedRead::event).collect(), read))
    }
}

impl Started {
    fn new(stream: Bound<Stream>, events: Vec<Event>, pending: Option<StridedRead>) -> Self {
        Self {
            events,
            download: Mutex::new(Download { pending, outcome: Ok(()) }),
            _stream: stream.unbind(),
        }
    }
}

#[pymethods]
impl Started {
    /// The `int_ptr`s of its events. The last one ends after the others.
    fn handles(&self) -> Vec<usize> {
        self.events.iter().flat_map(Event::cl_events).map(|raw| raw.expose_provenance()).collect()
    }

    fn is_done(&self) -> bool {
        self.events.iter().all(Event::is_done)
    }

    /// Any thread may call this, and any number of times.
    fn wait(&self, py: Python) -> Result<()> {
        Ok(py.detach(|| {
            let mut download =
                self.download.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            if let Some(pending) = download.pending.take() {
                download.outcome = pending.wait();
            }
            download.outcome.clone().and_then(|()| self.events.iter().try_for_each(Event::wait))
        })?)
    }
}

//! Transfers that do not block. The package's Python files hand their events to pyopencl.

use std::sync::Mutex;

use cl_layout::Event;
use cl_layout::internal::StridedRead;
use pyo3::prelude::*;

use super::{DeviceSide, Planned, Way, plan};
use crate::errors::{Failure, Result};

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

    /// As `Device.write`.
    fn write<'py>(
        this: Bound<'py, Self>,
        memory: usize,
        target: DeviceSide<'py>,
        host: &Bound<'py, PyAny>,
        casting: &Bound<PyAny>,
        is_new: bool,
    ) -> PyResult<Started> {
        let stream = &this.get().stream;
        let Planned { host, device, kept, .. } = plan(Way::Up, host, target, casting, is_new)?;

        // SAFETY: the user leaves the arrays alone until the events have ended, as with pyopencl's own.
        let events = this.py().detach(|| unsafe {
            device.in_buffer(stream.device(), memory).start_write(stream, host, Box::new(kept))
        });
        Ok(Started::new(this, events.map_err(Failure::from)?, None))
    }

    /// As `Device.read`.
    fn read<'py>(
        this: Bound<'py, Self>,
        memory: usize,
        source: DeviceSide<'py>,
        host: &Bound<'py, PyAny>,
        casting: &Bound<PyAny>,
        is_new: bool,
    ) -> PyResult<(Started, Vec<Bound<'py, PyAny>>)> {
        let stream = &this.get().stream;
        let Planned { host, device, kept, casts } =
            plan(Way::down_from(stream.device()), host, source, casting, is_new)?;

        // SAFETY: the user leaves the arrays alone until `wait` has returned.
        let read = this.py().detach(|| unsafe {
            device.in_buffer(stream.device(), memory).start_read(stream, host, Box::new(kept))
        });
        let read = read.map_err(Failure::from)?;
        Ok((Started::new(this, read.iter().map(StridedRead::event).collect(), read), casts))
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

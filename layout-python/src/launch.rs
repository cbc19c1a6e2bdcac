//! A launch on OpenCL. Its arguments are checked and set here, and pyopencl queues it.

use cl_layout::Layout;
use cl_layout::internal::Foreign;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple, PyType};

use crate::errors::Failure;
use crate::events::{events_in, replace_awaited};
use crate::kernel::{Kernel, handle};
use crate::shortcuts::{Backend, Bytes, KnownArrays, Shortcuts, is_of};
use crate::types::Type;

#[pyclass(frozen, module = "cl_layout._native")]
pub struct Launcher {
    kernel: Py<Kernel>,
    /// pyopencl's object for the same `cl_kernel`.
    plain: Py<PyAny>,
    shortcuts: Py<Shortcuts>,
    convert: Py<PyAny>,
}

/// What `_arguments.py` makes of an argument that is no value. Each comes with pyopencl's object.
#[pyclass(eq, from_py_object, module = "cl_layout._native")]
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Memory,
    /// It may overlap other arguments.
    UncheckedMemory,
    /// With the pointer, and the buffer that stands for it in the checks.
    Shared,
    Sampler,
    Local,
}

/// It holds the object of its handle, as Python may run before the launch.
enum Argument {
    Value(Layout, Bytes),
    Memory { raw: usize, is_checked: bool, _owner: Py<PyAny> },
    Shared { raw: usize, pointer: Py<PyAny>, _owner: Py<PyAny> },
    Sampler { raw: usize, _owner: Py<PyAny> },
    Local(usize),
    Null,
}

#[pymethods]
impl Launcher {
    #[new]
    fn new(
        kernel: Py<Kernel>,
        plain: Py<PyAny>,
        shortcuts: Py<Shortcuts>,
        convert: Py<PyAny>,
    ) -> Self {
        Self { kernel, plain, shortcuts, convert }
    }

    /// Sets the parameters from `first` on, for a launch by pyopencl alone.
    fn set_arguments(&self, first: usize, arguments: &Bound<PyTuple>) -> PyResult<()> {
        let py = arguments.py();
        let arguments = self.take(first, arguments, &PyList::empty(py))?;

        let mut kernel = self.kernel.get().lock(py);
        self.set(py, &mut kernel, first, &arguments)?;
        if kernel.has_all_arguments() {
            kernel.check_foreign_launch().map_err(Failure::from)?;
        }
        Ok(())
    }

    /// `ordered_queue` is the handle of `queue` if that is in order. The caller must give every
    /// argument, so that none is left from an earlier launch.
    #[expect(clippy::too_many_arguments, reason = "they are pyopencl's")]
    fn launch<'py>(
        &self,
        queue: &Bound<'py, PyAny>,
        ordered_queue: Option<usize>,
        global_size: &Bound<'py, PyAny>,
        local_size: &Bound<'py, PyAny>,
        arguments: &Bound<'py, PyTuple>,
        global_offset: &Bound<'py, PyAny>,
        wait_for: Option<Bound<'py, PyAny>>,
        g_times_l: &Bound<'py, PyAny>,
        allow_empty: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = queue.py();
        let pyopencl = PyOpenCl::get(py)?;
        let lists = PyList::empty(py);
        let arguments = self.take(0, arguments, &lists)?;
        // An iterator may run any code, which the lock should not wait for.
        let wait_for =
            wait_for.map(|events| py.get_type::<PyList>().call1((events,))).transpose()?;

        let mut kernel = self.kernel.get().lock(py);
        self.set(py, &mut kernel, 0, &arguments)?;
        kernel.check_foreign_launch().map_err(Failure::from)?;

        let awaited = events_in(&lists, wait_for)?;
        let wait_list = pyopencl.wait_list(&kernel, &awaited, ordered_queue)?;
        let event = pyopencl.enqueue.bind(py).call1((
            queue,
            &self.plain,
            global_size,
            local_size,
            global_offset,
            wait_list,
            g_times_l,
            allow_empty,
        ))?;

        replace_awaited(&lists, &awaited, &event)?;
        Ok(event)
    }
}

impl Launcher {
    /// `lists` gets the `events` of each array.
    fn take(
        &self,
        first: usize,
        arguments: &Bound<PyTuple>,
        lists: &Bound<PyList>,
    ) -> PyResult<Vec<Argument>> {
        let pyopencl = PyOpenCl::get(arguments.py())?;
        self.shortcuts.get().take_all(pyopencl, first, arguments, &self.convert, lists)
    }

    fn set(
        &self,
        py: Python,
        kernel: &mut cl_layout::Kernel,
        first: usize,
        arguments: &[Argument],
    ) -> PyResult<()> {
        for (position, argument) in arguments.iter().enumerate() {
            let index = first.saturating_add(position);
            // SAFETY: the argument holds the object of its handle.
            unsafe { kernel.set_foreign(index, argument.foreign()) }.map_err(Failure::from)?;

            // A buffer over a part of an allocation may be a copy.
            if let Argument::Shared { pointer, .. } = argument {
                self.plain.call_method1(py, intern!(py, "set_arg"), (index, pointer))?;
            }
        }
        Ok(())
    }
}

impl Argument {
    /// `owner` must be one of pyopencl's memory objects.
    fn memory(owner: Bound<PyAny>, is_checked: bool) -> PyResult<Self> {
        Ok(Self::Memory { raw: int_ptr(&owner)?, is_checked, _owner: owner.unbind() })
    }

    fn local(memory: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self::Local(memory.getattr(intern!(memory.py(), "size"))?.extract()?))
    }

    fn foreign(&self) -> Foreign<'_> {
        match self {
            Self::Value(layout, bytes) => Foreign::Value(layout, bytes.as_ref()),
            Self::Memory { raw, is_checked: true, .. } => Foreign::Memory(handle(*raw)),
            Self::Memory { raw, .. } | Self::Shared { raw, .. } => {
                Foreign::UncheckedMemory(handle(*raw))
            }
            Self::Sampler { raw, .. } => Foreign::Sampler(handle(*raw)),
            Self::Local(bytes) => Foreign::Local(*bytes),
            Self::Null => Foreign::Null,
        }
    }
}

fn int_ptr(object: &Bound<PyAny>) -> PyResult<usize> {
    // pyopencl gives it as a signed number.
    Ok(object.getattr(intern!(object.py(), "int_ptr"))?.extract::<isize>()?.cast_unsigned())
}

/// What a launch uses of that package.
struct PyOpenCl {
    enqueue: Py<PyAny>,
    event: Py<PyType>,
    buffer: Py<PyType>,
    pooled_buffer: Py<PyType>,
    local_memory: Py<PyType>,
    /// Python's own makes no exception for an attribute that is missing.
    getattr: Py<PyAny>,
}

impl PyOpenCl {
    fn get(py: Python) -> PyResult<&'static Self> {
        static FOUND: PyOnceLock<PyOpenCl> = PyOnceLock::new();

        FOUND.get_or_try_init(py, || {
            let module = py.import("pyopencl._cl")?;
            let class = |name| PyResult::Ok(module.getattr(name)?.cast_into::<PyType>()?.unbind());

            Ok(Self {
                enqueue: module.getattr("enqueue_nd_range_kernel")?.unbind(),
                event: class("Event")?,
                buffer: class("Buffer")?,
                pooled_buffer: class("PooledBuffer")?,
                local_memory: class("LocalMemory")?,
                getattr: py.import("builtins")?.getattr("getattr")?.unbind(),
            })
        })
    }

    fn is_buffer(&self, object: &Bound<PyAny>) -> bool {
        is_of(object, &self.buffer) || is_of(object, &self.pooled_buffer)
    }

    /// Those of `events` that the queue's own order does not cover. Their queues are flushed.
    fn wait_list<'a, 'py>(
        &self,
        kernel: &cl_layout::Kernel,
        events: &'a [Bound<'py, PyAny>],
        ordered_queue: Option<usize>,
    ) -> PyResult<Option<Vec<&'a Bound<'py, PyAny>>>> {
        let mut list = Vec::new();

        for event in events {
            // pyopencl refuses what is no event.
            let is_event = is_of(event, &self.event)
                || event.get_type().is_subclass(self.event.bind(event.py()))?;

            if is_event {
                let (raw, queue) = (handle(int_ptr(event)?), ordered_queue.map(handle));
                // SAFETY: the list holds the event.
                if !unsafe { kernel.prepare_foreign_wait(raw, queue) }.map_err(Failure::from)? {
                    continue;
                }
            }
            list.push(event);
        }
        Ok(if list.is_empty() { None } else { Some(list) })
    }
}

impl Backend for PyOpenCl {
    type Argument = Argument;

    fn value(layout: &Layout, bytes: Bytes) -> Argument {
        Argument::Value(layout.clone(), bytes)
    }

    fn array(&self, array: &Bound<PyAny>, lists: &Bound<PyList>) -> PyResult<Option<Argument>> {
        let py = array.py();
        let buffer = array.getattr(intern!(py, "base_data"))?;
        if !self.is_buffer(&buffer) || array.getattr(intern!(py, "offset"))?.is_truthy()? {
            return Ok(None);
        }

        lists.append(array.getattr(intern!(py, "events"))?)?;
        Argument::memory(buffer, true).map(Some)
    }

    fn other(
        &self,
        argument: &Bound<PyAny>,
        known: Option<&KnownArrays>,
    ) -> PyResult<Option<Argument>> {
        let py = argument.py();

        if argument.is_none() {
            return Ok(Some(Argument::Null));
        }
        if is_of(argument, &self.local_memory) {
            return Argument::local(argument).map(Some);
        }
        if !self.is_buffer(argument) {
            return Ok(None);
        }

        // `_device_arrays.py` sets this attribute. A buffer without it has no type, and passes.
        let name = intern!(py, "_cl_layout_elements");
        let elements = self.getattr.bind(py).call1((argument, name, py.None()))?;
        let fits = match known {
            _ if elements.is_none() => true,
            Some(known) => known.takes_elements(&elements)?,
            None => false,
        };
        if fits { Argument::memory(argument.clone(), true).map(Some) } else { Ok(None) }
    }

    fn converted(converted: &Bound<PyAny>) -> PyResult<Argument> {
        if converted.is_none() {
            return Ok(Argument::Null);
        }

        let (first, second): (Bound<PyAny>, Bound<PyAny>) = converted.extract()?;
        if let Ok(ty) = first.cast::<Type>() {
            let layout = Layout::predicted(&ty.borrow().0).map_err(Failure::from)?;
            return Ok(Argument::Value(layout, Bytes::Many(second.extract()?)));
        }

        match first.extract()? {
            Kind::Memory => Argument::memory(second, true),
            Kind::UncheckedMemory => Argument::memory(second, false),
            Kind::Shared => {
                let (pointer, buffer): (Py<PyAny>, Bound<PyAny>) = second.extract()?;
                Ok(Argument::Shared { raw: int_ptr(&buffer)?, pointer, _owner: buffer.unbind() })
            }
            Kind::Sampler => {
                Ok(Argument::Sampler { raw: int_ptr(&second)?, _owner: second.unbind() })
            }
            Kind::Local => Argument::local(&second),
        }
    }
}

//! A dtype as the key of a cache. The dtype itself is no good: its names can be assigned, and its
//! equality ignores metadata. This is in Rust because every transfer needs it.

use std::ffi::c_int;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::{Arc, LazyLock, Mutex};

use cl_layout::types::MAX_NESTING;
use numpy::npyffi::{NPY_TYPES, PyDataType_NAMES};
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

/// No valid type is this deep, so a fingerprint that stops here is never found in a cache.
const MAX_DEPTH: usize = 8 * MAX_NESTING;

/// The dtypes that were used last, each at the place that its address gives.
static RECENT: [Mutex<Option<Recent>>; 251] = [const { Mutex::new(None) }; 251];

/// Two dtypes share one only if they mean the same to this package.
#[pyclass(eq, frozen, hash, module = "cl_layout._native")]
#[derive(Clone, PartialEq, Eq)]
pub struct Fingerprint {
    digest: u64,
    bytes: Arc<[u8]>,
}

/// A dtype can change only by new names for one of its records, which come in a new tuple.
struct Recent {
    dtype: Py<PyArrayDescr>,
    records: Vec<(Py<PyArrayDescr>, Py<PyAny>)>,
    fingerprint: Fingerprint,
}

#[derive(Default)]
struct Writer<'py> {
    bytes: Vec<u8>,
    records: Vec<Bound<'py, PyArrayDescr>>,
}

impl Hash for Fingerprint {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

#[pyfunction(name = "fingerprint")]
pub fn of(dtype: &Bound<PyArrayDescr>) -> PyResult<Fingerprint> {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

    if let Some(known) = recent(dtype) {
        return Ok(known);
    }

    let mut writer = Writer::default();
    writer.dtype(dtype, 0)?;
    let digest = HASHER.hash_one(&writer.bytes);
    let fingerprint = Fingerprint { digest, bytes: writer.bytes.into() };
    remember(dtype, writer.records, fingerprint.clone());
    Ok(fingerprint)
}

/// `records` are all those within `dtype`, itself included.
pub fn remember(
    dtype: &Bound<PyArrayDescr>,
    records: Vec<Bound<PyArrayDescr>>,
    fingerprint: Fingerprint,
) {
    let with_names = |record: Bound<PyArrayDescr>| {
        // SAFETY: a record holds its names.
        let names = unsafe { Bound::from_borrowed_ptr(record.py(), names_of(&record)) };
        (record.unbind(), names.unbind())
    };
    let records = records.into_iter().map(with_names).collect();

    // Freeing the one before may run any code, so nothing waits for this lock.
    if let Ok(mut place) = place_of(dtype).try_lock() {
        *place = Some(Recent { dtype: dtype.clone().unbind(), records, fingerprint });
    }
}

fn recent(dtype: &Bound<PyArrayDescr>) -> Option<Fingerprint> {
    let place = place_of(dtype).try_lock().ok()?;
    let known = place.as_ref()?;

    let has_its_names =
        |(record, names): &(Py<_>, Py<PyAny>)| names_of(record.bind(dtype.py())) == names.as_ptr();
    (known.dtype.is(dtype) && known.records.iter().all(has_its_names))
        .then(|| known.fingerprint.clone())
}

fn place_of(dtype: &Bound<PyArrayDescr>) -> &'static Mutex<Option<Recent>> {
    &RECENT[dtype.as_ptr().addr() % RECENT.len()]
}

fn names_of(record: &Bound<PyArrayDescr>) -> *mut pyo3::ffi::PyObject {
    // SAFETY: the dtype is alive.
    unsafe { PyDataType_NAMES(record.py(), record.as_dtype_ptr()) }
}

impl<'py> Writer<'py> {
    fn dtype(&mut self, dtype: &Bound<'py, PyArrayDescr>, depth: usize) -> PyResult<()> {
        if depth > MAX_DEPTH {
            return Ok(());
        }
        self.number(dtype.itemsize());
        if dtype.has_subarray() {
            self.bytes.push(b'[');
            self.number(dtype.ndim());
            dtype.shape().into_iter().for_each(|len| self.number(len));
            return self.dtype(&dtype.base(), depth + 1);
        }
        if dtype.has_fields() {
            return self.record(dtype, depth);
        }
        self.bytes.extend_from_slice(&[dtype.kind(), dtype.byteorder()]);
        // Types such as bfloat16 come from other packages, and show as raw bytes.
        if dtype.num() >= NPY_TYPES::NPY_USERDEF as c_int {
            self.number(dtype.num() as usize);
        }
        if matches!(dtype.kind(), b'M' | b'm') {
            self.text(&dtype.getattr(intern!(dtype.py(), "str"))?)?;
        }
        Ok(())
    }

    fn record(&mut self, dtype: &Bound<'py, PyArrayDescr>, depth: usize) -> PyResult<()> {
        let py = dtype.py();
        self.records.push(dtype.clone());

        let metadata = dtype.getattr(intern!(py, "metadata"))?;
        if !metadata.is_none() {
            self.bytes.push(b'#');
            self.text(&metadata.call_method1(intern!(py, "get"), (intern!(py, "cl_layout"),))?)?;
        }
        let fields = dtype.getattr(intern!(py, "fields"))?;
        let names = dtype.getattr(intern!(py, "names"))?.cast_into::<PyTuple>()?;
        self.bytes.push(b'{');
        self.number(names.len());
        for name in names {
            // Its dtype, its offset and perhaps a title.
            let field = fields.get_item(&name)?.cast_into::<PyTuple>()?;
            self.text(&name)?;
            self.number(field.get_item(1)?.extract()?);
            self.number(field.len());
            if field.len() > 2 {
                self.text(&field.get_item(2)?)?;
            }
            self.dtype(field.get_item(0)?.cast()?, depth + 1)?;
        }
        Ok(())
    }

    fn number(&mut self, number: usize) {
        self.bytes.extend_from_slice(&number.to_ne_bytes());
    }

    fn text(&mut self, object: &Bound<PyAny>) -> PyResult<()> {
        self.bytes.push(object.is_instance_of::<PyString>().into());
        let text = object.str()?;
        let text = text.to_string_lossy();
        self.number(text.len());
        self.bytes.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

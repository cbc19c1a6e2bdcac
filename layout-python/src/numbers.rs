//! Python's numbers as a kernel's scalars, without a call into Python. What this does not take,
//! `_values.py` converts or refuses.

use cl_layout::types::Scalar;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyType};

/// The bytes of `number`, at the start, if its value fits. `class` is numpy's for `scalar`.
pub fn bytes_of(number: &Bound<PyAny>, scalar: Scalar, class: &Bound<PyType>) -> Option<[u8; 8]> {
    let is_taken = number.get_type_ptr() == class.as_type_ptr()
        || number.is_exact_instance_of::<PyInt>()
        || if scalar.is_float() {
            number.is_instance_of::<PyFloat>()
        } else {
            is_numpy_integer(number)
        };
    if !is_taken {
        return None;
    }

    Some(match scalar {
        Scalar::Double => number.extract::<f64>().ok()?.to_ne_bytes(),
        Scalar::Float => {
            let wide = number.extract::<f64>().ok()?;
            let narrow = wide as f32;

            // The bits of a NaN would not survive.
            if !narrow.is_finite() || (narrow == 0.0 && wide != 0.0) {
                return None;
            }
            padded(narrow.to_ne_bytes())
        }
        Scalar::Char => padded(number.extract::<i8>().ok()?.to_ne_bytes()),
        Scalar::UChar => padded(number.extract::<u8>().ok()?.to_ne_bytes()),
        Scalar::Short => padded(number.extract::<i16>().ok()?.to_ne_bytes()),
        Scalar::UShort => padded(number.extract::<u16>().ok()?.to_ne_bytes()),
        Scalar::Int => padded(number.extract::<i32>().ok()?.to_ne_bytes()),
        Scalar::UInt => padded(number.extract::<u32>().ok()?.to_ne_bytes()),
        Scalar::Long => number.extract::<i64>().ok()?.to_ne_bytes(),
        Scalar::ULong => number.extract::<u64>().ok()?.to_ne_bytes(),
        _ => return None,
    })
}

fn is_numpy_integer(number: &Bound<PyAny>) -> bool {
    static INTEGER: PyOnceLock<Py<PyType>> = PyOnceLock::new();

    let class = INTEGER.import(number.py(), "numpy", "integer");
    class.and_then(|class| number.is_instance(class)).unwrap_or(false)
}

fn padded<const N: usize>(bytes: [u8; N]) -> [u8; 8] {
    let mut all = [0; 8];
    all[..N].copy_from_slice(&bytes);
    all
}

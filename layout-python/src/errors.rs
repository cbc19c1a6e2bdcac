//! The library's errors as the exceptions of `_errors.py`.

use cl_layout::{Error, ErrorKind};
use pyo3::prelude::*;

use crate::check::outcome;

pub type Result<T> = std::result::Result<T, Failure>;

pub struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

/// An exception of that class of `_errors.py`.
pub fn raised(class: &str, message: impl AsRef<str>, remedy: impl AsRef<str>) -> PyErr {
    Python::attach(|py| {
        let class = py.import("cl_layout._errors")?.getattr(class)?;
        Ok(PyErr::from_value(class.call1((message.as_ref(), remedy.as_ref()))?))
    })
    .unwrap_or_else(|other| other)
}

impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        let class = match error.kind() {
            ErrorKind::Type | ErrorKind::Description | ErrorKind::Conversion => "DtypeError",
            ErrorKind::Name | ErrorKind::Shape | ErrorKind::Argument => "ArgumentError",
            ErrorKind::InvalidValue => "InvalidValueError",
            ErrorKind::Build => "BuildError",
            ErrorKind::Io => "FileError",
            _ => "DeviceError",
        };

        // The library itself has no casts to offer.
        let remedy = match (error.remedy(), error.kind()) {
            (Some(remedy), ErrorKind::Conversion) => {
                Some(format!("{remedy}; to cast numbers, pass `casting=` where a call has it"))
            }
            (remedy, _) => remedy.map(str::to_owned),
        };

        Python::attach(|py| {
            let class = py.import("cl_layout._errors")?.getattr(class)?;
            let exception = class.call1((error.message(), remedy))?;

            exception.setattr("status", error.status())?;
            exception.setattr("record", error.record())?;
            exception.setattr("field", error.field())?;
            if let Some(report) = error.report() {
                let class = py.import("cl_layout._checks")?.getattr("Report")?;
                exception.setattr("report", class.call1(outcome(report))?)?;
            }

            Ok(Self::from_value(exception))
        })
        .unwrap_or_else(|other| other)
    }
}

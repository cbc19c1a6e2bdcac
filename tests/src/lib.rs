//! What the tests and the benchmark share.

pub mod flagged;
pub mod programs;
pub mod random;
pub mod schedules;
pub mod shapes;
pub mod zoo;

use cl_layout::describe::Description;
use cl_layout::opencl3::context::{Context, context};
use cl_layout::{Device, Error, ErrorKind, Report, Type};
use serde_json::json;

/// The root type of a description, called `S` if it has no name.
#[track_caller]
pub fn described(text: &str) -> Type {
    Description::parse(text, "S").unwrap().root().unwrap().clone()
}

/// A description of structs or unions, each of which holds the one before it twice.
pub fn doubling(kind: &str, levels: usize) -> String {
    let level = |n: usize| {
        let inner = n.checked_sub(1).map_or("uchar".to_owned(), |before| format!("T{before}"));
        let fields = ["a", "b"].map(|name| json!({"name": name, "type": inner}));
        json!({"name": format!("T{n}"), "kind": kind, "fields": fields})
    };
    json!({"types": Vec::from_iter((0..levels).map(level))}).to_string()
}

/// As `Device::open`. Some loaders cut `OCL_ICD_FILENAMES` short where it stands, so its first value
/// is kept for the processes that [`programs::Ran`] starts.
pub fn open_device() -> Result<Device, Error> {
    std::sync::LazyLock::force(&programs::DRIVERS);
    Device::open()
}

/// A new opencl3 context on the same device, as a program of its own would have.
pub fn own_context(device: &Device) -> Context {
    let ids = context::get_context_info(device.cl_context(), context::CL_CONTEXT_DEVICES).unwrap();
    let id = Vec::<isize>::from(ids)[0] as *mut std::ffi::c_void;
    Context::from_device(&id.into()).unwrap()
}

/// Asserts that `result` is an error of `kind` whose text has each of `words`.
#[track_caller]
pub fn refused<T>(result: Result<T, Error>, kind: ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("this should have been refused with {words:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    words
        .iter()
        .for_each(|word| assert!(error.to_string().contains(word), "`{word}` is not in: {error}"));
}

/// The report of a check that has run, whether or not it has passed.
#[track_caller]
pub fn report_of(result: Result<Report, Error>) -> Report {
    let report = match &result {
        Ok(report) => report,
        Err(error) => error.report().unwrap_or_else(|| panic!("{error}")),
    };

    assert_eq!(report.is_ok(), result.is_ok(), "{report}");
    report.clone()
}

/// An event of a user's own OpenCL code.
pub struct UserEvent(pub cl_layout::opencl3::event::Event);

impl UserEvent {
    /// One that has not ended.
    pub fn new(device: &cl_layout::Device) -> Self {
        Self(cl_layout::opencl3::event::create_user_event(device.cl_context()).unwrap().into())
    }

    /// Ends it well.
    pub fn complete(&self) {
        self.set_status(0);
    }

    /// Ends it; a negative status is a failure.
    pub fn set_status(&self, status: i32) {
        cl_layout::opencl3::event::set_user_event_status(self.0.get(), status).unwrap();
    }
}

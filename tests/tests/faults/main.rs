//! Tests through `data/test_driver.c`, which passes calls on to PoCL, poses as other devices, and
//! fails on request.

mod dense;
mod failures;
mod flags;
mod limits;
mod pinned;
mod schedules;
mod sizes;
mod start_up;
mod streams;
mod user_code;

use std::ffi::{CString, c_char, c_long};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use cl_layout::opencl3::command_queue::CommandQueue;
use cl_layout::{Device, Result};
use cl_layout_tests::own_context;
use cl_layout_tests::programs::{Folder, Ran, root};
use libloading::Library;

const SETTINGS: [&str; 10] = [
    "discrete",
    "kernel_group",
    "max_allocation",
    "is_old",
    "hides_arguments",
    "lazy",
    "needs_flush",
    "dry",
    "countdown",
    "fails_late",
];

/// The test driver. Its settings are the whole process's, so one test has it at a time.
struct Driver(MutexGuard<'static, Library>);

impl Driver {
    fn posing(settings: &[(&str, i64)]) -> Self {
        static LIBRARY: LazyLock<Mutex<Library>> = LazyLock::new(|| Mutex::new(load()));
        let driver = Self(LIBRARY.lock().unwrap_or_else(PoisonError::into_inner));
        SETTINGS.iter().for_each(|name| driver.set(name, 0));
        // Every test has to pass on a driver that gives no more than the specification does.
        driver.set("stale", 1);
        driver.set("enforces_flags", 1);
        settings.iter().for_each(|(name, value)| driver.set(name, *value));
        driver
    }

    /// An adopted device is asked anew what it is.
    fn open(&self) -> Result<Device> {
        let context = own_context(&Device::select("pocl")?);
        Device::adopt(&CommandQueue::create_default(&context, 0).unwrap())
    }

    fn place(&self, name: &str) -> *mut c_long {
        let name = CString::new(name).unwrap();
        // SAFETY: the driver has this function.
        unsafe {
            let find =
                self.0.get::<extern "C" fn(*const c_char) -> *mut c_long>(b"test_driver_value");
            find.unwrap()(name.as_ptr())
        }
    }

    fn set(&self, name: &str, value: i64) {
        // SAFETY: only this thread calls the driver.
        unsafe { self.place(name).write_volatile(value) }
    }

    fn get(&self, name: &str) -> i64 {
        // SAFETY: as above.
        unsafe { self.place(name).read_volatile() }
    }

    /// What the driver holds for us, and how many events were let go unchecked.
    fn holdings(&self) -> [i64; 4] {
        ["buffers", "events", "mappings", "unchecked_events"].map(|name| self.get(name))
    }
}

fn load() -> Library {
    let folder = Folder::default();
    let script = root().join("scripts/build-test-driver");
    let path = folder.path("test_driver.so");
    Ran::of(&mut folder.command(script, &[path.to_str().unwrap()])).expect(0, &[]);
    // SAFETY: all other tests are waiting for this, and loading runs only the driver's own setup.
    unsafe {
        std::env::set_var("OPENCL_DYLIB_PATH", &path);
        let library = Library::new(&path).unwrap();
        cl_layout::DeviceInfo::all().unwrap();
        library
    }
}

//! Layouts from C, C++, OpenCL C and CUDA files, as clang lays them out for a target.
//!
//! Real headers need a real compiler, so libclang reads them. It is loaded at run time, and no
//! device is needed.
//!
//! ```
//! use cl_layout::clang::{Dialect, LibClang};
//! use cl_layout::{Header, report::TypeReport};
//!
//! let libclang = LibClang::load()?;
//! let text = Header::new("count.h", "struct Count { long n; };");
//! let host = libclang.read(&text, &Dialect::host().target("x86_64-pc-windows-msvc"), &[])?;
//! let kernel = libclang.read(&text, &Dialect::opencl(), &[])?;
//! let report = TypeReport::by_bytes("Count", host.layout("Count")?, kernel.layout("Count")?);
//! assert_eq!(report.findings[1].to_string(), "`Count`: it has size 4 on the host, and size 8 in the kernel");
//! # Ok::<(), cl_layout::Error>(())
//! ```

mod bases;
pub(crate) mod calls;
mod compiler;
pub(crate) mod constants;
pub(crate) mod crossing;
mod cuda;
mod damage;
pub(crate) mod declarations;
mod dialect;
mod entities;
mod expansion;
mod host;
#[allow(unsafe_code)]
mod index;
mod layouts;
mod numbers;
mod offsets;
mod quirks;

pub(crate) mod signatures;
mod strings;
pub(crate) mod survey;
pub(crate) mod system_headers;
mod to_type;
mod unit;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use declarations::{Declarations, Declared};
pub use dialect::Dialect;
pub use host::Host;
use index::Index;
use system_headers::SystemHeaders;

use crate::error::{Result, error};

/// The loaded libclang. Loading is slow, so keep it for as long as there are files to read.
///
/// One thread at a time can have it; another waits in [`load`](Self::load). Its signal handlers
/// are in the process only while it reads a file.
#[derive(Clone)]
pub struct LibClang(Rc<Loaded>);

struct Loaded {
    clang: clang::Clang,
    system_headers: OnceCell<SystemHeaders>,
    indexes_alive: Cell<usize>,
    /// Dropped after `clang`, of which a process may have only one.
    _turn: MutexGuard<'static, ()>,
}

impl LibClang {
    /// Finds libclang in the usual places, or at `LIBCLANG_PATH`.
    pub fn load() -> Result<Self> {
        static TURN: Mutex<()> = Mutex::new(());
        thread_local!(static CURRENT: RefCell<Weak<Loaded>> = const { RefCell::new(Weak::new()) });
        if let Some(loaded) = CURRENT.with_borrow(Weak::upgrade) {
            return Ok(Self(loaded));
        }
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        // The bindings panic on a path that does not end in a name.
        if let Some(path) = std::env::var_os("LIBCLANG_PATH")
            && std::path::Path::new(&path).file_name().is_none()
        {
            return Err(error!(Io, "LIBCLANG_PATH is `{}`, which names no folder", path.display())
                .help("set it to the full path of libclang's folder, or unset it"));
        }
        // The bindings count a failed load as an instance, and then refuse every later one.
        let clang = clang_sys::load().and_then(|()| clang::Clang::new()).map_err(|cause| {
            error!(Io, "reading C needs libclang: {cause}").help(
                "install libclang (Debian and Ubuntu: `sudo apt install libclang-dev`), or set LIBCLANG_PATH to its folder",
            )
        })?;
        let loaded = Rc::new(Loaded {
            clang,
            system_headers: OnceCell::new(),
            indexes_alive: Cell::new(0),
            _turn: turn,
        });
        CURRENT.set(Rc::downgrade(&loaded));
        Ok(Self(loaded))
    }

    fn index(&self) -> Index<'_> {
        Index::new(&self.0.clang, &self.0.indexes_alive)
    }

    fn system_headers(&self) -> &SystemHeaders {
        self.0.system_headers.get_or_init(SystemHeaders::find)
    }
}

impl std::fmt::Debug for LibClang {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&clang::get_version())
    }
}

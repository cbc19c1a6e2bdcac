//! Finding NVRTC and its headers, and calling it. cudarc's own loader knows one version of it,
//! takes no folder, and panics.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use libloading::Library;

use crate::error::{Result, error};
use crate::lock::lock;
use crate::source::{USUAL_TOOLKIT, named_toolkits, nvidias_folders};

pub(super) const INSTALL: &str = "install CUDA's toolkit, or `pip install nvidia-cuda-nvrtc nvidia-cuda-runtime \
    nvidia-cuda-crt` and set CUDA_PATH to its folder `nvidia/cu13`; in Python, `pip install 'cl-layout[cuda]'`";

const NAMES: [&str; 2] = if cfg!(windows) {
    ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"]
} else {
    ["libnvrtc.so.13", "libnvrtc.so.12"]
};
const LIBRARY_FOLDERS: [&str; 5] = ["lib64", "lib", "bin/x64", "bin/x86_64", "bin"];

type Program = *mut c_void;
type Texts = *const *const c_char;
/// The functions that give the length of one of a program's results, and its bytes.
type Getters = (
    unsafe extern "C" fn(Program, *mut usize) -> c_int,
    unsafe extern "C" fn(Program, *mut u8) -> c_int,
);

/// A loaded NVRTC. It is never unloaded.
pub(super) struct Toolkit {
    pub version: (c_int, c_int),
    pub include_dirs: Vec<PathBuf>,
    /// The compute capabilities that it has machine code for, such as 90.
    pub architectures: Vec<c_int>,
    create: unsafe extern "C" fn(
        *mut Program,
        *const c_char,
        *const c_char,
        c_int,
        Texts,
        Texts,
    ) -> c_int,
    compile: unsafe extern "C" fn(Program, c_int, Texts) -> c_int,
    add_name: unsafe extern "C" fn(Program, *const c_char) -> c_int,
    get_symbol: unsafe extern "C" fn(Program, *const c_char, *mut *const c_char) -> c_int,
    destroy: unsafe extern "C" fn(*mut Program) -> c_int,
    log: Getters,
    ptx: Getters,
    cubin: Getters,
    _libraries: Vec<Library>,
}

#[derive(Default)]
pub(super) struct Compiled {
    pub ptx: String,
    /// Empty, unless the options name a real architecture.
    pub cubin: Vec<u8>,
    pub log: String,
    /// One for each instance that was asked for.
    pub symbols: Vec<String>,
}

impl Toolkit {
    pub fn name(&self) -> String {
        format!("NVRTC {}.{}", self.version.0, self.version.1)
    }

    /// Looks in CUDA_PATH and CUDA_HOME, then in `folders`, then where the system does. One whose
    /// code the driver cannot run comes last.
    ///
    /// # Safety
    ///
    /// A library in `folders` that has NVRTC's name must be NVRTC.
    pub unsafe fn find(folders: &[PathBuf], driver_major: Option<i32>) -> Result<&'static Self> {
        static LOADED: Mutex<BTreeMap<PathBuf, &Toolkit>> = Mutex::new(BTreeMap::new());
        let roots = Vec::from_iter(named_toolkits().chain(folders.iter().cloned()));
        let mut paths = Vec::from_iter(roots.iter().flat_map(|root| libraries_in(root)));
        paths.extend(NAMES.map(PathBuf::from));
        paths.extend(libraries_in(Path::new(USUAL_TOOLKIT)));
        if driver_major == Some(12) {
            paths.sort_by_key(|path| path.ends_with(NAMES[0]));
        }

        let mut loaded = lock(&LOADED);
        for path in paths {
            if let Some(known) = loaded.get(&path) {
                return Ok(known);
            }
            // SAFETY: the caller's promise, and that of whoever has set up the system.
            match unsafe { Self::open(&path) } {
                Ok(toolkit) => return Ok(loaded.entry(path).or_insert(Box::leak(toolkit.into()))),
                Err(cause) if path.is_absolute() => {
                    let cause = std::error::Error::source(&cause).unwrap_or(&cause);
                    return Err(error!(NoDevice, "{} cannot be loaded: {cause}", path.display())
                        .help(INSTALL));
                }
                Err(_) => {}
            }
        }
        let roots: String =
            roots.iter().map(|root| format!(", nor in {}", root.display())).collect();
        Err(error!(
            NoDevice,
            "NVRTC 12 or 13, the compiler for CUDA, is not among the system's libraries{roots}"
        )
        .help(INSTALL))
    }

    /// # Safety
    ///
    /// `path` must be NVRTC.
    unsafe fn open(path: &Path) -> Result<Self, libloading::Error> {
        type Numbers = unsafe extern "C" fn(*mut c_int) -> c_int;
        // NVRTC asks for these by their bare names, which only a loaded library answers to.
        let beside = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
        let builtins = beside.flatten().filter(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name.contains("nvrtc-builtins") && !name.contains("alt")
        });
        // SAFETY: these are NVRTC's libraries, and the signatures that nvrtc.h gives its functions.
        unsafe {
            let mut libraries =
                Vec::from_iter(builtins.filter_map(|entry| Library::new(entry.path()).ok()));
            let library = Library::new(path)?;
            let getters = |what: &str| -> Result<Getters, libloading::Error> {
                let len = *library.get(format!("nvrtcGet{what}Size"))?;
                Ok((len, *library.get(format!("nvrtcGet{what}"))?))
            };
            let get_version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int =
                *library.get("nvrtcVersion")?;
            let (mut version, mut count) = ((0, 0), 0);
            get_version(&mut version.0, &mut version.1);
            library.get::<Numbers>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0; usize::try_from(count).unwrap_or(0)];
            if count > 0 {
                library.get::<Numbers>("nvrtcGetSupportedArchs")?(architectures.as_mut_ptr());
            }
            let file = file_of(get_version as *const c_void).unwrap_or_else(|| path.to_owned());
            Ok(Self {
                version,
                include_dirs: include_dirs_above(&file),
                architectures,
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                add_name: *library.get("nvrtcAddNameExpression")?,
                get_symbol: *library.get("nvrtcGetLoweredName")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                log: getters("ProgramLog")?,
                ptx: getters("PTX")?,
                cubin: getters("CUBIN")?,
                _libraries: {
                    libraries.push(library);
                    libraries
                },
            })
        }
    }

    /// `headers` are names and texts. An error is the log.
    pub fn compile(
        &self,
        source: &str,
        headers: &[(String, String)],
        options: &[String],
        instances: &[String],
    ) -> Result<Compiled, String> {
        let source = CTexts::new([source, "cl-layout"])?;
        let names = CTexts::new(headers.iter().map(|(name, _)| name.as_str()))?;
        let texts = CTexts::new(headers.iter().map(|(_, text)| text.as_str()))?;
        let options = CTexts::new(options.iter().map(String::as_str))?;
        let instances = CTexts::new(instances.iter().map(String::as_str))?;
        let mut program = std::ptr::null_mut();
        // SAFETY: each list has as many live texts as its count says, the program is used only
        // between its creation and its end, and each result gets the room that it asks for.
        unsafe {
            let status = (self.create)(
                &mut program,
                source.pointers[0],
                source.pointers[1],
                names.count(),
                texts.pointers.as_ptr(),
                names.pointers.as_ptr(),
            );
            if status != 0 {
                return Err(format!("nvrtcCreateProgram failed with status {status}"));
            }
            for name in &instances.pointers {
                (self.add_name)(program, *name);
            }
            let status = (self.compile)(program, options.count(), options.pointers.as_ptr());
            let bytes = |(get_len, get): Getters| {
                let mut len = 0;
                get_len(program, &mut len);
                let mut bytes = vec![0; len];
                if len > 0 && get(program, bytes.as_mut_ptr()) == 0 { bytes } else { Vec::new() }
            };
            let text = |getters| {
                String::from_utf8_lossy(&bytes(getters)).trim_end_matches(['\0', '\n']).to_owned()
            };
            let symbol = |name: &*const c_char| {
                let mut symbol = c"".as_ptr();
                (self.get_symbol)(program, *name, &mut symbol);
                (!symbol.is_null()).then(|| CStr::from_ptr(symbol).to_string_lossy().into_owned())
            };
            let symbols =
                || instances.pointers.iter().map(|it| symbol(it).unwrap_or_default()).collect();
            let log = text(self.log);
            let outcome = match status {
                0 => Ok(Compiled {
                    ptx: text(self.ptx),
                    cubin: bytes(self.cubin),
                    log,
                    symbols: symbols(),
                }),
                _ if log.is_empty() => Err(format!("NVRTC failed with status {status}")),
                _ => Err(log),
            };
            (self.destroy)(&mut program);
            outcome
        }
    }
}

/// A list of texts as C takes it.
struct CTexts {
    pointers: Vec<*const c_char>,
    _texts: Vec<CString>,
}

impl CTexts {
    fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let texts: Result<Vec<_>, _> = texts.into_iter().map(CString::new).collect();
        let texts = texts.map_err(|_| "error: a source or an option holds NUL")?;
        Ok(Self { pointers: texts.iter().map(|text| CStr::as_ptr(text)).collect(), _texts: texts })
    }

    fn count(&self) -> c_int {
        self.pointers.len().try_into().unwrap_or(c_int::MAX)
    }
}

fn libraries_in(root: &Path) -> impl Iterator<Item = PathBuf> {
    let paths =
        LIBRARY_FOLDERS.iter().flat_map(|folder| NAMES.map(|name| root.join(folder).join(name)));
    paths.filter(|path| path.is_file()).filter_map(|path| std::path::absolute(path).ok())
}

fn include_dirs_above(library: &Path) -> Vec<PathBuf> {
    // On Windows, that would give a form of path in which `/` divides nothing.
    let followed = library.canonicalize().ok().filter(|_| !cfg!(windows));
    let library = followed.as_deref().unwrap_or(library);
    nvidias_folders(library.ancestors().skip(2).take(2).map(Path::to_owned))
}

/// The library that the system's loader has chosen for `function`.
#[cfg(target_os = "linux")]
fn file_of(function: *const c_void) -> Option<PathBuf> {
    // SAFETY: the call only fills in `info`, and the name lives as long as its library.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_known = libc::dladdr(function, &mut info) != 0 && !info.dli_fname.is_null();
        Some(is_known.then(|| CStr::from_ptr(info.dli_fname))?.to_str().ok()?.into())
    }
}

#[cfg(not(target_os = "linux"))]
fn file_of(_: *const c_void) -> Option<PathBuf> {
    None
}

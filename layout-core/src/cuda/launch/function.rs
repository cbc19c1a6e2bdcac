//! One kernel of a program: what its parameters take, and starting it.

use std::any::TypeId;
use std::collections::HashMap;
use std::ffi::c_void;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use cudarc::driver::sys::{CUfunction_attribute, CUresult, CUstream};
use cudarc::driver::{CudaFunction, LaunchConfig, result};

use super::parameter_types::ParameterTypes;
use crate::check::{Admission, Doubt, Wanted};
use crate::cuda::driver::Doing;
use crate::cuda::element::Element;
use crate::cuda::signature::ParameterType;
use crate::error::{Error, Result, error};
use crate::lock::lock;
use crate::model::layout::Layout;

pub(in crate::cuda) struct Function {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub types: Arc<ParameterTypes>,
    raw: CudaFunction,
    /// The most dynamic shared memory that the driver is known to allow it.
    shared_bytes: AtomicU32,
}

/// One parameter of a kernel.
pub struct Parameter {
    /// Empty where the text does not show it.
    pub(in crate::cuda) name: String,
    /// As the compiler spells it.
    pub ty: ParameterType,
    /// How many bytes the driver reads for it.
    pub size: usize,
    /// Nearly every parameter only ever gets one Rust type, which is found without a lock.
    first_verdict: OnceLock<(Passed, Verdict)>,
    other_verdicts: Mutex<HashMap<Passed, Verdict>>,
}

/// A Rust type, and whether it is converted. In cudarc's memory it is not.
type Passed = (TypeId, bool);

#[derive(Clone)]
pub(super) struct Verdict {
    pub admission: Admission,
    /// For a value.
    pub element: Option<Arc<Element>>,
    /// Whether that value goes as it is.
    pub is_plain_number: bool,
    /// For memory, what its address must be a multiple of.
    pub align: usize,
}

impl Parameter {
    pub(in crate::cuda) fn new(name: String, ty: ParameterType, size: usize) -> Self {
        Self { name, ty, size, first_verdict: OnceLock::new(), other_verdicts: Mutex::default() }
    }

    /// The same, without its verdicts.
    #[cfg(feature = "ndarray")]
    pub(in crate::cuda) fn declaration(&self) -> Self {
        Self::new(self.name.clone(), self.ty.clone(), self.size)
    }

    /// The verdict on `passed`, for which `judge` is asked only once. `spare` may have to hold it.
    #[inline(always)]
    pub(super) fn verdict<'v>(
        &'v self,
        passed: Passed,
        judge: impl FnOnce() -> Result<Verdict>,
        spare: &'v mut Option<Verdict>,
    ) -> Result<&'v Verdict> {
        match self.first_verdict.get() {
            Some((first, verdict)) if *first == passed => Ok(verdict),
            _ => Ok(spare.insert(self.other_verdict(passed, judge)?)),
        }
    }

    #[cold]
    fn other_verdict(
        &self,
        passed: Passed,
        judge: impl FnOnce() -> Result<Verdict>,
    ) -> Result<Verdict> {
        let known = lock(&self.other_verdicts).get(&passed).cloned();
        let verdict = known.map_or_else(judge, Ok)?;
        if self.first_verdict.set((passed, verdict.clone())).is_err() {
            lock(&self.other_verdicts).insert(passed, verdict.clone());
        }
        Ok(verdict)
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_joined = self.name.is_empty() || self.ty.spelling.ends_with('*');
        write!(f, "{}{}{}", self.ty.spelling, if is_joined { "" } else { " " }, self.name)
    }
}

impl Function {
    pub(super) fn new(
        name: &str,
        parameters: Vec<Parameter>,
        types: Arc<ParameterTypes>,
        raw: CudaFunction,
    ) -> Self {
        Self { name: name.to_owned(), parameters, types, raw, shared_bytes: AtomicU32::new(0) }
    }

    /// `like` names the members and constants to look for.
    pub fn wanted(
        &self,
        parameter: &Parameter,
        like: Option<&Layout>,
    ) -> Result<Result<Wanted, Doubt>> {
        Ok(self.types.wanted(&parameter.ty, like)?.and_then(|wanted| {
            let has_true_size = wanted.is_pointer || wanted.layout.size() == parameter.size;
            if has_true_size { Ok(wanted) } else { Err(Doubt::Disputed) }
        }))
    }

    pub fn signature(&self) -> String {
        Vec::from_iter(self.parameters.iter().map(Parameter::to_string)).join(", ")
    }

    pub fn about(&self, index: usize, error: Error) -> Error {
        about(&self.name, index, self.parameters.get(index), error)
    }

    /// # Safety
    ///
    /// The kernel's context must be the thread's, and `stream` one of it. Each of `arguments` must
    /// point to as many bytes as its parameter has, and the kernel must stay within its memory.
    #[inline]
    pub unsafe fn start(
        &self,
        config: LaunchConfig,
        arguments: &mut [*mut c_void],
        stream: CUstream,
    ) -> Result<()> {
        let LaunchConfig { grid_dim, block_dim, shared_mem_bytes: shared } = config;
        if shared > self.shared_bytes.load(Ordering::Acquire) {
            self.allow_shared(shared)?;
        }

        let function = self.raw.cu_function();
        // SAFETY: the driver only copies each argument's bytes, and the rest is the caller's promise.
        let outcome = unsafe {
            result::launch_kernel(function, grid_dim, block_dim, shared, stream, arguments)
        };
        let Err(cause) = outcome else { return Ok(()) };

        outcome.doing(&format!("launching `{}`", self.name)).map_err(|error| match cause.0 {
            CUresult::CUDA_ERROR_INVALID_VALUE => {
                error.help("check the grid and the block against the GPU's limits")
            }
            _ => error,
        })
    }

    /// A kernel gets more than 48 KiB only if it asks for that.
    fn allow_shared(&self, bytes: u32) -> Result<()> {
        const LIMIT: CUfunction_attribute =
            CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // No thread may lower what another has just raised.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = lock(&TURN);

        let doing = format!("giving `{}` {bytes} bytes of shared memory", self.name);
        let wanted = i32::try_from(bytes).unwrap_or(i32::MAX);
        let allowed = self.raw.get_attribute(LIMIT).doing(&doing)?;
        if wanted > allowed {
            let outcome = self.raw.set_attribute(LIMIT, wanted).doing(&doing);
            outcome
                .map_err(|error| error.help("ask for no more than a block can have on this GPU"))?;
        }

        self.shared_bytes.fetch_max(bytes.max(allowed.unsigned_abs()), Ordering::Release);
        Ok(())
    }
}

/// `error`, as that of a kernel's argument.
pub(in crate::cuda) fn about(
    kernel: &str,
    index: usize,
    parameter: Option<&Parameter>,
    error: Error,
) -> Error {
    let parameter = parameter.map_or(String::new(), |it| format!(" (`{it}`)"));
    error.within(format_args!("argument {index}{parameter} of the kernel `{kernel}`"))
}

#[inline]
pub(in crate::cuda) fn require_aligned(address: u64, align: usize) -> Result<()> {
    if address.is_multiple_of(align as u64) {
        return Ok(());
    }
    Err(error!(
        Argument,
        "the memory's address is no multiple of {align}, as the kernel's type needs"
    )
    .help("start the view at another element, or pass a copy of it"))
}

//! Programs whose kernels know what their parameters take.

use std::collections::{BTreeSet, HashMap};
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaFunction, CudaModule, LaunchConfig, result, sys};

use super::gpu::{Gpu, StreamHandle};
use super::signature::{self, Parameter};
use crate::check::{
    Backend, Caller, Candidate, CheckOptions, Compare, Doubt, Fit, Wanted, may_leave_out,
    value_type,
};
use crate::cuda::backend::CudaBackend;
use crate::cuda::compiler::{CudaCompiler, load};
use crate::cuda::driver::{Doing, KeptContext};
use crate::cuda::nvrtc::Nvrtc;
use crate::cuda::ptx;
use crate::error::{Error, Result, error};
use crate::lock::lock;
use crate::model::layout::{Layout, Rules};
use crate::model::types::{Scalar, Target, Type};
use crate::probe::{Measured, Subject, measure};
use crate::source::{Header, Outline, SketchMember, refuse_other_languages};
use crate::text::emit::{self, GENERATED, Padding};

/// Source that is compiled for one GPU.
pub struct Program {
    nvrtc: Nvrtc,
    header: Header,
    /// It has no GPU, as the compiler's answers are enough.
    compiler: CudaCompiler,
    outline: Outline,
    declared: Vec<Type>,
    ordinal: usize,
    module: ManuallyDrop<Arc<CudaModule>>,
    /// Each kernel's name and symbol.
    kernels: Vec<(String, String)>,
    /// By the type's name, what its parameters' types have turned out to be.
    measured: Mutex<HashMap<String, Option<Measured>>>,
    pub log: String,
}

pub struct Kernel {
    /// It is dropped first, so that the program unloads the module.
    function: CudaFunction,
    program: Arc<Program>,
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// What each parameter holds or points to, where that is known.
    measured: Vec<Option<Measured>>,
}

/// How many blocks and threads a launch has.
pub type Grid = LaunchConfig;

impl Program {
    /// Compiles `source` after the declarations of `declared`.
    pub fn build(
        nvrtc: &Nvrtc,
        ordinal: usize,
        declared: &[Type],
        source: &Header,
    ) -> Result<Arc<Self>> {
        refuse_other_languages(source, Target::Cuda)?;
        let header = match declared {
            [] => source.clone(),
            _ => Header::new(GENERATED, emit::cuda(declared, Padding::Minimal)?)
                .followed_by(source.clone()),
        };
        let gpu = Gpu::open(ordinal)?;
        let mut compiler =
            CudaCompiler::new(nvrtc.toolkit, &header, Some(gpu.cuda.stream.clone()))?;
        let compiled = compiler.compile()?;
        compiler.keep_to_ptx();
        Ok(Arc::new(Self {
            nvrtc: nvrtc.clone(),
            outline: Outline::of_header(&header, Target::Cuda),
            header,
            compiler,
            declared: declared.to_vec(),
            ordinal,
            module: ManuallyDrop::new(load(&gpu.cuda.stream, &compiled)?),
            kernels: ptx::kernels(&compiled.ptx),
            measured: Mutex::default(),
            log: compiled.log,
        }))
    }

    pub fn kernel_names(&self) -> Vec<String> {
        self.kernels.iter().map(|(name, _)| name.clone()).collect()
    }

    pub fn kernel(self: &Arc<Self>, name: &str) -> Result<Kernel> {
        let Some((_, symbol)) = self.kernels.iter().find(|(own, _)| own == name) else {
            return Err(error!(
                Name,
                "the program has no kernel `{name}`, but {:?}",
                self.kernel_names()
            )
            .help(
                "a kernel must not be `static`; for a template, call it from a kernel that is none",
            ));
        };
        if self.kernels.iter().filter(|(own, _)| own == name).count() > 1 {
            return Err(error!(Name, "the program has several kernels called `{name}`")
                .help("give each a name of its own"));
        }
        let parameters = signature::parameters(&self.compiler, name)?;
        self.measure(parameters.iter().map(|parameter| parameter.bare_type.as_str()).collect())?;
        let known = lock(&self.measured);
        let measured =
            parameters.iter().map(|it| known.get(&it.bare_type).cloned().flatten()).collect();
        drop(known);

        let _gpu = Gpu::open(self.ordinal)?;
        let function = self.module.load_function(symbol).doing("loading a kernel")?;
        Ok(Kernel { program: self.clone(), function, name: name.to_owned(), parameters, measured })
    }

    fn measure(&self, mut names: BTreeSet<&str>) -> Result<()> {
        let mut measured = lock(&self.measured);
        names.retain(|name| *name != "void" && !measured.contains_key(*name));
        let options = CheckOptions::default().compare(Compare::Bytes);
        let mut candidates = Vec::new();
        for name in &names {
            // A number stands for a type whose members the probe has yet to find.
            let expected = self.declared(name).cloned().unwrap_or_else(|| Scalar::UChar.into());
            let expected = Rules::new(Target::Cuda).layout(&expected)?;
            candidates.push(Candidate::new(0, (*name).to_owned(), expected, &options));
        }
        let is_users = |name: &&str| self.declared(name).is_none() && self.may_declare(name);
        if names.iter().any(is_users) {
            CudaBackend::without_gpu(self.nvrtc.toolkit)
                .list_members(&mut candidates, &self.header)?;
        }

        let mut subjects = Vec::new();
        for Candidate { name, host, predicted, sketch, .. } in candidates {
            let (expected, sketch) = match self.declared(&name) {
                Some(_) => (host.clone(), Some(SketchMember::of(&host))),
                None => (predicted.unwrap_or(host), sketch),
            };
            subjects.push(Subject { spellings: vec![name], expected, sketch });
        }
        let layouts = measure(&self.compiler, &self.outline, subjects)?;
        measured.extend(names.into_iter().map(str::to_owned).zip(layouts));
        Ok(())
    }

    fn declared(&self, name: &str) -> Option<&Type> {
        emit::declared(&self.declared).into_iter().find(|ty| emit::cuda_name(ty) == name)
    }

    /// Whether it is worth loading libclang for.
    fn may_declare(&self, name: &str) -> bool {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_number = |word| {
            ["signed", "unsigned", "bool", "char", "short", "int", "long", "float", "double"]
                .contains(&word)
        };
        !stem.split(' ').all(is_number)
    }
}

impl Drop for Program {
    /// Unloading binds the module's context, on whichever thread collects the garbage.
    fn drop(&mut self) {
        let _kept = KeptContext::new();
        // SAFETY: nothing uses the field after this.
        unsafe { ManuallyDrop::drop(&mut self.module) };
    }
}

impl Kernel {
    /// The type of a parameter by value, which has its layout in CUDA. `None` if not all of it is known.
    pub fn value_type(&self, index: usize) -> Result<Option<Type>> {
        let name = &self.parameter(index)?.bare_type;
        let Some(layout) = self.layout(index) else { return Ok(None) };
        match self.program.declared(name) {
            Some(declared) => Ok(Some(declared.clone())),
            None => Ok(value_type(layout, name)),
        }
    }

    /// Whether a member of this name may be left out of a value.
    pub fn is_padding(&self, name: &str) -> bool {
        may_leave_out(&self.program.outline, name)
    }

    /// Fails unless the type of a value, or of an array's elements, is proven to fit the parameter.
    /// If they come in rows of `row` elements, a row may be a vector.
    pub fn check_type(&self, index: usize, ty: &Type, row: Option<usize>) -> Result<()> {
        let Parameter { bare_type, is_pointer, .. } = self.parameter(index)?;
        let fit = match self.measured[index].clone() {
            Some(measured) => Fit::of_rows(
                Layout::predicted(ty)?,
                row,
                &Wanted::measured(bare_type, measured, *is_pointer),
            )?,
            None if bare_type == "void" => Fit::Unknown(Doubt::VoidPointer),
            None => Fit::Unknown(Doubt::Unmeasured),
        };
        fit.admission(Caller::Python).require().map_err(|cause| self.about(index, cause))
    }

    /// Starts the kernel on `stream`, in order with the streams of its arrays. Each of `arguments`
    /// has a value's bytes or an address.
    ///
    /// # Safety
    ///
    /// The streams must be live, and the kernel must stay within the memory that it is given.
    pub unsafe fn launch(
        &self,
        grid: Grid,
        arguments: &[impl AsRef<[u8]>],
        stream: usize,
        arrays_streams: &BTreeSet<StreamHandle>,
    ) -> Result<()> {
        let gpu = Gpu::open(self.program.ordinal)?;
        if arguments.len() != self.parameters.len() {
            return Err(error!(
                Argument,
                "`{}` takes {} arguments",
                self.name,
                self.parameters.len()
            ));
        }

        for (index, bytes) in arguments.iter().enumerate() {
            self.check_bytes(&gpu, index, bytes.as_ref())
                .map_err(|cause| self.about(index, cause))?;
        }

        // SAFETY: the caller's promise.
        let open = |handle: &StreamHandle| unsafe { gpu.stream(*handle) };
        let own = open(&Some(stream))?;
        let others = arrays_streams.iter().filter(|handle| **handle != Some(stream));
        let others = others.map(open).collect::<Result<Vec<_>>>()?;
        others.iter().try_for_each(|other| own.join(other)).doing("ordering streams")?;

        // SAFETY: each argument has its parameter's size, and the rest is the caller's promise.
        unsafe { self.start(grid, arguments, own.cu_stream()) }?;

        if arrays_streams.contains(&None) {
            return own.synchronize().doing("waiting for a kernel");
        }
        others.iter().try_for_each(|other| other.join(&own)).doing("ordering streams")
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch). The GPU must be open, and each argument of its parameter's size.
    unsafe fn start(
        &self,
        grid: Grid,
        arguments: &[impl AsRef<[u8]>],
        stream: sys::CUstream,
    ) -> Result<()> {
        let Grid { grid_dim, block_dim, shared_mem_bytes } = grid;
        let place = |bytes: &[u8]| bytes.as_ptr().cast_mut().cast::<c_void>();
        let mut places = Vec::from_iter(arguments.iter().map(|bytes| place(bytes.as_ref())));

        // SAFETY: the driver only copies each argument's bytes, and the rest is the caller's promise.
        let outcome = unsafe {
            let function = self.function.cu_function();
            result::launch_kernel(
                function,
                grid_dim,
                block_dim,
                shared_mem_bytes,
                stream,
                &mut places,
            )
        };
        let Err(cause) = outcome else { return Ok(()) };

        outcome.doing(&format!("launching `{}`", self.name)).map_err(|error| match cause.0 {
            sys::CUresult::CUDA_ERROR_INVALID_VALUE => error
                .help("check the grid, the block and the shared memory against the GPU's limits"),
            _ => error,
        })
    }

    fn check_bytes(&self, gpu: &Gpu, index: usize, bytes: &[u8]) -> Result<()> {
        let layout = self.layout(index);
        let address = <[u8; 8]>::try_from(bytes).map(u64::from_ne_bytes);
        match (self.parameter(index)?.is_pointer, address, layout) {
            (true, Ok(0), _) => Ok(()),
            (true, Ok(address), Some(layout)) if !address.is_multiple_of(layout.align() as u64) => {
                Err(error!(
                    Argument,
                    "the array's address is no multiple of {}, as `{layout}` needs",
                    layout.align()
                )
                .help("pass a copy of it"))
            }
            (true, Ok(address), _) => gpu.check_owns(address),
            (false, _, Some(layout)) if layout.size() == bytes.len() => Ok(()),
            _ => Err(error!(Argument, "it cannot be shown to take {} bytes", bytes.len())
                .help("pass it in an array")),
        }
    }

    fn parameter(&self, index: usize) -> Result<&Parameter> {
        self.parameters
            .get(index)
            .ok_or_else(|| error!(Argument, "`{}` has no argument {index}", self.name))
    }

    fn layout(&self, index: usize) -> Option<&Layout> {
        Some(&self.measured.get(index)?.as_ref()?.whole.layout)
    }

    fn about(&self, index: usize, cause: Error) -> Error {
        let spelling = self.parameters.get(index).map_or("", |parameter| &parameter.spelling);
        cause.within(format_args!("argument {index} (`{spelling}`) of the kernel `{}`", self.name))
    }
}

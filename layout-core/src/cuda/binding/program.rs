//! Programs, for arguments that another language has converted to bytes.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use cudarc::driver::{DevicePtr, LaunchConfig};

use super::gpu::{Gpu, StreamHandle};
use crate::check::{Caller, Doubt, Fit, Wanted, may_leave_out, value_type};
use crate::cuda::driver::{Doing, KeptContext};
use crate::cuda::launch::{Built, Function, Parameter, Recipe, about, require_aligned};
use crate::cuda::nvrtc::Nvrtc;
use crate::cuda::signature;
use crate::error::{Error, Result, error};
use crate::model::layout::Layout;
use crate::model::types::Type;
use crate::source::Header;

/// Source that is compiled for one GPU.
pub struct Program {
    built: ManuallyDrop<Built>,
    ordinal: usize,
}

/// The parameters of a kernel, or the one that stands for a pointer within a struct.
pub struct Signature {
    pub kernel: String,
    parameters: Vec<(Parameter, Result<Wanted, Doubt>)>,
    program: Arc<Program>,
}

pub struct Kernel {
    /// It is dropped first, so that the program unloads the module.
    function: Arc<Function>,
    pub signature: Arc<Signature>,
}

/// A variable in global or constant memory.
pub struct Variable {
    pub address: u64,
    pub element: Type,
    pub shape: Vec<usize>,
}

/// How many blocks and threads a launch has.
pub type Grid = LaunchConfig;

impl Program {
    /// Compiles `source` after the declarations of `declared`, with these `instances` of its templates.
    pub fn build(
        nvrtc: &Nvrtc,
        ordinal: usize,
        declared: Vec<Type>,
        source: Header,
        instances: Vec<String>,
    ) -> Result<Arc<Self>> {
        let gpu = Gpu::open(ordinal)?;
        let recipe = Recipe { source, declared, instances, prebuilt: None };
        let built = Built::new(nvrtc.toolkit, &gpu.cuda.stream, recipe)?;
        Ok(Arc::new(Self { built: ManuallyDrop::new(built), ordinal }))
    }

    pub fn log(&self) -> &str {
        &self.built.log
    }

    pub fn kernel_names(&self) -> Vec<String> {
        self.built.kernel_names()
    }

    pub fn kernel(self: &Arc<Self>, name: &str) -> Result<Kernel> {
        let _gpu = Gpu::open(self.ordinal)?;
        let function = self.built.function(name)?;
        self.built.measure_ahead()?;

        let each =
            function.parameters.iter().map(|it| Ok((it.declaration(), function.wanted(it, None)?)));
        let parameters = each.collect::<Result<_>>()?;
        let signature = Signature { kernel: name.to_owned(), parameters, program: self.clone() };
        Ok(Kernel { function, signature: Arc::new(signature) })
    }

    /// It lives as long as the program does.
    pub fn variable(&self, name: &str) -> Result<Variable> {
        let gpu = Gpu::open(self.ordinal)?;
        let mut global = self.built.global(name)?;
        let shape = std::mem::take(&mut global.ty.extents);

        let wanted = self.built.types.wanted(&global.ty, None)?;
        let element = wanted.ok().and_then(|wanted| self.type_of(&wanted)).ok_or_else(|| {
            error!(Type, "not all members of the type of `{name}` can be found")
                .help("`declare` the type, or install libclang")
        })?;

        let stream = &gpu.cuda.stream;
        let bytes = global.module.get_global(&global.symbol, stream).doing("finding a variable")?;
        let address = bytes.device_ptr(stream).0;
        Ok(Variable { address, element, shape })
    }

    /// With its layout in CUDA. `None` if not all of it is known.
    fn type_of(&self, wanted: &Wanted) -> Option<Type> {
        let declared = self.built.types.declared(&wanted.name).cloned();
        declared.or_else(|| value_type(&wanted.layout, &wanted.name))
    }
}

impl Drop for Program {
    /// Unloading binds the module's context, on whichever thread collects the garbage.
    fn drop(&mut self) {
        let _kept = KeptContext::new();
        // SAFETY: nothing uses the field after this.
        unsafe { ManuallyDrop::drop(&mut self.built) };
    }
}

impl Signature {
    /// Each parameter as it is declared.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().map(|(parameter, _)| parameter)
    }

    /// The type of a parameter by value. `None` if not all of it is known.
    pub fn value_type(&self, index: usize) -> Result<Option<Type>> {
        Ok(self.parameter(index)?.1.as_ref().ok().and_then(|wanted| self.program.type_of(wanted)))
    }

    /// Whether a member of this name may be left out of a value.
    pub fn is_padding(&self, name: &str) -> bool {
        may_leave_out(&self.program.built.types.outline, name)
    }

    /// For the member at `path` of the parameter `index`, such as `cells[2].next`.
    pub fn of_member(&self, index: usize, path: &str) -> Result<Self> {
        let (parameter, types) = (&self.parameter(index)?.0, &self.program.built.types);
        let member = format!("+(({} *)0)->{path}", parameter.ty.bare_type);
        let ty = signature::of_expression(&types.compiler, &member)?;

        let wanted = types.wanted(&ty, None)?;
        let member = Parameter::new(format!("{}.{path}", parameter.name), ty, size_of::<u64>());
        let (kernel, program) = (self.kernel.clone(), self.program.clone());
        Ok(Self { kernel, parameters: vec![(member, wanted)], program })
    }

    /// Fails unless the type of a value, or of an array's elements, is proven to fit the parameter.
    /// If they come in rows of `row` elements, a row may be a vector.
    pub fn check_type(&self, index: usize, ty: &Type, row: Option<usize>) -> Result<()> {
        let fit = match &self.parameter(index)?.1 {
            Ok(wanted) => Fit::of_rows(Layout::predicted(ty)?, row, wanted)?,
            Err(doubt) => Fit::Unknown(*doubt),
        };
        fit.admission(Caller::Python).require().map_err(|cause| self.about(index, cause))
    }

    /// For a member's signature. A launch does the same for each of its own arguments.
    pub fn check_address(&self, bytes: &[u8]) -> Result<()> {
        let gpu = Gpu::open(self.program.ordinal)?;
        self.check_bytes(&gpu, 0, bytes).map_err(|cause| self.about(0, cause))
    }

    fn parameter(&self, index: usize) -> Result<&(Parameter, Result<Wanted, Doubt>)> {
        let found = self.parameters.get(index);
        found.ok_or_else(|| error!(Argument, "`{}` has no argument {index}", self.kernel))
    }

    fn about(&self, index: usize, cause: Error) -> Error {
        about(&self.kernel, index, self.parameters.get(index).map(|it| &it.0), cause)
    }

    fn check_bytes(&self, gpu: &Gpu, index: usize, bytes: &[u8]) -> Result<()> {
        let (parameter, wanted) = self.parameter(index)?;
        if bytes.len() != parameter.size {
            return Err(error!(
                Argument,
                "it takes {} bytes, and not {}",
                parameter.size,
                bytes.len()
            )
            .help("pass plain data of the parameter's size"));
        }

        let address = <[u8; 8]>::try_from(bytes).map_or(0, u64::from_ne_bytes);
        if !parameter.ty.is_pointer || address == 0 {
            return Ok(());
        }
        require_aligned(address, wanted.as_ref().map_or(1, |wanted| wanted.layout.align()))?;
        gpu.check_owns(address)
    }
}

impl Kernel {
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
        let Self { function, signature } = self;
        let gpu = Gpu::open(signature.program.ordinal)?;
        let count = function.parameters.len();
        if arguments.len() != count {
            return Err(error!(Argument, "`{}` takes {count} arguments", function.name));
        }

        for (index, bytes) in arguments.iter().enumerate() {
            let checked = signature.check_bytes(&gpu, index, bytes.as_ref());
            checked.map_err(|cause| function.about(index, cause))?;
        }

        // SAFETY: the caller's promise.
        let open = |handle: &StreamHandle| unsafe { gpu.stream(*handle) };
        let own = open(&Some(stream))?;
        let others = arrays_streams.iter().filter(|handle| **handle != Some(stream));
        let others = others.map(open).collect::<Result<Vec<_>>>()?;
        others.iter().try_for_each(|other| own.join(other)).doing("ordering streams")?;

        let place = |bytes: &[u8]| bytes.as_ptr().cast_mut().cast::<c_void>();
        let mut places = Vec::from_iter(arguments.iter().map(|bytes| place(bytes.as_ref())));
        // SAFETY: the GPU is open, and each argument has its parameter's size. The rest is the
        // caller's promise.
        unsafe { function.start(grid, &mut places, own.cu_stream()) }?;

        if arrays_streams.contains(&None) {
            return own.synchronize().doing("waiting for a kernel");
        }
        others.iter().try_for_each(|other| other.join(&own)).doing("ordering streams")
    }
}

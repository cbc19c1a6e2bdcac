//! Building a user's source after the declarations of their types.

use std::fmt;
use std::sync::Arc;

use super::built::{Built, Global, Recipe};
use super::kernel::Kernel;
use crate::cuda::driver::Doing;
use crate::cuda::handle::Cuda;
use crate::cuda::nvrtc::Nvrtc;
use crate::error::{Error, Result};
use crate::model::types::Type;
use crate::rust::ClStruct;
use crate::source::Header;
use crate::text::emit;

/// A program that is not built yet. See [`Cuda::program`].
#[derive(Debug)]
#[must_use = "nothing is compiled until `build`"]
pub struct ProgramBuilder {
    cuda: Cuda,
    recipe: Recipe,
    /// The first type that cannot be declared.
    mistake: Option<Error>,
}

/// A built program. Clones share it, and threads may share one.
#[derive(Clone)]
pub struct Program {
    cuda: Cuda,
    built: Arc<Built>,
}

impl Cuda {
    /// Starts a program from CUDA, which NVRTC compiles. Its kernels run on this stream.
    pub fn program(&self, source: impl Into<String>) -> ProgramBuilder {
        self.program_from(&Header::new("source", source))
    }

    /// Starts a program from files or named texts, with their include folders, macros and options.
    pub fn program_from(&self, source: &Header) -> ProgramBuilder {
        let (declared, instances) = Default::default();
        let recipe = Recipe { source: source.clone(), declared, instances, prebuilt: None };
        ProgramBuilder { cuda: self.clone(), recipe, mistake: None }
    }
}

impl ProgramBuilder {
    /// Declares `T` and its inner types before the source.
    pub fn declare<T: ClStruct>(mut self) -> Self {
        match emit::declarable::<T>() {
            Ok(ty) => self.recipe.declared.push(ty),
            Err(error) => _ = self.mistake.get_or_insert(error),
        }
        self
    }

    /// Declares types that are known at run time, such as a description's or a registry's.
    pub fn declare_types(mut self, types: &[Type]) -> Self {
        self.recipe.declared.extend_from_slice(types);
        self
    }

    /// Adds NVRTC's options, such as `--use_fast_math`.
    pub fn options(mut self, options: &str) -> Self {
        self.recipe.source = self.recipe.source.options(options);
        self
    }

    /// Builds an instance of a kernel's template with the rest, such as `scale<float>`.
    /// [`Program::kernel`] takes others too, unless the program's code uses a variable.
    pub fn instance(mut self, name: &str) -> Self {
        self.recipe.instances.push(name.to_owned());
        self
    }

    /// Runs this PTX, which nvcc has made of the source, in place of NVRTC's. The build fails if a
    /// kernel's parameters differ in number, size or kind. PTX does not say what a pointer points to,
    /// so that is taken from the source.
    pub fn prebuilt(mut self, ptx: impl Into<String>) -> Self {
        self.recipe.prebuilt = Some(ptx.into());
        self
    }

    /// Compiles. A failure holds the compiler's log, with the line numbers of your own source.
    pub fn build(self) -> Result<Program> {
        let Self { cuda, recipe, mistake } = self;
        mistake.map_or(Ok(()), Err)?;
        let built = Built::new(Nvrtc::load()?.toolkit, &cuda.stream, recipe)?;
        Ok(Program { cuda, built: Arc::new(built) })
    }
}

impl Program {
    /// The kernel called `name`, such as `step`, `sim::step` or `scale<float>`, without arguments
    /// yet. Only the first call for a name takes time.
    pub fn kernel(&self, name: &str) -> Result<Kernel<'_>> {
        Ok(Kernel::new(&self.cuda, self.built.function(name)?))
    }

    /// Converts `values` into all of the `__constant__` or `__device__` variable `name`, whose type
    /// is checked as a parameter's is.
    pub fn write_global<T: ClStruct>(&self, name: &str, values: &[T]) -> Result<()> {
        let Global { module, symbol, .. } = self.global_of::<T>(name)?;
        let mut bytes =
            module.get_global(&symbol, &self.cuda.stream).doing("finding a variable")?;
        self.cuda.write_to(&mut bytes, values)
    }

    /// The records in such a variable.
    pub fn read_global<T: ClStruct>(&self, name: &str) -> Result<Vec<T>> {
        let Global { module, symbol, .. } = self.global_of::<T>(name)?;
        self.cuda
            .read_from(&module.get_global(&symbol, &self.cuda.stream).doing("finding a variable")?)
    }

    fn global_of<T: ClStruct>(&self, name: &str) -> Result<Global> {
        let mut global = self.built.global(name)?;
        global.ty.extents.clear();

        let (element, types) = (self.cuda.element::<T>()?, &self.built.types);
        let wanted = types.wanted(&global.ty, Some(element.layout()))?;
        let verdict = types.admission(element.layout(), wanted).require();
        verdict.map_err(|error| error.within(format_args!("the variable `{name}`")))?;
        Ok(global)
    }

    /// The names of its kernels.
    pub fn kernel_names(&self) -> Vec<String> {
        self.built.kernel_names()
    }

    /// The compiler's warnings.
    pub fn log(&self) -> &str {
        &self.built.log
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({})", self.kernel_names().join(", "))
    }
}

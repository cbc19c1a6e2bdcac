//! Building a user's source after the declarations of their types.

use std::sync::Arc;

use super::built::Built;
use super::kernel::Kernel;
use super::text::ProgramText;
use crate::error::{Error, Result, error, suggest};
use crate::model::types::Type;
use crate::opencl::build_log::renumbered;
use crate::opencl::driver::{self, BuildFailure};
use crate::opencl::handle::Device;
use crate::opencl::prepared::Prepared;
use crate::rust::{ClStruct, type_of};
use crate::source::Header;
use crate::text::emit;

/// A program that is not built yet. See [`Device::program`].
#[derive(Debug)]
#[must_use = "nothing is compiled until `build`"]
pub struct ProgramBuilder {
    device: Device,
    source: Header,
    types: Vec<Result<Type>>,
    emitting: emit::Options,
}

/// A built program. Clones share it, and threads may share one.
#[derive(Clone)]
pub struct Program(pub(super) Arc<Built>);

impl Device {
    /// Starts a program from OpenCL C.
    ///
    /// ```
    /// use cl_layout::{ClStruct, Device};
    ///
    /// #[derive(ClStruct)]
    /// struct Cell { heat: f32 }
    ///
    /// let device = Device::open()?;
    /// let source = "kernel void warm(global Cell *cells, float by) { cells[get_global_id(0)].heat += by; }";
    /// let program = device.program(source).declare::<Cell>().build()?;
    /// let cells = device.upload(&[Cell { heat: 1.0 }])?;
    /// // SAFETY: there is one work-item for each cell.
    /// unsafe { program.kernel("warm")?.arg(&cells).arg(0.5_f32).launch(cells.len())? };
    /// assert_eq!(cells.to_vec()?[0].heat, 1.5);
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn program(&self, source: impl Into<String>) -> ProgramBuilder {
        self.program_from(&Header::new("source", source))
    }

    /// Starts a program from files or named texts, with their include folders, macros and options.
    /// Errors name those files, and launches are checked against them as they were when it was built.
    ///
    /// ```
    /// use cl_layout::{Device, Header};
    ///
    /// let source = Header::new("step.cl", "#include \"types.h\"\nkernel void step(real dt) {}")
    ///     .embed("types.h", "typedef float real;");
    /// let mut kernel = Device::open()?.program_from(&source).build()?.kernel("step")?;
    /// assert!(kernel.set_arg(0, 0.5_f32).is_ok() && kernel.set_arg(0, 1).is_err());
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn program_from(&self, source: &Header) -> ProgramBuilder {
        // The device has the options, so that declared types are measured under them too.
        let mut source = source.clone();
        let options = std::mem::take(&mut source.options);
        ProgramBuilder {
            device: self.clone(),
            source,
            types: Vec::new(),
            emitting: emit::Options::for_driver(),
        }
        .options(options.as_str())
    }
}

impl ProgramBuilder {
    /// Declares `T` and its inner types before the source.
    pub fn declare<T: ClStruct>(mut self) -> Self {
        self.types.push(type_of::<T>());
        self
    }

    /// Declares types that are known at run time, such as a description's or a registry's.
    pub fn declare_types(mut self, types: &[Type]) -> Self {
        self.types.extend(types.iter().cloned().map(Ok));
        self
    }

    /// Defines a constant before the source, as [`emit::Options::constant`] does. The build fails
    /// if the source defines it with another value.
    pub fn constant(self, name: &str, value: impl Into<emit::Constant>) -> Self {
        Self { emitting: self.emitting.constant(name, value), ..self }
    }

    /// Adds build options to the device's own.
    pub fn options(self, options: &str) -> Self {
        Self {
            device: self
                .device
                .with_build_options(&format!("{} {options}", self.device.build_options)),
            ..self
        }
    }

    /// Compiles. A failure holds the compiler's log, with the line numbers of your own source.
    pub fn build(self) -> Result<Program> {
        let Self { device, source, types, emitting } = self;
        let types = types.into_iter().collect::<Result<Vec<_>>>()?;
        let mut rules = crate::model::layout::Rules::default();
        types.iter().try_for_each(|ty| device.check_features(&rules.layout(ty)?))?;
        let text = ProgramText::read(emit::opencl_with(&types, &emitting)?, source, &device);
        let (raw, log) = text
            .compile(&device, |prepared| compile(&device, prepared))
            .map_err(with_likely_remedy)?;
        let declared = Vec::from_iter(emit::declared(&types).into_iter().cloned());
        // One probe for all is far quicker than one for each buffer or argument. A type that cannot
        // be measured is an error only where it is used.
        let _ = device.measure_types(&declared);
        let declared = declared.into_iter().map(|ty| (emit::opencl_name(&ty), ty)).collect();
        let built = Built::new(device, raw, text, log, declared);
        built.check_constants(emitting.constants())?;
        Ok(Program(Arc::new(built)))
    }
}

/// The program, with argument info where the driver can keep that, and its log.
pub(super) fn compile(
    device: &Device,
    prepared: &Prepared,
) -> Result<(Arc<driver::Program>, String)> {
    let unit = prepared.unit();
    let options = format!("{} -cl-kernel-arg-info", unit.options);
    let program = match device.context.build(unit.text, options.trim_start()) {
        // NVIDIA's compiler writes broken argument info for a kernel without parameters.
        Err(BuildFailure::Log(log)) if log.contains("ptxas") => {
            device.context.build(unit.text, unit.options)
        }
        built => built,
    };
    let program = program.map_err(|failure| failure.explain("the program"))?;
    let log = prepared.with_users_paths(&renumbered(&program.log(), unit.text));
    Ok((program, log))
}

/// For the mistakes that come from having declarations in two places.
fn with_likely_remedy(error: Error) -> Error {
    let log = error.build_log().unwrap_or_default();
    if log.contains("unknown type name") {
        error.help("if the type is a Rust one, add `.declare::<T>()` before `build`")
    } else if log.contains("file not found") {
        error.help("give its folder to `Header::include_dir`, or its text to `Header::embed`")
    } else if log.contains("redefinition") {
        error.help("a type that is passed to `declare` must not be in the source too")
    } else {
        error
    }
}

impl Program {
    /// The kernel called `name`, without arguments yet.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let raw = self.0.raw.kernel(name).map_err(|cause| {
            let names = self.0.raw.kernel_names();
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            match names[..] {
                _ if names.contains(&name) => cause,
                [] => error!(Argument, "the program has no kernel `{name}`, nor any other"),
                _ => error!(Argument, "the program has no kernel `{name}`")
                    .help(suggest(name, &names)),
            }
        })?;
        Kernel::new(self.0.clone(), name, raw)
    }

    /// The program, for your own OpenCL calls. It is borrowed, as [`Buffer::cl_mem`](crate::Buffer::cl_mem) is.
    pub fn cl_program(&self) -> opencl3::types::cl_program {
        self.0.raw.raw()
    }

    /// The names of its kernels.
    pub fn kernel_names(&self) -> Vec<String> {
        self.0.raw.kernel_names()
    }

    /// The compiler's warnings.
    pub fn log(&self) -> String {
        self.0.log.clone()
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Program({})", self.0.raw.kernel_names().join(", "))
    }
}

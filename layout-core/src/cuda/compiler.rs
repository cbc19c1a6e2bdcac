//! Compiling generated code after a unit, and running the probe that way.

use std::sync::Arc;

use cudarc::driver::sys::{CUdevice_attribute, CUresult};
use cudarc::driver::{CudaModule, CudaStream, DriverError};
use cudarc::nvrtc::Ptx;

use super::driver::{self, Doing};
use super::ptx;
use super::toolkit::{Compiled, Toolkit};
use super::unit::{Unit, does_not_compile};
use crate::error::{Error, Result, error};
use crate::model::types::Target;
use crate::probe::{Compiler, Found, PROBE_TABLE, Query, Reply, SpaceOutcome};
use crate::source::{DEFAULT_ARCHITECTURE, Header};
use crate::text::emit::Padding;

/// NVRTC's numbers for the errors about members and bases that are not public.
const ALLOW_PRIVATE: &str = "--diag-suppress=265,269,308,330,410";

/// A limit on one table keeps a compiler's time in proportion.
const MAX_TABLE_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct NvrtcCompiler {
    pub toolkit: &'static Toolkit,
    pub unit: Unit,
    /// On the GPU that the code is for, if there is one.
    pub stream: Option<Arc<CudaStream>>,
}

impl NvrtcCompiler {
    pub fn new(
        toolkit: &'static Toolkit,
        header: &Header,
        stream: Option<Arc<CudaStream>>,
    ) -> Result<Self> {
        let mut unit = Unit::new(toolkit, header)?;
        let own = stream.as_deref().map(|stream| architecture(toolkit, stream)).transpose()?;
        if header.options.architecture().is_none() {
            // A driver that is older than NVRTC takes its machine code, but not its PTX.
            unit.options.push(match own.filter(|own| toolkit.architectures.contains(own)) {
                Some(own) => format!("-arch=sm_{own}"),
                None => format!("-arch=compute_{DEFAULT_ARCHITECTURE}"),
            });
        }
        Ok(Self { toolkit, unit, stream })
    }

    /// One that reads its answers from the PTX for the same GPU, which is quicker.
    pub fn without_gpu(&self) -> Self {
        let mut own = Self { stream: None, ..self.clone() };
        for option in &mut own.unit.options {
            *option = option.replace("-arch=sm_", "-arch=compute_");
        }
        own
    }

    pub fn compile(&self) -> Result<Compiled> {
        self.compile_instances(&[])
    }

    /// With these instances of its templates.
    pub fn compile_instances(&self, instances: &[String]) -> Result<Compiled> {
        let Unit { name, text, headers, options } = &self.unit;
        let compiled = self.toolkit.compile(text, headers, options, instances);
        compiled.map_err(|log| does_not_compile(name, log))
    }

    /// An error is the log.
    pub fn compile_with(&self, code: &str) -> Result<Compiled, String> {
        let Unit { text, headers, options, .. } = &self.unit;
        let mut options = [&options[..], &[ALLOW_PRIVATE.to_owned()]].concat();
        // Code that is only read needs no optimiser, which takes nearly all the time.
        let is_level = |it: &String| it.contains("-Of") || it == "-G" || it == "--device-debug";
        if self.stream.is_none() && self.toolkit.version >= (12, 9) && !options.iter().any(is_level)
        {
            options.push("--Ofast-compile=max".to_owned());
        }
        self.toolkit.compile(&format!("{text}{code}"), headers, &options, &[])
    }

    fn table(&self, compiled: &Compiled) -> Result<Vec<u8>> {
        let Some(stream) = &self.stream else { return self.variable(compiled, PROBE_TABLE) };
        let module = load(stream, compiled)?;
        let table = module.get_global(PROBE_TABLE, stream);
        let bytes = table.and_then(|table| stream.clone_dtoh(&table));
        bytes
            .and_then(|bytes| stream.synchronize().map(|()| bytes))
            .doing("reading the probe's answer")
    }

    pub fn variable(&self, compiled: &Compiled, name: &str) -> Result<Vec<u8>> {
        ptx::variable(&compiled.ptx, name).ok_or_else(|| {
            error!(Build, "NVRTC's code for {} lacks the probe's answer", self.unit.name)
                .help("leave out options that ask for something other than PTX, such as `-dlto`")
        })
    }
}

impl Compiler for NvrtcCompiler {
    fn target(&self) -> Target {
        Target::Cuda
    }

    fn max_table_bytes(&self) -> usize {
        MAX_TABLE_BYTES
    }

    fn reply(&self, query: &Query) -> Result<Reply> {
        match self.compile_with(&query.source) {
            Ok(compiled) => self.table(&compiled).map(Reply::Table),
            Err(log) => Ok(Reply::Log(log)),
        }
    }

    fn compile_alone(&self) -> Result<()> {
        self.compile().map(drop)
    }

    fn failure(&self, log: String) -> Error {
        does_not_compile(&format!("the probe of {}", self.unit.name), log)
    }

    fn send_data(&self, types: &[&Found], _: Padding) -> Result<Vec<Vec<SpaceOutcome>>> {
        match &self.stream {
            Some(stream) => self.check_data(stream, types),
            None => Ok(Vec::new()),
        }
    }
}

/// The GPU's compute capability, such as 90. It is `NoDevice` if the toolkit's code cannot run there.
pub(super) fn architecture(toolkit: &Toolkit, stream: &CudaStream) -> Result<i32> {
    driver::refuse_older(driver::major_version()?, toolkit.version.0)?;
    let ask = |attribute| stream.context().attribute(attribute).doing("asking about the GPU");
    let major = ask(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = ask(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let own = major.saturating_mul(10).saturating_add(minor);
    if toolkit.architectures.iter().min().is_some_and(|oldest| own < *oldest) {
        return Err(error!(
            NoDevice,
            "NVRTC {} has no code for a GPU of compute capability {major}.{minor}",
            toolkit.version.0
        )
        .help("use NVRTC 12 (`pip install nvidia-cuda-nvrtc-cu12`)"));
    }
    Ok(own)
}

pub(super) fn load(stream: &CudaStream, compiled: &Compiled) -> Result<Arc<CudaModule>> {
    let load = |bytes: Vec<u8>| stream.context().load_module(Ptx::from_binary(bytes));
    let machine_code = (!compiled.cubin.is_empty()).then(|| load(compiled.cubin.clone()));
    match machine_code {
        None | Some(Err(DriverError(CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU))) => {
            load([compiled.ptx.as_bytes(), b"\0"].concat())
        }
        Some(module) => module,
    }
    .doing("loading a module")
}

//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use cl_layout::clang::Dialect;
use cl_layout::report::Rule;
use cl_layout::{CudaCompiler, Header, Target};
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::paths;

/// Gets structs to OpenCL devices with every byte in the right place.
#[derive(Parser)]
#[command(
    name = "cl-layout",
    version,
    after_help = "\
Examples:
  cl-layout run -- ./my_program
  cl-layout init && cl-layout check
  cl-layout emit particle.json -o particle.h
  cl-layout check particle.json --header kernels.cl
  cl-layout check --host host.cpp --header kernels.cl
  cl-layout check particle.json --header kernels.cu
  cl-layout import kernels.cl --type Particle --to rust

Exit status: 0 fine, 1 a check failed, 2 bad input or usage, 3 no usable device."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print a description as OpenCL C, CUDA, host C, Rust, Python or JSON
    #[command(after_help = "\
Examples:
  cl-layout emit points.npy --name Point
  cl-layout emit dtype.txt --align --to python
  cl-layout emit types.json -o types.h --check")]
    Emit(Emit),
    /// Draw the bytes: members, holes, and a better order
    #[command(after_help = "\
Examples:
  cl-layout show particle.json
  cl-layout show particle.json --device gpu --format svg > particle.svg")]
    Show(Show),
    /// Run a program, and compare what it gives its OpenCL kernels with what they take (needs -g)
    #[command(after_help = "\
Examples:
  cl-layout run -- ./my_program input.dat
  cl-layout run --as-gpu --format junit --output layouts.xml -- ctest

Exit status: 0 fine, 1 findings, 2 the program failed or launched no kernel, 3 no loader takes layers.")]
    Run(Run),
    /// Find a project's kernels and their host files, and write cl-layout.toml (needs libclang)
    #[command(after_help = "Example:\n  cl-layout init && cl-layout check")]
    Init(Init),
    /// Compare a host's types, constants and arguments with a kernel's; with no input, as ./cl-layout.toml says
    #[command(after_help = "\
Examples:
  cl-layout check --strict
  cl-layout check --accept
  cl-layout check types.json --device all
  cl-layout check --host host.cpp --header kernels.cl --pair BodyData=Body
  cl-layout check --config cl-layout.toml --device-target spir64
  cl-layout check types.json --header kernels.cl -I include -D LAYERS=4 --format github")]
    Check(Box<Check>),
    /// Turn the types of an OpenCL C, CUDA, C or C++ file into a description (needs libclang)
    #[command(after_help = "\
Examples:
  cl-layout import kernels.cl -o types.json
  cl-layout import scene.h --type Camera -D FAST --to rust")]
    Import(Import),
    /// List the OpenCL devices
    Devices,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(cl-layout completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Talks to a driver on behalf of `check` and `show`, in a process of its own
    #[command(hide = true)]
    Worker { folder: PathBuf },
}

#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// The name of a root type that has none [default: the file's stem]
    #[arg(long, value_name = "N")]
    pub name: Option<String>,
    /// Drop stated offsets and packing, and lay the members out by the language's rules
    #[arg(long)]
    pub align: bool,
}

#[derive(Args, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Kernels {
    /// The kernels' language [default: cuda for .cu and .cuh files, else opencl]
    #[arg(long, value_enum)]
    pub language: Option<KernelLanguage>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KernelLanguage {
    Opencl,
    Cuda,
}

#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preprocessing {
    /// Look for included files here too
    #[arg(short = 'I', value_name = "DIR")]
    #[serde(with = "paths::list")]
    pub include_dirs: Vec<PathBuf>,
    /// Define a macro; without a value it is 1
    #[arg(short = 'D', value_name = "X=Y")]
    pub defines: Vec<String>,
    /// Other options for the compiler, such as '-cl-std=CL2.0'
    #[arg(
        long,
        value_name = "OPTIONS",
        allow_hyphen_values = true,
        default_value = "",
        hide_default_value = true
    )]
    pub build_options: String,
    /// Who builds a CUDA file [default: as its compile command says, else either]
    #[arg(long, value_enum, value_name = "NAME")]
    pub cuda_compiler: Option<CudaBuilder>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CudaBuilder {
    Nvrtc,
    Nvcc,
}

#[derive(Args, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostCompiler {
    /// Options for the host's compiler alone, such as '-std=c++20'
    #[arg(
        long,
        value_name = "OPTIONS",
        allow_hyphen_values = true,
        default_value = "",
        hide_default_value = true
    )]
    pub host_options: String,
    /// Lay the host's types out for this target of clang's, such as x86_64-pc-windows-msvc
    #[arg(long, value_name = "TRIPLE")]
    pub host_target: Option<String>,
}

#[derive(Args)]
pub struct Destination {
    /// Write to this file in place of standard output, which is -
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Write nothing, and exit 1 with a diff if OUT is stale
    #[arg(long, requires = "output")]
    pub check: bool,
}

#[derive(Args, Clone)]
pub struct Timeout {
    /// How long to wait for one device
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

#[derive(Args)]
pub struct Emit {
    /// A description, a numpy dtype or a .npy file; - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub reading: Reading,
    /// Print this type, with all that it needs [default: every type]
    #[arg(long = "type", value_name = "NAME")]
    pub types: Vec<String>,
    /// Write every gap as a member, to hold the offsets on compilers that cap alignment
    #[arg(long)]
    pub explicit_padding: bool,
    /// Do not declare half2 to half16, which Apple's compiler reserves; make them macros
    #[arg(long)]
    pub portable_halves: bool,
    /// The language to print [default: the kernels']
    #[arg(long, value_enum)]
    pub to: Option<Language>,
    #[command(flatten)]
    pub kernels: Kernels,
    #[command(flatten)]
    pub destination: Destination,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Opencl,
    Cuda,
    C,
    Rust,
    Python,
    Json,
}

#[derive(Args)]
pub struct Show {
    /// A description, a numpy dtype, a .npy file or a CUDA file; - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub kernels: Kernels,
    #[command(flatten)]
    pub reading: Reading,
    /// Read FILE as a host's C or C++ (needs libclang)
    #[arg(long, conflicts_with = "name")]
    pub host: bool,
    #[command(flatten)]
    pub compiler: HostCompiler,
    #[command(flatten)]
    pub preprocessing: Preprocessing,
    /// Draw this type, with those within it [default: every type]
    #[arg(long = "type", value_name = "NAME")]
    pub types: Vec<String>,
    /// Draw the layout as measured on this device: an index, gpu, cpu, or part of a name
    #[arg(long, value_name = "SEL")]
    pub device: Option<String>,
    #[command(flatten)]
    pub timeout: Timeout,
    /// How to draw it
    #[arg(long, value_enum, default_value_t = Drawing::Text)]
    pub format: Drawing,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Drawing {
    Text,
    Json,
    Svg,
}

#[derive(Args)]
#[command(mut_arg("baseline", |arg| arg.help("The file of accepted findings [default: cl-layout-run.baseline.toml]")))]
#[command(mut_arg("allow", |arg| arg.help("Accept the differences in a kernel, parameter or member, such as shade.lights.pad")))]
pub struct Run {
    /// The program, and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    pub program: Vec<OsString>,
    /// Launch no kernel, so that a heavy program runs in seconds; its results are then wrong
    #[arg(long)]
    pub skip_kernels: bool,
    /// Show every device to the program as a GPU
    #[arg(long)]
    pub as_gpu: bool,
    /// Write the report to this file in place of standard error; - is standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = ReportFormat::Text)]
    pub format: ReportFormat,
    #[command(flatten)]
    pub tolerance: Tolerance,
    #[command(flatten)]
    pub accepting: Accepting,
    #[command(flatten)]
    pub timeout: Timeout,
}

#[derive(Args)]
pub struct Init {
    /// The project's root
    #[arg(value_name = "DIR", default_value = ".")]
    pub folder: PathBuf,
    /// Look for included files here too, as for a library's headers
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
    /// Add tables to the config for the kernel files that it does not check
    #[arg(long)]
    pub update: bool,
    #[command(flatten)]
    pub timeout: Timeout,
}

#[derive(Args)]
#[command(group(ArgGroup::new("one_check").multiple(true).requires("sources").args([
    "headers", "header_variable", "compare", "types", "pairs", "name", "align", "host_options",
    "build_options", "explicit_padding", "language",
])))]
#[command(group(ArgGroup::new("sources").args(["files", "hosts"]).multiple(true)))]
pub struct Check {
    #[command(flatten)]
    pub input: CheckInput,
    /// Run every [[check]] table of this file [default: cl-layout.toml, if there is no other input]
    #[arg(long, value_name = "TOML", conflicts_with_all = ["sources", "one_check"])]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub accepting: Accepting,
    #[command(flatten)]
    pub timeout: Timeout,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = ReportFormat::Text)]
    pub format: ReportFormat,
}

#[derive(Args)]
pub struct Accepting {
    /// Rewrite the baseline, so that it accepts the unproven findings of this run; never errors
    #[arg(long)]
    pub accept: bool,
    /// The file of accepted findings [default: cl-layout.baseline.toml beside the config]
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
}

#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tolerance {
    /// Accept the differences in a type or member, such as Light or Light.pad
    #[arg(long, value_name = "PATH")]
    pub allow: Vec<String>,
    /// Accept all findings of one rule, such as signedness; all but errors end in their rule
    #[arg(long, value_name = "RULE")]
    pub ignore: Vec<Rule>,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
}

// One check. The flags fill it, and so does a config's table; a worker gets it as it is.
#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckInput {
    /// Descriptions, numpy dtypes or .npy files; - for standard input
    #[arg(value_name = "FILE")]
    #[serde(with = "paths::list")]
    pub files: Vec<PathBuf>,
    /// Check what this C or C++ file shares with the kernel (needs libclang)
    #[arg(long = "host", value_name = "FILE")]
    #[serde(with = "paths::list")]
    pub hosts: Vec<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub compiler: HostCompiler,
    /// Take each host file's flags from this compile_commands.json
    #[arg(long, value_name = "FILE")]
    #[serde(with = "paths::optional")]
    pub compile_commands: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub reading: Reading,
    /// Check against this header or kernel file; several are one program, and - is standard input
    #[arg(long = "header", value_name = "H")]
    #[serde(with = "paths::list")]
    pub headers: Vec<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub kernels: Kernels,
    /// Take the kernel's source from this string variable of the host
    #[arg(long, value_name = "NAME")]
    pub header_variable: Option<String>,
    /// Define a macro for the kernel, with the value of the host's macro, constant or enumerator
    #[arg(long = "host-define", value_name = "NAME[=HOST_NAME]")]
    pub host_defines: Vec<String>,
    /// Check only this type; HOST=KERNEL also pairs two names [default: every type]
    #[arg(long = "type", value_name = "NAME")]
    pub types: Vec<String>,
    /// Pair two names, and keep checking the other types
    #[arg(long = "pair", value_name = "HOST=KERNEL", value_parser = |text: &str| Pair::try_from(text.to_owned()))]
    pub pairs: Vec<Pair>,
    /// Where several host types have one name, take the one in this namespace or class
    #[arg(long = "namespace", value_name = "NAME")]
    pub namespaces: Vec<String>,
    /// A host's function that sets an argument: it takes a kernel, and ends in index, size and pointer
    #[arg(long = "set-arg", value_name = "FUNCTION")]
    pub wrappers: Vec<String>,
    /// What has to agree [default: names for a description, bytes for --host]
    #[arg(long, value_enum)]
    pub compare: Option<Comparison>,
    #[command(flatten)]
    #[serde(flatten)]
    pub tolerance: Tolerance,
    /// Ask clang in place of a device, for a target such as spir64 or nvptx64-nvidia-cuda
    #[arg(long, value_name = "TRIPLE")]
    pub device_target: Option<String>,
    /// Compare the layouts, and send no data through them; far quicker
    #[arg(long)]
    pub no_data: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub preprocessing: Preprocessing,
    /// Check the C that `emit --explicit-padding` prints
    #[arg(long)]
    pub explicit_padding: bool,
    /// An index, gpu, cpu, part of a name, or all [default: CL_LAYOUT_DEVICE, else the first GPU, else any]
    #[arg(long, value_name = "SEL")]
    pub device: Option<String>,
    /// Whether a pattern has found the header, which then need not share anything with the host.
    #[arg(skip)]
    pub is_from_pattern: bool,
    /// Whether it comes from a config, under which each parameter needs a compared call.
    #[arg(skip)]
    pub is_in_project: bool,
}

/// Two names of one type.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pair {
    pub host: String,
    pub kernel: String,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Comparison {
    /// Each member's name, offset and type, for records that cl-layout converts
    Names,
    /// What the kernel would read, for a host that uploads its own bytes
    Bytes,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
    Junit,
    Github,
}

#[derive(Args)]
pub struct Import {
    /// A header or kernel file, in OpenCL C or CUDA
    pub header: PathBuf,
    #[command(flatten)]
    pub kernels: Kernels,
    /// Read it as a host's C or C++
    #[arg(long)]
    pub host: bool,
    #[command(flatten)]
    pub compiler: HostCompiler,
    /// A typedef or tag to import, with all that it needs [default: every named struct, union and enum]
    #[arg(long = "type", value_name = "NAME")]
    pub types: Vec<String>,
    #[command(flatten)]
    pub preprocessing: Preprocessing,
    /// The language to print
    #[arg(long, value_enum, default_value_t = ImportLanguage::Json)]
    pub to: ImportLanguage,
    #[command(flatten)]
    pub destination: Destination,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ImportLanguage {
    Json,
    Rust,
    Python,
}

impl CheckInput {
    pub fn has_sources(&self) -> bool {
        !self.files.is_empty() || !self.hosts.is_empty()
    }

    pub fn has_kernel(&self) -> bool {
        !self.headers.is_empty() || self.header_variable.is_some()
    }

    pub fn target(&self) -> Target {
        self.kernels.target(&self.headers)
    }

    /// What is wrong with this choice of flags or keys, if anything.
    pub fn conflict(&self) -> Option<&'static str> {
        if !self.hosts.is_empty() && !self.has_kernel() {
            Some("--host needs the kernel, from --header or --header-variable")
        } else if self.header_variable.is_some() && self.hosts.is_empty() {
            Some("--header-variable needs the --host that has the variable")
        } else if self.compare.is_some() && !self.has_kernel() {
            Some("--compare needs a --header to compare with")
        } else if self.explicit_padding && self.has_kernel() {
            Some("--explicit-padding is about our own C, and cannot be used with --header")
        } else if self.device.is_some() && self.device_target.is_some() {
            Some(
                "--device-target asks clang in place of a device, and cannot be used with --device",
            )
        } else {
            None
        }
    }
}

impl TryFrom<String> for Pair {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.split_once('=').map(|(host, kernel)| (host.trim(), kernel.trim())) {
            Some((host, kernel)) if !host.is_empty() && !kernel.is_empty() => {
                Ok(Self { host: host.to_owned(), kernel: kernel.to_owned() })
            }
            _ => Err("write the host's name and the kernel's, as in BodyData=Body"),
        }
    }
}

impl From<Pair> for String {
    fn from(pair: Pair) -> Self {
        format!("{}={}", pair.host, pair.kernel)
    }
}

impl Kernels {
    /// The language of a program of these files.
    pub fn target(self, files: &[PathBuf]) -> Target {
        let named = files.iter().map(|file| Header::new(file.to_string_lossy(), ""));
        match self.language {
            Some(KernelLanguage::Opencl) => Target::OpenCl,
            Some(KernelLanguage::Cuda) => Target::Cuda,
            None => named.reduce(Header::followed_by).map_or(Target::OpenCl, |all| all.target()),
        }
    }
}

impl HostCompiler {
    /// For a host whose kernels are in `target`.
    pub fn dialect(&self, target: Target) -> Dialect {
        let host = if target == Target::Cuda { Dialect::cuda_host() } else { Dialect::host() };
        match &self.host_target {
            Some(triple) => host.target(triple),
            None => host,
        }
    }
}

pub fn kernel_dialect(target: Target) -> Dialect {
    if target == Target::Cuda { Dialect::cuda() } else { Dialect::opencl() }
}

impl Timeout {
    pub fn duration(&self) -> Duration {
        Duration::from_secs(self.timeout.into())
    }
}

impl Preprocessing {
    /// As [`applied_to`](Self::applied_to), for a kernel's source in `target`.
    pub fn applied_to_kernel(&self, header: Header, target: Target) -> Header {
        let header = self.applied_to(header);
        match (target, self.cuda_compiler) {
            (Target::Cuda, Some(CudaBuilder::Nvrtc)) => header.cuda_compiler(CudaCompiler::Nvrtc),
            (Target::Cuda, Some(CudaBuilder::Nvcc)) => header.cuda_compiler(CudaCompiler::Nvcc),
            _ => header,
        }
    }

    /// `header` with these folders and macros.
    pub fn applied_to(&self, mut header: Header) -> Header {
        for folder in &self.include_dirs {
            header = header.include_dir(folder);
        }
        for define in &self.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            header = header.define(name, value);
        }
        header
    }
}

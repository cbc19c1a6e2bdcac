//! What one check is to compare, and the worker's side of comparing it.

use cl_layout::clang::{Dialect, Host};
use cl_layout::cuda::{GpuUse, Nvrtc};
use cl_layout::{CheckOptions, Compare, Header, Report, Target};
use serde::{Deserialize, Serialize};

use super::compile_commands::Databases;
use super::header::HeaderFiles;
use super::plan::Authority;
use crate::args::{Check, Comparison, HostCompiler, kernel_dialect};
use crate::emit::padding;
use crate::failure::{Failure, Outcome, Status};
use crate::input::{Input, is_stdin, pick};
use crate::output::note;
use crate::worker::Tools;

#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    target: Target,
    /// Whether CUDA is to run on a GPU, or fail.
    needs_gpu: bool,
    inputs: Vec<Input>,
    hosts: HeaderFiles,
    host_compiler: HostCompiler,
    /// Each host's options from the build's database.
    host_flags: Vec<Vec<String>>,
    /// The host's and the kernel's name of each type that `--type` picks.
    picked: Vec<(String, String)>,
    pairs: Vec<(String, String)>,
    namespaces: Vec<String>,
    wrappers: Vec<String>,
    headers: HeaderFiles,
    header_variable: Option<String>,
    host_defines: Vec<String>,
    build_options: String,
    device_target: Option<String>,
    compare: Option<Compare>,
    explicit_padding: bool,
    no_data: bool,
    may_compare_nothing: bool,
    /// How many types the descriptions have for the data check.
    pub data_types: usize,
    /// Which of how many shares of the data check is this worker's.
    pub share: (usize, usize),
}

impl Assignment {
    /// Reads the files, and refuses what cannot work on any device.
    pub fn new(args: &Check, databases: &mut Databases) -> Outcome<Self> {
        if args
            .files
            .iter()
            .chain(&args.hosts)
            .chain(&args.headers)
            .filter(|path| is_stdin(path))
            .count()
            > 1
        {
            let message = "`-` is given twice, but standard input can be read only once";
            return Err(Failure::new(
                Status::BadInput,
                message,
                Some("give a file for one of them"),
            ));
        }
        let target = args.target();
        if target == Target::Cuda
            && args.compiler.host_target.is_some()
            && args.device_target.is_none()
        {
            let message = "CUDA's layouts follow the host's, and NVRTC knows only this machine's";
            let remedy = "with --host-target, ask clang: add `--device-target nvptx64-nvidia-cuda`";
            return Err(Failure::new(Status::BadInput, message, Some(remedy)));
        }
        let names_cuda = args.device_target.as_ref().is_some_and(|name| name.ends_with("-cuda"));
        if names_cuda && target == Target::OpenCl && args.kernels.language.is_none() {
            note("the kernels are read as OpenCL C; if they are CUDA, add `--language cuda`");
        }
        let mut inputs = Vec::new();
        let mut all_types = Vec::new();
        for path in &args.files {
            let (input, description) = Input::load(path, &args.reading, target)?;
            inputs.push(input);
            all_types.extend_from_slice(description.types());
        }
        let both_names = |name: &String| {
            let (host, kernel) =
                name.split_once('=').unwrap_or((name, name.rsplit("::").next().unwrap_or(name)));
            (host.trim().to_owned(), kernel.trim().to_owned())
        };
        let picked: Vec<(String, String)> = args.types.iter().map(both_names).collect();
        let mut type_count = all_types.len();
        if args.hosts.is_empty() && !picked.is_empty() {
            type_count =
                pick(&all_types, &Vec::from_iter(picked.iter().map(|(host, _)| host.clone())))?
                    .len();
        }
        if args.hosts.is_empty() {
            pick(&all_types, &Vec::from_iter(args.pairs.iter().map(|(host, _)| host.clone())))?;
        }
        let given = &args.preprocessing;
        let has_kernel = !args.headers.is_empty() || args.header_variable.is_some();
        let has_preprocessing = !given.defines.is_empty() || !given.include_dirs.is_empty();
        if has_preprocessing && !has_kernel {
            note("-D and -I have no effect without --header");
        }
        if args.hosts.is_empty() && args.compiler != HostCompiler::default() {
            note("--host-options and --host-target have no effect without --host");
        }
        if args.hosts.is_empty() && !args.host_defines.is_empty() {
            let remedy =
                "give the file that has the value with --host, or the value itself with -D";
            return Err(Failure::new(Status::BadInput, "--host-define needs a host", Some(remedy)));
        }
        let needs_gpu = args.device.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("gpu"));
        if target == Target::Cuda && args.device.is_some() && !needs_gpu {
            note("for CUDA, --device has only the value `gpu`; CUDA_VISIBLE_DEVICES chooses which");
        }
        let hosts = HeaderFiles::read(&args.hosts, given)?;
        let flags = args.hosts.iter().map(|host| match &args.compile_commands {
            Some(path) => databases.flags(path, host),
            None => Ok(Vec::new()),
        });
        Ok(Self {
            target,
            needs_gpu,
            inputs,
            hosts,
            host_flags: flags.collect::<Outcome<_>>()?,
            host_compiler: args.compiler.clone(),
            picked,
            pairs: args.pairs.clone(),
            namespaces: args.namespaces.clone(),
            wrappers: args.wrappers.clone(),
            headers: HeaderFiles::read(&args.headers, given)?,
            header_variable: args.header_variable.clone(),
            host_defines: args.host_defines.clone(),
            build_options: given.build_options.clone(),
            device_target: args.device_target.clone(),
            compare: args
                .compare
                .map(|how| if how == Comparison::Bytes { Compare::Bytes } else { Compare::Names }),
            explicit_padding: args.explicit_padding,
            no_data: args.no_data,
            may_compare_nothing: args.is_from_pattern,
            data_types: if args.no_data { 0 } else { type_count },
            share: (0, 1),
        })
    }

    pub fn run(&self, judge: Authority, tools: &mut Tools) -> Outcome<Report> {
        let mut check = cl_layout::Check::new(self.options())
            .padding(padding(self.explicit_padding))
            .build_options(&self.build_options);
        for input in &self.inputs {
            check = check.description(&input.parse()?);
        }
        let hosts = self.hosts(tools)?;
        if let Some(header) = self.header(&hosts, tools)? {
            check = check.header(header);
        }
        let check = hosts.into_iter().fold(check, cl_layout::Check::host);
        Ok(match judge {
            Authority::Device(index) => check.run(&tools.device(index)?)?,
            Authority::Nvrtc => check.run_nvrtc(&Nvrtc::load()?.with_gpu(self.gpu_use()))?,
            Authority::Clang => {
                tools.libclang()?;
                check.predict(&self.device_dialect())?
            }
        })
    }

    fn gpu_use(&self) -> GpuUse {
        match (self.needs_gpu, self.no_data) {
            (true, _) => GpuUse::Required,
            (_, true) => GpuUse::Never,
            _ => GpuUse::IfAny,
        }
    }

    /// CUDA's layouts follow the host's.
    fn device_dialect(&self) -> Dialect {
        let of_host =
            self.host_compiler.host_target.as_ref().filter(|_| self.target == Target::Cuda);
        of_host
            .or(self.device_target.as_ref())
            .into_iter()
            .fold(kernel_dialect(self.target), Dialect::target)
    }

    fn hosts(&self, tools: &mut Tools) -> Outcome<Vec<Host>> {
        let each = self.hosts.each()?.into_iter().zip(&self.host_flags);
        let files = each.map(|(file, flags)| {
            cl_layout::internal::with_option_words(
                self.hosts.with_preprocessing(file),
                flags.clone(),
            )
            .options(&self.host_compiler.host_options)
        });
        tools.hosts(&Vec::from_iter(files), &self.host_compiler.dialect(self.target))
    }

    /// The kernel's source, with the macros that come from `hosts`.
    fn header(&self, hosts: &[Host], tools: &mut Tools) -> Outcome<Option<Header>> {
        let mut parts = self.headers.each()?;
        if let Some(name) = &self.header_variable {
            parts.push(tools.libclang()?.host_string(hosts, name)?.include_dir("."));
        }
        let Some(header) = parts.into_iter().reduce(Header::followed_by) else { return Ok(None) };
        let mut header = self.headers.with_preprocessing(header).language(self.target);
        for define in &self.host_defines {
            let (name, on_host) = define.split_once('=').unwrap_or((define, define));
            header =
                header.define(name.trim(), tools.libclang()?.host_constant(hosts, on_host.trim())?);
        }
        Ok(Some(header))
    }

    fn options(&self) -> CheckOptions {
        let mut options =
            CheckOptions::default().with_data_share(self.share.0, self.share.1).leave_calls_open();
        options = self.wrappers.iter().fold(options, CheckOptions::set_arg);
        if let Some(compare) = self.compare {
            options = options.compare(compare);
        }
        if self.no_data {
            options = options.without_data();
        }
        if self.may_compare_nothing {
            options = options.may_compare_nothing();
        }
        for (host, _) in &self.picked {
            options = options.pick(host);
        }
        // `--type Body --pair Body=GpuBody` means what `--type Body=GpuBody` does.
        let is_unpaired =
            |(host, _): &&(String, String)| self.pairs.iter().all(|(paired, _)| paired != host);
        for (host, kernel) in self.picked.iter().filter(is_unpaired).chain(&self.pairs) {
            options = options.pair(host, kernel);
        }
        self.namespaces.iter().fold(options, CheckOptions::namespace)
    }
}

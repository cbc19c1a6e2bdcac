//! One check with its files read, and the worker's side of running it.

use cl_layout::clang::Dialect;
use cl_layout::cuda::{GpuUse, Nvrtc};
use cl_layout::internal::{InRun, add_build, with_further_builds, with_option_words};
use cl_layout::{Check, CheckOptions, Compare, Header, Report, Target};
use serde::{Deserialize, Serialize};

use super::compile_commands::{CudaBuilds, Databases};
use super::header::HeaderFile;
use super::runner::BackendKind;
use crate::args::{CheckInput, Comparison, CudaBuilder, HostCompiler, Pair, kernel_dialect};
use crate::emit::padding;
use crate::failure::{Failure, Outcome};
use crate::input::{Input, is_stdin, pick};
use crate::output::note;
use crate::worker::Tools;

/// Which of how many parts of the data check.
pub type Share = (usize, usize);

#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    pub input: CheckInput,
    descriptions: Vec<Input>,
    /// Each with its options from the build's database, once for each of its builds.
    hosts: Vec<(HeaderFile, Vec<Vec<String>>)>,
    headers: Vec<HeaderFile>,
    cuda_builds: CudaBuilds,
    /// How many types the descriptions have for the data check.
    pub data_types: usize,
}

impl Assignment {
    /// Reads the files, and refuses what cannot work on any device.
    pub fn new(input: &CheckInput, databases: &mut Databases) -> Outcome<Self> {
        let (input, cuda_builds) = as_built(input.clone(), databases)?;
        refuse_impossible(&input)?;
        note_idle_flags(&input);

        let (mut descriptions, mut types) = (Vec::new(), Vec::new());
        for path in &input.files {
            let (text, description) = Input::load(path, &input.reading, input.target())?;
            descriptions.push(text);
            types.extend_from_slice(description.types());
        }

        // Without hosts, all the names are known here.
        if input.hosts.is_empty() {
            let picked = pick(&types, &Vec::from_iter(picked(&input).map(|pair| pair.host)))?;
            pick(&types, &Vec::from_iter(input.pairs.iter().map(|pair| pair.host.clone())))?;
            if !picked.is_empty() {
                types = picked;
            }
        }

        let mut hosts = Vec::new();
        for path in &input.hosts {
            let (file, target) = (HeaderFile::read(path)?, input.compiler.host_target.as_deref());
            hosts.push(match &input.compile_commands {
                Some(database) => (file, databases.flags(database, path, target)?),
                None => (file, vec![Vec::new()]),
            });
        }

        let headers =
            input.headers.iter().map(|it| HeaderFile::read(it)).collect::<Outcome<_>>()?;
        let data_types = if input.no_data { 0 } else { types.len() };
        Ok(Self { input, descriptions, hosts, headers, cuda_builds, data_types })
    }

    pub fn run(&self, backend: BackendKind, share: Share, tools: &mut Tools) -> Outcome<Report> {
        let mut check = Check::new(self.options(share))
            .padding(padding(self.input.explicit_padding))
            .build_options(&self.input.preprocessing.build_options);
        for description in &self.descriptions {
            check = check.description(&description.parse()?);
        }

        let mut run_build =
            |build| self.ask(backend, &self.with_files(check.clone(), build, tools)?, tools);
        let mut report = run_build(0)?;
        for build in 1..self.hosts.iter().map(|(_, builds)| builds.len()).max().unwrap_or(0) {
            let flags = self.hosts.iter().filter_map(|(_, it)| Some(it.get(build)?.join(" ")));
            add_build(&mut report, run_build(build)?, &Vec::from_iter(flags).join("` and `"));
        }
        Ok(report)
    }

    fn ask(&self, backend: BackendKind, check: &Check, tools: &mut Tools) -> Outcome<Report> {
        let outcome = match backend {
            BackendKind::Device(index) => check.run(&tools.device(index)?),
            BackendKind::Nvrtc => check.run_nvrtc(&Nvrtc::load()?.with_gpu(self.gpu_use())),
            BackendKind::Clang => {
                tools.libclang().map(|_| check.predict(&self.device_dialect()))?
            }
        };
        outcome.or_else(|error| error.report().cloned().ok_or_else(|| error.into()))
    }

    fn gpu_use(&self) -> GpuUse {
        match (asks_for_gpu(&self.input), self.input.no_data) {
            (true, _) => GpuUse::Required,
            (false, true) => GpuUse::Never,
            (false, false) => GpuUse::IfAny,
        }
    }

    fn device_dialect(&self) -> Dialect {
        let (input, target) = (&self.input, self.input.target());
        // CUDA's layouts follow the host's.
        let of_host = input.compiler.host_target.as_ref().filter(|_| target == Target::Cuda);
        match of_host.or(input.device_target.as_ref()) {
            Some(triple) => kernel_dialect(target).target(triple),
            None => kernel_dialect(target),
        }
    }

    /// Adds the hosts as their `build` has them, and the kernel's source with the macros from those.
    fn with_files(&self, mut check: Check, build: usize, tools: &mut Tools) -> Outcome<Check> {
        let (input, target) = (&self.input, self.input.target());
        let mut files = Vec::new();
        for (file, builds) in &self.hosts {
            let flags = builds.get(build).unwrap_or(&builds[0]).clone();
            let file = input.preprocessing.applied_to(file.to_header()?);
            files.push(with_option_words(file, flags).options(&input.compiler.host_options));
        }
        let hosts = tools.hosts(&files, &input.compiler.dialect(target))?;

        let mut parts: Vec<_> =
            self.headers.iter().map(HeaderFile::to_header).collect::<Outcome<_>>()?;
        if let Some(name) = &input.header_variable {
            parts.push(tools.libclang()?.host_string(&hosts, name)?.include_dir("."));
        }
        if let Some(header) = parts.into_iter().reduce(Header::followed_by) {
            let CudaBuilds { flags, further, .. } = self.cuda_builds.clone();
            let header = with_further_builds(with_option_words(header, flags), further);
            let mut header = input.preprocessing.applied_to_kernel(header.language(target), target);
            for define in &input.host_defines {
                let (name, on_host) = define.split_once('=').unwrap_or((define, define));
                let value = tools.libclang()?.host_constant(&hosts, on_host.trim())?;
                header = header.define(name.trim(), value);
            }
            check = check.header(header);
        }
        Ok(hosts.into_iter().fold(check, Check::host))
    }

    fn options(&self, share: Share) -> CheckOptions {
        let input = &self.input;
        let mut options = CheckOptions::from(InRun {
            may_compare_nothing: input.is_from_pattern,
            is_in_project: input.is_in_project,
            leaves_calls_open: true,
            data_share: Some(share),
        });

        options = match input.compare {
            Some(Comparison::Names) => options.compare(Compare::Names),
            Some(Comparison::Bytes) => options.compare(Compare::Bytes),
            None => options,
        };
        if input.no_data {
            options = options.without_data();
        }

        for Pair { host, kernel } in picked(input) {
            options = options.pick(&host);
            // `--type Body --pair Body=GpuBody` means what `--type Body=GpuBody` does.
            if input.pairs.iter().all(|pair| pair.host != host) {
                options = options.pair(host, kernel);
            }
        }

        options = input.pairs.iter().fold(options, |all, it| all.pair(&it.host, &it.kernel));
        options = input.wrappers.iter().fold(options, CheckOptions::set_arg);
        input.namespaces.iter().fold(options, CheckOptions::namespace)
    }
}

/// `input` with what a CUDA file's own entries in the build's database say, and those.
fn as_built(mut input: CheckInput, databases: &mut Databases) -> Outcome<(CheckInput, CudaBuilds)> {
    let builds = match (input.target(), &input.compile_commands) {
        (Target::Cuda, Some(database)) => databases.cuda_builds(database, &input.headers)?,
        (Target::Cuda, None) => CudaBuilds::default(),
        _ => return Ok((input, CudaBuilds::default())),
    };
    let said = &mut input.preprocessing.cuda_compiler;
    *said = said.or(builds.is_by_nvcc.then_some(CudaBuilder::Nvcc));

    // clang's layouts are nearer to nvcc's than NVRTC's are, and it also reads host code.
    if *said == Some(CudaBuilder::Nvcc) && input.has_kernel() && !asks_for_gpu(&input) {
        input.device_target.get_or_insert_with(|| "nvptx64-nvidia-cuda".to_owned());
    }
    Ok((input, builds))
}

/// Both names of each type that `--type` picks.
fn picked(input: &CheckInput) -> impl Iterator<Item = Pair> {
    input.types.iter().map(|name| {
        let unqualified = name.rsplit("::").next().unwrap_or(name);
        let (host, kernel) = name.split_once('=').unwrap_or((name, unqualified));
        Pair { host: host.trim().to_owned(), kernel: kernel.trim().to_owned() }
    })
}

fn asks_for_gpu(input: &CheckInput) -> bool {
    input.device.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("gpu"))
}

fn refuse_impossible(input: &CheckInput) -> Outcome<()> {
    let paths = input.files.iter().chain(&input.hosts).chain(&input.headers);
    let is_for_nvrtc = input.target() == Target::Cuda && input.device_target.is_none();

    let (message, remedy) = if paths.filter(|path| is_stdin(path)).count() > 1 {
        (
            "`-` is given twice, but standard input can be read only once",
            "give a file for one of them",
        )
    } else if is_for_nvrtc && input.compiler.host_target.is_some() {
        (
            "CUDA's layouts follow the host's, and NVRTC knows only this machine's",
            "with --host-target, ask clang: add `--device-target nvptx64-nvidia-cuda`",
        )
    } else if input.hosts.is_empty() && !input.host_defines.is_empty() {
        (
            "--host-define needs a host",
            "give the file that has the value with --host, or the value itself with -D",
        )
    } else {
        return Ok(());
    };
    Err(Failure::bad_input(message, remedy))
}

fn note_idle_flags(input: &CheckInput) {
    let target = input.target();

    let names_cuda = input.device_target.as_ref().is_some_and(|name| name.ends_with("-cuda"));
    if names_cuda && target == Target::OpenCl && input.kernels.language.is_none() {
        note("the kernels are read as OpenCL C; if they are CUDA, add `--language cuda`");
    }

    let given = &input.preprocessing;
    let has_preprocessing = !given.defines.is_empty() || !given.include_dirs.is_empty();
    if has_preprocessing && !input.has_kernel() {
        note("-D and -I have no effect without --header");
    }

    if input.hosts.is_empty() && input.compiler != HostCompiler::default() {
        note("--host-options and --host-target have no effect without --host");
    }

    if target == Target::Cuda && input.device.is_some() && !asks_for_gpu(input) {
        note("for CUDA, --device has only the value `gpu`; CUDA_VISIBLE_DEVICES chooses which");
    }
}

//! One check with its files read, and the worker's side of running it.

use cl_layout::clang::{Dialect, Host};
use cl_layout::cuda::{GpuUse, Nvrtc};
use cl_layout::internal::{InRun, with_further_builds, with_option_words};
use cl_layout::{Check, CheckOptions, Compare, Header, Report, Target};
use serde::{Deserialize, Serialize};

use super::backend::BackendKind;
use super::compile_commands::{CudaBuilds, Databases};
use super::header::HeaderFile;
use crate::args::{CheckInput, Comparison, CudaBuilder, HostCompiler, Pair, kernel_dialect};
use crate::emit::padding;
use crate::failure::{Failure, Outcome};
use crate::input::{Input, is_stdin, pick};
use crate::output::note;
use crate::worker::Tools;

#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    pub input: CheckInput,
    descriptions: Vec<Input>,
    hosts: Vec<HeaderFile>,
    /// Each host's options from the build's database, for each of its builds.
    host_flags: Vec<Vec<Vec<String>>>,
    headers: Vec<HeaderFile>,
    cuda_builds: CudaBuilds,
    /// How many types the descriptions have for the data check.
    pub data_types: usize,
    /// Which of how many shares of the data check is this worker's.
    pub share: (usize, usize),
}

impl Assignment {
    /// Reads the files, and refuses what cannot work on any device.
    pub fn new(input: &CheckInput, databases: &mut Databases) -> Outcome<Self> {
        let (input, cuda_builds) = &as_built(input, databases)?;
        refuse_impossible(input)?;
        note_idle_flags(input);

        let mut descriptions = Vec::new();
        let mut types = Vec::new();
        for path in &input.files {
            let (text, description) = Input::load(path, &input.reading, input.target())?;
            descriptions.push(text);
            types.extend_from_slice(description.types());
        }

        // Without hosts, all the names are known here.
        if input.hosts.is_empty() {
            let picked = Vec::from_iter(picked(input).map(|pair| pair.host));
            let picked = pick(&types, &picked)?;
            pick(&types, &Vec::from_iter(input.pairs.iter().map(|pair| pair.host.clone())))?;
            if !picked.is_empty() {
                types = picked;
            }
        }

        let hosts = HeaderFile::read_each(&input.hosts)?;
        let host_flags = input.hosts.iter().map(|host| match &input.compile_commands {
            Some(database) => {
                databases.flags(database, host, input.compiler.host_target.as_deref())
            }
            None => Ok(vec![Vec::new()]),
        });

        Ok(Self {
            input: input.clone(),
            descriptions,
            hosts,
            host_flags: host_flags.collect::<Outcome<_>>()?,
            headers: HeaderFile::read_each(&input.headers)?,
            cuda_builds: cuda_builds.clone(),
            data_types: if input.no_data { 0 } else { types.len() },
            share: (0, 1),
        })
    }

    /// Of several builds of the hosts, this reports the one that fares worst.
    pub fn run(&self, backend: BackendKind, tools: &mut Tools) -> Outcome<Report> {
        let badness =
            |it: &Report| (it.all_findings().count(), !it.is_ok(), it.all_warnings().count());

        let mut worst = self.run_build(0, backend, tools)?;
        for build in 1..self.host_flags.iter().map(Vec::len).max().unwrap_or(0) {
            let mut report = self.run_build(build, backend, tools)?;
            if badness(&report) > badness(&worst) {
                let flags = self.host_flags.iter().filter_map(|it| Some(it.get(build)?.join(" ")));
                let flags = Vec::from_iter(flags).join("` and `");
                report.notes.push(format!("of the host's builds, this is the one with `{flags}`"));
                worst = report;
            }
        }
        Ok(worst)
    }

    fn run_build(&self, build: usize, backend: BackendKind, tools: &mut Tools) -> Outcome<Report> {
        let mut check = Check::new(self.options())
            .padding(padding(self.input.explicit_padding))
            .build_options(&self.input.preprocessing.build_options);
        for description in &self.descriptions {
            check = check.description(&description.parse()?);
        }

        let hosts = self.hosts(build, tools)?;
        if let Some(header) = self.header(&hosts, tools)? {
            check = check.header(header);
        }
        let check = hosts.into_iter().fold(check, Check::host);

        let outcome = match backend {
            BackendKind::Device(index) => check.run(&tools.device(index)?),
            BackendKind::Nvrtc => check.run_nvrtc(&Nvrtc::load()?.with_gpu(self.gpu_use())),
            BackendKind::Clang => {
                tools.libclang()?;
                check.predict(&self.device_dialect())
            }
        };
        report_of(outcome)
    }

    fn gpu_use(&self) -> GpuUse {
        if asks_for_gpu(&self.input) {
            GpuUse::Required
        } else if self.input.no_data {
            GpuUse::Never
        } else {
            GpuUse::IfAny
        }
    }

    fn device_dialect(&self) -> Dialect {
        let target = self.input.target();

        match (&self.input.compiler.host_target, &self.input.device_target) {
            // CUDA's layouts follow the host's.
            (Some(triple), _) if target == Target::Cuda => kernel_dialect(target).target(triple),
            (_, Some(triple)) => kernel_dialect(target).target(triple),
            _ => kernel_dialect(target),
        }
    }

    fn hosts(&self, build: usize, tools: &mut Tools) -> Outcome<Vec<Host>> {
        let CheckInput { compiler, preprocessing, .. } = &self.input;

        let mut files = Vec::new();
        for (file, builds) in self.hosts.iter().zip(&self.host_flags) {
            let flags = builds.get(build).unwrap_or(&builds[0]);
            let file = preprocessing.applied_to(file.to_header()?);
            files.push(with_option_words(file, flags.clone()).options(&compiler.host_options));
        }

        tools.hosts(&files, &compiler.dialect(self.input.target()))
    }

    /// The kernel's source, with the macros that come from `hosts`.
    fn header(&self, hosts: &[Host], tools: &mut Tools) -> Outcome<Option<Header>> {
        let input = &self.input;

        let mut parts: Vec<Header> =
            self.headers.iter().map(HeaderFile::to_header).collect::<Result<_, _>>()?;
        if let Some(name) = &input.header_variable {
            parts.push(tools.libclang()?.host_string(hosts, name)?.include_dir("."));
        }
        let Some(header) = parts.into_iter().reduce(Header::followed_by) else { return Ok(None) };

        let CudaBuilds { flags, further, .. } = self.cuda_builds.clone();
        let header =
            with_further_builds(with_option_words(header, flags), further).language(input.target());
        let mut header = input.preprocessing.applied_to_kernel(header, input.target());
        for define in &input.host_defines {
            let (name, on_host) = define.split_once('=').unwrap_or((define, define));
            let value = tools.libclang()?.host_constant(hosts, on_host.trim())?;
            header = header.define(name.trim(), value);
        }
        Ok(Some(header))
    }

    fn options(&self) -> CheckOptions {
        let input = &self.input;
        let mut options = CheckOptions::from(InRun {
            may_compare_nothing: input.is_from_pattern,
            is_in_project: input.is_in_project,
            leaves_calls_open: true,
            data_share: Some(self.share),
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
                options = options.pair(&host, &kernel);
            }
        }
        for Pair { host, kernel } in &input.pairs {
            options = options.pair(host, kernel);
        }

        options = input.wrappers.iter().fold(options, CheckOptions::set_arg);
        input.namespaces.iter().fold(options, CheckOptions::namespace)
    }
}

/// `input` with what a CUDA file's own entries in the build's database say, and those.
fn as_built(input: &CheckInput, databases: &mut Databases) -> Outcome<(CheckInput, CudaBuilds)> {
    let (mut input, mut builds) = (input.clone(), CudaBuilds::default());
    if input.target() != Target::Cuda {
        return Ok((input, builds));
    }

    if let Some(database) = &input.compile_commands {
        builds = databases.cuda_builds(database, &input.headers)?;
    }
    let said = &mut input.preprocessing.cuda_compiler;
    *said = said.or(builds.is_by_nvcc.then_some(CudaBuilder::Nvcc));

    // clang's layouts are nearer to nvcc's than NVRTC's are, and it also reads host code.
    if *said == Some(CudaBuilder::Nvcc) && input.has_kernel() && !asks_for_gpu(&input) {
        input.device_target.get_or_insert_with(|| "nvptx64-nvidia-cuda".to_owned());
    }
    Ok((input, builds))
}

/// The report of a check that has run, whether or not it has passed.
fn report_of(outcome: cl_layout::Result<Report>) -> Outcome<Report> {
    match outcome {
        Ok(report) => Ok(report),
        Err(error) => error.report().cloned().ok_or_else(|| error.into()),
    }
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
    if paths.filter(|path| is_stdin(path)).count() > 1 {
        return Err(Failure::bad_input(
            "`-` is given twice, but standard input can be read only once",
            "give a file for one of them",
        ));
    }

    let is_for_nvrtc = input.target() == Target::Cuda && input.device_target.is_none();
    if is_for_nvrtc && input.compiler.host_target.is_some() {
        return Err(Failure::bad_input(
            "CUDA's layouts follow the host's, and NVRTC knows only this machine's",
            "with --host-target, ask clang: add `--device-target nvptx64-nvidia-cuda`",
        ));
    }

    if input.hosts.is_empty() && !input.host_defines.is_empty() {
        return Err(Failure::bad_input(
            "--host-define needs a host",
            "give the file that has the value with --host, or the value itself with -D",
        ));
    }
    Ok(())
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

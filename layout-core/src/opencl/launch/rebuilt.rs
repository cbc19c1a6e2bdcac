//! Building another process's program again, to learn its kernels' parameters.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::built::Built;
use super::parameter::KernelParameter;
use super::program::compile;
use super::text::ProgramText;
use crate::check::report::Report;
use crate::check::{Gap, Running};
use crate::error::{Error, ErrorKind, Result};
use crate::model::call::Parameter;
use crate::model::layout::Layout;
use crate::model::sighting::Launched;
use crate::opencl::handle::Device;
use crate::source::{Files, Header, Omit};

const SOURCE_NAME: &str = "<source>";

/// One text that a program has compiled, with the files that it included then.
#[derive(Clone, Serialize, Deserialize)]
pub struct CompiledSource {
    text: String,
    options: String,
    headers: Vec<(String, String)>,
    folder: PathBuf,
    files: Files,
    read_at: SystemTime,
}

impl CompiledSource {
    /// Reads what it includes from `folder`, as the program may soon change or remove that.
    pub fn read(
        text: String,
        options: &str,
        headers: Vec<(String, String)>,
        folder: PathBuf,
    ) -> Self {
        let read_at = SystemTime::now();
        let files = Files::snapshot_in(&folder, &header(&text, &headers), options);
        let options = options.replace("-cl-kernel-arg-info", "");
        Self { text, options, headers, folder, files, read_at }
    }

    /// Whether a compiler would make the same of both.
    pub fn is_same(&self, other: &Self) -> bool {
        let is_anywhere = !self.files.has_includes() && !self.options.contains("include");
        self.options == other.options
            && self.files.texts().eq(other.files.texts())
            && (is_anywhere || self.folder == other.folder)
    }

    /// Its functions are left empty if that compiles. It is quicker, and needs no other part to link.
    fn rebuild(&self, device: &Device) -> Result<Built> {
        // What only the compiler can find must not be found in another folder.
        let _ = std::env::set_current_dir(&self.folder)
            .or_else(|_| std::env::set_current_dir(Path::new("/")));

        let device = device.with_build_options(&self.options);
        let build = |omit| {
            let header = header(&self.text, &self.headers);
            let text =
                ProgramText::of_files(header, self.files.clone(), self.read_at, omit, &device);
            let (raw, log) = text.compile(&device, |prepared| compile(&device, prepared))?;
            Ok(Built::new(device.clone(), raw, text, log, HashMap::new()))
        };
        build(Some(Omit::Statements)).or_else(|error: Error| match error.kind() {
            ErrorKind::Build => build(None),
            _ => Err(error),
        })
    }
}

fn header(text: &str, headers: &[(String, String)]) -> Header {
    let mut header = Header::new(SOURCE_NAME, text);
    for (name, text) in headers {
        header = header.embed(name, text);
    }
    header
}

/// Compares what `kernels` were given with their parameters. `sources` are the parts of their program.
/// It changes the process's current folder.
pub fn compare_launches(
    device: Result<Device>,
    sources: &[CompiledSource],
    kernels: &[Launched],
) -> Result<Report> {
    let mut report = Report::new("", Vec::new());
    let mut left = Running::all(kernels);
    let mut failure = None;

    for source in sources {
        match device.as_ref().map_err(Clone::clone).and_then(|device| source.rebuild(device)) {
            Ok(built) if built.text.may_have_changed() => {
                failure = Some("a file that it may include has changed".to_owned());
            }
            Ok(built) => {
                let names = built.raw.kernel_names();
                let own =
                    left.extract_if(.., |kernel| names.iter().any(|name| name == kernel.name()));
                built.compare_launches(&Vec::from_iter(own), &mut report)?;
            }
            Err(error) => {
                let mut lines = error.message().lines().filter(|line| line.contains("error"));
                failure = Some(lines.next().unwrap_or(error.message()).trim().to_owned());
            }
        }
    }

    let gap = failure.as_deref().map_or(Gap::Binary, Gap::NotRebuilt);
    left.iter().for_each(|kernel| kernel.leave_uncompared(gap, &mut report));
    Ok(report)
}

impl Built {
    fn compare_launches(&self, kernels: &[Running], report: &mut Report) -> Result<()> {
        let mut signatures = Vec::new();
        let mut subjects: Vec<(String, Layout)> = Vec::new();
        for kernel in kernels {
            let parameters =
                KernelParameter::all(&self.raw.kernel(kernel.name())?, kernel.name(), self)?;
            for (index, parameter) in
                parameters.iter().enumerate().filter(|(_, it)| it.has_own_type(self))
            {
                subjects.extend(
                    kernel.types_for(index).map(|ty| (parameter.bare_type.clone(), ty.clone())),
                );
            }
            signatures.push(parameters);
        }
        self.measure_ahead(subjects)?;

        for (kernel, parameters) in kernels.iter().zip(&signatures) {
            let facts = Vec::from_iter(parameters.iter().enumerate().map(facts));
            kernel.compare(&facts, &|index, like| self.wanted(&parameters[index], like), report)?;
        }
        Ok(())
    }
}

fn facts((index, parameter): (usize, &KernelParameter)) -> Parameter {
    // PoCL renames what has the name of a built-in function, such as `step`.
    let name = parameter.name.strip_prefix("_cl_").unwrap_or(&parameter.name);

    Parameter {
        name: if name.is_empty() { index.to_string() } else { name.to_owned() },
        type_name: parameter.type_name.clone(),
        location: None,
        passing: parameter.passing(),
        layout: None,
        element: None,
        image_type: None,
    }
}

//! What one check is to compare, and the worker's side of comparing it.

use cl_layout::clang::Dialect;
use cl_layout::types::reachable;
use cl_layout::{CheckOptions, Compare, Header, Report, Type, emit};
use serde::{Deserialize, Serialize};

use super::header::HeaderFiles;
use crate::args::{Check, Comparison, HostCompiler};
use crate::emit::padding;
use crate::failure::{Failure, Outcome, Status};
use crate::input::{Input, is_stdin, pick};
use crate::output::note;
use crate::worker::Tools;

#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    inputs: Vec<Input>,
    hosts: HeaderFiles,
    host_compiler: HostCompiler,
    /// The host's and the kernel's name of each type that `--type` picks.
    picked: Vec<(String, String)>,
    headers: HeaderFiles,
    build_options: String,
    device_target: Option<String>,
    compare: Option<Compare>,
    explicit_padding: bool,
    no_data: bool,
    /// How many types the descriptions have for the data check.
    pub data_types: usize,
    /// Which of how many shares of the data check is this worker's.
    pub share: (usize, usize),
}

impl Assignment {
    /// Reads the files, and refuses what cannot work on any device.
    pub fn new(args: &Check) -> Outcome<Self> {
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
        let mut inputs = Vec::new();
        let mut types = Vec::new();
        for path in &args.files {
            let (input, description) = Input::load(path, &args.reading)?;
            inputs.push(input);
            types.extend_from_slice(description.types());
        }
        let both_names = |name: &String| {
            let (host, kernel) =
                name.split_once('=').unwrap_or((name, name.rsplit("::").next().unwrap_or(name)));
            (host.trim().to_owned(), kernel.trim().to_owned())
        };
        let picked: Vec<(String, String)> = args.types.iter().map(both_names).collect();
        if args.hosts.is_empty() && !picked.is_empty() {
            types = pick(&types, &Vec::from_iter(picked.iter().map(|(host, _)| host.clone())))?;
        }
        let given = &args.preprocessing;
        if args.headers.is_empty() && !(given.defines.is_empty() && given.include_dirs.is_empty()) {
            note("-D and -I have no effect without --header");
        }
        if args.hosts.is_empty() && args.compiler != HostCompiler::default() {
            note("--host-options and --host-target have no effect without --host");
        }
        Ok(Self {
            inputs,
            hosts: HeaderFiles::read(&args.hosts, given)?,
            host_compiler: args.compiler.clone(),
            picked,
            headers: HeaderFiles::read(&args.headers, given)?,
            build_options: given.build_options.clone(),
            device_target: args.device_target.clone(),
            compare: args
                .compare
                .map(|how| if how == Comparison::Bytes { Compare::Bytes } else { Compare::Names }),
            explicit_padding: args.explicit_padding,
            no_data: args.no_data,
            data_types: if args.no_data { 0 } else { types.len() },
            share: (0, 1),
        })
    }

    /// Checks on the device at this index, or without one by clang's prediction.
    pub fn run(&self, device: Option<usize>, tools: &mut Tools) -> Outcome<Report> {
        let header = self.headers.each()?.into_iter().reduce(Header::followed_by);
        let header = header
            .map(|header| self.headers.with_preprocessing(header).options(&self.build_options));
        let (groups, options) = self.described_types()?;
        let device = device.map(|index| tools.device(index)).transpose()?;
        let device = device.map(|device| device.with_check_options(options.clone()));
        let target = self.device_target.iter().fold(Dialect::opencl(), Dialect::target);

        let mut reports = Vec::new();
        for types in &groups {
            let padding = padding(self.explicit_padding);
            reports.push(match (&device, &header) {
                (Some(device), Some(header)) => device.verify_header(types, header)?,
                (Some(device), None) => {
                    device.with_build_options(&self.build_options).verify_types(types, padding)?
                }
                (None, Some(header)) => {
                    tools.libclang()?.predict(types, header, &target, &options)?
                }
                (None, None) => {
                    let ours =
                        Header::new("the generated declaration", emit::opencl(types, padding)?);
                    tools.libclang()?.predict(
                        types,
                        &ours.options(&self.build_options),
                        &target,
                        &options,
                    )?
                }
            });
        }
        let hosts = self.hosts.each()?.into_iter();
        let hosts = Vec::from_iter(hosts.map(|host| {
            self.hosts.with_preprocessing(host).options(&self.host_compiler.host_options)
        }));
        if let (Some(header), false) = (&header, hosts.is_empty()) {
            let libclang = tools.libclang()?;
            let is_described =
                |name: &str| groups.iter().flatten().any(|ty| ty.name() == Some(name));
            let picked = self.picked.iter().map(|(host, kernel)| (host.as_str(), kernel.as_str()));
            let names = Vec::from_iter(picked.filter(|(host, _)| !is_described(host)));
            if names.is_empty() == self.picked.is_empty() {
                let pairs = libclang.pair(
                    &hosts,
                    &self.host_compiler.dialect(),
                    header,
                    &target,
                    &names,
                )?;
                reports.push(match &device {
                    Some(device) => device.verify_pairs(&pairs, header)?,
                    None => libclang.predict_pairs(&pairs, header, &target, &options)?,
                });
            }
        }
        // The last report has all that the others say of the header.
        let mut whole = reports
            .pop()
            .ok_or_else(|| Failure::new(Status::BadInput, "there is nothing to check", None))?;
        whole.types.splice(..0, reports.into_iter().flat_map(|report| report.types));
        Ok(whole)
    }

    /// The descriptions' types, in groups that one program can hold, and the options for all types.
    fn described_types(&self) -> Outcome<(Vec<Vec<Type>>, CheckOptions)> {
        let mut options = CheckOptions::default().with_data_share(self.share.0, self.share.1);
        options = self.compare.into_iter().fold(options, CheckOptions::compare);
        if self.no_data {
            options = options.without_data();
        }
        for (host, kernel) in &self.picked {
            options = options.require(host).pair(host, kernel);
        }
        let mut groups: Vec<Vec<Type>> = Vec::new();
        for input in &self.inputs {
            let description = input.parse()?;
            if self.picked.is_empty() {
                // What a file is about must be in the header, even if another file contains it.
                options = description
                    .roots()
                    .iter()
                    .map(|ty| ty.to_string())
                    .fold(options, CheckOptions::require);
                groups.push(description.types().to_vec());
            } else {
                let is_picked =
                    |ty: &&Type| self.picked.iter().any(|(host, _)| ty.name() == Some(host));
                groups.push(
                    reachable(description.types()).into_iter().filter(is_picked).cloned().collect(),
                );
            }
        }
        groups.retain(|types| !types.is_empty());
        // One program for all is much faster, but cannot hold two types of one name.
        if groups.len() > 1 && emit::json(&groups.concat()).is_ok() {
            groups = vec![groups.concat()];
        }
        Ok((groups, options))
    }
}

//! What one device is to check, and the worker's side of checking it.

use cl_layout::types::reachable;
use cl_layout::{CheckOptions, Device, Report, Type, emit};
use serde::{Deserialize, Serialize};

use super::header::HeaderFiles;
use crate::emit::padding;
use crate::failure::Outcome;
use crate::input::Input;

#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    pub inputs: Vec<Input>,
    /// The names after `--type`.
    pub picked: Vec<String>,
    pub header: HeaderFiles,
    pub build_options: String,
    pub explicit_padding: bool,
    pub no_data: bool,
    /// Which of how many shares of the data check is this worker's.
    pub share: (usize, usize),
}

impl Assignment {
    pub fn run(&self, device: usize) -> Outcome<Report> {
        let (groups, options) = self.types()?;
        let device = Device::select(&device.to_string())?
            .with_build_options(&self.build_options)
            .with_check_options(options);
        let header = self.header.to_header()?;
        let mut whole = Report::new(device.info().to_string(), Vec::new());
        for types in &groups {
            let report = match &header {
                Some(header) => device.verify_header(types, header)?,
                None => device.verify_types(types, padding(self.explicit_padding))?,
            };
            whole.types.extend(report.types);
            whole.warnings = report.warnings;
        }
        Ok(whole)
    }

    /// The types, in groups that one program can hold, and the options that go with them.
    fn types(&self) -> Outcome<(Vec<Vec<Type>>, CheckOptions)> {
        let mut groups = Vec::new();
        let mut required = self.picked.clone();
        for input in &self.inputs {
            let description = input.parse()?;
            let types = description.types();
            if self.picked.is_empty() {
                // What a file is about must be in the header, even if another file contains it.
                required.extend(description.roots().iter().map(|ty| ty.to_string()));
                groups.push(types.to_vec());
            } else {
                let is_picked = |ty: &&Type| {
                    ty.name().is_some_and(|name| self.picked.iter().any(|picked| picked == name))
                };
                groups.push(reachable(types).into_iter().filter(is_picked).cloned().collect());
            }
        }
        groups.retain(|types: &Vec<Type>| !types.is_empty());
        // One program for all is much faster, but cannot hold two types of one name.
        let all = groups.concat();
        if emit::json(&all).is_ok() {
            groups = vec![all];
        }
        let options = required.into_iter().fold(CheckOptions::default(), CheckOptions::require);
        let options = options.with_data_share(self.share.0, self.share.1);
        Ok((groups, if self.no_data { options.without_data() } else { options }))
    }
}

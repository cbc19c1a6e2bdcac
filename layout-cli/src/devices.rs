//! `cl-layout devices`.

use cl_layout::DeviceInfo;

use crate::failure::{Outcome, Status};
use crate::output::print;

pub fn run() -> Outcome {
    let (all, default) = (DeviceInfo::all()?, DeviceInfo::position(None).ok());
    let line = |(index, info): (usize, &DeviceInfo)| {
        let version: Vec<&str> = info.version.split(' ').take(2).collect();
        let doubles = if info.has_doubles { "" } else { ", no doubles" };
        let mark = if default == Some(index) { " (default)" } else { "" };
        format!("{index}  {:5} {info} [{}{doubles}]{mark}\n", info.kind, version.join(" "))
    };
    print(&all.iter().enumerate().map(line).collect::<String>())?;
    Ok(Status::Fine)
}

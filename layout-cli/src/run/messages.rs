//! What the layer says. Each number is one that an earlier answer gave, or 0 for "not known".

use std::path::PathBuf;

use cl_layout::internal::run::{Argument, Look};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub enum Message {
    /// The answer is a sighting's number, and the addresses that it holds for.
    Look(Look),
    /// The answer is the build's number. `kernels` has their names, between semicolons.
    Built { device: UsedDevice, kernels: String, origin: Origin },
    /// A kernel is launched for the first time. The answer is its number.
    Kernel { build: usize, device: UsedDevice, name: String },
    /// Each with the number of its kernel.
    Passed(Vec<(usize, Fact)>),
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UsedDevice {
    pub platform: String,
    pub name: String,
    /// Those of the program's environment that drivers read.
    pub variables: Vec<(String, String)>,
}

#[derive(Deserialize)]
pub enum Origin {
    /// The text of a binary is empty.
    Source {
        text: String,
        options: String,
        headers: Vec<(String, String)>,
        folder: PathBuf,
    },
    Linked(Vec<usize>),
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Fact {
    pub index: usize,
    pub sight: usize,
    pub argument: Argument,
    pub replaced: usize,
}

impl UsedDevice {
    /// As `cl-layout devices` lists it.
    pub fn title(&self) -> String {
        format!("{}: {}", self.platform.trim(), self.name.trim())
    }
}

//! All that the program's processes have done, with each thing once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use cl_layout::internal::run::{CompiledSource, Launched, Passed, Sighting};
use serde::{Deserialize, Serialize};

use super::messages::{Fact, UsedDevice};

/// Each list's numbers count from 1.
#[derive(Default)]
pub struct Observations {
    processes: BTreeSet<u32>,
    sightings: HashMap<Sighting, usize>,
    /// The sources of each program. One from a binary has none.
    builds: Vec<Vec<CompiledSource>>,
    /// The names of the kernels that were built, with a device's title.
    built: BTreeMap<String, String>,
    kernels: HashMap<Kernel, usize>,
    facts: BTreeMap<usize, BTreeSet<Fact>>,
}

#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kernel {
    pub device: UsedDevice,
    pub build: usize,
    pub name: String,
}

/// A program on one device, with those of its kernels that were launched.
#[derive(Serialize, Deserialize)]
pub struct Program {
    pub device: UsedDevice,
    pub sources: Vec<CompiledSource>,
    pub kernels: Vec<Launched>,
}

impl Observations {
    pub fn add_process(&mut self, id: u32) {
        self.processes.insert(id);
    }

    pub fn add_sighting(&mut self, sighting: Sighting) -> usize {
        let next = self.sightings.len() + 1;
        *self.sightings.entry(sighting).or_insert(next)
    }

    pub fn add_build(
        &mut self,
        sources: Vec<CompiledSource>,
        device: &UsedDevice,
        kernels: &str,
    ) -> usize {
        for name in kernels.split(';').filter(|name| !name.is_empty()) {
            self.built.insert(name.to_owned(), device.title());
        }

        let is_same = |other: &Vec<CompiledSource>| {
            other.len() == sources.len() && other.iter().zip(&sources).all(|(a, b)| a.is_same(b))
        };
        let position = self.builds.iter().position(is_same).unwrap_or_else(|| {
            self.builds.push(sources);
            self.builds.len() - 1
        });
        position + 1
    }

    pub fn add_kernel(&mut self, kernel: Kernel) -> usize {
        let next = self.kernels.len() + 1;
        *self.kernels.entry(kernel).or_insert(next)
    }

    pub fn add_fact(&mut self, kernel: usize, fact: Fact) {
        self.facts.entry(kernel).or_default().insert(fact);
    }

    pub fn sources_of(&self, build: usize) -> &[CompiledSource] {
        self.builds.get(build.wrapping_sub(1)).map_or(&[], Vec::as_slice)
    }

    pub fn is_empty(&self) -> bool {
        self.processes.is_empty()
    }

    pub fn has_launches(&self) -> bool {
        !self.kernels.is_empty()
    }

    pub fn has_running_process(&self) -> bool {
        // One that has ended has no executable, even before it is waited for.
        self.processes.iter().any(|id| Path::new(&format!("/proc/{id}/exe")).read_link().is_ok())
    }

    /// Each with the title of a device that it was built for.
    pub fn never_launched(&self) -> BTreeMap<String, String> {
        let mut names = self.built.clone();
        for kernel in self.kernels.keys() {
            names.remove(&kernel.name);
        }
        names
    }

    pub fn programs(&self) -> Vec<Program> {
        let sightings: HashMap<usize, &Sighting> =
            self.sightings.iter().map(|(it, number)| (*number, it)).collect();
        let passed = |fact: &Fact| Passed {
            index: fact.index,
            argument: fact.argument,
            replaced: fact.replaced,
            sighting: sightings.get(&fact.sight).copied().cloned().unwrap_or_default(),
        };

        let mut kernels = Vec::from_iter(&self.kernels);
        kernels.sort();
        let by_program =
            kernels.chunk_by(|(a, _), (b, _)| (&a.device, a.build) == (&b.device, b.build));

        Vec::from_iter(by_program.map(|kernels| Program {
            device: kernels[0].0.device.clone(),
            sources: self.sources_of(kernels[0].0.build).to_vec(),
            kernels: Vec::from_iter(kernels.iter().map(|(kernel, number)| Launched {
                name: kernel.name.clone(),
                passed: self.facts.get(number).into_iter().flatten().map(passed).collect(),
            })),
        }))
    }
}

//! What is slow to load, and so is kept from one of a worker's jobs to the next.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use cl_layout::clang::{Dialect, Host, LibClang};
use cl_layout::{Device, Header};

use crate::failure::Outcome;

/// Beyond these, only the hosts of the current job are kept.
const MAX_HOSTS: usize = 64;

#[derive(Default)]
pub struct Tools {
    devices: HashMap<usize, Device>,
    libclang: Option<LibClang>,
    hosts: HashMap<(Header, Dialect), Host>,
}

impl Tools {
    pub fn device(&mut self, index: usize) -> Outcome<Device> {
        Ok(match self.devices.entry(index) {
            Entry::Occupied(open) => open.get().clone(),
            Entry::Vacant(place) => place.insert(Device::select(&index.to_string())?).clone(),
        })
    }

    pub fn libclang(&mut self) -> Outcome<LibClang> {
        // While one is kept, loading gives the same again.
        Ok(self.libclang.insert(LibClang::load()?).clone())
    }

    pub fn hosts(&mut self, files: &[Header], dialect: &Dialect) -> Outcome<Vec<Host>> {
        if self.hosts.len() > MAX_HOSTS {
            self.hosts.retain(|(file, _), _| files.contains(file));
        }
        let mut hosts = Vec::new();
        for file in files {
            let libclang = self.libclang()?;
            hosts.push(match self.hosts.entry((file.clone(), dialect.clone())) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(place) => place.insert(libclang.host(file, dialect)?).clone(),
            });
        }
        Ok(hosts)
    }
}

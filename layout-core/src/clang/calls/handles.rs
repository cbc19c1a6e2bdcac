//! From a handle's slots to the names of the kernels that they may hold.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::value::{Possibility, Slot, Value};
use super::{Call, HostCalls, Store};
use crate::model::arguments::PossibleKernels;

/// A handle that may hold more counts as unknown, as each call is compared with each kernel.
const MAX_KERNELS: usize = 256;

/// The stores of all host files of one check.
pub(crate) struct Targets<'a> {
    files: Vec<&'a HostCalls>,
    /// Each with the position of its file.
    stores: HashMap<&'a str, Vec<(usize, &'a Store)>>,
    doubted: HashSet<&'a str>,
}

/// Calls in a row that have one handle.
pub(crate) struct Run<'a> {
    /// The position of the host file that has them, itself or in a file that it includes.
    pub host: usize,
    pub target: PossibleKernels,
    pub calls: Vec<&'a Call>,
}

impl<'a> Targets<'a> {
    pub fn new(files: Vec<&'a HostCalls>) -> Self {
        let mut stores: HashMap<&str, Vec<_>> = HashMap::new();
        for (position, file) in files.iter().enumerate() {
            for store in &file.stores {
                stores.entry(&store.slot.id).or_default().push((position, store));
            }
        }
        let doubted = files.iter().flat_map(|file| &file.doubted).map(String::as_str).collect();
        Self { files, stores, doubted }
    }

    /// Every call with its kernels, in runs that share them. `wrappers` are the functions that the
    /// user has named as setting an argument.
    pub(crate) fn calls(&self, wrappers: &[String]) -> Vec<Run<'a>> {
        let is_wrapper =
            |name: &String| wrappers.iter().any(|named| named.rsplit("::").next() == Some(name));
        let mut runs = Vec::new();
        for (position, file) in self.files.iter().enumerate() {
            let counts = |call: &&Call| {
                // The calls of a wrapper stand for the one that it passes their index to.
                let is_in_wrapper =
                    is_wrapper(&call.caller) || call.caller.ends_with("SetKernelArg");
                call.wrapper.as_ref().is_none_or(is_wrapper)
                    && !(is_in_wrapper && call.index.is_none())
            };
            let calls = Vec::from_iter(file.calls.iter().filter(counts));
            for run in
                calls.chunk_by(|a, b| a.handle == b.handle && a.location.file == b.location.file)
            {
                let target = self.target(position, &run[0].handle);
                runs.push(Run { host: position, target, calls: run.to_vec() });
            }
        }
        runs
    }

    /// The wrappers that no file calls with a kernel, an index, a size and a pointer.
    pub fn unused<'w>(&self, wrappers: &'w [String]) -> impl Iterator<Item = &'w String> {
        let called: HashSet<&str> = self
            .files
            .iter()
            .flat_map(|file| &file.calls)
            .filter_map(|call| call.wrapper.as_deref())
            .collect();
        let is_used = move |name: &str| name.ends_with("SetKernelArg") || called.contains(name);
        wrappers.iter().filter(move |named| !named.rsplit("::").next().is_some_and(&is_used))
    }

    fn target(&self, file: usize, handle: &Value) -> PossibleKernels {
        let mut target = PossibleKernels { is_complete: true, ..PossibleKernels::default() };
        for (possibility, is_sure) in handle.possibilities() {
            let (kernels, is_complete) = self.kernels_of(file, possibility);
            target.is_complete &= is_complete;
            if is_sure && is_complete && !kernels.is_empty() && handle.only().is_none() {
                target.sure.push(kernels.clone());
            }
            target.kernels.extend(kernels);
        }
        target.is_complete &= !target.kernels.is_empty();
        target
    }

    /// Also returns whether those are all.
    fn kernels_of(&self, file: usize, start: &Possibility) -> (BTreeSet<String>, bool) {
        let mut kernels = BTreeSet::new();
        let mut is_complete = true;
        let mut seen = HashSet::from([start]);
        let mut pending = vec![start];
        while let Some(possibility) = pending.pop() {
            let stores = match possibility {
                Possibility::Kernel(_) if kernels.len() == MAX_KERNELS => {
                    return (BTreeSet::new(), false);
                }
                Possibility::Kernel(name) => {
                    kernels.insert(name.clone());
                    continue;
                }
                Possibility::Number(0) => continue,
                Possibility::Slot(slot) => {
                    let stores = self.stores_into(file, slot);
                    // It gets its kernel in a file that was not given.
                    is_complete &= stores.iter().any(|store| gives_a_kernel(store));
                    is_complete &= !self.doubted.contains(slot.name.as_str());
                    stores
                }
                Possibility::WrittenThrough(alias) => {
                    let mut stores = self.stores_into(file, alias);
                    stores.retain(|store| !store.is_binding);
                    stores
                }
                _ => {
                    is_complete = false;
                    continue;
                }
            };
            let inner = stores.into_iter().flat_map(|store| store.value.possibilities());
            pending.extend(
                inner.map(|(possibility, _)| possibility).filter(|found| seen.insert(found)),
            );
        }
        (kernels, is_complete)
    }

    /// A file that names the kernels of a global variable itself means those. Another file may be
    /// another program, or another plug-in of one.
    fn stores_into(&self, file: usize, slot: &Slot) -> Vec<&'a Store> {
        let all = self.stores.get(slot.id.as_str()).into_iter().flatten();
        let may_be_it = |(_, store): &&(usize, &Store)| {
            slot.element.is_none()
                || store.slot.element.is_none()
                || slot.element == store.slot.element
        };
        let all = Vec::from_iter(all.filter(may_be_it));
        let names_a_kernel = |store: &Store| {
            store.value.possibilities().any(|(found, _)| matches!(found, Possibility::Kernel(_)))
        };
        let has_own = slot.is_global
            && all.iter().any(|(position, store)| *position == file && names_a_kernel(store));
        all.into_iter()
            .filter(|(position, _)| !has_own || *position == file)
            .map(|(_, store)| *store)
            .collect()
    }
}

/// False for `k = NULL`.
fn gives_a_kernel(store: &Store) -> bool {
    store.value.possibilities().any(|(possibility, _)| *possibility != Possibility::Number(0))
}

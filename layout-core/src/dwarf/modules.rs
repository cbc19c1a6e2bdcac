//! The executable and the libraries of a process, with their debug information.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use super::elf;
use super::entries::Units;
use super::index::Index;
use super::types::Types;
use crate::lock::lock;

/// A suite of tests may have hundreds of large executables.
const MAX_KEPT: usize = 16;

/// These call the user's code or are called by it, and know none of its types.
const SYSTEM_LIBRARIES: [&str; 7] =
    ["libc.so", "libc-", "libpthread", "libstdc++", "libgomp", "libOpenCL", "ld-"];

/// The files that were read last. Threads may share it.
#[derive(Default)]
pub struct DebugFiles(Mutex<Vec<(FileVersion, Slot)>>);

type FileVersion = (PathBuf, Option<SystemTime>);

/// One thread reads the file, and the others wait. `None` if it has no debug information.
type Slot = Arc<OnceLock<Option<Arc<DebugFile>>>>;

pub(super) struct DebugFile {
    /// As it was linked.
    addresses: Range<u64>,
    pub types: Types,
}

/// A file as one process has loaded it.
#[derive(Clone)]
pub(super) struct Module {
    pub file: Arc<DebugFile>,
    pub bias: u64,
}

impl DebugFiles {
    /// The module with debug information that has `address`. `maps` has the lines of
    /// `/proc/PID/maps` at which files start, in order.
    pub(super) fn module_at(&self, maps: &str, address: u64) -> Option<Module> {
        let mut starts = maps.lines().rev().filter_map(|line| {
            let start = u64::from_str_radix(line.split_once('-')?.0, 16).ok()?;
            Some((start, Path::new(&line[line.find('/')?..])))
        });
        let (mut start, path) = starts.find(|(start, _)| *start <= address)?;
        // Several segments of a small file may begin in its first page.
        for (earlier, _) in starts.take_while(|(_, other)| *other == path) {
            start = earlier;
        }

        let name = path.file_name()?.to_str()?;
        if SYSTEM_LIBRARIES.iter().any(|system| name.starts_with(system)) {
            return None;
        }

        let file = self.read(path)?;
        let bias = start.wrapping_sub(file.addresses.start);
        file.addresses.contains(&address.wrapping_sub(bias)).then_some(Module { file, bias })
    }

    fn read(&self, path: &Path) -> Option<Arc<DebugFile>> {
        let version = (path.to_owned(), path.metadata().ok()?.modified().ok());

        let mut all = lock(&self.0);
        let slot = match all.iter().position(|(other, _)| *other == version) {
            Some(position) => all.remove(position).1,
            None => Arc::default(),
        };
        all.insert(0, (version, slot.clone()));
        all.truncate(MAX_KEPT);
        drop(all);

        let file = slot.get_or_init(|| {
            let (addresses, dwarf) = elf::read(path)?;
            let types = Types::new(Index::new(Units::new(dwarf)));
            Some(Arc::new(DebugFile { addresses, types }))
        });
        file.clone()
    }
}

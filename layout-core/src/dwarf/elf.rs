//! An executable or a library, and the file that has its debug sections.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gimli::{Dwarf, EndianArcSlice, LittleEndian, SectionId};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSegment, ReadCache};

pub(super) type Bytes = EndianArcSlice<LittleEndian>;

type Elf<'a> = ElfFile64<'a, Endianness, &'a ReadCache<File>>;

const DEBUG_ROOT: &str = "/usr/lib/debug";

/// The addresses of a file's segments as it was linked, and its debug information.
pub(super) fn read(path: &Path) -> Option<(Range<u64>, Dwarf<Bytes>)> {
    with_elf(path, |elf| {
        let start = elf.segments().map(|segment| segment.address()).min()?;
        let ends = elf.segments().map(|segment| segment.address().saturating_add(segment.size()));
        let addresses = start & !0xFFF..ends.max()?;

        let dwarf = sections(elf, |id| Some(id.name())).or_else(|| separate(elf, path))?;
        Some((addresses, dwarf))
    })
}

/// A unit's `.dwo` file, as `-gsplit-dwarf` writes it.
pub(super) fn read_split(path: &Path) -> Option<Dwarf<Bytes>> {
    with_elf(path, |elf| sections(elf, SectionId::dwo_name))
}

fn with_elf<T>(path: &Path, read: impl FnOnce(&Elf) -> Option<T>) -> Option<T> {
    // A process may have mapped a device, which must not be opened.
    if !path.is_file() {
        return None;
    }
    read(&Elf::parse(&ReadCache::new(File::open(path).ok()?)).ok()?)
}

fn sections(elf: &Elf, name: impl Fn(SectionId) -> Option<&'static str>) -> Option<Dwarf<Bytes>> {
    let section = |id| elf.section_by_name(name(id)?).filter(|section| section.size() > 0);
    section(SectionId::DebugInfo)?;

    let load = |id| {
        let data = section(id).map(|section| section.uncompressed_data()).transpose()?;
        Ok::<_, object::Error>(Bytes::new(Arc::from(data.unwrap_or_default()), LittleEndian))
    };
    Dwarf::load(load).ok()
}

/// Looks where gdb does. A file of another build would give wrong types, so it is passed over.
fn separate(elf: &Elf, path: &Path) -> Option<Dwarf<Bytes>> {
    let build = elf.build_id().ok()?;
    let link = elf.gnu_debuglink().ok()?;

    let mut candidates: Vec<PathBuf> = Vec::new();
    if let Some([first, rest @ ..]) = build {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        candidates.push(format!("{DEBUG_ROOT}/.build-id/{first:02x}/{rest}.debug").into());
    }
    if let Some((name, _)) = link {
        let (folder, name) = (path.parent()?, &*String::from_utf8_lossy(name));
        let under_root = PathBuf::from(format!("{DEBUG_ROOT}{}", folder.display()));
        candidates.extend([folder, &folder.join(".debug"), &under_root].map(|it| it.join(name)));
    }

    candidates.iter().find_map(|candidate| {
        with_elf(candidate, |other| {
            let is_same_build = match (build, link) {
                (None, Some((_, crc))) => crc32fast::hash(&std::fs::read(candidate).ok()?) == crc,
                _ => other.build_id().ok()? == build,
            };
            if is_same_build { sections(other, |id| Some(id.name())) } else { None }
        })
    })
}

//! NVIDIA's compilers, and where its headers are.

use std::path::{Path, PathBuf};

use crate::model::layout::Quirk;

/// From a toolkit's root: in NVIDIA's own, in conda, and in pip's packages for CUDA 12.
const INCLUDE_FOLDERS: [&str; 7] = [
    "include",
    "include/cccl",
    "targets/x86_64-linux/include",
    "targets/sbsa-linux/include",
    "../cuda_runtime/include",
    "../cuda_nvcc/include",
    "../cuda_cccl/include",
];

/// Where NVIDIA's installer puts its toolkit.
pub(crate) const USUAL_TOOLKIT: &str = "/usr/local/cuda";

/// Who builds a CUDA file. The two lay out a few kinds of struct differently, and have other macros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CudaCompiler {
    /// At run time, as for CuPy and cudarc's `compile_ptx`.
    Nvrtc,
    /// Ahead of time.
    Nvcc,
}

/// Who has given a kernel's layouts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Oracle {
    Nvrtc,
    LibClang,
}

impl Oracle {
    /// The quirks with which its layout is surely that of the `builder`, if one is named.
    pub(crate) fn settles(self, builder: Option<CudaCompiler>) -> &'static [Quirk] {
        use Quirk::*;

        match (self, builder) {
            (Self::Nvrtc, Some(CudaCompiler::Nvrtc)) => {
                &[AttributeAfterBrace, PackedClass, AlignedUnderPack, Suspected]
            }
            (Self::LibClang, Some(CudaCompiler::Nvcc)) => &[AttributeAfterBrace, NoUniqueAddress],
            _ => &[],
        }
    }
}

/// The roots of the toolkits that the user has named.
pub(crate) fn named_toolkits() -> impl Iterator<Item = PathBuf> {
    let values = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(std::env::var_os);
    values.filter(|root| !root.is_empty()).map(PathBuf::from)
}

/// The folders of NVIDIA's headers in the first of `roots` that has them.
pub(crate) fn nvidias_folders(roots: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    for root in roots {
        let mut folders = Vec::from(INCLUDE_FOLDERS.map(|folder| root.join(folder)));
        folders.retain(|folder| folder.is_dir());
        if folders.iter().any(|folder| has_nvidias_headers(folder)) {
            return folders;
        }
    }
    Vec::new()
}

pub(crate) fn has_nvidias_headers(folder: &Path) -> bool {
    ["cuda_runtime_api.h", "crt/host_defines.h"].iter().any(|name| folder.join(name).is_file())
}

//! Code that is loaded on a GPU, and which of its kernels a source's is.

use std::sync::Arc;

use cudarc::driver::{CudaModule, CudaStream};

use crate::cuda::compiler::load;
use crate::cuda::ptx::{self, Entry};
use crate::cuda::toolkit::Compiled;
use crate::error::{Result, error};

pub(super) struct Module {
    pub raw: Arc<CudaModule>,
    entries: Vec<Entry>,
    /// Each with its symbol.
    pub variables: Vec<(String, String)>,
    /// The first variable that its code uses. Another module would have a copy of its own.
    pub used_variable: Option<String>,
}

impl Module {
    pub fn load(stream: &CudaStream, compiled: &Compiled) -> Result<Self> {
        let variables = ptx::variables(&compiled.ptx);
        let is_used = |(_, symbol): &&(String, String)| {
            let words = compiled.ptx.split(|c: char| !c.is_alphanumeric() && c != '_');
            words.filter(|word| word == symbol).nth(1).is_some()
        };
        Ok(Self {
            raw: load(stream, compiled)?,
            entries: ptx::kernels(&compiled.ptx),
            used_variable: variables.iter().find(is_used).map(|(name, _)| name.clone()),
            variables,
        })
    }

    /// Its own entry for the one that NVRTC has made of the source. Prebuilt code may lack it, or
    /// be from another text.
    pub fn counterpart(&self, source: &Entry) -> Result<Option<&Entry>> {
        // `int64_t` is `long` to nvcc on Linux, and `long long` to NVRTC.
        let folded = |symbol: &str| symbol.replace('x', "l").replace('y', "m");
        let named = || self.entries.iter().filter(|entry| entry.name == source.name);
        let same = named().find(|entry| entry.symbol == source.symbol);
        let same = same.or_else(|| named().find(|it| folded(&it.symbol) == folded(&source.symbol)));

        let difference = match same {
            Some(entry) => match first_difference(entry, source) {
                Some(difference) => difference,
                None => return Ok(Some(entry)),
            },
            None if source.name.is_some() && named().next().is_some() => {
                "its parameters have other types".to_owned()
            }
            None => return Ok(None),
        };
        let name = source.name.as_ref().unwrap_or(&source.symbol);
        Err(error!(Build, "the prebuilt kernel `{name}` is not that of the source: {difference}")
            .help("build the PTX again, and give the source the same macros and options"))
    }
}

fn first_difference(prebuilt: &Entry, source: &Entry) -> Option<String> {
    let [count, wanted] = [prebuilt, source].map(|entry| entry.parameters.len());
    if count != wanted {
        return Some(format!("it has {count} parameters, and not {wanted}"));
    }

    let mut pairs = prebuilt.parameters.iter().zip(&source.parameters).enumerate();
    pairs.find_map(|(index, (theirs, ours))| {
        if theirs.size != ours.size {
            return Some(format!(
                "parameter {index} has {} bytes, and not {}",
                theirs.size, ours.size
            ));
        }
        (theirs.is_float? != ours.is_float?)
            .then(|| format!("parameter {index} is a float in one, and an integer in the other"))
    })
}

//! Code that is loaded on a GPU, and which of its kernels a source's is.

use std::sync::Arc;

use cudarc::driver::{CudaModule, CudaStream};

use crate::cuda::compiler::load;
use crate::cuda::ptx::{self, Entry};
use crate::cuda::toolkit::Compiled;
use crate::error::{Result, error};

pub(super) struct Module {
    pub raw: Arc<CudaModule>,
    /// Whether nvcc has made it.
    pub is_prebuilt: bool,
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
            is_prebuilt: false,
            entries: ptx::kernels(&compiled.ptx),
            used_variable: variables.iter().find(is_used).map(|(name, _)| name.clone()),
            variables,
        })
    }

    pub fn prebuilt(stream: &CudaStream, ptx: String) -> Result<Self> {
        let module = Self::load(stream, &Compiled { ptx, ..Compiled::default() })?;
        Ok(Self { is_prebuilt: true, ..module })
    }

    /// Its own entry for the one that NVRTC has made of the source. Prebuilt code may lack it, or
    /// be from another text.
    pub fn counterpart(&self, source: &Entry) -> Result<Option<&Entry>> {
        let named = || self.entries.iter().filter(|entry| entry.name == source.name);
        let same = named().find(|entry| entry.symbol == source.symbol);
        let same = same.or_else(|| {
            named().find(|it| self.is_prebuilt && folded(&it.symbol) == folded(&source.symbol))
        });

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

/// `symbol` with `long` for each `long long`: `int64_t` is the one to nvcc on Linux, and the other to
/// NVRTC. A name within a symbol follows its length, and stays as it is.
fn folded(mut symbol: &str) -> String {
    let mut folded = String::new();
    while !symbol.is_empty() {
        let (codes, rest) = symbol.split_at(symbol.find(char::is_numeric).unwrap_or(symbol.len()));
        let digits = rest.find(|c: char| !c.is_numeric()).unwrap_or(rest.len());
        let end = rest[..digits].parse().map_or(digits, |len: usize| len.saturating_add(digits));
        let (name, rest) = rest.split_at_checked(end).unwrap_or((rest, ""));

        folded += &(codes.replace('x', "l").replace('y', "m") + name);
        symbol = rest;
    }
    folded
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

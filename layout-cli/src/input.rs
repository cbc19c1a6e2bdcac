//! Reading a description that the command line names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use cl_layout::describe::Description;
use cl_layout::internal::{Source, printable};
use cl_layout::types::{Target, Type, reachable};
use serde::{Deserialize, Serialize};

use crate::args::Reading;
use crate::failure::{Failure, Outcome, Status};
use crate::output::note;

/// The name of a root from standard input, which has no stem.
const UNNAMED: &str = "Record";

/// What messages call standard input.
pub const STDIN: &str = "<stdin>";

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// The types called `names`, among `types` and their inner types.
pub fn pick(types: &[Type], names: &[String]) -> Outcome<Vec<Type>> {
    let all = reachable(types);
    let find = |name: &String| {
        all.iter().find(|ty| ty.name() == Some(name)).map(|&ty| ty.clone()).ok_or_else(|| {
            let known: Vec<&str> = all.iter().filter_map(|ty| ty.name()).take(40).collect();
            let remedy = format!("choose among: {}", known.join(", "));
            Failure::new(
                Status::BadInput,
                printable(&format!("no type is called `{name}`")),
                Some(&remedy),
            )
        })
    };
    names.iter().map(find).collect()
}

/// A description's text and how to read it, which a worker process gets as it is.
#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    pub file: String,
    text: String,
    root_name: String,
    align: bool,
    target: Target,
}

impl Input {
    /// Reads and parses `path`, and prints the notes.
    pub fn load(path: &Path, reading: &Reading, target: Target) -> Outcome<(Self, Description)> {
        let (file, stem, source) = if is_stdin(path) {
            (STDIN.to_owned(), UNNAMED.into(), Source::read(std::io::stdin().lock()))
        } else {
            let opened = File::open(path).map_err(|cause| Failure::io(path, &cause))?;
            (
                path.display().to_string(),
                path.file_stem().unwrap_or_default().to_string_lossy(),
                Source::read(opened),
            )
        };
        let text = source.map_err(|error| Failure::in_file(&error, &file, ""))?.text().to_owned();
        let input = Self {
            file,
            text,
            root_name: reading.name.clone().unwrap_or_else(|| stem.into_owned()),
            align: reading.align,
            target,
        };
        let description = input.parse()?;
        description.notes().iter().for_each(|text| note(text));
        if reading
            .name
            .as_deref()
            .is_some_and(|name| description.types().iter().all(|ty| ty.name() != Some(name)))
        {
            note(&format!("--name has no effect on {}, whose types have names", input.file));
        }
        Ok((input, description))
    }

    /// A description of just these types.
    pub fn of_types(file: &Path, types: &[Type], align: bool, target: Target) -> Outcome<Self> {
        let file = file.display().to_string();
        let text =
            cl_layout::emit::json(types).map_err(|error| Failure::in_file(&error, &file, ""))?;
        Ok(Self { file, text, root_name: UNNAMED.to_owned(), align, target })
    }

    pub fn parse(&self) -> Outcome<Description> {
        let description = Description::parse_for(self.target, &self.text, &self.root_name);
        if self.align { description.and_then(Description::realigned) } else { description }
            .map_err(|error| Failure::in_file(&error, &self.file, &self.text))
    }
}

/// A file over the limit is refused before it is read.
pub fn read_text(path: &Path, max_mib: u64) -> std::io::Result<String> {
    let file = std::fs::File::open(path)?;
    let (limit, mut bytes) = (max_mib << 20, Vec::new());

    if file.metadata()?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
    {
        return Err(std::io::Error::other(format!("it is over the limit of {max_mib} MiB")));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

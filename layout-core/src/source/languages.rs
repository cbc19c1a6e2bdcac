//! Languages that look enough like C to be misread as it, with other layout rules.

use std::path::Path;

use super::header::{Header, Home};
use crate::error::{Result, error};
use crate::model::types::Target;

const SHADER: &str =
    "give an OpenCL C or CUDA file; for a shader, use a tool that knows its layout rules";
const MANAGED: &str =
    "describe its structs in JSON, with the offsets that it gives them, and check that file";
const HIP: &str = "HIP lays out vectors in its own way, so a check as CUDA would prove nothing: \
    move the shared structs to a header without HIP's types, and check that";
const RUST: &str = "for a Rust host, derive `ClStruct` and call `verify_layouts` in a test; \
    the kernel must be OpenCL C or CUDA";

const LANGUAGES: [(&str, &[&str], &str); 8] = [
    ("GLSL", &["glsl", "vert", "frag", "comp", "geom", "tesc", "tese"], SHADER),
    ("WGSL", &["wgsl"], SHADER),
    ("HLSL", &["hlsl", "hlsli", "fx"], SHADER),
    ("Metal", &["metal"], SHADER),
    ("HIP", &["hip"], HIP),
    ("Rust", &["rs"], RUST),
    ("C#", &["cs"], MANAGED),
    ("Java", &["java"], MANAGED),
];

/// Fails if the kernel's `header` is known to be in another language than `target`.
pub(crate) fn refuse_other_languages(header: &Header, target: Target) -> Result<()> {
    let Some(own) = header.stated_target().filter(|own| *own != target) else {
        return refuse_unread_languages(header);
    };
    let remedy = match own {
        Target::Cuda => "use `cl_layout::cuda`, or in Python `cl_layout.cuda`",
        Target::OpenCl => "use the functions for OpenCL",
    };
    Err(error!(Argument, "{} is {own}, whose layouts are not those of {target}", header.name())
        .help(format!(
            "{remedy}; if it is meant as {target}, say so with `Header::language`, or pass its text"
        )))
}

/// Fails if the name of one of the files says that it is in a language that we do not read.
pub(crate) fn refuse_unread_languages(header: &Header) -> Result<()> {
    for part in &header.parts {
        let ending =
            Path::new(&part.name).extension().unwrap_or_default().to_string_lossy().to_lowercase();

        // Kernel text within a Rust program may be named after it, with `file!()`.
        if ending == "rs" && part.home == Home::Memory {
            continue;
        }

        if let Some((language, _, remedy)) =
            LANGUAGES.iter().find(|(_, endings, _)| endings.contains(&&*ending))
        {
            return Err(error!(
                Argument,
                "{} is {language}, which cl-layout does not read", part.name
            )
            .help(*remedy));
        }
    }
    Ok(())
}

impl Header {
    /// Fails if it is known to be in another language.
    #[doc(hidden)]
    pub fn require_language(&self, target: Target) -> Result<()> {
        refuse_other_languages(self, target)
    }
}

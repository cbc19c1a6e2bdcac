//! Languages that look enough like C to be misread as it, with other layout rules.

use std::path::Path;

use crate::error::{Result, error};
use crate::source::Header;

const SHADER: &str = "give an OpenCL C file; for a shader, use a tool that knows its layout rules";
const MANAGED: &str =
    "describe its structs in JSON, with the offsets that it gives them, and check that file";

const LANGUAGES: [(&str, &[&str], &str); 6] = [
    ("GLSL", &["glsl", "vert", "frag", "comp", "geom", "tesc", "tese"], SHADER),
    ("WGSL", &["wgsl"], SHADER),
    ("HLSL", &["hlsl", "hlsli", "fx"], SHADER),
    ("Metal", &["metal"], SHADER),
    ("C#", &["cs"], MANAGED),
    ("Java", &["java"], MANAGED),
];

/// Fails if the name of one of the files says that it is in such a language.
#[cfg_attr(not(feature = "clang"), allow(dead_code))]
pub(crate) fn refuse_other_languages(header: &Header) -> Result<()> {
    for part in &header.parts {
        let ending =
            Path::new(&part.name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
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

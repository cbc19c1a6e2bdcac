//! The name that the user's manifest has for the library.

use std::fs::read_to_string;
use std::path::Path;

use toml_span::Value;

const PACKAGE: &str = "cl-layout";

/// The name under which the package in `folder` depends on the library, if it does.
pub fn library_name(folder: &Path) -> Option<String> {
    let text = read_to_string(folder.join("Cargo.toml")).ok()?;
    let manifest = toml_span::parse(&text).ok()?;

    let name = find_library(&manifest, || {
        let text = workspace_manifest(folder, &manifest)?;
        let root = toml_span::parse(&text).ok()?;
        name_among(&dependencies(root.pointer("/workspace")?))
    })?;
    Some(name.replace('-', "_"))
}

/// `in_workspace` gives the name that the workspace has for the library.
fn find_library(manifest: &Value, in_workspace: impl FnOnce() -> Option<String>) -> Option<String> {
    let mut all = dependencies(manifest);
    if let Some(targets) = manifest.pointer("/target").and_then(Value::as_table) {
        all.extend(targets.values().flat_map(dependencies));
    }

    if let Some(name) = name_among(&all) {
        return Some(name);
    }

    let inherited = in_workspace()?;
    all.iter().any(|(name, _)| *name == inherited).then_some(inherited)
}

fn dependencies<'a>(owner: &'a Value<'a>) -> Vec<(&'a str, &'a Value<'a>)> {
    let mut all = Vec::new();
    for kind in ["/dependencies", "/dev-dependencies", "/build-dependencies"] {
        if let Some(table) = owner.pointer(kind).and_then(Value::as_table) {
            all.extend(table.iter().map(|(key, details)| (&*key.name, details)));
        }
    }
    all
}

fn name_among(dependencies: &[(&str, &Value)]) -> Option<String> {
    for (name, details) in dependencies {
        if details.pointer("/package").and_then(Value::as_str).unwrap_or(name) == PACKAGE {
            return Some((*name).to_owned());
        }
    }
    None
}

/// As Cargo finds it: where the package says, or else in the nearest folder that has a workspace.
fn workspace_manifest(folder: &Path, manifest: &Value) -> Option<String> {
    if let Some(root) = manifest.pointer("/package/workspace").and_then(Value::as_str) {
        return read_to_string(folder.join(root).join("Cargo.toml")).ok();
    }

    folder
        .ancestors()
        .filter_map(|above| read_to_string(above.join("Cargo.toml")).ok())
        .find(|text| toml_span::parse(text).is_ok_and(|root| root.has_key("workspace")))
}

#[cfg(test)]
mod tests {
    use super::library_name;

    /// The name for a package with this manifest, in a workspace that calls the library `shared`.
    fn name_in(manifest: &str) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        let member = root.path().join("crates/member");
        std::fs::create_dir_all(&member).unwrap();

        let workspace = "[workspace.dependencies]\nshared = { package = 'cl-layout' }";
        std::fs::write(root.path().join("Cargo.toml"), workspace).unwrap();
        std::fs::write(member.join("Cargo.toml"), manifest).unwrap();
        library_name(&member)
    }

    #[test]
    fn the_library_is_found_under_any_name() {
        for (manifest, name) in [
            ("[dependencies]\ncl-layout = '1'", Some("cl_layout")),
            ("\u{feff}[dependencies]\r\nmy-layout = { package = 'cl-layout' }", Some("my_layout")),
            ("[dev-dependencies.layout]\npackage = 'cl-layout'", Some("layout")),
            ("[build-dependencies]\nlayout.package = 'cl-layout'", Some("layout")),
            ("[target.'cfg(unix)'.dependencies]\nlayout.package = 'cl-layout'", Some("layout")),
            ("[dependencies]\nshared.workspace = true", Some("shared")),
            ("package.workspace = '../..'\ndependencies.shared.workspace = true", Some("shared")),
            ("[dependencies]\ncl-layout = { package = 'other' }", None),
            ("[dependencies", None),
        ] {
            assert_eq!(name_in(manifest).as_deref(), name, "{manifest}");
        }
    }
}

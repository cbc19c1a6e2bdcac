//! Choosing among a host's types or constants of one name.

use crate::check::options::CheckOptions;

/// Narrows `candidates` to those in the first namespace of the options that has any, and then to
/// those from the kernel's own file. `describe` gives the qualified name, and whether it is from there.
pub(super) fn preferred<'a, T>(
    mut candidates: Vec<T>,
    describe: impl Fn(&T) -> (&'a str, bool),
    options: &CheckOptions,
) -> Vec<T> {
    let is_within = |candidate: &T, namespace: &str| {
        let qualified = format!("::{}", describe(candidate).0);
        match namespace.trim_matches(':') {
            "" => qualified.matches("::").count() == 1,
            namespace => qualified.contains(&format!("::{namespace}::")),
        }
    };
    let has_any = |namespace: &&String| candidates.iter().any(|it| is_within(it, namespace));
    if let Some(namespace) = options.namespaces.iter().find(has_any) {
        candidates.retain(|candidate| is_within(candidate, namespace));
    }
    if candidates.iter().any(|candidate| describe(candidate).1) {
        candidates.retain(|candidate| describe(candidate).1);
    }
    candidates
}

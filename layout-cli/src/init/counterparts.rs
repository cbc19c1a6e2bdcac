//! Guesses at which of a host's types is meant for a kernel's.

use cl_layout::Layout;
use cl_layout::internal::{HostFacts, TypeFacts, data_member_names};
use cl_layout::report::TypeReport;

/// Fewer members may be alike by chance.
const MIN_MEMBERS_WITHOUT_NAME: usize = 3;

/// Whether `host` has a type with one of the names of `kernels`, and no error in it.
pub fn has_same_name(host: &HostFacts, kernels: &TypeFacts) -> bool {
    of_same_name(host, kernels).iter().any(|ty| ty.compiles)
}

/// Whether such a type also has at least half of the names of its members.
pub fn resembles(host: &HostFacts, kernels: &TypeFacts) -> bool {
    let wanted = kernels.layout.as_ref().map(data_member_names).unwrap_or_default();

    of_same_name(host, kernels).iter().flat_map(|ty| &ty.layout).any(|layout| {
        let shared = data_member_names(layout).into_iter().filter(|name| wanted.contains(name));
        2 * shared.count() >= wanted.len()
    })
}

/// The name of the host's only type that has the same members as `kernels`, in the same places.
pub fn under_another_name(host: &HostFacts, kernels: &TypeFacts) -> Option<String> {
    let wanted = kernels.layout.as_ref()?;
    if data_member_names(wanted).len() < MIN_MEMBERS_WITHOUT_NAME {
        return None;
    }

    let mut alike = host.records();
    alike.retain(|ty| ty.layout.as_ref().is_some_and(|layout| are_alike(layout, wanted)));

    match &alike[..] {
        [only] => Some(only.qualified_name.clone()),
        _ => None,
    }
}

fn of_same_name(host: &HostFacts, kernels: &TypeFacts) -> Vec<TypeFacts> {
    kernels.names.iter().flat_map(|name| host.types_called(name)).collect()
}

fn are_alike(host: &Layout, kernel: &Layout) -> bool {
    host.size() == kernel.size()
        && data_member_names(host) == data_member_names(kernel)
        && TypeReport::by_bytes("", host, kernel).findings.is_empty()
}

//! Types that have shaped their own bytes. A `repr(packed)`, a `repr(align)` or a padding field may
//! be meant for the host alone or for the kernel too, so converting such a type would be a guess.

use super::blueprint::{Blueprint, Contents, Form};
use super::plans::RecordPlan;
use crate::error::{Result, error};
use crate::model::layout::{Layout, Shape};

/// What a struct or union says about its bytes on the host.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct HostRepr {
    pub is_c: bool,
    pub is_packed: bool,
    pub is_aligned: bool,
    pub has_padding_fields: bool,
}

impl HostRepr {
    pub(super) const RUST: Self =
        Self { is_c: false, is_packed: false, is_aligned: false, has_padding_fields: false };
}

impl RecordPlan {
    /// How the record has shaped its bytes, if it has. `align` is its alignment on the host.
    pub(super) const fn shaped_by(&self, align: usize) -> Option<&'static str> {
        let HostRepr { is_packed, is_aligned, has_padding_fields, .. } = self.repr;
        if has_padding_fields {
            return Some("has `padding` fields");
        }

        // Attributes that repeat the `repr` have said whom it is for. The Rust that we emit relies
        // on that, where an `offset` or `size` has no counterpart on the host.
        let has_true_fields = !Contents::of(self).has_bare_vectors;
        if is_packed && !(has_true_fields && align == 1 && self.is_packed_in_c()) {
            return Some("has `repr(packed)`");
        }
        if is_aligned && !(has_true_fields && self.states_alignment(align)) {
            return Some("has `repr(align)`");
        }
        None
    }

    /// Whether it has `#[cl(align = ..)]`, and its `repr` asks for no more.
    const fn states_alignment(&self, host_align: usize) -> bool {
        let Some(stated) = self.align else { return false };

        let mut index = 0;
        while index < self.fields.len() {
            if self.fields[index].blueprint.align >= host_align {
                return true;
            }
            index += 1;
        }
        stated >= host_align
    }
}

impl Blueprint {
    /// Fails if this type, or one within it, has shaped its own bytes and `device` has them otherwise.
    pub(crate) fn check_own_bytes(&self, device: &Layout) -> Result<()> {
        if !self.contents.has_shaped_bytes {
            return Ok(());
        }

        match &self.form {
            Form::Record(_, plan) => {
                plan.check_own_bytes_of_fields(device)?;
                match plan.shaped_by(self.align) {
                    Some(reason) => self.check_same_bytes(device, reason),
                    None if plan.repr.is_c && !self.contents.needs_packing => self
                        .check_same_bytes(
                            device,
                            "is `repr(C)` around a type that is laid out by hand",
                        ),
                    None => Ok(()),
                }
            }
            Form::Variants(_, plan) => {
                for member in device.named_members() {
                    let mut records = plan.variants.iter().map(|variant| &variant.record);
                    if let Some(record) = records.find(|record| record.name.0 == member.label()) {
                        record.check_own_bytes_of_fields(&member.layout)?;
                    }
                }
                Ok(())
            }
            Form::Optional(value) => value.check_own_bytes(&device.find("value")?.1),
            Form::Array(element, _) => element.check_own_bytes(element_of(device)),
            Form::Wrapper { plan, .. } => plan.fields[0].blueprint.check_own_bytes(device),
            Form::Converted(sent) => sent.check_own_bytes(device),
            Form::Number(..) | Form::Complex(_) | Form::Enum(_) => Ok(()),
        }
    }

    /// Fails unless `device` has the host's bytes. `reason` says why kernels may expect them.
    pub(crate) fn check_same_bytes(&self, device: &Layout, reason: &str) -> Result<()> {
        let difference = match self.first_moved(0, device, 0) {
            Some(Moved { path, host, device }) => {
                let path = path.trim_start_matches('.');
                format!("`{path}` is at byte {host} on the host and {device} on the device")
            }
            None if self.size != device.size() => {
                format!("it is {} bytes on the host and {} on the device", self.size, device.size())
            }
            None => return Ok(()),
        };

        Err(error!(
            Conversion,
            "`{device}` {reason}, so a kernel may expect the host's bytes, but {difference}"
        )
        .help(
            "if the kernel has the host's layout, state it with `#[cl(packed)]`, `align`, `size`, \
             `offset` or `vector`; if the records are to be converted, add `#[cl(convert)]` to the type",
        ))
    }

    /// The first part whose offsets differ, for a value at `host_start` and `device_start`.
    fn first_moved(
        &self,
        host_start: usize,
        device: &Layout,
        device_start: usize,
    ) -> Option<Moved> {
        match &self.form {
            Form::Record(_, plan) => {
                for (field, member) in plan.fields.iter().zip(device.members()) {
                    let host = host_start + field.host_offset;
                    let device = device_start + member.offset;
                    let path = || field.name.map(|name| format!(".{name}")).unwrap_or_default();

                    if field.name.is_some() && host != device {
                        return Some(Moved { path: path(), host, device });
                    }
                    if let Some(moved) = field.blueprint.first_moved(host, &member.layout, device) {
                        return Some(moved.within(&path()));
                    }
                }
                None
            }
            Form::Array(element, len) => {
                let on_device = element_of(device);
                if let Some(moved) = element.first_moved(host_start, on_device, device_start) {
                    return Some(moved.within("[0]"));
                }

                let (host, device) = (host_start + element.size, device_start + on_device.size());
                (*len > 1 && host != device).then(|| Moved { path: "[1]".to_owned(), host, device })
            }
            Form::Wrapper { plan, .. } => {
                plan.fields[0].blueprint.first_moved(host_start, device, device_start)
            }
            _ => None,
        }
    }
}

impl RecordPlan {
    fn check_own_bytes_of_fields(&self, device: &Layout) -> Result<()> {
        for (field, member) in self.fields.iter().zip(device.members()) {
            field.blueprint.check_own_bytes(&member.layout)?;
        }
        Ok(())
    }
}

/// A part with its two offsets.
struct Moved {
    path: String,
    host: usize,
    device: usize,
}

impl Moved {
    fn within(self, parent: &str) -> Self {
        Self { path: format!("{parent}{}", self.path), ..self }
    }
}

fn element_of(array: &Layout) -> &Layout {
    match array.shape() {
        Shape::Array(element, _) => element,
        _ => array,
    }
}

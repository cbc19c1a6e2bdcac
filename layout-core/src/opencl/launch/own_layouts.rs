//! Measuring the types that a program's own source declares, with one build for all of its kernels.

use std::collections::BTreeSet;

use super::built::{Built, Measured};
use super::own_types::without_tag;
use super::parameter::KernelParameter;
use crate::error::Result;
use crate::lock::lock;
use crate::model::layout::{Layout, Shape};
use crate::model::types::Scalar;
use crate::model::types::Target;
use crate::opencl::measure::DeclaringText;
use crate::probe::{Detail, LayoutProbe, Members, Subject};
use crate::rust::Enrolment;
use crate::text::emit;

impl Built {
    /// `None` if the probe does not compile or finds no such type.
    pub(super) fn measure(&self, name: &str, expected: &Layout) -> Result<Option<Measured>> {
        let wanted = (name.to_owned(), expected.clone());
        let known =
            || lock(&self.measured).get(&key(&wanted)).map(|(_, measured)| measured.clone());
        if let Some(measured) = known() {
            return Ok(Some(measured));
        }
        if lock(&self.measured).is_empty() {
            let mut all = self.likely_subjects()?;
            all.retain(|other| key(other) != key(&wanted));
            all.push(wanted.clone());
            let found = if all.len() > 1 { self.measure_all(&all)? } else { Vec::new() };
            let each = all.into_iter().zip(found);
            lock(&self.measured).extend(
                each.filter_map(|(subject, found)| Some((key(&subject), (subject.1, found?)))),
            );
        }
        match known() {
            Some(measured) => Ok(Some(measured)),
            None => Ok(self.measure_all(&[wanted])?.pop().flatten()),
        }
    }

    /// The source's types that its kernels take, each with the derived type of its name, or else a number.
    fn likely_subjects(&self) -> Result<Vec<(String, Layout)>> {
        let mut names = BTreeSet::new();
        for name in self.raw.kernel_names() {
            let parameters = self
                .raw
                .kernel(&name)
                .and_then(|kernel| KernelParameter::all(&kernel, &name, self));
            let own =
                parameters.into_iter().flatten().filter(|parameter| parameter.has_own_type(self));
            names.extend(own.map(|parameter| parameter.bare_type));
        }
        let number = Layout::predicted(&Scalar::UChar.into())?;
        let subject = |name: String| {
            let namesakes = Enrolment::all_types()
                .iter()
                .filter(|ty| emit::opencl_name(ty) == without_tag(&name));
            let layout = namesakes.into_iter().find_map(|ty| self.device.known_layout(ty));
            (name, layout.unwrap_or_else(|| number.clone()))
        };
        Ok(names.into_iter().map(subject).collect())
    }

    /// Nothing, if the probe does not compile.
    fn measure_all(&self, subjects: &[(String, Layout)]) -> Result<Vec<Option<Measured>>> {
        let detail = Detail::Kinds { doubles: self.device.info().has_doubles };
        let measured = self.ask(|unit| {
            let mut probe = LayoutProbe::new(Target::OpenCl, detail, self.text.outline());
            let mut text = unit.text.to_owned();
            for (name, expected) in subjects {
                probe.add_type(Subject::spelled(vec![name.clone()], expected.clone()));
                // The driver gives the type's own name, so a macro of that name came after the kernel.
                if self.text.outline().is_macro(without_tag(name)) {
                    text += &format!("\n\n#undef {}\n", without_tag(name));
                }
            }
            self.device.answer(&DeclaringText { text: &text, ..*unit }, &mut probe)?;
            let both = probe.found(Members::Expected)?.into_iter().zip(probe.found(Members::All)?);
            Ok(both
                .map(|(shared, whole)| {
                    Some(Measured { shared: shared?.layout, whole: whole?.layout })
                })
                .collect())
        });
        Ok(measured?.unwrap_or_default())
    }
}

/// A number has no members or constants to ask for, so any stands for all.
fn key((name, expected): &(String, Layout)) -> (String, usize) {
    let is_number = matches!(expected.shape(), Shape::Number(_));
    (name.clone(), if is_number { 0 } else { expected.identity() })
}

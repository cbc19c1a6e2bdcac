//! Measuring the types that a program's own source declares, with one build for all of its kernels.

use std::collections::BTreeSet;

use super::built::Built;
use super::parameter::KernelParameter;
use crate::error::Result;
use crate::lock::lock;
use crate::model::layout::{Layout, Shape};
use crate::model::types::Scalar;
use crate::model::types::c_name::without_tag;
use crate::opencl::compiler::{DeclaringText, DeviceCompiler};
use crate::probe::{Measured, Subject, measure};
use crate::rust::Enrolment;
use crate::text::emit;

impl Built {
    /// With the members that the source's text shows, and those that `like` has. `None` if the probe
    /// does not compile or finds no such type.
    pub(super) fn measure(&self, name: &str, like: Option<&Layout>) -> Result<Option<Measured>> {
        let expected =
            like.cloned().map_or_else(|| Layout::predicted(&Scalar::UChar.into()), Ok)?;
        let wanted = (name.to_owned(), expected);
        let known =
            || lock(&self.measured).get(&key(&wanted)).map(|(_, measured)| measured.clone());

        if lock(&self.measured).is_empty() {
            let mut all = self.likely_subjects()?;
            all.retain(|other| key(other) != key(&wanted));
            if !all.is_empty() {
                all.push(wanted.clone());
                self.measure_all(all)?;
            }
        }
        if known().is_none() {
            self.measure_all(vec![wanted.clone()])?;
        }
        Ok(known())
    }

    /// One probe for all is far quicker than one for each.
    #[cfg(feature = "run")]
    pub(super) fn measure_ahead(&self, mut subjects: Vec<(String, Layout)>) -> Result<()> {
        let mut keys = BTreeSet::new();
        subjects.retain(|subject| keys.insert(key(subject)));
        if subjects.is_empty() { Ok(()) } else { self.measure_all(subjects) }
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
            let mut derived = Enrolment::all_types()
                .iter()
                .filter(|ty| emit::opencl_name(ty) == without_tag(&name));
            let layout = derived.find_map(|ty| self.device.known_layout(ty));
            (name, layout.unwrap_or_else(|| number.clone()))
        };
        Ok(names.into_iter().map(subject).collect())
    }

    /// Remembers those that it finds.
    fn measure_all(&self, subjects: Vec<(String, Layout)>) -> Result<()> {
        let outline = self.text.outline();
        let found = self.ask(|unit| {
            let mut text = unit.text.to_owned();
            // The driver gives the type's own name, so a macro of that name came after the kernel.
            for name in subjects
                .iter()
                .map(|(name, _)| without_tag(name))
                .filter(|name| outline.is_macro(name))
            {
                text += &format!("\n\n#undef {name}\n");
            }

            let compiler = DeviceCompiler {
                device: &self.device,
                unit: &DeclaringText { text: &text, ..*unit },
            };
            let each = subjects
                .iter()
                .map(|(name, expected)| Subject::spelled(vec![name.clone()], expected.clone()));
            measure(&compiler, outline, each.collect())
        })?;

        for (subject, measured) in subjects.into_iter().zip(found.unwrap_or_default()) {
            if let Some(measured) = measured {
                lock(&self.measured).insert(key(&subject), (subject.1, measured));
            }
        }
        Ok(())
    }
}

/// A number has no members or constants to ask for, so any stands for all.
fn key((name, expected): &(String, Layout)) -> (String, usize) {
    let is_number = matches!(expected.shape(), Shape::Number(_));
    (name.clone(), if is_number { 0 } else { expected.identity() })
}

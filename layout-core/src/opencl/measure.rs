//! Running the probe: the only source of the layouts that buffers use.

use std::collections::{HashMap, HashSet};

use opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;

use super::compiler::{DeclaringText, DeviceCompiler};
use super::handle::Device;

use crate::error::{Error, Result, error};
use crate::lock::lock;
use crate::model::layout::{Layout, Rules};
use crate::model::types::{Scalar, Target, Type};
use crate::probe::{Detail, LayoutProbe, Members, Subject, first_member};
use crate::rust::{ClStruct, Enrolment, type_of};
use crate::source::Outline;
use crate::text::emit::{self, GENERATED, with_names};

impl Device {
    /// The layout that this device gives `T`, under this handle's build options. It is measured
    /// once, and then remembered.
    pub fn measure<T: ClStruct>(&self) -> Result<Layout> {
        self.measure_one(&type_of::<T>()?)
    }

    /// The layouts of any number of types. Those not yet known are measured in one program, which
    /// is far faster than one by one. The last 1,024 that were used are remembered.
    pub fn measure_types(&self, types: &[Type]) -> Result<Vec<Layout>> {
        let key = |ty: &Type| (self.build_options.clone(), ty.clone());
        // Held while probing, so that threads that want the same type wait for one measurement.
        let mut measured = lock(&self.context.measured);
        // Copied out, since the cache may forget some of them when it takes the others.
        let mut layouts: HashMap<&Type, Layout> =
            types.iter().filter_map(|ty| Some((ty, measured.get(&key(ty))?.clone()))).collect();
        let mut seen = HashSet::new();
        let unknown: Vec<Type> = types
            .iter()
            .filter(|ty| !layouts.contains_key(ty) && seen.insert(*ty))
            .cloned()
            .collect();
        if !unknown.is_empty() {
            let found = self.measure_anew(&unknown)?;
            measured.extend(unknown.iter().map(key).zip(found.iter().cloned()));
            layouts.extend(unknown.iter().zip(found));
        }
        types
            .iter()
            .map(|ty| {
                layouts
                    .get(ty)
                    .cloned()
                    .ok_or_else(|| error!(Driver, "the probe did not measure `{ty}`"))
            })
            .collect()
    }

    /// Measures the program's other derived types along with the first that is not known. A build takes
    /// far longer than a further type does.
    pub(super) fn measure_with_enrolled(&self, first: &Type) -> Result<()> {
        const MAX_TYPES: usize = 1000;
        if self.known_layout(first).is_some()
            || !lock(&self.context.measured_together).insert(self.build_options.clone())
        {
            return Ok(());
        }
        let mut rules = Rules::default();
        let mut by_name: HashMap<String, &Type> = HashMap::new();
        let mut types = Vec::new();
        for ty in std::iter::once(first).chain(Enrolment::all_types()).take(MAX_TYPES) {
            let declared = emit::declared(std::slice::from_ref(ty));
            let named = || declared.iter().map(|part| (emit::opencl_name(part), *part));
            let has_own_names =
                named().all(|(name, part)| by_name.get(&name).is_none_or(|other| *other == part));
            if has_own_names
                && rules.layout(ty).is_ok_and(|layout| self.check_features(&layout).is_ok())
            {
                by_name.extend(named());
                types.push(ty.clone());
            }
        }
        if !with_names(&types).is_ok_and(|named| emit::check_names(&named).is_ok()) {
            return Ok(());
        }
        let is_failed_call =
            |error: &Error| error.status().is_some_and(|status| status != CL_BUILD_PROGRAM_FAILURE);
        match self.measure_types(&types) {
            Err(error) if is_failed_call(&error) => Err(error),
            // A type that cannot be measured is an error only where it is used.
            _ => Ok(()),
        }
    }

    /// Types that cannot be declared together, such as two of one name, get programs of their own.
    fn measure_anew(&self, types: &[Type]) -> Result<Vec<Layout>> {
        let named = with_names(types)?;
        if types.len() > 1 && emit::check_names(&named).is_err() {
            let (first, second) = types.split_at(types.len() / 2);
            return Ok([self.measure_anew(first)?, self.measure_anew(second)?].concat());
        }
        self.probe_generated(&named)
    }

    pub(super) fn known_layout(&self, ty: &Type) -> Option<Layout> {
        lock(&self.context.measured).get(&(self.build_options.clone(), ty.clone())).cloned()
    }

    pub(super) fn measure_one(&self, ty: &Type) -> Result<Layout> {
        Ok(self.measure_types(std::slice::from_ref(ty))?.swap_remove(0))
    }

    /// Measures our own declarations of `types`, which all have names.
    fn probe_generated(&self, types: &[Type]) -> Result<Vec<Layout>> {
        let mut rules = Rules::default();
        let outline = Outline::default();
        let mut probe = LayoutProbe::new(Target::OpenCl, Detail::Places, &outline);
        for ty in types {
            let expected = rules.layout(ty)?;
            self.check_features(&expected)?;
            probe.add_type(Subject::spelled(vec![emit::opencl_name(ty)], expected));
        }

        let text = emit::opencl_with(types, &emit::Options::for_driver())?;
        let unit = DeclaringText { text: &text, options: &self.build_options, name: GENERATED };
        probe.answer(&DeviceCompiler { device: self, unit: &unit })?;
        Ok(probe
            .found(Members::Expected)?
            .into_iter()
            .flatten()
            .map(|found| found.layout)
            .collect())
    }

    /// Refuses a type that this device cannot even declare, by the member that is at fault.
    pub(super) fn check_features(&self, layout: &Layout) -> Result<()> {
        let info = self.info();
        let is_lacking = |scalar| match scalar {
            Scalar::Double => !info.has_doubles,
            Scalar::Long | Scalar::ULong => !info.has_longs,
            _ => false,
        };
        match (!info.has_doubles || !info.has_longs)
            .then(|| first_member(layout, is_lacking))
            .flatten()
        {
            None => Ok(()),
            Some((path, number)) => {
                let place = if path.is_empty() {
                    "the type".to_owned()
                } else {
                    format!("the member `{path}` of `{layout}`")
                };
                Err(error!(Unsupported, "{place} is `{number}`, which this device lacks ({info})")
                    .help("use 32 bits there, or choose another device"))
            }
        }
    }
}

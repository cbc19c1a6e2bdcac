//! A check without a device: clang answers the layout probe for a named target.

use std::collections::{BTreeSet, HashSet};

use clang::{Entity, EntityKind, EvaluationResult};

use super::Pairs;
use super::pairing::unreadable;
use super::pairs::Pair;
use crate::check::report::{Finding, Report, TypeReport};
use crate::check::{Candidate, CheckOptions, Compare, HeaderCheck};
use crate::clang::unit::{Extent, ParseError, Unit};
use crate::clang::{Dialect, LibClang};
use crate::error::{Error, Result, error};
use crate::model::types::{Target, Type};
use crate::probe::{LayoutProbe, PROBE_TABLE};
use crate::source::{Header, Outline};

impl LibClang {
    /// As `Device::verify_header`, but with the layouts that clang gives `header` for `device`.
    pub fn predict(
        &self,
        types: &[Type],
        header: &Header,
        device: &Dialect,
        options: &CheckOptions,
    ) -> Result<Report> {
        let mut candidates = Candidate::of_types(device.target, types, options)?;
        if device.target == Target::OpenCl {
            return self.predict_candidates(&candidates, header, device, options);
        }
        let (warnings, unreadable) = self.list_members(&mut candidates, header, device)?;
        unreadable.into_iter().next().map_or(Ok(()), Err)?;
        Ok(Report { warnings, ..self.predict_candidates(&candidates, header, device, options)? })
    }

    /// Tells each candidate the members of its twin in C++. Gives the warnings about the file, and
    /// the errors of the twins that cannot be read.
    pub(crate) fn list_members(
        &self,
        candidates: &mut [Candidate],
        header: &Header,
        device: &Dialect,
    ) -> Result<(Vec<Finding>, Vec<Error>)> {
        let names_of = |candidate: &Candidate| {
            [candidate.kernel_name.clone(), device.target.global_name(&candidate.kernel_name)]
        };
        let names: BTreeSet<String> = candidates.iter().flat_map(names_of).collect();
        let file = self.read(header, device, &Vec::from_iter(names.iter().map(String::as_str)))?;
        let mut unreadable = Vec::new();
        for candidate in candidates {
            let is_declared = |name: &String| file.types.iter().any(|ty| ty.name == *name);
            let Some(name) = names_of(candidate).into_iter().find(is_declared) else { continue };
            match file.named(&name).and_then(|twin| Ok((twin, twin.layout.clone()?))) {
                Ok((twin, layout)) => candidate.read_as(&twin.qualified_name, &layout),
                Err(error) => unreadable.push(error),
            }
        }
        Ok((file.warnings, unreadable))
    }

    /// As `Device::verify_pairs`, but with the layouts that clang gives `header` for `device`.
    pub fn predict_pairs(
        &self,
        pairs: &Pairs,
        header: &Header,
        device: &Dialect,
        options: &CheckOptions,
    ) -> Result<Report> {
        // Pairing has laid the kernel's types out already, unless it has read something else.
        let is_read = pairs.source == (header.clone(), device.clone())
            && options.compare != Some(Compare::Names)
            && pairs.pairs.iter().all(|pair| pair.kernel.is_some());
        if !is_read {
            return Ok(pairs.annotate(self.predict_candidates(
                &pairs.candidates(options),
                header,
                device,
                options,
            )?));
        }
        let mut causes = HashSet::new();
        let compare = |pair: &Pair| match pair.kernel.as_ref()? {
            Ok(kernel) => Some(TypeReport::by_bytes(&pair.name, &pair.host, kernel)),
            // Every type that holds an unreadable one has its error.
            Err(error) => causes.insert(error.message().to_owned()).then(|| {
                TypeReport::unreadable(
                    &pair.name,
                    unreadable(&pair.name, error).at(pair.kernel_location.as_ref()),
                )
            }),
        };
        let report = prediction(device, pairs.pairs.iter().filter_map(compare).collect());
        Ok(pairs.annotate(report))
    }

    fn predict_candidates(
        &self,
        candidates: &[Candidate],
        header: &Header,
        device: &Dialect,
        options: &CheckOptions,
    ) -> Result<Report> {
        let index = self.index();
        let (arguments, alone) = self.best_reading(&index, header, device, Extent::Types)?;
        // CUDA's host code often needs what is not installed. The types that it touches were refused.
        let is_old = |error: &&ParseError| {
            alone.errors.iter().any(|old| old.place == error.place && old.message == error.message)
                && device.target == Target::Cuda
        };
        if !alone.errors.is_empty() && device.target == Target::OpenCl {
            self.read(header, device, &[])?.require_no_errors()?;
        }
        let answer = |probe: &mut LayoutProbe| {
            while let Some(query) = probe.next_query(usize::MAX)? {
                let unit =
                    Unit::parse(&index, header, device, &arguments, Extent::Types, &query.source)?;
                let errors =
                    unit.errors.iter().filter(|error| !is_old(error)).map(|error| {
                        format!("{}: error: {}\n", error.presumed_file, error.message)
                    });
                let log: String = errors.collect();
                if log.is_empty() {
                    probe.accept(&query, &table(unit.tree.get_entity()).unwrap_or_default())?;
                } else if !probe.reject(&query, &log) {
                    return Err(error!(
                        Build,
                        "the probe of {} does not compile:\n{log}",
                        header.name()
                    ));
                }
            }
            Ok(())
        };
        let outline = Outline::of_header(header, device.target);
        let compared = HeaderCheck {
            target: device.target,
            outline: &outline,
            options,
            has_doubles: true,
            answer: &answer,
        }
        .compare(candidates)?;
        Ok(prediction(device, compared.into_iter().map(|compared| compared.report).collect()))
    }
}

fn prediction(device: &Dialect, types: Vec<TypeReport>) -> Report {
    let mut report =
        Report::new(format!("clang's prediction for {}", device.device_target()), types);
    report
        .notes
        .push("this is a prediction: no device was measured, and no data was sent".to_owned());
    report
}

/// The bytes that the probe's kernel would copy out.
fn table(file: Entity) -> Option<Vec<u8>> {
    let variable = file
        .get_children()
        .into_iter()
        .rfind(|entity| entity.get_name().as_deref() == Some(PROBE_TABLE))?;
    let list = variable
        .get_children()
        .into_iter()
        .find(|child| child.get_kind() == EntityKind::InitListExpr)?;
    let word = |item: Entity| match item.evaluate()? {
        EvaluationResult::SignedInteger(value) => Some((value as u32).to_le_bytes()),
        EvaluationResult::UnsignedInteger(value) => Some((value as u32).to_le_bytes()),
        _ => None,
    };
    Some(list.get_children().into_iter().map(word).collect::<Option<Vec<_>>>()?.concat())
}

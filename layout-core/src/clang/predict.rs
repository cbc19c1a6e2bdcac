//! A check without a device: clang answers the layout probe for a named target.

use std::collections::HashSet;

use clang::{Entity, EntityKind, EvaluationResult};

use super::pairing::unreadable;
use super::pairs::Pair;
use super::unit::{Extent, Unit};
use super::{Dialect, LibClang, Pairs};
use crate::check::{Candidate, CheckOptions, Compare, HeaderCheck};
use crate::error::{Result, error};
use crate::probe::{LayoutProbe, PROBE_TABLE};
use crate::report::{Report, TypeReport};
use crate::source::{Files, Header, Outline};
use crate::types::Type;

impl LibClang {
    /// As `Device::verify_header`, but with the layouts that clang gives `header` for `device`.
    pub fn predict(
        &self,
        types: &[Type],
        header: &Header,
        device: &Dialect,
        options: &CheckOptions,
    ) -> Result<Report> {
        self.predict_candidates(&Candidate::of_types(types, options)?, header, device, options)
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
        if !alone.errors.is_empty() {
            self.read(header, device, &[])?.require_no_errors()?;
        }
        let answer = |probe: &mut LayoutProbe| {
            while let Some(query) = probe.next_query(usize::MAX)? {
                let unit =
                    Unit::parse(&index, header, device, &arguments, Extent::Types, &query.source)?;
                let errors = unit
                    .errors
                    .iter()
                    .map(|error| format!("{}: error: {}\n", error.presumed_file, error.message));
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
        let outline = Outline::of(&Files::read(header, ""));
        let compared =
            HeaderCheck { outline: &outline, options, has_doubles: true, answer: &answer }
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

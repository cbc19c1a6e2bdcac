//! Checking types against a device: their members' places and kinds, and then real data.

use std::collections::HashSet;

use super::handle::Device;
use super::measure::DeclaringText;
use crate::check::names::compare;
use crate::check::report::{Declaration, Report, TypeReport};
use crate::check::{Candidate, Compared, with_data_check};
use crate::error::Result;
use crate::lock::lock;
use crate::model::layout::Layout;
use crate::model::types::{Target, Type};
use crate::probe::Found;
use crate::rust::{ClStruct, type_of};
use crate::source::Header;
use crate::text::emit::{GENERATED, Padding, with_names};

impl Device {
    /// Checks that this device lays `T` out by the OpenCL rules, and that kernels read and write
    /// its members where they are, in every address space.
    ///
    /// Buffers are right on a device that departs from the rules, as they convert. The report
    /// matters for bytes that reach the device in another way, and for faults of the driver.
    pub fn verify<T: ClStruct>(&self) -> Result<Report> {
        self.verify_types(&[type_of::<T>()?], Padding::Minimal)
    }

    /// As [`verify`](Self::verify), for any number of types at once.
    pub fn verify_types(&self, types: &[Type], padding: Padding) -> Result<Report> {
        let (candidates, mut compared) =
            self.supported(Candidate::of_types(Target::OpenCl, types, &self.checks)?);
        let mut seen = HashSet::new();
        let distinct = Vec::from_iter(types.iter().filter(|ty| seen.insert(*ty)));
        let supported =
            Vec::from_iter(candidates.iter().map(|candidate| distinct[candidate.position].clone()));
        let (text, found) = self.probe_generated(&with_names(&supported)?, padding)?;
        for (Candidate { position, name, host, .. }, found) in candidates.into_iter().zip(found) {
            let comparisons = compare(&host, &found.layout);
            let report =
                TypeReport::compared(&name, &host, &comparisons, Declaration::Ours(padding));
            compared.push(Compared { position, report, found: Some(found) });
        }
        let unit = DeclaringText { text: &text, options: &self.build_options, name: GENERATED };
        self.finish_report(&unit, compared, padding)
    }

    /// Checks `types` against the declarations in your own header, member by member and by name.
    /// This suits a host whose records cl-layout's buffers convert.
    ///
    /// ```
    /// use cl_layout::{ClStruct, Device, Header};
    ///
    /// #[derive(ClStruct)]
    /// struct Hit { distance: f32, object: u32 }
    ///
    /// let header = Header::new("hit.h", "struct Hit { float distance; int object; };");
    /// let report = Device::open()?.verify_header(&[cl_layout::type_of::<Hit>()?], &header)?;
    /// assert!(report.to_string().contains("`Hit.object`: expected `uint`, found `int`"));
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn verify_header(&self, types: &[Type], header: &Header) -> Result<Report> {
        self.verify_candidates(Candidate::of_types(Target::OpenCl, types, &self.checks)?, header)
    }

    /// Checks that the kernels of `header` would read `layouts` right if their bytes were uploaded
    /// as they are, by your own OpenCL calls. Names matter only where both sides have them.
    ///
    /// ```
    /// use cl_layout::{ClStruct, Device, Header, Layout};
    ///
    /// #[derive(ClStruct)]
    /// #[repr(C)]
    /// struct Light { at: [f32; 3], #[cl(padding)] _pad: f32 }
    ///
    /// let header = Header::new("light.h", "typedef struct { float3 at; } Light;");
    /// let report = Device::open()?.verify_layouts(&[Layout::of::<Light>()?], &header)?;
    /// assert!(report.is_ok(), "{report}");
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn verify_layouts(&self, layouts: &[Layout], header: &Header) -> Result<Report> {
        let report =
            self.verify_candidates(Candidate::of_layouts(layouts, &self.checks)?, header)?;
        let passed = report.types.iter().filter(|ty| ty.findings.is_empty());
        lock(&self.context.verified_as_they_are).extend(passed.map(|ty| ty.name.clone()));
        Ok(report)
    }

    /// Checks the types of C or C++ files against their twins in `header`.
    #[cfg(feature = "clang")]
    pub fn verify_pairs(&self, pairs: &crate::clang::Pairs, header: &Header) -> Result<Report> {
        let candidates = pairs.candidates(&self.checks);
        let report = if candidates.is_empty() {
            Report::new(self.info().to_string(), Vec::new())
        } else {
            self.verify_candidates(candidates, header)?
        };
        Ok(pairs.annotate(report))
    }

    fn verify_candidates(&self, candidates: Vec<Candidate>, header: &Header) -> Result<Report> {
        let (candidates, unsupported) = self.supported(candidates);
        self.check_header(header, |check| {
            Ok([check.compare(&candidates)?, unsupported.clone()].concat())
        })
    }

    /// The types that this device can take, and the reports of the others.
    fn supported(&self, candidates: Vec<Candidate>) -> (Vec<Candidate>, Vec<Compared>) {
        let mut supported = Vec::new();
        let mut unsupported = Vec::new();
        for candidate in candidates {
            match self.check_features(candidate.predicted.as_ref().unwrap_or(&candidate.host)) {
                Ok(()) => supported.push(candidate),
                Err(cause) => unsupported.push(Compared {
                    position: candidate.position,
                    report: TypeReport::unsupported(&candidate.name, &candidate.host, &cause),
                    found: None,
                }),
            }
        }
        (supported, unsupported)
    }

    /// Sends data through the types that were found, unless the options leave that out.
    pub(super) fn finish_report(
        &self,
        unit: &DeclaringText,
        compared: Vec<Compared>,
        padding: Padding,
    ) -> Result<Report> {
        let send = |subjects: &[&Found]| self.check_data(unit, subjects, padding);
        let types = with_data_check(compared, &self.checks, send)?;
        Ok(Report::new(self.info().to_string(), types))
    }
}

//! Checking types against a device: their members' places and kinds, and then real data.

use super::Device;
use super::measure::{GENERATED, Unit, with_names};
use crate::check::{self, Candidate, Compared};
use crate::emit::Padding;
use crate::error::Result;
use crate::host::{ClStruct, type_of};
use crate::layout::diff::compare;
use crate::report::{Declaration, Report, TypeReport};
use crate::source::Header;
use crate::types::Type;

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
        let (candidates, mut compared) = self.supported(types)?;
        let named =
            with_names(&Vec::from_iter(candidates.iter().map(|candidate| candidate.ty.clone())))?;
        let (text, found) = self.probe_generated(&named, padding)?;
        for (Candidate { position, ty, expected }, found) in candidates.into_iter().zip(found) {
            let comparisons = compare(&expected, &found.layout);
            let report = TypeReport::compared(
                &ty.to_string(),
                &expected,
                &comparisons,
                Declaration::Ours(padding),
            );
            compared.push(Compared { position, report, found: Some(found) });
        }
        let unit = Unit { text: &text, options: &self.build_options, name: GENERATED };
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
        let (candidates, unsupported) = self.supported(types)?;
        self.check_header(header, |check| {
            Ok([check.by_names(types, &candidates)?, unsupported.clone()].concat())
        })
    }

    /// The types that this device can take, and the reports of the others.
    fn supported<'a>(&self, types: &'a [Type]) -> Result<(Vec<Candidate<'a>>, Vec<Compared>)> {
        let mut supported = Vec::new();
        let mut unsupported = Vec::new();
        for candidate in check::candidates(types)? {
            match self.check_features(&candidate.expected) {
                Ok(()) => supported.push(candidate),
                Err(cause) => unsupported.push(Compared {
                    position: candidate.position,
                    report: TypeReport::unsupported(
                        &candidate.ty.to_string(),
                        &candidate.expected,
                        &cause,
                    ),
                    found: None,
                }),
            }
        }
        Ok((supported, unsupported))
    }

    /// Sends data through the types that were found, unless the options leave that out.
    pub(super) fn finish_report(
        &self,
        unit: &Unit,
        mut compared: Vec<Compared>,
        padding: Padding,
    ) -> Result<Report> {
        compared.sort_by_key(|compared| compared.position);
        let (reports, subjects): (Vec<_>, Vec<_>) = compared
            .iter_mut()
            .filter(|compared| self.checks.sends_data_through(compared.position))
            .filter_map(|Compared { report, found, .. }| Some((report, found.as_ref()?)))
            .unzip();
        let outcomes = self.check_data(unit, &subjects, padding)?;
        for ((report, found), spaces) in reports.into_iter().zip(subjects).zip(outcomes) {
            report.add_data_check(spaces, &found.layout);
        }
        let types = compared.into_iter().map(|compared| compared.report).collect();
        Ok(Report::new(self.info().to_string(), types))
    }
}

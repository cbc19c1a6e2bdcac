//! A built program, and what its source says about the types of its kernels' parameters.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::device::driver;
use crate::device::handle::Device;
use crate::device::measure::DeclaringText;
use crate::error::{Result, error};
use crate::layout::Layout;
use crate::layout::diff::{Difference, compare};
use crate::probe::{Detail, LayoutProbe, Members, Subject};
use crate::report::{Declaration, Finding, FindingKind, TypeReport};
use crate::source::{Files, Header, Outline};
use crate::types::{Type, c_name};

pub(super) struct Built {
    /// With the program's build options.
    pub device: Device,
    pub raw: Arc<driver::Program>,
    pub text: String,
    /// The types that we declared, by their C names.
    pub declared: HashMap<String, Type>,
    /// By a parameter's type name and the identity of an argument's layout.
    pub verdicts: Mutex<HashMap<(String, usize), Verdict>>,
    /// By a kernel's name: whether the driver hands it its values intact.
    pub deliveries: Mutex<HashMap<String, Result<()>>>,
    outline: OnceLock<Outline>,
    twin: OnceLock<Option<Arc<driver::Program>>>,
}

/// Whether a named type can take a layout, which is kept so that its identity stays its own.
type Verdict = (Layout, Result<()>);

impl Built {
    pub fn new(
        device: Device,
        raw: Arc<driver::Program>,
        text: String,
        declared: HashMap<String, Type>,
    ) -> Self {
        Self {
            device,
            raw,
            text,
            declared,
            verdicts: Mutex::default(),
            deliveries: Mutex::default(),
            outline: OnceLock::new(),
            twin: OnceLock::new(),
        }
    }

    /// The same source, built again so that the driver names its parameters' types.
    pub fn with_argument_info(&self) -> Option<&Arc<driver::Program>> {
        let options = format!("{} -cl-kernel-arg-info", self.device.build_options);
        self.twin
            .get_or_init(|| self.device.context.build(&self.text, options.trim_start()).ok())
            .as_ref()
    }

    pub fn unit(&self) -> DeclaringText<'_> {
        DeclaringText { text: &self.text, options: &self.device.build_options, name: "the program" }
    }

    /// Fails if the source's own type `name` can be shown to misread `layout`. A name that cannot
    /// be resolved must not refuse a right call.
    pub fn check_own_type(&self, name: &str, layout: &Layout) -> Result<()> {
        let Some(found) = self.measure(name, layout, &Outline::default(), Members::Expected)?
        else {
            return Ok(());
        };
        let mut comparisons = compare(layout, &found);
        for part in &mut comparisons {
            // A constant that the kernel has no name for moves no byte.
            part.differences
                .retain(|difference| !matches!(difference, Difference::MissingConstant(..)));
        }
        let own_name = layout.to_string();
        let mut findings =
            TypeReport::compared(&own_name, layout, &comparisons, Declaration::Users).findings;
        let is_missing = |finding: &Finding| finding.kind == FindingKind::Missing;
        // In a type of the right name, members may have other names over the same bytes.
        if c_name::global(&own_name) == without_tag(name) && findings.iter().any(is_missing) {
            findings.retain(|finding| !is_missing(finding));
            if findings.is_empty()
                && let Some(whole) = self.measure(name, layout, self.outline(), Members::All)?
            {
                findings = TypeReport::by_bytes(&own_name, layout, &whole).findings;
            }
        }
        if findings.is_empty() {
            return Ok(());
        }
        let findings = Vec::from_iter(findings.iter().map(ToString::to_string)).join("; ");
        Err(error!(Argument, "`{layout}` was given, but the source's `{name}` differs: {findings}")
            .help("pass the type that the kernel takes, or make the two declarations agree"))
    }

    /// `None` if the probe does not compile or finds no such type.
    fn measure(
        &self,
        name: &str,
        expected: &Layout,
        outline: &Outline,
        members: Members,
    ) -> Result<Option<Layout>> {
        let detail = Detail::Kinds { doubles: self.device.info().has_doubles };
        let mut probe = LayoutProbe::new(detail, outline);
        probe.add_type(Subject { spellings: vec![name.to_owned()], expected: expected.clone() });
        match self.device.answer(&self.unit(), &mut probe) {
            Err(error) if error.is_failed_command() => Err(error),
            Err(_) => Ok(None),
            Ok(()) => {
                Ok(probe.found(members).ok().and_then(|mut found| Some(found.pop()??.layout)))
            }
        }
    }

    fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let header = Header::new("the program", &self.text);
            Outline::of(&Files::read(&header, &self.device.build_options))
        })
    }
}

/// `Light` for `struct Light`.
pub(super) fn without_tag(name: &str) -> &str {
    name.rsplit(' ').next().unwrap_or(name)
}

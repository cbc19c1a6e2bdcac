//! Checking types against a device: their members' places and kinds, and then real data.

use super::handle::Device;
use crate::check::Checker;
use crate::check::report::Report;
use crate::error::Result;
use crate::lock::lock;
use crate::model::layout::Layout;
use crate::model::types::Type;
use crate::rust::{ClStruct, type_of};
use crate::source::Header;
use crate::text::emit::Padding;

impl Device {
    /// Checks that this device lays `T` out by the OpenCL rules, and that kernels read and write
    /// its members where they are, in every address space.
    ///
    /// As with every check, one that fails is an error, which has [its report](crate::Error::report).
    ///
    /// Buffers are right on a device that departs from the rules, as they convert. The report
    /// matters for bytes that reach the device in another way, and for faults of the driver.
    pub fn verify<T: ClStruct>(&self) -> Result<Report> {
        self.verify_types(&[type_of::<T>()?], Padding::Minimal)
    }

    /// As [`verify`](Self::verify), for any number of types at once.
    pub fn verify_types(&self, types: &[Type], padding: Padding) -> Result<Report> {
        self.checks.verdict(self.checker().declarations(types, padding, "")?)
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
    /// let error = Device::open()?.verify_header(&[cl_layout::type_of::<Hit>()?], &header).unwrap_err();
    /// assert!(error.to_string().contains("`Hit.object`: expected `uint`, found `int`"));
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn verify_header(&self, types: &[Type], header: &Header) -> Result<Report> {
        self.checks.verdict(self.checker().types(types, header)?)
    }

    /// Checks that the kernels of `header` would read `layouts` right if their bytes were uploaded
    /// as they are, by your own OpenCL calls. A struct that a kernel takes, and that is not among
    /// `layouts`, is unproven.
    ///
    /// ```
    /// use cl_layout::{ClStruct, Device, Header, Layout};
    ///
    /// #[derive(ClStruct)]
    /// #[repr(C)]
    /// struct Light { at: [f32; 3], #[cl(padding)] _pad: f32 }
    ///
    /// let header = Header::new("light.h", "typedef struct { float3 at; } Light;");
    /// Device::open()?.verify_layouts(&[Layout::of::<Light>()?], &header)?;
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn verify_layouts(&self, layouts: &[Layout], header: &Header) -> Result<Report> {
        let report = self.checker().layouts(layouts, header)?;

        for layout in layouts {
            let name = layout.to_string();
            let has_passed =
                report.types.iter().any(|ty| ty.name == name && ty.findings.is_empty());
            if has_passed && !self.has_verified(layout) {
                lock(&self.context.verified_as_they_are).push(layout.clone());
            }
        }

        self.checks.verdict(report)
    }

    fn checker(&self) -> Checker<'_> {
        Checker { backend: self, options: &self.checks }
    }
}

#[cfg(feature = "clang")]
impl crate::check::project::Check {
    /// Measures the kernel's types on `device`, and sends data through them. Only hosts need libclang.
    pub fn run(&self, device: &Device) -> Result<Report> {
        self.run_with(device, &crate::clang::Dialect::opencl())
    }
}

//! Calls that set arguments.

mod cuda;
mod handles;
mod random;
mod reports;
mod values;

use cl_layout_tests::programs::{Folder, Ran};

const C_API: &str = "#define CL_TARGET_OPENCL_VERSION 120\n#include <CL/cl.h>\n";

/// `host` follows the include of the C API, which takes two lines.
#[track_caller]
fn checked(file: &str, host: &str, kernel: &str, flags: &str) -> Ran {
    let folder = Folder::default();
    folder.write(file, format!("{C_API}{host}")).write("k.cl", kernel);
    let command = format!("check --host {file} --header k.cl --device-target spir64 {flags}");
    folder.cli_with(command.trim(), &crate::NO_DRIVER)
}

//! The `cl-layout` binary, run as users run it.

mod check;
mod emit;
mod files;
mod headers;
mod import;
mod manual;
mod numpy;
mod python_reader;
mod reports;
mod show;

use cl_layout_tests::programs::OCLGRIND;

/// The dtype that has two arrays around a scalar.
const DTYPE: &str = r#"[["x","<u4",[2]],["y","<f4"],["z","<u4",[3]]]"#;

/// Its size is 48 by the OpenCL rules, and 24 where alignment is capped at 4.
const LIGHT: &str = r#"{"name":"Light","fields":[{"name":"on","type":"uchar"},{"name":"at","type":"float3"},{"name":"watts","type":"float"}]}"#;

/// A name that would break out of any format that did not escape it.
const HOSTILE: &str =
    r#"{"name":"A<&>%,:\"*/","fields":[{"name":"x\n::error::\u0001</text>'\\","type":"int"}]}"#;

const NO_DRIVER: [(&str, &str); 1] = [("OCL_ICD_VENDORS", "/nonexistent")];
const ON_OCLGRIND: [(&str, &str); 1] = [("OCL_ICD_VENDORS", OCLGRIND)];

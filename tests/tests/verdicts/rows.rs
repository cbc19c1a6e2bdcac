//! What a row of the table is, and its forms for each way in.

use cl_layout::cuda::{self, Cuda};
use cl_layout::layout::Shape;
use cl_layout::report::Rule;
use cl_layout::types::RecordKind;
use cl_layout::{ClStruct, Device, Kernel, Layout, Result, Target, Type, type_of};

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    None,
    Warning,
    Unproven,
    Error,
}

/// Why some ways in cannot express a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A member has another type over fitting bytes, which does not pass by names.
    OtherType,
    /// OpenCL does not take the type by value.
    NoValue,
    /// It is for one target, as a `float3` has 16 bytes in OpenCL and 12 in CUDA.
    OpenCl,
    Cuda,
}

#[derive(Clone, Copy, Debug)]
pub enum Passing {
    Buffer,
    Value,
}

#[allow(dead_code, reason = "each target launches in its own way")]
pub struct Row {
    /// The names of the host's types, with the outermost first.
    pub type_names: &'static [&'static str],
    pub grade: Grade,
    pub rule: Option<Rule>,
    pub marks: &'static [Mark],
    pub ty: Type,
    /// As rustc lays it out.
    pub layout: Layout,
    pub declarations: &'static str,
    pub code: &'static str,
    /// Gives a kernel one record of zeros as its next argument.
    pub pass: fn(&Device, Kernel, Passing) -> Result<Kernel>,
    /// Checks a launch with one such record, and an `out`.
    pub check_on_cuda: fn(&Cuda, cuda::Kernel, Passing) -> Result<()>,
}

macro_rules! host_type {
    (enum $name:ident $variants:tt) => {
        host_type!(#[repr(u32)] enum $name $variants);
    };
    ($(#[$($attribute:tt)*])+ enum $name:ident $variants:tt) => {
        #[derive(ClStruct, Clone, Copy)]
        $(#[$($attribute)*])+
        #[allow(dead_code, reason = "values come only from a device")]
        enum $name $variants
    };
    ($(#[$($attribute:tt)*])* $kind:ident $name:ident $fields:tt) => {
        #[derive(ClStruct, Clone, Copy)]
        #[repr(C)]
        $(#[$($attribute)*])*
        $kind $name $fields
    };
}

macro_rules! table {
    ($(
        $grade:ident $(($rule:ident))? $([$($mark:ident),+])? {
            $(#[$($attribute:tt)*])* struct $name:ident $fields:tt
            $($(#[$($inner_attribute:tt)*])* $kind:ident $inner:ident $inner_fields:tt)*
            $declarations:literal $(, $code:literal)?
        }
    )*) => {
        use super::*;

        $(
            host_type!($(#[$($attribute)*])* struct $name $fields);
            $(host_type!($(#[$($inner_attribute)*])* $kind $inner $inner_fields);)*
        )*

        pub fn all_rows() -> Vec<Row> {
            vec![$(Row {
                type_names: &[stringify!($name), $(stringify!($inner)),*],
                grade: Grade::$grade,
                rule: [$(Rule::$rule)?].first().copied(),
                marks: &[$($(Mark::$mark),+)?],
                ty: type_of::<$name>().unwrap(),
                layout: Layout::of::<$name>().unwrap(),
                declarations: $declarations,
                code: concat!($($code)?),
                pass: pass::<$name>,
                check_on_cuda: check_on_cuda::<$name>,
            }),*]
        }
    };
}

#[path = "table.rs"]
mod table;
pub use table::all_rows;

fn pass<T: ClStruct>(device: &Device, kernel: Kernel, passing: Passing) -> Result<Kernel> {
    let buffer = device.zeroed::<T>(1)?;

    Ok(match passing {
        Passing::Buffer => kernel.arg(&buffer),
        Passing::Value => kernel.arg(buffer.to_vec()?.remove(0)),
    })
}

fn check_on_cuda<T: ClStruct>(cuda: &Cuda, kernel: cuda::Kernel, passing: Passing) -> Result<()> {
    let (buffer, out) = (cuda.zeroed::<T>(1)?, cuda.zeroed::<f32>(1)?);

    let kernel: cuda::Kernel = kernel;
    match passing {
        Passing::Buffer => kernel.arg(&buffer).arg(&out).check(),
        Passing::Value => kernel.arg(buffer.to_vec()?.remove(0)).arg(&out).check(),
    }
}

/// The rows of one target.
pub fn rows(target: Target) -> Vec<Row> {
    all_rows().into_iter().filter(|row| row.is_for(target)).collect()
}

impl Row {
    pub fn name(&self) -> &'static str {
        self.type_names[0]
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.marks.contains(&mark)
    }

    pub fn is_for(&self, target: Target) -> bool {
        !self.has(if target == Target::Cuda { Mark::OpenCl } else { Mark::Cuda })
    }

    /// Its declarations, and the kernels `buffer_NAME` and `value_NAME`.
    pub fn source(&self, target: Target) -> String {
        let (name, code) = (self.name(), self.code);
        let lines = Vec::from_iter(self.declarations.lines().map(str::trim));

        let mut source = lines.join("\n");
        source += &format!(
            "\nkernel void buffer_{name}(global {name} *c, global float *out) {{ {code}\n}}\n"
        );
        if !self.has(Mark::NoValue) {
            source += &format!(
                "kernel void value_{name}({name} v, global float *out) {{ {name} *c = &v; {code}\n}}\n"
            );
        }

        if target == Target::Cuda { in_cuda(&source) } else { source }
    }
}

fn in_cuda(source: &str) -> String {
    let words = [
        ("global ", ""),
        ("kernel ", "extern \"C\" __global__ "),
        ("uchar ", "unsigned char "),
        ("ushort ", "unsigned short "),
        ("uint ", "unsigned int "),
        ("ulong ", "unsigned long "),
    ];

    let mut source = source.to_owned();
    for (opencl, cuda) in words {
        source = source.replace(opencl, cuda);
    }
    source
}

/// The host's types of `rows`, as a C++ programmer would write them.
pub fn cplusplus(rows: &[Row]) -> String {
    let mut text = "#include <CL/cl_platform.h>\n".to_owned();
    for row in rows {
        let name = declare(&row.layout, &mut text);
        text += &format!("static_assert(sizeof({name}) == {});\n", row.layout.size());
    }
    text
}

/// Adds what `layout` needs to `text`, and gives its name.
fn declare(layout: &Layout, text: &mut String) -> String {
    match layout.shape() {
        Shape::Number(number) if number.to_string() == "bool" => "bool".to_owned(),
        Shape::Number(number) => format!("cl_{number}"),
        Shape::Enum(number, enumeration) => {
            let name = &enumeration.name;

            *text += &format!("enum class {name} : cl_{number} {{");
            for (constant, value) in &enumeration.values {
                let constant = constant.trim_start_matches(&format!("{name}_"));
                *text += &format!(" {constant} = {value},");
            }
            *text += " };\n";

            name.clone()
        }
        Shape::Record(name, kind, members) => {
            let mut body = String::new();
            for member in members {
                let (element, extents) = member.layout.dimensions();
                let extents = String::from_iter(extents.iter().map(|len| format!("[{len}]")));
                body += &format!(" {} {}{extents};", declare(element, text), member.label());
            }

            let keyword = if *kind == RecordKind::Union { "union" } else { "struct" };
            let is_packed = members.iter().any(|member| member.layout.align() > layout.align());
            let attribute = if is_packed { " __attribute__((packed))" } else { "" };
            *text += &format!("{keyword}{attribute} {name} {{{body} }};\n");

            name.clone()
        }
        other => panic!("no row has {other:?}"),
    }
}

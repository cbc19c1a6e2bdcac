//! A kernel's parameters, as the compiler spells their types.

use crate::cuda::compiler::CudaCompiler;
use crate::cuda::unit::does_not_compile;
use crate::error::{Result, error};

const VARIABLE: &str = "cl_layout_signature";

/// A function's name holds its template's arguments, and a constant can copy that text.
const QUERY: &str = "
#line 1 \"cl-layout signature\"
template <int cl_layout_N> struct cl_layout_text { char cl_layout_bytes[cl_layout_N]; };
template <class cl_layout_T> constexpr auto cl_layout_name() {
    cl_layout_text<sizeof __PRETTY_FUNCTION__> cl_layout_it{};
    for (unsigned cl_layout_at = 0; cl_layout_at < sizeof __PRETTY_FUNCTION__; cl_layout_at++)
        cl_layout_it.cl_layout_bytes[cl_layout_at] = __PRETTY_FUNCTION__[cl_layout_at];
    return cl_layout_it;
}
template <class... cl_layout_T> struct cl_layout_list {};
template <class... cl_layout_T> cl_layout_list<cl_layout_T...> cl_layout_parameters(void (*)(cl_layout_T...));
";

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Such as `const Light *`.
    pub spelling: String,
    pub is_pointer: bool,
    /// Whether it points to memory that the kernel may write.
    pub is_written: bool,
    /// What it holds or points to, without qualifiers.
    pub(super) bare_type: String,
}

impl Parameter {
    fn new(spelling: &str) -> Self {
        let spelling = spelling.trim();
        // `float (*)[3]` points to a `float [3]`.
        let pointee = spelling.strip_suffix('*').map(str::to_owned).or_else(|| {
            spelling.split_once("(*)[").map(|(element, rest)| format!("{element}[{rest}"))
        });
        let held = pointee.as_deref().unwrap_or(spelling).trim();
        let is_const =
            if held.contains('*') { held.ends_with("const") } else { held.starts_with("const ") };
        let bare = if held.contains('*') {
            held
        } else {
            held.trim_start_matches("const ").trim_start_matches("volatile ")
        };
        Self {
            spelling: spelling.to_owned(),
            is_pointer: pointee.is_some(),
            is_written: pointee.is_some() && !is_const,
            bare_type: bare.to_owned(),
        }
    }
}

pub(super) fn parameters(compiler: &CudaCompiler, kernel: &str) -> Result<Vec<Parameter>> {
    let code = format!(
        "{QUERY}__device__ auto {VARIABLE} = cl_layout_name<decltype(cl_layout_parameters(::{kernel}))>();\n"
    );
    let compiled = compiler.compile_with(&code).map_err(|log| {
        does_not_compile(&format!("the question for the parameters of `{kernel}`"), log).help(
            "give the kernel a name that no other function has, and compile as C++17 or later",
        )
    })?;
    let text = String::from_utf8_lossy(&compiler.variable(&compiled, VARIABLE)?).into_owned();
    // NVRTC has a name of its own for this type.
    let text = text.replace("__nv_bool", "bool");
    let Some((_, list)) = text.split_once("cl_layout_list<") else {
        return Err(error!(Build, "NVRTC does not name the parameters of `{kernel}`")
            .help("use NVRTC 12 or 13, and leave `__PRETTY_FUNCTION__` as it is"));
    };
    let spellings = arguments(list);
    // It would be measured as the value that it refers to, and the kernel takes an address.
    let is_reference =
        |spelling: &&&str| spelling.trim_end().ends_with('&') || spelling.contains("&)[");
    if let Some(reference) = spellings.iter().find(is_reference) {
        return Err(error!(
            Unsupported,
            "the kernel `{kernel}` takes the reference `{}`",
            reference.trim()
        )
        .help("make the parameter a pointer or a value"));
    }
    Ok(spellings.into_iter().map(Parameter::new).collect())
}

/// The arguments of a template, from the text after its `<`.
fn arguments(text: &str) -> Vec<&str> {
    let (mut depth, mut start) = (0, 0);
    let mut arguments = Vec::new();
    for (at, c) in text.char_indices() {
        match c {
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' if depth > 0 => depth -= 1,
            ',' | '>' if depth == 0 => {
                arguments
                    .extend(Some(&text[start..at]).filter(|argument| !argument.trim().is_empty()));
                start = at + 1;
                if c == '>' {
                    break;
                }
            }
            _ => {}
        }
    }
    arguments
}

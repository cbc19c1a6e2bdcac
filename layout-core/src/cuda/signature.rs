//! The types of a kernel's parameters, as the compiler spells them.

use super::compiler::NvrtcCompiler;
use super::ptx;
use super::unit::does_not_compile;
use crate::error::{Result, error};

/// A function's name holds its template's arguments, and that text stands in the PTX.
const QUERY: &str = "
#line 1 \"cl-layout signature\"
template <int, class...> struct cl_layout_list {};
template <int cl_layout_N, class... cl_layout_T>
cl_layout_list<cl_layout_N, cl_layout_T...> cl_layout_parameters(void (*)(cl_layout_T...));
template <class cl_layout_T> __device__ const char *cl_layout_name() { return __PRETTY_FUNCTION__; }
extern \"C\" __global__ void cl_layout_signatures(const char **cl_layout_out) {
";

/// The type of one parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct ParameterType {
    /// Such as `const Light *`.
    pub spelling: String,
    pub is_pointer: bool,
    /// Whether it points to memory that the kernel may write.
    pub is_written: bool,
    /// What it holds or points to, without qualifiers. For rows, it is their element.
    pub bare_type: String,
    /// Those of a row, as `float (*)[3]` has.
    pub(super) extents: Vec<usize>,
}

impl ParameterType {
    fn new(spelling: &str) -> Self {
        let spelling = spelling.replace("__restrict__", "").trim().to_owned();
        let (pointee, extents) = match spelling.split_once("(*)[") {
            Some((element, rows)) => (Some(element), rows),
            None => (spelling.trim_end_matches("const").trim_end().strip_suffix('*'), ""),
        };

        let held = pointee.unwrap_or(&spelling).trim();
        let (is_const, bare) = if held.ends_with('*') || held.ends_with("*const") {
            (held.ends_with("const"), held)
        } else {
            let bare = held.trim_start_matches("const ").trim_start_matches("volatile ");
            (held.starts_with("const "), bare)
        };
        Self {
            is_pointer: pointee.is_some(),
            is_written: pointee.is_some() && !is_const,
            bare_type: bare.to_owned(),
            extents: extents.split(['[', ']']).filter_map(|len| len.parse().ok()).collect(),
            spelling,
        }
    }
}

/// The parameters of each of `kernels`. One compile serves all, unless it fails.
pub(super) fn of_each(
    compiler: &NvrtcCompiler,
    kernels: &[String],
) -> Vec<Result<Vec<ParameterType>>> {
    let pointers = Vec::from_iter(kernels.iter().map(|kernel| format!("::{kernel}")));
    match (ask(compiler, &pointers), kernels) {
        (Ok(lists), _) => kernels
            .iter()
            .zip(lists)
            .map(|(kernel, list)| without_references(kernel, list))
            .collect(),
        (Err(error), [_]) => {
            vec![Err(error.help("give the kernel a name that no other function has"))]
        }
        (Err(_), _) => {
            let halves = kernels.chunks(kernels.len().div_ceil(2).max(1));
            halves.flat_map(|half| of_each(compiler, half)).collect()
        }
    }
}

/// The type of `expression`, as if a parameter had it.
pub(super) fn of_expression(compiler: &NvrtcCompiler, expression: &str) -> Result<ParameterType> {
    let list = ask(compiler, &[format!("(void (*)(decltype({expression})))0")])?.pop();
    list.and_then(|mut list| list.pop()).ok_or_else(|| error!(Type, "`{expression}` has no type"))
}

/// The parameters of the functions that `pointers` lead to.
fn ask(compiler: &NvrtcCompiler, pointers: &[String]) -> Result<Vec<Vec<ParameterType>>> {
    let mut code = QUERY.to_owned();
    for (index, pointer) in pointers.iter().enumerate() {
        let list = format!("decltype(cl_layout_parameters<{index}>({pointer}))");
        code += &format!("cl_layout_out[{index}] = cl_layout_name<{list}>();\n");
    }
    let compiled = compiler.compile_with(&(code + "}\n"));
    let compiled = compiled.map_err(|log| does_not_compile("the question for a type", log))?;

    let mut lists = vec![None; pointers.len()];
    for text in ptx::texts(&compiled.ptx) {
        // NVRTC has a name of its own for this type.
        let text = text.replace("__nv_bool", "bool");
        let Some((_, list)) = text.split_once("cl_layout_list<") else { continue };
        if let [index, spellings @ ..] = &arguments(list)[..]
            && let Some(place) = index.parse().ok().and_then(|index: usize| lists.get_mut(index))
        {
            *place = Some(spellings.iter().map(|it| ParameterType::new(it)).collect());
        }
    }
    lists.into_iter().collect::<Option<_>>().ok_or_else(|| {
        error!(Build, "NVRTC does not name the types in {}", compiler.unit.name)
            .help("leave `__PRETTY_FUNCTION__` as it is, and ask for PTX, without `-dlto`")
    })
}

/// One would be measured as the value that it refers to, and the kernel takes an address.
fn without_references(kernel: &str, list: Vec<ParameterType>) -> Result<Vec<ParameterType>> {
    match list.iter().find(|it| it.spelling.ends_with('&') || it.spelling.contains("&)[")) {
        Some(ParameterType { spelling, .. }) => {
            Err(error!(Unsupported, "the kernel `{kernel}` takes the reference `{spelling}`")
                .help("make the parameter a pointer or a value"))
        }
        None => Ok(list),
    }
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
                arguments.push(text[start..at].trim());
                start = at + 1;
                if c == '>' {
                    break;
                }
            }
            _ => {}
        }
    }
    arguments.retain(|argument| !argument.is_empty());
    arguments
}

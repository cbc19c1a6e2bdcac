//! What can be read from PTX without a GPU: its variables, and its kernels with their parameters.

/// A kernel.
#[derive(Clone)]
pub(super) struct Entry {
    /// In C++. An instance of a template has none.
    pub name: Option<String>,
    pub symbol: String,
    pub parameters: Vec<Room>,
}

/// What the driver copies for one parameter.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub size: usize,
    /// `None` for plain bits.
    pub is_float: Option<bool>,
}

/// The initial bytes of the variable `name`, from `.global .align 4 .b8 name[8] = {16};`.
pub(super) fn variable(ptx: &str, name: &str) -> Option<Vec<u8>> {
    initial_bytes(ptx.split_once(&format!(".b8 {name}["))?.1)
}

/// Those of all arrays of bytes, as text.
pub(super) fn texts(ptx: &str) -> impl Iterator<Item = String> {
    let arrays = ptx.lines().filter_map(|line| initial_bytes(line.split_once('[')?.1));
    arrays.filter_map(|bytes| String::from_utf8(bytes).ok())
}

/// `rest` follows an array's `[`.
fn initial_bytes(rest: &str) -> Option<Vec<u8>> {
    let (len, rest) = rest.split_once(']')?;
    let (listed, _) = rest.strip_prefix(" = {")?.split_once('}')?;
    let mut bytes: Vec<u8> =
        listed.split(',').map(|byte| byte.trim().parse().ok()).collect::<Option<_>>()?;
    // Trailing zeros are left out.
    bytes.resize(len.parse().ok()?, 0);
    Some(bytes)
}

/// The name in C++ and the symbol of each variable in global or constant memory, but the compiler's own.
pub(super) fn variables(ptx: &str) -> Vec<(String, String)> {
    let symbols = ptx.lines().filter_map(|line| {
        let declaration = line.trim_start_matches(".visible ").split(['[', '=', ';']).next()?;
        let is_variable = declaration.starts_with(".global") || declaration.starts_with(".const");
        is_variable.then(|| declaration.split_whitespace().last())?
    });
    let users = symbols.filter(|symbol| !symbol.starts_with('$') && !symbol.starts_with("__"));
    users.map(|it| (demangled(it).unwrap_or_else(|| it.to_owned()), it.to_owned())).collect()
}

/// The number in `.target sm_90a`.
pub(super) fn architecture(ptx: &str) -> Option<i32> {
    let name = ptx.split_once(".target sm_")?.1;
    name.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The value that its compiler gave the macro `name`, if the comment at its top shows that.
pub(super) fn version(ptx: &str, name: &str) -> Option<u32> {
    let position =
        ["__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__"].iter().position(|it| *it == name)?;
    ptx.split_once("compilation tools, release ")?.1.split(['.', ',']).nth(position)?.parse().ok()
}

pub(super) fn kernels(ptx: &str) -> Vec<Entry> {
    let entry = |text: &str| {
        let (symbol, list) = text.split_once(')')?.0.split_once('(')?;
        let each = list.split(',').filter(|it| !it.trim().is_empty()).map(Room::of);
        let symbol = symbol.trim().to_owned();
        Some(Entry { name: demangled(&symbol), symbol, parameters: each.collect::<Option<_>>()? })
    };
    ptx.split(".entry ").skip(1).filter_map(entry).collect()
}

impl Room {
    /// From `.param .f32 by` or `.param .align 8 .b8 ball[24]`.
    fn of(declaration: &str) -> Option<Self> {
        let (kind, bits) = declaration.split_whitespace().find_map(|word| {
            let (kind, bits) = word.strip_prefix('.')?.split_at_checked(1)?;
            Some((kind, bits.parse::<usize>().ok()?))
        })?;
        let count: usize = match declaration.split_once('[') {
            Some((_, rest)) => rest.split_once(']')?.0.parse().ok()?,
            None => 1,
        };
        Some(Self {
            size: count.checked_mul(bits / 8)?,
            is_float: (kind != "b").then_some(kind == "f"),
        })
    }
}

fn demangled(symbol: &str) -> Option<String> {
    let Some(mangled) = symbol.strip_prefix("_Z") else { return Some(symbol.to_owned()) };
    let is_nested = mangled.starts_with('N');
    let mut rest = &mangled[usize::from(is_nested)..];
    let mut names = Vec::new();
    while names.is_empty() || (is_nested && !rest.starts_with('E')) {
        let (len, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let (name, after) = after.split_at_checked(len.parse().ok()?)?;
        names.push(name);
        rest = after;
    }
    (!rest.starts_with('I')).then(|| names.join("::"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_have_their_names_in_the_source() {
        let symbols =
            ["plain", "_Z5shadeP5Lightf", "_Z4step5World", "_ZN3sim4stepEPf", "_Z5scaleIfEvPT_"];
        let names = symbols.map(|symbol| demangled(symbol).unwrap_or_default());
        assert_eq!(names, ["plain", "shade", "step", "sim::step", ""]);
    }
}

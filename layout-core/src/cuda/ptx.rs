//! What can be read from PTX without a GPU: the bytes of variables, and the names of kernels.

/// The initial bytes of the variable `name`, from `.global .align 4 .b8 name[8] = {16};`.
pub(super) fn variable(ptx: &str, name: &str) -> Option<Vec<u8>> {
    let (_, rest) = ptx.split_once(&format!(".b8 {name}["))?;
    let (len, rest) = rest.split_once(']')?;
    let (listed, _) = rest.strip_prefix(" = {")?.split_once('}')?;
    let mut bytes: Vec<u8> =
        listed.split(',').map(|byte| byte.trim().parse().ok()).collect::<Option<_>>()?;
    // Trailing zeros are left out.
    bytes.resize(len.parse().ok()?, 0);
    Some(bytes)
}

/// Each kernel's name in C++ and its symbol. An instance of a template has no such name.
pub(super) fn kernels(ptx: &str) -> Vec<(String, String)> {
    let symbols = ptx.lines().filter_map(|line| line.strip_prefix(".visible .entry "));
    let symbols = symbols.filter_map(|rest| rest.split('(').next());
    symbols.filter_map(|symbol| Some((demangled(symbol)?, symbol.to_owned()))).collect()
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

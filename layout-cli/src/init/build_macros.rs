//! The `-D` options that a host's strings seem to pass to a kernel's build.

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Macro {
    /// As `NAME` or `NAME=4`.
    Literal(String),
    /// A name, and the host's expression that `printf` or `+` puts after it.
    FromHost(String, String),
}

pub fn in_text(text: &str) -> Vec<Macro> {
    let mut found = Vec::new();
    for statement in text.split(';').filter(|statement| statement.contains("-D")) {
        // Every second piece is within quotes, unless a quote is escaped. libclang confirms each guess.
        let pieces = Vec::from_iter(statement.split('"'));
        let format = String::from_iter(pieces.iter().skip(1).step_by(2).copied()).replace("%%", "");
        let arguments = arguments(pieces.last().unwrap_or(&""));
        for (start, _) in format.match_indices("-D") {
            let option = format[start + 2..].split_whitespace().next().unwrap_or_default();
            let (name, value) = option.split_once('=').unwrap_or((option, "1"));
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                continue;
            }
            let guess = if value.starts_with('%') {
                let argument = arguments.get(format[..start].matches('%').count());
                Macro::FromHost(name.to_owned(), argument.map_or(name, String::as_str).to_owned())
            } else if value.is_empty() || value.starts_with("-D") {
                Macro::FromHost(name.to_owned(), name.to_owned())
            } else {
                Macro::Literal(option.to_owned())
            };
            if !found.contains(&guess) {
                found.push(guess);
            }
        }
    }
    found
}

/// From `, a, f(b, c))`, which follows a format.
fn arguments(text: &str) -> Vec<String> {
    let mut depth = 0_i32;
    let is_between = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        (c == ',' && depth == 0) || depth < 0
    };
    text.split(is_between)
        .skip(1)
        .map(|argument| Vec::from_iter(argument.split_whitespace()).join(" "))
        .collect()
}

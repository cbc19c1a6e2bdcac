//! Users' doc comments as comments of C, which nothing in them can end or continue.

/// A comment for each line, or nothing. Each is closed on its line, so a `\` at its end is harmless.
pub(super) fn comment(doc: Option<&str>, indent: &str) -> String {
    let line = |line: &str| {
        format!("{indent}/* {} */\n", inert(line.strip_prefix(' ').unwrap_or(line).trim_end()))
    };
    doc.map_or(String::new(), |doc| doc.trim_matches('\n').lines().map(line).collect())
}

fn inert(line: &str) -> String {
    let mut text = String::new();
    for c in line.chars() {
        // `??` starts a trigraph.
        if matches!(
            (text.chars().last(), c),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            text.push(' ');
        }
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        text.push(if c.is_control() || reorders_text { ' ' } else { c });
    }
    text
}

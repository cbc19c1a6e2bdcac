//! Counts, lists and users' names within our own sentences.

/// The first few of `names`, each in backticks.
pub(crate) fn listed(names: &[String]) -> String {
    const MAX_LISTED: usize = 8;
    let (shown, others) = names.split_at(names.len().min(MAX_LISTED));
    let more =
        if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    format!("`{}`{more}", shown.join("`, `"))
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with its control characters escaped, so that a name cannot start a line or drive a
/// terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}') {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// `text` for XML, which cannot hold control characters even when escaped.
pub fn escape_xml(text: &str) -> String {
    let entities =
        [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
    entities.iter().fold(printable(text), |text, (c, entity)| text.replace(*c, entity))
}

/// A JSON string, which is a Python string of the same text too.
pub(crate) fn quoted(text: &str) -> String {
    let mut string = String::from('"');
    for c in text.chars() {
        match "\"\\\x08\x0c\n\r\t".find(c) {
            Some(index) => string.extend(['\\', br#""\bfnrt"#[index].into()]),
            None if c < ' ' => string += &format!("\\u{:04x}", u32::from(c)),
            None => string.push(c),
        }
    }
    string + "\""
}

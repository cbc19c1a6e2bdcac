//! C lets the words of a type come in any order, and lets some be left out.

/// The keywords that combine into one type, in their usual order.
pub(super) const SPECIFIERS: [&str; 10] = [
    "signed", "unsigned", "short", "long", "char", "int", "float", "double", "complex", "_Complex",
];

/// The usual spelling of a type: `short unsigned int` is `unsigned short`.
pub(crate) fn canonical(name: &str) -> String {
    let mut words: Vec<&str> = name.split_whitespace().collect();
    if words.is_empty() || !words.iter().all(|word| SPECIFIERS.contains(word)) {
        return words.join(" ");
    }
    words.sort_by_key(|word| SPECIFIERS.iter().position(|known| known == word));
    match words[..] {
        ["signed" | "unsigned"] => words.push("int"),
        [.., "short" | "long", "int"] => words.truncate(words.len() - 1),
        _ => {}
    }
    if matches!(words[..], ["signed", "short" | "long" | "int", ..]) {
        words.remove(0);
    }
    words.join(" ").replace("_Complex", "complex")
}

//! What a member's or constant's name says, across naming styles.

const PADDING_WORDS: [&str; 10] = [
    "pad",
    "pads",
    "padding",
    "unused",
    "reserved",
    "spare",
    "dummy",
    "filler",
    "align",
    "alignment",
];

/// `name` without case and underscores, so that `timeStep` equals `TIME_STEP`.
pub(crate) fn folded(name: &str) -> String {
    name.chars().filter(|c| *c != '_').flat_map(char::to_lowercase).collect()
}

/// Members' names are equal if they differ only in case, underscores or a leading `m_`.
pub(crate) fn of_member(name: &str) -> String {
    folded(name.strip_prefix("m_").unwrap_or(name))
}

/// The lowercase words of a name in any style. Digits only separate them.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    for c in name.chars() {
        let starts_word =
            !previous.is_alphabetic() || (c.is_uppercase() && previous.is_lowercase());
        match words.last_mut() {
            _ if !c.is_alphabetic() => {}
            Some(word) if !starts_word => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        previous = c;
    }
    words
}

/// Whether the last word calls the member padding: `_pad0` and `tailPadding`, but not `pad_left`.
pub fn is_padding(name: &str) -> bool {
    words(name).last().is_some_and(|word| PADDING_WORDS.contains(&word.as_str()))
}

/// What a name such as `eye_y` says.
pub(crate) struct Lane {
    /// Folded, and empty for a plain `y`.
    pub vector: String,
    pub spelling: Spelling,
    pub index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spelling {
    Axes,
    Colours,
    Complex,
    Digits,
}

const LANE_NAMES: [(Spelling, &[&str]); 5] = [
    (Spelling::Axes, &["x", "y", "z", "w"]),
    (Spelling::Colours, &["r", "g", "b", "a"]),
    (Spelling::Colours, &["red", "green", "blue", "alpha"]),
    (Spelling::Complex, &["re", "im"]),
    (Spelling::Complex, &["real", "imag"]),
];

impl Lane {
    /// By the last word of a member's name, or by its digits.
    pub fn of(name: &str) -> Option<Self> {
        let name = name.strip_prefix("m_").unwrap_or(name);
        let (vector, ending) = match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
            // OpenCL calls its lanes `s0` and so on.
            "s" => ("", &name[1..]),
            start if start.len() < name.len() => name.split_at(start.len()),
            _ => splits(name).last().unwrap_or(("", name)),
        };
        Self::named(&folded(vector), &folded(ending))
    }

    /// `vector` and `ending` are folded.
    pub fn named(vector: &str, ending: &str) -> Option<Self> {
        let in_words = LANE_NAMES.iter().find_map(|(spelling, names)| {
            Some((*spelling, names.iter().position(|name| *name == ending)?))
        });
        let (spelling, index) =
            in_words.or_else(|| Some((Spelling::Digits, ending.parse::<u16>().ok()?.into())))?;
        Some(Self { vector: vector.to_owned(), spelling, index })
    }
}

impl Spelling {
    /// Two letters of a colour may as well be `a` and `b`.
    pub fn fewest_lanes(self) -> usize {
        if self == Self::Colours { 3 } else { 2 }
    }
}

/// `constant` without `prefix`, in any style, if a new word starts after it.
pub(crate) fn without_prefix<'a>(constant: &'a str, prefix: &str) -> Option<&'a str> {
    let prefix = folded(prefix);
    splits(constant).find(|(start, _)| folded(start) == prefix).map(|(_, rest)| rest)
}

/// `name` in two parts, at the start of each word after the first.
pub(crate) fn splits(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_word_start = |&(at, c): &(usize, char)| {
        let after_lowercase = name[..at].ends_with(char::is_lowercase);
        c != '_' && (name[..at].ends_with('_') || (c.is_uppercase() && after_lowercase))
    };
    name.char_indices().filter(is_word_start).map(|(at, _)| name.split_at(at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_is_known_by_its_last_word() {
        let padding = ["pad", "_pad0", "m_padding", "tailPadding", "UNUSED_2", "__reserved1"];
        assert_eq!(padding.map(is_padding), [true; 6]);
        assert_eq!(["paddle", "pad_left", "notepad", "_0", ""].map(is_padding), [false; 5]);
    }
}

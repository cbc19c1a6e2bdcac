//! A compiler's options: the text that a driver gets, and the words that we read in it.

use std::fmt;

use crate::error::{Result, error};

/// `__CUDA_ARCH__` is ten times this, unless the options or a GPU say otherwise.
pub(crate) const DEFAULT_ARCHITECTURE: u32 = 75;

/// Each takes its value after `=` or as the next word, and those of one letter also directly.
const SPELLINGS: [(&str, Flag); 14] = [
    ("-I", Flag::IncludeDir),
    ("--include-path", Flag::IncludeDir),
    ("-D", Flag::Define),
    ("--define-macro", Flag::Define),
    ("-U", Flag::Undefine),
    ("--undefine-macro", Flag::Undefine),
    ("-include", Flag::Include),
    ("--pre-include", Flag::Include),
    ("-std", Flag::Standard),
    ("--std", Flag::Standard),
    ("-arch", Flag::Architecture),
    ("--gpu-architecture", Flag::Architecture),
    ("--cuda-gpu-arch", Flag::Architecture),
    ("--offload-arch", Flag::Architecture),
];

/// Prints as the user wrote it, since each OpenCL driver splits the text in its own way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct BuildOptions {
    text: String,
    words: Vec<String>,
    has_open_quote: bool,
}

/// What an option does, however it is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    IncludeDir,
    Define,
    Undefine,
    Include,
    Standard,
    Architecture,
    Other,
}

/// One flag with its value.
#[derive(Clone, Copy)]
pub(crate) struct BuildOption<'a> {
    pub flag: Flag,
    /// For [`Flag::Other`], the whole word.
    pub value: &'a str,
    /// The one or two words that spell it.
    pub words: &'a [String],
}

impl BuildOptions {
    pub fn parse(text: &str) -> Self {
        Self::parse_on(text, cfg!(windows))
    }

    /// For libclang and NVRTC, which take words. The text then serves only for messages.
    pub fn from_words(words: Vec<String>) -> Self {
        Self { text: words.join(" "), words, has_open_quote: false }
    }

    /// Splits as a shell does, but on Windows a backslash belongs to its path.
    pub fn parse_on(text: &str, is_windows: bool) -> Self {
        let mut words = Vec::new();
        let mut word: Option<String> = None;
        let mut open_quote = None;
        let mut chars = text.chars().peekable();

        while let Some(c) = chars.next() {
            let is_escape = c == '\\'
                && chars.peek().is_some_and(|next| match open_quote {
                    Some('\'') => false,
                    _ if is_windows => *next == '"',
                    Some(_) => matches!(next, '"' | '\\' | '$' | '`' | '\n'),
                    None => true,
                });

            if is_escape {
                match chars.next() {
                    Some('\n') | None => {}
                    Some(escaped) => word.get_or_insert_default().push(escaped),
                }
            } else if open_quote == Some(c) {
                open_quote = None;
            } else if open_quote.is_none() && opens_quote(c, word.as_deref().unwrap_or_default()) {
                open_quote = Some(c);
                word.get_or_insert_default();
            } else if open_quote.is_none() && c.is_ascii_whitespace() {
                words.extend(word.take());
            } else {
                word.get_or_insert_default().push(c);
            }
        }

        words.extend(word);
        Self { text: text.trim().to_owned(), words, has_open_quote: open_quote.is_some() }
    }

    pub fn append(&mut self, next: Self) {
        self.text = format!("{self} {next}").trim().to_owned();
        self.words.extend(next.words);
        self.has_open_quote |= next.has_open_quote;
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// A compiler that takes words must not be given a guess at them.
    pub fn require_closed_quotes(&self) -> Result<()> {
        if self.has_open_quote {
            return Err(
                error!(Argument, "the options `{self}` have an open quote").help("close it")
            );
        }
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = BuildOption<'_>> {
        let mut rest = &self.words[..];
        std::iter::from_fn(move || {
            let option = BuildOption::first_of(rest)?;
            rest = &rest[option.words.len()..];
            Some(option)
        })
    }

    pub fn values(&self, flag: Flag) -> impl Iterator<Item = &str> {
        self.iter().filter(move |option| option.flag == flag).map(|option| option.value)
    }

    /// The name and the value of each `-D`.
    pub fn macros(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values(Flag::Define).map(name_and_value)
    }

    /// Whether a `-D` or a `-U` names this macro.
    pub fn sets_macro(&self, name: &str) -> bool {
        self.macros().any(|(defined, _)| defined.split('(').next() == Some(name))
            || self.values(Flag::Undefine).any(|undefined| undefined == name)
    }

    /// The last one that is named, such as `sm_80`.
    pub fn architecture(&self) -> Option<&str> {
        self.values(Flag::Architecture).last()
    }

    /// Whether an option has the compiler read a file that no `#include` names.
    pub fn includes_a_file(&self) -> bool {
        let others = ["-include", "--include", "-imacros", "--imacros"];
        self.iter().any(|option| match option.flag {
            Flag::Include => true,
            Flag::Other => others.iter().any(|start| option.value.starts_with(start)),
            _ => false,
        })
    }

    /// Whether they say where another system's headers are.
    pub fn has_sysroot(&self) -> bool {
        let flags = ["--sysroot", "-isysroot", "-iwithsysroot"];
        self.values(Flag::Other).any(|word| flags.iter().any(|flag| word.starts_with(flag)))
    }
}

impl fmt::Display for BuildOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl<'a> BuildOption<'a> {
    fn first_of(words: &'a [String]) -> Option<Self> {
        let word = words.first()?;

        for (spelling, flag) in SPELLINGS {
            let Some(rest) = word.strip_prefix(spelling) else { continue };

            if rest.is_empty() {
                let value = words.get(1).map_or("", String::as_str);
                return Some(Self { flag, value, words: &words[..words.len().min(2)] });
            }
            if rest.starts_with('=') || spelling.len() == 2 {
                let value = rest.strip_prefix('=').unwrap_or(rest);
                return Some(Self { flag, value, words: &words[..1] });
            }
        }

        Some(Self { flag: Flag::Other, value: word, words: &words[..1] })
    }
}

/// `N=4` or `N`, which means `N=1`.
pub(crate) fn name_and_value(definition: &str) -> (&str, &str) {
    definition.split_once('=').unwrap_or((definition, "1"))
}

/// Drivers take `-I /home/o'brien` as it is, so an apostrophe within a name is no quote.
fn opens_quote(c: char, word_so_far: &str) -> bool {
    let is_flag = word_so_far.len() == 2 && word_so_far.starts_with('-');
    c == '"' || (c == '\'' && (is_flag || !word_so_far.ends_with(char::is_alphanumeric)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_those_of_a_shell() {
        let text = r#" -I "a b" -I'c d' -Ie\ f '-DS="x y"' -DT=\"t\" "" -DU="\n\\" "#;
        let options = BuildOptions::parse_on(text, false);

        let words = ["-I", "a b", "-Ic d", "-Ie f", "-DS=\"x y\"", "-DT=\"t\"", "", r"-DU=\n\"];
        assert_eq!(options.words, words);
        assert_eq!(options.as_str(), text.trim());
        assert!(options.require_closed_quotes().is_ok());
        assert!(BuildOptions::parse("-I \"a").require_closed_quotes().is_err());
    }

    #[test]
    fn paths_keep_their_backslashes_and_apostrophes() {
        let text = r#"-I C:\inc\ -I"C:\My Files\x" -I\\host\share -I C:\o'brien -I D:\o'hara"#;
        let options = BuildOptions::parse_on(text, true);

        let folders = [r"C:\inc\", r"C:\My Files\x", r"\\host\share", r"C:\o'brien", r"D:\o'hara"];
        assert_eq!(Vec::from_iter(options.values(Flag::IncludeDir)), folders);
    }

    #[test]
    fn each_spelling_of_a_flag_counts() {
        let mut options = BuildOptions::parse("-DA -D B=x=y --define-macro=F(x)=x -arch sm_70 -U");
        options.append(BuildOptions::parse("GONE --gpu-architecture=sm_80 -I my-DIR"));

        assert_eq!(Vec::from_iter(options.macros()), [("A", "1"), ("B", "x=y"), ("F(x)", "x")]);
        assert_eq!(options.architecture(), Some("sm_80"));
        assert!(["A", "F", "GONE"].iter().all(|name| options.sets_macro(name)));
        assert!(!["x", "GO", "IR"].iter().any(|name| options.sets_macro(name)));
    }

    #[test]
    fn only_an_option_includes_a_file() {
        let includes = |text| BuildOptions::parse(text).includes_a_file();

        assert!(includes("-w -include a.h"));
        assert!(includes("-imacros a.h"));
        assert!(!includes("-I my-include -Iother-imacros -I include"));
    }
}

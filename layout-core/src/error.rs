//! The one error type: what went wrong, where, and what to do about it.

use std::fmt;
use std::ops::Range;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], for programs that react to some and report the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A type or layout that cannot exist, or passes a limit.
    Type,
    /// A name that is unknown, or taken by something else.
    Name,
    /// A description or C declaration that cannot be read.
    Description,
    /// Two layouts between which data cannot be copied.
    Conversion,
    /// A value that its type does not allow, such as a `bool` of 2.
    InvalidValue,
    /// A length, range, shape or stride that does not fit.
    Shape,
    /// No loader, no driver, or no device that matches.
    NoDevice,
    /// The device lacks a feature, or the memory, for the request.
    Unsupported,
    /// The device's compiler refused a program. The message holds its log.
    Build,
    /// A kernel, argument or buffer that does not belong where it was used.
    Argument,
    /// The driver failed, or gave an answer that cannot be right.
    Driver,
    /// A file could not be read or written.
    Io,
}

/// Any failure of this crate. It prints its place and cause, then the remedy.
#[derive(Clone, thiserror::Error)]
#[error("{}{}", .0.message, .0.remedy.iter().map(|text| format!("\nhelp: {text}")).collect::<String>())]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    remedy: Option<String>,
    span: Option<Range<usize>>,
    field: Option<usize>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            remedy: None,
            span: None,
            field: None,
        }))
    }

    pub(crate) fn io(path: &std::path::Path, cause: &std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("{}: {cause}", path.display()))
    }

    pub(crate) fn help(mut self, remedy: impl Into<String>) -> Self {
        self.0.remedy = Some(remedy.into());
        self
    }

    /// Names the place that the message is about.
    pub(crate) fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    pub(crate) fn with_message(mut self, message: String) -> Self {
        self.0.message = message;
        self
    }

    /// Points into a description's text. The innermost place wins.
    pub(crate) fn at(mut self, span: &Range<usize>) -> Self {
        self.0.span.get_or_insert_with(|| span.clone());
        self
    }

    /// Blames one field of a record, so that a reader can point at it.
    pub(crate) fn on_field(mut self, index: usize) -> Self {
        self.0.field = Some(index);
        self
    }

    pub(crate) fn field(&self) -> Option<usize> {
        self.0.field
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The place and the cause, without the remedy.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it, where that is known.
    pub fn remedy(&self) -> Option<&str> {
        self.0.remedy.as_deref()
    }

    /// For an error in a description, the bytes of its text that are at fault.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.span.clone()
    }
}

// `unwrap` and `?` in `main` print `Debug`, and a build log is unreadable once escaped.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// `error!(Kind, "format", ..)` makes an [`Error`].
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}
pub(crate) use error;

/// The candidate that `word` is most likely a slip of.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let slips_allowed = (word.len() / 3).max(1);
    let lowered = word.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| {
            word.len() <= 64 && candidate.len().abs_diff(word.len()) <= slips_allowed
        })
        .map(|candidate| (strsim::osa_distance(&lowered, &candidate.to_lowercase()), candidate))
        .filter(|(slips, _)| *slips <= slips_allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// A remedy for an unknown `word`: the nearest of `choices`, or else all of them.
pub(crate) fn suggest(word: &str, choices: &[&str]) -> String {
    match nearest(word, choices.iter().copied()) {
        Some(choice) => format!("did you mean `{choice}`?"),
        None => format!("use one of `{}`", choices.join("`, `")),
    }
}

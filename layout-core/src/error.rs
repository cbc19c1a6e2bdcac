//! The one error type: what went wrong, where, and what to do about it.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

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
    /// A check has found an error, or something unproven. See [`Error::report`].
    Check,
}

/// Any failure of this crate. It prints its place and cause, then the remedy.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    remedy: Option<String>,
    span: Option<Range<usize>>,
    blamed_field: Option<usize>,
    status: Option<i32>,
    build_log: Option<String>,
    record: Option<usize>,
    field: Option<String>,
    cause: Option<Arc<Cause>>,
    /// A value of a module above this one, such as a report.
    attachment: Option<Arc<Attachment>>,
}

// These are never changed, so a panic cannot leave them half changed.
type Attachment = AssertUnwindSafe<Box<dyn Any + Send + Sync>>;
type Cause = AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            remedy: None,
            span: None,
            blamed_field: None,
            status: None,
            build_log: None,
            record: None,
            field: None,
            cause: None,
            attachment: None,
        }))
    }

    pub(crate) fn io(path: &std::path::Path, cause: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("{}: {cause}", path.display())).caused_by(cause)
    }

    /// `path` leads from the record to the value, as in `.hits[2].kind`, and may be empty.
    pub(crate) fn invalid_value(record: usize, path: &str, complaint: &str) -> Self {
        let field = path.strip_prefix('.').unwrap_or(path);
        let place = if field.is_empty() { String::new() } else { format!(", field `{field}`") };
        let mut error =
            Self::new(ErrorKind::InvalidValue, format!("record {record}{place}: {complaint}"));
        error.0.record = Some(record);
        error.0.field = (!field.is_empty()).then(|| field.to_owned());
        error
    }

    pub(crate) fn caused_by(
        mut self,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        self.0.cause = Some(Arc::new(AssertUnwindSafe(cause.into())));
        self
    }

    pub(crate) fn with_attachment(mut self, value: impl Any + Send + Sync) -> Self {
        self.0.attachment = Some(Arc::new(AssertUnwindSafe(Box::new(value))));
        self
    }

    pub(crate) fn attachment<T: Any>(&self) -> Option<&T> {
        self.0.attachment.as_ref()?.0.downcast_ref()
    }

    pub(crate) fn with_status(mut self, status: i32) -> Self {
        self.0.status = Some(status);
        self
    }

    pub(crate) fn with_build_log(mut self, log: String) -> Self {
        self.0.build_log = Some(log);
        self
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
        self.0.blamed_field = Some(index);
        self
    }

    pub(crate) fn blamed_field(&self) -> Option<usize> {
        self.0.blamed_field
    }

    /// Whether the driver has failed at something other than a build. Trying again may succeed.
    pub(crate) fn is_failed_command(&self) -> bool {
        self.0.status.is_some() && self.0.kind != ErrorKind::Build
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

    /// The OpenCL status of the call or command that failed, such as -5 for `CL_OUT_OF_RESOURCES`.
    pub fn status(&self) -> Option<i32> {
        self.0.status
    }

    /// For a program that does not compile, the compiler's log.
    pub fn build_log(&self) -> Option<&str> {
        self.0.build_log.as_deref()
    }

    /// For an invalid value, the number of its record.
    pub fn record(&self) -> Option<usize> {
        self.0.record
    }

    /// For an invalid value within a record, its path as in C, such as `hits[2].kind`.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        self.remedy().map_or(Ok(()), |remedy| write!(f, "\nhelp: {remedy}"))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.cause.as_ref()?.0.as_ref())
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

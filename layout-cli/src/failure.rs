//! Exit statuses, and errors as rustc prints its own.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use cl_layout::ErrorKind;
use cl_layout::internal::printable;
use serde::{Deserialize, Serialize};

pub type Outcome<T = Status> = Result<T, Box<Failure>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Fine = 0,
    Difference = 1,
    BadInput = 2,
    NoDevice = 3,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub status: Status,
    pub message: String,
    remedy: Option<String>,
    excerpt: Option<Excerpt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Excerpt {
    file: String,
    text: String,
    span: Range<usize>,
}

impl Failure {
    pub fn new(status: Status, message: impl Into<String>, remedy: Option<&str>) -> Box<Self> {
        Box::new(Self {
            status,
            message: message.into(),
            remedy: remedy.map(str::to_owned),
            excerpt: None,
        })
    }

    pub fn bad_input(message: impl Into<String>, remedy: &str) -> Box<Self> {
        Self::new(Status::BadInput, message, Some(remedy))
    }

    pub fn remedy(&self) -> Option<&str> {
        self.remedy.as_deref()
    }

    pub fn io(path: &Path, cause: &std::io::Error) -> Box<Self> {
        Self::new(Status::BadInput, format!("{}: {cause}", path.display()), None)
    }

    /// An error about the contents of `file`, which are `text`.
    pub fn in_file(error: &cl_layout::Error, file: &str, text: &str) -> Box<Self> {
        Self::at(error.message(), error.remedy(), file, text, error.span())
    }

    /// As [`Self::in_file`], about the bytes `span` of the text if that is known.
    pub fn at(
        message: &str,
        remedy: Option<&str>,
        file: &str,
        text: &str,
        span: Option<Range<usize>>,
    ) -> Box<Self> {
        let message = printable(message);
        let mut failure = Self::new(Status::BadInput, &message, remedy);
        match span.filter(|span| text.get(span.clone()).is_some()) {
            Some(span) => {
                failure.excerpt =
                    Some(Excerpt { file: file.to_owned(), text: text.to_owned(), span })
            }
            None => failure.message = format!("{file}: {message}"),
        }
        failure
    }

    pub fn print(&self) {
        // A compiler's log follows the first line, and is printed as it came, before the remedy.
        let (title, log) = self.message.split_once('\n').unwrap_or((&self.message, ""));
        let mut group = Group::with_title(Level::ERROR.primary_title(title));
        if let Some(Excerpt { file, text, span }) = &self.excerpt {
            group = group.element(
                Snippet::source(text)
                    .path(file)
                    .annotation(AnnotationKind::Primary.span(span.clone())),
            );
        }
        let help = self.remedy.iter().map(|remedy| printable(remedy));
        let rendered = if log.is_empty() {
            Renderer::styled().render(&[group.elements(help.map(|help| Level::HELP.message(help)))])
        } else {
            let help: String = help.map(|help| format!("\nhelp: {help}")).collect();
            format!("{}\n{}{help}", Renderer::styled().render(&[group]), log.trim_end())
        };
        // There is nowhere to report that standard error is closed.
        let _ = writeln!(anstream::stderr(), "{}", rendered.trim_end());
    }
}

impl From<cl_layout::Error> for Box<Failure> {
    fn from(error: cl_layout::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::NoDevice | ErrorKind::Unsupported | ErrorKind::Driver => Status::NoDevice,
            _ => Status::BadInput,
        };
        let message = if error.kind() == ErrorKind::Build {
            error.message().to_owned()
        } else {
            printable(error.message())
        };
        Failure::new(status, message, error.remedy())
    }
}

impl From<serde_json::Error> for Box<Failure> {
    fn from(cause: serde_json::Error) -> Self {
        Failure::new(Status::BadInput, cause.to_string(), None)
    }
}

//! What is wrong with a check's files, options or driver, and with no one type.

use super::{Problem, Words};
use crate::check::report::finding::FindingKind;
use crate::check::report::rule::Rule;

pub(crate) enum RunProblem<'a> {
    /// The check did not finish, because of what `happened` to the driver.
    DriverFailed {
        happened: &'a str,
        fix: &'a str,
    },
    /// The check did not start.
    BadInput {
        cause: &'a str,
        fix: &'a str,
    },
    /// No host file matches this pattern.
    NoHost(&'a str),
    UnusedAllow,
    /// `--set-arg` names a function that the host never calls.
    UnusedWrapper,
    /// An included file was not found.
    MissingInclude(&'a str),
    /// No table checks this file, which has kernels with these heads.
    UncheckedFile(&'a str),
    /// No table has this file, which sets arguments, as a host.
    UncheckedHost,
    /// A file that is checked has a kernel with this head, which was not compiled.
    HiddenKernel(&'a str),
    /// It may hold kernels, and could not be read for this cause.
    Unsearched(&'a str),
    /// An error outside the types. What a missing file would have declared is its likely cause.
    SourceError {
        message: &'a str,
        has_more: bool,
        follows_missing_include: bool,
    },
    /// The device's compiler refuses a function.
    BrokenFunction {
        message: &'a str,
        more: usize,
    },
}

impl Problem for RunProblem<'_> {
    fn rule(&self) -> Option<Rule> {
        match self {
            Self::DriverFailed { .. } | Self::BadInput { .. } => None,
            Self::NoHost(_) => Some(Rule::Unpaired),
            Self::UnusedAllow => Some(Rule::UnusedAllow),
            Self::UnusedWrapper
            | Self::UncheckedFile(_)
            | Self::UncheckedHost
            | Self::HiddenKernel(_)
            | Self::Unsearched(_) => Some(Rule::NotCompared),
            Self::MissingInclude(_) | Self::SourceError { follows_missing_include: true, .. } => {
                Some(Rule::MissingInclude)
            }
            Self::SourceError { .. } | Self::BrokenFunction { .. } => Some(Rule::SourceError),
        }
    }

    fn words(&self) -> Words {
        use FindingKind::{Driver, Input, NotCompared, Source, Unpaired, Unused};
        const OWN_OPTIONS: &str =
            "pass the -I and -D options that your own build uses, and generate any missing file";

        match *self {
            Self::DriverFailed { happened, fix } => Words::new(Driver, "an answer from the driver", happened).fix(fix),
            Self::BadInput { cause, fix } => Words::new(Input, "files that can be checked", cause).say(cause).fix(fix),
            Self::NoHost(pattern) => Words::new(Unpaired, format!("a file `{pattern}`"), "none")
                .say(format!("no host file matches `{pattern}`, so nothing was compared"))
                .fix("give it a table of its own with its host, or narrow the pattern"),
            Self::UnusedAllow => Words::new(Unused, "a finding to allow", "none")
                .say("it is allowed, but nothing was found there")
                .fix("stop allowing it, or write the path as the report prints it"),
            Self::UnusedWrapper => Words::new(NotCompared, "calls of it", "none")
                .say("--set-arg names it, but the host has no such call")
                .fix("check its name; it must take a kernel, and end in an index, a size and a pointer"),
            Self::MissingInclude(file) => Words::new(Source, "a file that compiles", format!("a missing include, `{file}`"))
                .say(format!("`{file}` was not found; its macros could move members"))
                .fix(OWN_OPTIONS),
            Self::UncheckedFile(_) => Words::new(NotCompared, "a table for it", "none")
                .say("no table checks this kernel file")
                .fix("give it a table, as `cl-layout init --update` tries to, or use `cl-layout run`"),
            Self::UncheckedHost => Words::new(NotCompared, "a table for it", "none")
                .say("this file sets kernels' arguments, and is the host of no table")
                .fix("add it to `host` in the tables of its kernels, or use `cl-layout run`"),
            Self::HiddenKernel(_) => Words::new(NotCompared, "a kernel that is compiled", "one that is not")
                .say("no check compiles this kernel")
                .fix("give a table the -D that it needs"),
            Self::Unsearched(cause) => Words::new(NotCompared, "files that can be read", cause)
                .say(format!("it was not searched for kernels: {cause}"))
                .fix("make it readable, or list it in .gitignore"),
            // Without a count, the files that include one broken header share one warning.
            Self::SourceError { message, has_more, .. } => {
                let more = if has_more { " (and more after it)" } else { "" };
                let found = format!("an error outside the types: {message}{more}");
                Words::new(Source, "a file that compiles", &found).say(format!("there is {found}")).fix(OWN_OPTIONS)
            }
            Self::BrokenFunction { message, more } => {
                let more = if more == 0 { String::new() } else { format!(" (and {more} more)") };
                Words::new(Source, "functions that compile on this device", format!("an error: {message}{more}"))
                    .say(format!("a function does not compile, so the types were checked without them: {message}{more}"))
                    .fix("pass the options that your own build uses, or check on a device that the kernels are for")
            }
        }
    }

    fn evidence(&self) -> String {
        match *self {
            // A pattern's folder depends on where the check runs from.
            Self::NoHost(pattern) => {
                pattern.rsplit(['/', '\\']).next().unwrap_or(pattern).to_owned()
            }
            Self::MissingInclude(text) | Self::UncheckedFile(text) | Self::HiddenKernel(text) => {
                text.to_owned()
            }
            Self::UncheckedHost => "sets arguments".to_owned(),
            _ => String::new(),
        }
    }
}

//! The `-D` options that a host's strings seem to pass to a kernel's build.

use std::collections::BTreeSet;

use cl_layout::Report;
use cl_layout::internal::Interface;

use super::drafter::{Attempt, Drafter, add_new};
use super::scan::{Macro, Scan};
use crate::failure::Outcome;
use crate::worker::Tools;

impl Drafter {
    /// Gives the kernel those macros from its hosts' strings that fix some of its errors.
    pub(super) fn add_macros(
        &mut self,
        attempt: &mut Attempt,
        launchers: &[String],
        tools: &mut Tools,
    ) -> Outcome<Interface> {
        let mut interface = self.read_kernel(attempt, tools)?;
        let mut tried = BTreeSet::new();
        let mut unknown = Vec::new();
        while !interface.errors().is_empty() {
            let mut guesses =
                self.guesses(&interface, &attempt.draft.kernel, launchers).into_iter();
            let Some((file, guess)) = guesses.find(|guess| tried.insert(guess.clone())) else {
                break;
            };
            let Some(mut next) = self.with_macro(attempt, &file, &guess, tools)? else {
                if let Macro::FromHost(name, expression) = guess
                    && name != expression
                {
                    unknown.push(format!(
                        "{file} sets -D{name} at run time; give a value with `D = \"{name}=VALUE\"`"
                    ));
                }
                continue;
            };
            let read = self.read_kernel(&mut next, tools)?;
            let is_fixed = |error: &String| !read.errors().contains(error);
            let has_helped = read.errors().len() <= interface.errors().len()
                && interface.errors().iter().any(is_fixed);
            if has_helped && read.kernels().len() >= interface.kernels().len() {
                *attempt = next;
                interface = read;
            }
        }
        if !interface.errors().is_empty() {
            attempt.draft.comments.extend(unknown);
        }
        Ok(interface)
    }

    /// Gives the kernel file those macros from its hosts' strings that turn on kernels under an `#if`.
    pub(super) fn reveal_kernels(
        &mut self,
        attempt: &mut Attempt,
        tools: &mut Tools,
    ) -> Outcome<Interface> {
        let mut interface = self.read_kernel(attempt, tools)?;
        let kernel = attempt.draft.kernel.clone();
        if self.hidden_kernel(&kernel, &interface).is_none() {
            return Ok(interface);
        }
        let launchers = self.launchers(&kernel, interface.kernels());
        for (_, guess) in Vec::from_iter(launchers.iter().flat_map(|file| self.suggested_by(file)))
        {
            let Macro::Literal(define) = guess else { continue };
            let name = define.split('=').next().unwrap_or_default();
            if !self.tree.text(&kernel).contains(name) {
                continue;
            }
            let mut next = attempt.clone();
            next.draft.settings.defines.push(define);
            let read = self.read_kernel(&mut next, tools)?;
            let has_all = interface.kernels().iter().all(|name| read.kernels().contains(name));
            // A needless macro would keep the file out of its folder's pattern.
            let is_needed = interface.kernels().is_empty()
                || read.crossing_types().len() > interface.crossing_types().len();
            if has_all
                && is_needed
                && read.kernels().len() > interface.kernels().len()
                && read.errors().len() <= interface.errors().len()
            {
                *attempt = next;
                interface = read;
            }
        }
        Ok(interface)
    }

    /// A kernel in the file's text that the compiler does not see.
    pub(super) fn hidden_kernel(&self, path: &str, interface: &Interface) -> Option<&str> {
        let names = self.tree.kernel_names(path);
        // A macro may make the name, so only the count tells.
        if names.iter().collect::<BTreeSet<_>>().len() <= interface.kernels().len() {
            return None;
        }
        names.iter().find(|name| !interface.kernels().contains(name)).map(String::as_str)
    }

    /// A macro that an `#if` tests causes no error where it is missing, but may choose another type.
    /// This adds those whose values the hosts pass, where that fixes findings of `report`.
    pub(super) fn add_tested_macros(
        &mut self,
        attempt: &mut Attempt,
        mut report: Report,
        launchers: &[String],
        tools: &mut Tools,
    ) -> Outcome<Report> {
        let builders = self.tree.builders(&attempt.draft.kernel);
        let files = launchers.iter().map(String::as_str).chain(builders);
        let mut guesses = Vec::from_iter(files.flat_map(|file| self.suggested_by(file)));
        guesses.retain(
            |(_, guess)| matches!(guess, Macro::FromHost(name, _) if self.tree.is_tested(name)),
        );
        for (file, guess) in guesses {
            let findings = report.all_findings().count();
            if findings == 0 {
                break;
            }
            if let Some(mut next) = self.with_macro(attempt, &file, &guess, tools)?
                && let Ok(better) = self.trial(&mut next, tools)
                && better.all_findings().count() < findings
                && better.types.len() >= report.types.len()
            {
                *attempt = next;
                report = better;
            }
        }
        Ok(report)
    }

    /// `None` if the macro's value is no constant of the host's `file`.
    fn with_macro(
        &mut self,
        attempt: &Attempt,
        file: &str,
        guess: &Macro,
        tools: &mut Tools,
    ) -> Outcome<Option<Attempt>> {
        let mut next = attempt.clone();
        let settings = &mut next.draft.settings;
        match guess {
            Macro::Literal(define) => settings.defines.push(define.clone()),
            Macro::FromHost(name, expression) => {
                let host = self.read_host(file, tools)?;
                let Ok(value) = tools.libclang()?.host_constant(&[host.0], expression) else {
                    return Ok(None);
                };
                add_new(&mut settings.hosts, &[file.to_owned()]);
                settings.host_defines.push(if name == expression {
                    name.clone()
                } else {
                    format!("{name}={expression}")
                });
                next.values.push((name.clone(), value));
            }
        }
        Ok(Some(next))
    }

    fn suggested_by(&self, file: &str) -> Vec<(String, Macro)> {
        let text = self.tree.text(file);
        if !text.contains("-D") {
            return Vec::new();
        }

        Scan::of(text).build_macros().into_iter().map(|guess| (file.to_owned(), guess)).collect()
    }

    /// Each with the host's file that suggests it, the likeliest first.
    fn guesses(
        &self,
        interface: &Interface,
        kernel: &str,
        launchers: &[String],
    ) -> Vec<(String, Macro)> {
        let undeclared =
            Vec::from_iter(interface.errors().iter().filter_map(|error| {
                error.split("undeclared identifier '").nth(1)?.split('\'').next()
            }));
        let is_wanted = |(_, guess): &(String, Macro)| matches!(guess, Macro::FromHost(name, _) if undeclared.contains(&name.as_str()));
        let (mut guesses, others): (Vec<_>, Vec<_>) =
            launchers.iter().flat_map(|file| self.suggested_by(file)).partition(is_wanted);
        for launcher in launchers {
            let of_same_name = |name: &&str| {
                (launcher.clone(), Macro::FromHost((*name).to_owned(), (*name).to_owned()))
            };
            guesses.extend(undeclared.iter().map(of_same_name));
        }
        guesses.extend(others);
        // One file often builds all programs, with a macro that tells shared headers their side.
        let common =
            self.tree.builders(kernel).into_iter().flat_map(|file| self.suggested_by(file));
        guesses.extend(
            common.filter(
                |(_, guess)| matches!(guess, Macro::Literal(define) if !define.contains('=')),
            ),
        );
        guesses
    }
}

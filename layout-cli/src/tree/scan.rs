//! What the tokens of a C, C++ or kernel file suggest, under any `#if` and without a compiler.

use std::mem::take;

use cl_layout::Target;
use cl_layout::internal::{Item, Token, items};

use super::paths::is_kernel;

/// Parts of the names of `clSetKernelArg` and of its wrappers.
const SETTERS: [&str; 2] = ["SetKernelArg", "SET_KERNEL_ARG"];

const SWITCHES: [&str; 5] =
    ["HAVE_OPENCL", "HAS_OPENCL", "USE_OPENCL", "WITH_OPENCL", "ENABLE_OPENCL"];

/// These stand where a type's name might.
const NO_NAMES: [&str; 6] = ["const", "override", "noexcept", "break", "continue", "return"];

/// What looks like a struct or a union.
#[derive(Clone)]
pub struct Record<'a> {
    pub name: &'a str,
    pub file: &'a str,
    /// Of its braces, which a tag and a typedef share.
    pub start: usize,
    pub members: Vec<&'a str>,
}

impl Record<'_> {
    /// Two types may have one name by chance, so half of the names of the members must agree too.
    pub fn resembles(&self, other: &Record) -> bool {
        let shared = other.members.iter().filter(|name| self.members.contains(name)).count();
        self.name == other.name && 2 * shared >= other.members.len()
    }
}

pub struct Scan<'a> {
    text: &'a str,
    /// The tokens outside directives.
    pub(super) code: Vec<Token<'a>>,
    /// Each from its `#`.
    pub(super) directives: Vec<Vec<Token<'a>>>,
}

impl<'a> Scan<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut scan = Self { text, code: Vec::new(), directives: Vec::new() };
        for item in items(text) {
            match item {
                Item::Token(token) => scan.code.push(token),
                Item::Directive(tokens) => scan.directives.push(tokens),
            }
        }
        scan
    }

    /// The paths as in `#include "PATH"`, `#include <PATH>` and `#include QUOTED(PATH)`.
    pub fn includes(&self) -> impl Iterator<Item = &'a str> {
        let targets = self.arguments_of(&["include", "include_next"]);
        let sources =
            targets.filter_map(|it| self.text.get(it.first()?.start..it.last()?.span().end));
        sources.filter_map(|source| source.split(['"', '<', '>', '(', ')']).nth(1))
    }

    /// The macros by which a build turns a host's OpenCL code on. Their names say so, or they lead
    /// to the `#include` of a kernel file.
    pub fn switches(&self) -> Vec<&'a str> {
        let (mut found, mut open) = (Vec::new(), Vec::new());
        for tokens in &self.directives {
            let words = Vec::from_iter(tokens.iter().map(|token| token.text));
            if matches!(words[..], [_, "else" | "elif" | "endif", ..]) {
                open.pop();
            }
            match words[..] {
                [_, "ifdef", name] if !name.starts_with('_') => open.push(Some(name)),
                [_, "if" | "ifdef" | "ifndef" | "else" | "elif", ..] => open.push(None),
                [_, "include", name] if is_kernel(name.trim_matches('"')) => {
                    found.extend(open.iter().flatten())
                }
                _ => continue,
            }
            found.extend(
                words.into_iter().filter(|word| SWITCHES.iter().any(|it| word.ends_with(it))),
            );
        }
        found
    }

    pub fn strings(&self) -> impl Iterator<Item = &'a str> {
        self.code.iter().chain(self.directives.iter().flatten()).filter_map(|token| token.string())
    }

    pub fn sets_arguments(&self) -> Option<Target> {
        self.code.iter().find_map(|token| match token.text {
            "cuLaunchKernel" => Some(Target::Cuda),
            "setArg" | "KernelFunctor" => Some(Target::OpenCl),
            word => SETTERS.iter().any(|it| word.contains(it)).then_some(Target::OpenCl),
        })
    }

    /// The names after `#define`.
    pub fn macros(&self) -> impl Iterator<Item = &'a str> {
        self.arguments_of(&["define"]).filter_map(|tokens| Some(tokens.first()?.text))
    }

    /// Those as in `struct NAME {`, `} NAME;` and `typedef struct TAG NAME;`, once for each name.
    pub fn records(&self, file: &'a str) -> Vec<Record<'a>> {
        let named = |name, start| Record { name, file, start, members: Vec::new() };
        let (mut records, mut open) = (Vec::new(), Vec::<Record>::new());
        // What the statement so far has named, and what it has closed.
        let (mut tag, mut closed) = ("", None);

        for (index, token) in self.code.iter().enumerate() {
            let near =
                |step| self.code.get(index.wrapping_add_signed(step)).map_or("", |it| it.text);
            match (near(-1), token.text, near(1)) {
                (_, "{", _) => open.push(named(take(&mut tag), token.start)),
                (_, "}", _) => {
                    closed = open.pop();
                    records.extend(closed.clone());
                }
                (_, ";", _) => (tag, closed) = ("", None),
                (_, word, _) if !token.is_word() || NO_NAMES.contains(&word) => {}
                ("struct" | "class" | "union" | ")", name, "{" | ":" | "final") => tag = name,
                ("}" | ")", name, ";" | "," | "__attribute__") => {
                    records.extend(closed.take().map(|body| Record { name, ..body }));
                }
                (_, name, ";") if near(-2) == "struct" && open.is_empty() => {
                    records.push(named(name, 0))
                }
                (_, name, ";" | "," | "[") => {
                    if let Some(record) = open.last_mut() {
                        record.members.push(name);
                    }
                }
                _ => {}
            }
        }
        records.retain(|record| !record.name.is_empty());
        records
    }

    /// What follows the keyword in each directive that has one of `keywords`.
    fn arguments_of(&self, keywords: &[&str]) -> impl Iterator<Item = &[Token<'a>]> {
        self.directives.iter().filter_map(|tokens| match &tokens[..] {
            [_, keyword, arguments @ ..] if keywords.contains(&keyword.text) => Some(arguments),
            _ => None,
        })
    }
}

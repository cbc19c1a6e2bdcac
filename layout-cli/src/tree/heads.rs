//! The kernels that a file's tokens show, in its code, its macros and its strings.

use std::collections::HashSet;

use cl_layout::Target;
use cl_layout::internal::Token;

use super::paths::Kind;
use super::scan::Scan;

/// No head is longer, so text that never ends one takes linear time.
const MAX_TOKENS: usize = 1 << 12;

const ATTRIBUTES: [&str; 4] =
    ["__attribute", "__attribute__", "__cluster_dims__", "__launch_bounds__"];

/// A kernel's definition, up to its body.
pub struct Head {
    pub name: String,
    /// From the name on, with single spaces.
    pub text: String,
    pub target: Target,
    /// In the file. For a string, it is that of its statement.
    pub offset: usize,
    /// Whether a macro may give it another name.
    pub is_named_by_macro: bool,
    /// The host's variable that seems to hold it.
    pub variable: Option<String>,
}

impl Scan<'_> {
    pub(super) fn heads(&self, kind: Kind) -> Vec<Head> {
        let mut heads = self.heads_outside_strings(kind);
        let statements = self.code.split(|token| token.text == ";");
        if matches!(kind, Kind::Kernel(_)) && !statements.clone().take(1).any(starts_string) {
            return heads;
        }

        for statement in statements.chain(self.directives.iter().map(Vec::as_slice)) {
            let source = String::from_iter(statement.iter().filter_map(|token| token.string()));
            if source.contains("void")
                && let Some(first) = statement.iter().find(|it| it.string().is_some())
            {
                let source = source.replace("\\n", "\n").replace("\\t", " ").replace("\\\"", "\"");
                let within = Scan::of(&source).heads_outside_strings(kind).into_iter();
                heads.extend(within.map(|head| Head { offset: first.start, ..head }));
            }
        }

        let variables = if heads.is_empty() { Vec::new() } else { self.string_variables() };
        for head in &mut heads {
            let earlier = &variables[..variables.partition_point(|it| it.start < head.offset)];
            head.variable = earlier.last().map(|name| name.text.to_owned());
        }
        heads
    }

    fn heads_outside_strings(&self, kind: Kind) -> Vec<Head> {
        let macros: HashSet<&str> = self.macros().collect();
        let mut heads = Vec::new();

        for (position, tokens) in std::iter::once(&self.code).chain(&self.directives).enumerate() {
            for (index, keyword) in tokens.iter().enumerate() {
                let target = match (keyword.text, kind) {
                    ("kernel" | "__kernel", _) => Target::OpenCl,
                    ("__global__", _) => Target::Cuda,
                    (word, Kind::Kernel(target)) if word.contains("KERNEL") => target,
                    _ => continue,
                };
                let has_void = index > 0 && tokens[index - 1].text == "void";
                let Some(head @ [name, ..]) = definition(&tokens[index + 1..], has_void) else {
                    continue;
                };

                // One kernel may have several keywords.
                if heads.last().is_none_or(|last: &Head| last.offset != name.start) {
                    heads.push(Head {
                        name: name.text.to_owned(),
                        text: Vec::from_iter(head.iter().map(|token| token.text)).join(" "),
                        target,
                        offset: name.start,
                        is_named_by_macro: position > 0
                            || (is_macro(name) && !after_group(&head[1..]).is_empty())
                            || macros.contains(name.text),
                        variable: None,
                    });
                }
            }
        }
        heads
    }

    /// The names as in `const char *NAME =`, `char NAME[] =` and `std::string NAME =`.
    fn string_variables(&self) -> Vec<Token<'_>> {
        let declared = self.code.iter().enumerate().filter_map(|(index, ty)| {
            let is_text = matches!(ty.text, "char" | "string" | "string_view" | "auto");
            let next = self.code[index + 1..].iter().take(4);
            let mut rest = next.skip_while(|it| matches!(it.text, "*" | "const"));
            let (name, after) = (rest.next()?, rest.next()?);
            (is_text && name.is_word() && matches!(after.text, "=" | "[")).then_some(*name)
        });
        declared.collect()
    }
}

/// As `char *source = STRINGIFY(` does, in a kernel file that its host includes.
fn starts_string(statement: &[Token]) -> bool {
    let start = statement.iter().map(|token| token.text).take_while(|it| !matches!(*it, "(" | "{"));
    let start = Vec::from_iter(start);
    start.contains(&"char") && start.contains(&"*") && matches!(start[..], [.., "=", _])
}

/// From the name to the body, in what follows a kernel's keyword. A declaration has none.
fn definition<'t, 'a>(tokens: &'t [Token<'a>], mut has_void: bool) -> Option<&'t [Token<'a>]> {
    let mut rest = &tokens[..tokens.len().min(MAX_TOKENS)];
    loop {
        let [word, next, ..] = rest else { return None };
        let is_attribute = ATTRIBUTES.contains(&word.text) || (!has_void && is_macro(word));

        rest = match next.text {
            _ if !word.is_word() => return None,
            "(" if is_attribute => after_group(&rest[1..]),
            "(" | "#" if has_void && word.text != "void" => break,
            _ => &rest[1..],
        };
        has_void |= word.text == "void";
    }

    match rest.iter().position(|token| matches!(token.text, "{" | ";")) {
        Some(end) => (rest[end].text == "{").then(|| &rest[..end]),
        None => Some(rest),
    }
}

fn after_group<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    });
    end.map_or(&[], |end| &tokens[end + 1..])
}

fn is_macro(word: &Token) -> bool {
    !word.text.contains(char::is_lowercase)
}

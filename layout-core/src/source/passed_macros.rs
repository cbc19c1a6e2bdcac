//! The `-D` options that a host's strings hold for a kernel's build.

use super::lexer::{Item, Token, items};

const CONDITIONS: [&str; 7] = ["if", "else", "switch", "?", "for", "while", "catch"];

/// One `-D` in a string.
#[derive(Clone, Debug)]
pub struct PassedMacro {
    /// With any parameters.
    pub name: String,
    /// `None` if it is chosen at run time.
    pub(crate) value: Option<PassedValue>,
    /// Whether a branch leads to it, or the file builds several programs.
    pub(crate) is_conditional: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum PassedValue {
    Text(String),
    /// The host's expression that `printf`, `+` or `<<` puts after the name.
    Expression(String),
}

/// In the order of `text`, which is C or C++.
pub fn passed_macros(text: &str) -> Vec<PassedMacro> {
    if !text.contains("-D") {
        return Vec::new();
    }
    let items = items(text);
    let has_several_builds =
        text.matches("BuildProgram(").chain(text.matches(".build(")).nth(1).is_some();

    let mut found = Vec::new();
    let mut statement = Vec::new();
    // For each open brace, whether a condition leads into it.
    let mut blocks = vec![has_several_builds];
    let (mut open_ifs, mut open_parentheses) = (-i32::from(has_guard(&items)), 0_i32);

    for item in &items {
        let is_in_branch = open_ifs > 0 || blocks.last().copied().unwrap_or(true);
        let token = match item {
            Item::Token(token) => *token,
            Item::Directive(tokens) => {
                found.extend(in_statement(text, tokens, is_in_branch));
                let keyword = tokens.get(1).map_or("", |token| token.text);
                open_ifs += i32::from(keyword.starts_with("if")) - i32::from(keyword == "endif");
                continue;
            }
        };

        open_parentheses += i32::from(token.text == "(") - i32::from(token.text == ")");
        if !matches!(token.text, "{" | "}") && (token.text != ";" || open_parentheses > 0) {
            statement.push(token);
            continue;
        }

        let has = |words: &[&str]| statement.iter().any(|it: &Token| words.contains(&it.text));
        let is_conditional = is_in_branch || has(&CONDITIONS);
        // A function that returns options may return others.
        found.extend(in_statement(text, &statement, is_conditional || has(&["return"])));
        statement.clear();
        open_parentheses = 0;

        match token.text {
            "{" => blocks.push(is_conditional),
            "}" => drop(blocks.pop()),
            _ => {}
        }
    }
    found
}

fn has_guard(items: &[Item]) -> bool {
    matches!(items.first(), Some(Item::Directive(tokens)) if tokens.get(1).is_some_and(|it| it.text == "ifndef"))
}

fn in_statement(text: &str, tokens: &[Token], is_conditional: bool) -> Vec<PassedMacro> {
    let mut found = Vec::new();
    let mut rest = tokens;

    for joined in tokens.chunk_by(|a, b| a.string().is_some() && b.string().is_some()) {
        rest = &rest[joined.len()..];
        let string = String::from_iter(joined.iter().filter_map(|token| token.string()));
        let string = string.replace("%%", "").replace("\\n", " ").replace("-D ", "-D");

        let mut formats = 0;
        for option in string.split_whitespace() {
            let earlier = formats;
            formats += option.matches('%').count();
            let Some((name, value)) = definition_in(option) else { continue };

            let value = match value.strip_prefix('%') {
                // The first piece is what stands between the format and its comma.
                Some(format) if format.chars().all(char::is_alphanumeric) => {
                    value_of(text, arguments(rest).nth(formats))
                }
                _ if value.is_empty() && string.ends_with(option) => value_of(text, appended(rest)),
                _ if formats > earlier && value.contains('%') || value.contains('\\') => None,
                _ => Some(PassedValue::Text(value.to_owned())),
            };
            found.push(PassedMacro { name: name.to_owned(), value, is_conditional });
        }
    }
    found
}

/// A usage text such as "-D device" has a word in lower case and no value.
fn definition_in(option: &str) -> Option<(&str, &str)> {
    let definition = option.trim_start_matches("%s").strip_prefix("-D")?;
    let (name, value) = match definition.split_once('=') {
        None if !definition.contains(char::is_uppercase) => return None,
        parts => parts.unwrap_or((definition, "1")),
    };

    let is_word = |it: &str| matches!(items(it)[..], [Item::Token(token)] if token.is_word());
    let is_name = match name.strip_suffix(')').and_then(|it| it.split_once('(')) {
        Some((function, parameters)) => is_word(function) && parameters.split(',').all(is_word),
        None => is_word(name),
    };
    is_name.then_some((name, value))
}

/// The value in `+ std::to_string(value)`, `<< value`, `STRINGIFY(value)`, or `, value`, which a
/// format such as `%s%d` joins.
fn appended<'t, 'a>(rest: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    let value = match Vec::from_iter(rest.iter().take(6).map(|token| token.text))[..] {
        ["<", "<", ..] => rest[2..].split(|token| token.text == "<").next()?,
        ["+", "std", ":", ":", "to_string", "("] => &rest[6..],
        ["+", "to_string", "(", ..] => &rest[3..],
        [",", ..] => &rest[1..],
        [_, "(", ..] if rest[0].is_word() => &rest[2..],
        _ => return None,
    };
    arguments(value).next()
}

/// The expressions in `a, f(b, c))`, up to the parenthesis that ends their call.
fn arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0_i32;
    tokens.split(move |token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        (token.text == "," && depth == 0) || depth < 0
    })
}

fn value_of(text: &str, expression: Option<&[Token]>) -> Option<PassedValue> {
    let tokens = expression?;
    let source = &text[tokens.first()?.start..tokens.last()?.span().end];
    Some(match (tokens, tokens[0].string()) {
        ([_], Some(string)) => PassedValue::Text(string.to_owned()),
        _ => PassedValue::Expression(source.to_owned()),
    })
}

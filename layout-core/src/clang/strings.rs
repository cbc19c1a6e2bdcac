//! A kernel's source that a host keeps in a string.

use clang::{Entity, EntityKind, EntityVisitResult};

use super::declarations::{is_called, qualified_name};
use super::unit::{Place, Unit};
use crate::error::{Result, error};
use crate::source::Header;

/// The string literals that the variable `name` starts with, joined.
pub(super) fn source_in(unit: &Unit, name: &str) -> Result<Option<Header>> {
    let mut found: Vec<Vec<Entity>> = Vec::new();
    unit.tree.get_entity().visit_children(|entity, _| {
        if entity.is_in_system_header() || entity.is_expression() {
            return EntityVisitResult::Continue;
        }
        if matches!(entity.get_kind(), EntityKind::VarDecl | EntityKind::FieldDecl)
            && is_called(&qualified_name(entity), name)
        {
            found.push(literals_in(entity));
        }
        EntityVisitResult::Recurse
    });
    found.retain(|literals| !literals.is_empty());
    let literals = match &found[..] {
        [] => return Ok(None),
        [only] => only,
        _ => {
            return Err(error!(Name, "the host has {} strings called `{name}`", found.len())
                .help("give its qualified name, such as `main::source`"));
        }
    };
    let text: String =
        literals.iter().filter_map(Entity::get_name).map(|literal| unescaped(&literal)).collect();
    let ends = Place::ends_of(literals[0]).zip(literals.last().copied().and_then(Place::ends_of));
    let Some(((start, _), (_, end))) = ends else { return Ok(Some(Header::new(name, text))) };
    // Where the string has the file's own lines, findings can point at those.
    let has_own_lines = start.file == end.file
        && end
            .line
            .checked_sub(start.line)
            .is_some_and(|lines| [lines, lines + 1].contains(&text.matches('\n').count()));
    let file = &unit.location(&start).file;
    let source = if has_own_lines {
        Header::new(file, "\n".repeat(start.line - 1) + &text)
    } else {
        Header::new(format!("`{name}` in {file}"), text)
    };
    Ok(Some(source))
}

fn literals_in(variable: Entity) -> Vec<Entity> {
    let mut literals = Vec::new();
    variable.visit_children(|child, _| {
        literals.extend((child.get_kind() == EntityKind::StringLiteral).then_some(child));
        EntityVisitResult::Recurse
    });
    literals
}

/// libclang prints a literal in quotes, with single letters or three octal digits as its escapes.
pub(super) fn unescaped(literal: &str) -> String {
    let inner =
        literal.split_once('"').and_then(|(_, rest)| rest.strip_suffix('"')).unwrap_or_default();
    let mut bytes = inner.bytes();
    let mut text = Vec::new();
    while let Some(byte) = bytes.next() {
        text.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            None => byte,
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(b't' | b'f' | b'v' | b'a' | b'b') => b' ',
            Some(first @ b'0'..=b'3') => {
                bytes.by_ref().take(2).fold(first - b'0', |value, digit| value << 3 | digit & 7)
            }
            Some(other) => other,
        });
    }
    String::from_utf8_lossy(&text).into_owned()
}

//! Code that cannot be followed. Its calls are still counted, and what it may assign is not trusted.

use std::collections::HashSet;

use clang::source::SourceLocation;
use clang::token::TokenKind;
use clang::{Entity, EntityKind, EntityVisitResult};

use super::Call;
use super::expressions::local_in;
use super::invocation::{is_named_as_setter, names_a_setter};
use super::syntax::{Holding, holding};
use super::tracer::Tracer;
use super::value::Value;
use crate::clang::unit::Place;

impl<'a> Tracer<'a, '_> {
    pub fn note_unreadable_call(&mut self, call: Entity<'a>) {
        self.record(call, Value::unknown(), None, None, None);
    }

    /// clang drops most statements that have errors, so their words are in no part of its tree.
    pub fn note_lost_code(&mut self, function: Entity<'a>) {
        let offset = |location: SourceLocation| location.get_file_location().offset;
        let mut kept: HashSet<u32> = function.get_location().map(offset).into_iter().collect();
        function.visit_children(|entity, _| {
            kept.extend(entity.get_location().map(offset));
            EntityVisitResult::Recurse
        });
        let Some(range) = function.get_range() else { return };
        let skipped =
            range.get_start().get_expansion_location().file.map(|file| file.get_skipped_ranges());
        let skipped = Vec::from_iter(
            skipped
                .into_iter()
                .flatten()
                .map(|range| offset(range.get_start())..offset(range.get_end())),
        );
        let mut tokens = range.tokenize();
        tokens.retain(|token| token.get_kind() != TokenKind::Comment);
        let words = Vec::from_iter(tokens.iter().map(|token| token.get_spelling()));
        for (index, (token, word)) in tokens.iter().zip(&words).enumerate() {
            let at = offset(token.get_location());
            if token.get_kind() != TokenKind::Identifier
                || kept.contains(&at)
                || skipped.iter().any(|range| range.contains(&at))
            {
                continue;
            }
            let next = words.get(index + 1).map_or("", String::as_str);
            if next == "=" || next == "[" || (index > 0 && words[index - 1] == "&") {
                self.doubted.insert(word.clone());
            } else if let Some(place) =
                Place::of(token.get_location()).filter(|_| next == "(" && is_named_as_setter(word))
                && !self
                    .unit
                    .rest_of_line(&Place { column: 1, ..place.clone() })
                    .trim_start()
                    .starts_with('#')
            {
                let (location, caller) =
                    (self.unit.location(&place), function.get_name().unwrap_or_default());
                self.calls.push(Call {
                    location,
                    caller,
                    wrapper: None,
                    handle: Value::unknown(),
                    index: None,
                    sent: None,
                });
            }
        }
    }

    /// For a statement or an expression that is nested too deeply.
    pub fn give_up_on(&mut self, code: Entity<'a>) {
        let mut look_at = |entity: Entity<'a>| {
            match entity.get_kind() {
                EntityKind::CallExpr if names_a_setter(entity) => self.note_unreadable_call(entity),
                EntityKind::DeclRefExpr | EntityKind::MemberRefExpr => {
                    self.function.escaped.extend(local_in(entity));
                    self.doubted.extend(
                        entity
                            .get_name()
                            .filter(|_| holding(entity.get_type()) != Holding::Nothing),
                    );
                }
                _ => {}
            }
            EntityVisitResult::Recurse
        };
        look_at(code);
        code.visit_children(|entity, _| look_at(entity));
    }
}

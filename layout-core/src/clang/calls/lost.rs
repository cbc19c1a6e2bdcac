//! Code that cannot be followed. Its calls are still counted, and what it may assign is not trusted.

use std::collections::HashSet;

use clang::source::SourceLocation;
use clang::token::TokenKind;
use clang::{Entity, EntityKind, EntityVisitResult};

use super::Call;
use super::expressions::local_in;
use super::invocation::{Invocation, is_named_as_setter, names_a_setter};
use super::syntax::{Holding, each_within, holding};
use super::tracer::{Tracer, is_local};
use super::value::Value;
use crate::clang::unit::Place;
use crate::model::arguments::Obstacle;

impl<'a> Tracer<'a, '_> {
    pub fn note_unreadable_call(&mut self, call: Entity<'a>) {
        self.note_call(call, Obstacle::Unreadable, None);
    }

    pub fn note_call(&mut self, call: Entity<'a>, obstacle: Obstacle, wrapper: Option<String>) {
        let Some(location) = self.unit.location_of(call) else { return };
        let caller = self.function.name.clone();
        let handle = Value::unknown();
        self.calls.push(Call {
            location,
            caller,
            wrapper,
            handle,
            index: None,
            sent: Err(obstacle),
        });
    }

    /// Counts the calls in `code`, which is not followed.
    pub fn note_calls_within(&mut self, code: Entity<'a>, obstacle: Obstacle) {
        each_within(code, |entity| {
            if entity.get_kind() != EntityKind::CallExpr {
                return;
            }
            match Invocation::of(entity) {
                _ if names_a_setter(entity, self.converter.target()) => {
                    self.note_call(entity, obstacle, None)
                }
                Some(call) if call.is_functor() => {
                    for _ in call.functor_values() {
                        self.note_call(entity, obstacle, None);
                    }
                }
                Some(call) if call.kernel_of_setter().is_some() => {
                    self.note_call(entity, obstacle, Some(call.name));
                }
                _ => {}
            }
        });
    }

    /// clang drops most statements that have errors, so their words are in no part of its tree.
    /// Returns the names in them.
    pub fn note_lost_code(&mut self, function: Entity<'a>) -> HashSet<String> {
        let mut names = HashSet::new();
        let offset = |location: SourceLocation| location.get_file_location().offset;
        let mut kept: HashSet<u32> = function.get_location().map(offset).into_iter().collect();
        function.visit_children(|entity, _| {
            kept.extend(entity.get_location().map(offset));
            EntityVisitResult::Recurse
        });
        let Some(range) = function.get_range() else { return names };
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
            names.insert(word.clone());
            let next = words.get(index + 1).map_or("", String::as_str);
            if next == "=" || next == "[" || (index > 0 && words[index - 1] == "&") {
                self.doubted.insert(word.clone());
            } else if let Some(place) = Place::of(token.get_location())
                .filter(|_| next == "(" && is_named_as_setter(word, self.converter.target()))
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
                    sent: Err(Obstacle::Unreadable),
                });
            }
        }
        names
    }

    /// Whether `call` has an error, or a name in it may belong to a declaration that clang has
    /// dropped. It then finds another of that name, as in a system header.
    pub fn may_be_misread(&self, call: Entity<'a>) -> bool {
        if !self.function.has_errors {
            return false;
        }

        let mut has_lost_name = false;
        for argument in call.get_arguments().unwrap_or(vec![call]) {
            each_within(argument, |entity| {
                let named =
                    entity.get_reference().filter(|_| entity.get_kind() == EntityKind::DeclRefExpr);
                let outer = named
                    .filter(|it| !is_local(*it) && it.get_kind() != EntityKind::EnumConstantDecl);
                has_lost_name |= outer
                    .and_then(|it| it.get_name())
                    .is_some_and(|name| self.function.lost_names.contains(&name));
            });
        }
        has_lost_name || self.unit.has_error_within(call)
    }

    /// For code that is nested too deeply, or has too many labels.
    pub fn give_up_on(&mut self, code: Entity<'a>) {
        self.note_calls_within(code, Obstacle::TooDeep);
        each_within(code, |entity| {
            if matches!(entity.get_kind(), EntityKind::DeclRefExpr | EntityKind::MemberRefExpr) {
                self.function.escaped.extend(local_in(entity));
                if holding(entity.get_type()) != Holding::Nothing {
                    self.doubted.extend(entity.get_name());
                }
            }
        });
    }
}

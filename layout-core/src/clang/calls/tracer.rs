//! Following all functions of a host's file, and what they store.

use std::collections::{BTreeSet, HashMap, HashSet};

use clang::{Entity, EntityKind, EntityVisitResult, Linkage, StorageClass};

use super::expressions::literal;
use super::invocation::is_named_as_setter;
use super::statements::Flow;
use super::syntax::{
    Holding, each_within, holding, is_aggregate, is_pointer_to_handles, is_reference, operands,
};
use super::value::{Possibility, Slot, State, Value, Variables};
use super::{Call, HostCalls, Store};
use crate::clang::layouts::Converter;
use crate::clang::unit::Unit;
use crate::model::types::Target;

/// How deep statements and expressions are followed, to spare the stack.
const MAX_DEPTH: usize = 400;

/// Each label keeps the values of all variables, and may cost a pass over its function.
const MAX_LABELS: usize = 128;

pub(super) struct Tracer<'a, 'c> {
    pub unit: &'a Unit<'a>,
    pub converter: &'c mut Converter<'a>,
    pub calls: Vec<Call>,
    stores: BTreeSet<Store>,
    pub doubted: BTreeSet<String>,
    pub never_returns: HashMap<Entity<'a>, bool>,
    pub function: Function<'a>,
}

/// What belongs to the function that is being followed.
#[derive(Default)]
pub(super) struct Function<'a> {
    pub name: String,
    /// Where its result goes, and whether that is a reference to what it returns.
    pub result: Option<(Slot, Holding)>,
    pub state: State<'a>,
    pub flow: Flow<'a>,
    /// Its variables that a pointer, a reference or a lambda can change at any time.
    pub escaped: HashSet<Entity<'a>>,
    /// Whether clang has dropped statements, which may have advanced a counter.
    pub has_errors: bool,
    /// The names in those statements.
    pub lost_names: HashSet<String>,
    depth: usize,
}

impl HostCalls {
    pub(in crate::clang) fn of<'a>(unit: &'a Unit<'a>, converter: &mut Converter<'a>) -> Self {
        let mut tracer = Tracer {
            unit,
            converter,
            calls: Vec::new(),
            stores: BTreeSet::new(),
            doubted: BTreeSet::new(),
            never_returns: HashMap::new(),
            function: Function::default(),
        };
        let mut seen = HashSet::new();
        unit.tree.get_entity().visit_children(|entity, _| {
            let kind = entity.get_kind();
            let is_binding = kind == EntityKind::Namespace && is_in_bindings(entity);
            if !entity.is_declaration()
                || entity.is_in_system_header()
                || is_binding
                || !seen.insert(entity)
            {
                return EntityVisitResult::Continue;
            }
            match kind {
                EntityKind::VarDecl | EntityKind::FieldDecl => tracer.follow(entity),
                _ if is_function(kind) => tracer.follow(entity),
                _ => return EntityVisitResult::Recurse,
            }
            EntityVisitResult::Continue
        });
        Self {
            calls: tracer.calls,
            stores: tracer.stores.into_iter().collect(),
            doubted: tracer.doubted.into_iter().collect(),
        }
    }
}

pub(super) fn is_function(kind: EntityKind) -> bool {
    use EntityKind::{
        Constructor, ConversionFunction, Destructor, FunctionDecl, FunctionTemplate, Method,
    };
    matches!(
        kind,
        FunctionDecl | Method | Constructor | Destructor | ConversionFunction | FunctionTemplate
    )
}

impl<'a> Tracer<'a, '_> {
    /// Follows a function, or a variable's initialiser.
    pub fn follow(&mut self, declaration: Entity<'a>) {
        let has_errors = self.unit.has_error_within(declaration);
        let lost_names = if has_errors { self.note_lost_code(declaration) } else { HashSet::new() };
        if !concerns_kernels(declaration, self.converter.target()) {
            return;
        }
        let result = holding(declaration.get_result_type());
        let inner = Function {
            name: declaration.get_name().unwrap_or_default(),
            result: (result != Holding::Nothing).then(|| (slot(declaration), result)),
            has_errors,
            lost_names,
            depth: self.function.depth,
            ..Function::default()
        };
        let outer = std::mem::replace(&mut self.function, inner);

        let mut labels = 0;
        each_within(declaration, |it| {
            labels += usize::from(it.get_kind() == EntityKind::LabelStmt)
        });
        if labels > MAX_LABELS {
            self.give_up_on(declaration);
        } else {
            self.follow_until_settled(declaration);
        }
        self.function = outer;
    }

    fn follow_until_settled(&mut self, declaration: Entity<'a>) {
        let first_call = self.calls.len();
        loop {
            self.calls.truncate(first_call);
            let escaped = self.function.escaped.len();
            self.function.state = Some(Variables::default());
            if is_function(declaration.get_kind()) {
                self.body(declaration);
            } else {
                self.declare(declaration);
            }
            if self.function.escaped.len() > escaped {
                self.function.flow = Flow::default();
            } else if !std::mem::take(&mut self.function.flow.has_changed) {
                break;
            }
        }
    }

    /// Of a function or a lambda.
    pub fn body(&mut self, function: Entity<'a>) {
        if function.is_virtual_method() {
            self.may_be_called_indirectly(function);
        }
        let mut member = None;
        for child in function.get_children() {
            match child.get_kind() {
                EntityKind::ParmDecl if holding(child.get_type()) == Holding::One => {
                    if let Some(variables) = &mut self.function.state {
                        variables.set(child, Possibility::Slot(slot(child)).into());
                    }
                }
                // A constructor's list has each member before its initialiser.
                EntityKind::MemberRef => member = child.get_reference(),
                _ if child.is_expression() => match member.take() {
                    Some(member) => self.initialise(member, child),
                    None => drop(self.value(child)),
                },
                _ if child.is_statement() => self.statement(child),
                _ => {}
            }
        }
    }

    /// The calls that name `function` are not all that give its parameters their kernels.
    pub fn may_be_called_indirectly(&mut self, function: Entity<'a>) {
        for parameter in function.get_arguments().unwrap_or_default() {
            if holding(parameter.get_type()) != Holding::Nothing {
                self.store(slot(parameter), Value::unknown());
            }
        }
    }

    pub fn declare(&mut self, variable: Entity<'a>) {
        // An array's length is a child too, and is an integer.
        let is_array = variable
            .get_type()
            .is_some_and(|ty| ty.get_canonical_type().get_element_type().is_some());
        let is_length = |last: &Entity| {
            is_array && last.get_type().is_some_and(|ty| ty.get_canonical_type().is_integer())
        };
        match operands(variable).pop().filter(|last| !is_length(last)) {
            Some(initialiser) => self.initialise(variable, initialiser),
            None => self.assign(variable, Value::default()),
        }
    }

    pub fn initialise(&mut self, variable: Entity<'a>, initialiser: Entity<'a>) {
        let ty = variable.get_type();
        if holding(ty) != Holding::Shared {
            let value = if is_reference(ty) {
                self.object(initialiser)
            } else {
                self.number_or_value(initialiser)
            };
            return self.assign(variable, value);
        }
        if initialiser.get_kind() != EntityKind::InitListExpr {
            let target = self.object(initialiser);
            return self.bind(slot(variable), target);
        }
        let elements = operands(initialiser);
        // The rows of an array of arrays need no braces. `[2] = k` is unexposed, and has no type.
        let element_type = ty.and_then(|ty| ty.get_canonical_type().get_element_type());
        let is_in_order = holding(element_type) == Holding::One
            && elements.iter().all(|element| holding(element.get_type()) == Holding::One);
        for (index, element) in elements.into_iter().enumerate() {
            let value = self.value(element);
            if is_pointer_to_handles(element) {
                self.bind(slot(variable), value);
                continue;
            }
            self.store(
                Slot { element: is_in_order.then(|| index.to_string()), ..slot(variable) },
                value,
            );
        }
    }

    /// Whether `variable` changes only by the assignments that this function shows.
    pub fn is_followed(&self, variable: Entity<'a>) -> bool {
        is_local(variable) && !self.function.escaped.contains(&variable)
    }

    pub fn load(&mut self, variable: Entity<'a>) -> Value {
        let ty = variable.get_type();
        let holds = holding(ty);
        let is_doubted = || variable.get_name().is_some_and(|name| self.doubted.contains(&name));
        if self.is_followed(variable) && holds != Holding::Shared && !is_reference(ty) {
            let value = self
                .function
                .state
                .as_ref()
                .map_or_else(Value::unknown, |state| state.get(variable));
            let may_be_stale =
                self.function.has_errors && (value.number().is_some() || is_doubted());
            return if may_be_stale { Value::unknown() } else { value };
        }
        if holds == Holding::Nothing {
            self.constant_of(variable)
        } else {
            Possibility::Slot(slot(variable)).into()
        }
    }

    /// The number or string that a `const` variable has from its declaration.
    fn constant_of(&mut self, variable: Entity<'a>) -> Value {
        let is_const =
            variable.get_type().is_some_and(|ty| ty.get_canonical_type().is_const_qualified());
        let definition = variable
            .get_definition()
            .filter(|found| is_const && found.get_kind() == EntityKind::VarDecl);
        definition.and_then(|found| operands(found).pop()).map_or_else(Value::unknown, literal)
    }

    pub fn assign(&mut self, variable: Entity<'a>, value: Value) {
        if self.is_followed(variable) && holding(variable.get_type()) != Holding::Shared {
            let is_lost = |name| self.function.lost_names.contains(&name);
            let is_fixed = || {
                !variable.get_name().is_some_and(is_lost) && is_string_that_is_only_read(variable)
            };
            if (!changes_in_place(variable) || is_fixed())
                && let Some(variables) = &mut self.function.state
            {
                variables.set(variable, value);
            }
        } else if holding(variable.get_type()) != Holding::Nothing {
            self.store(slot(variable), value);
        }
    }

    pub fn store(&mut self, slot: Slot, value: Value) {
        self.stores.insert(Store { slot, value, is_binding: false });
    }

    /// Stores `value` in each slot that `target` may be.
    pub fn store_in(&mut self, target: &Value, value: &Value) {
        target.slots().for_each(|slot| self.store(slot.clone(), value.clone()));
    }

    /// Makes `alias` stand for `target`, which then gets what is assigned through it.
    pub fn bind(&mut self, alias: Slot, target: Value) {
        self.store_in(&target, &Possibility::WrittenThrough(alias.clone()).into());
        self.stores.insert(Store { slot: alias, value: target, is_binding: true });
    }

    /// Runs `follow`, unless `entity` is nested too deeply.
    pub fn nested<T>(
        &mut self,
        entity: Entity<'a>,
        follow: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        if self.function.depth >= MAX_DEPTH {
            self.give_up_on(entity);
            return None;
        }
        self.function.depth += 1;
        let result = follow(self);
        self.function.depth -= 1;
        Some(result)
    }
}

/// Whether `variable` can change without an assignment, as a string does by `strcat` or `append`.
fn changes_in_place(variable: Entity) -> bool {
    let ty = variable.get_type();
    let is_const = ty.is_some_and(|ty| ty.get_canonical_type().is_const_qualified());
    is_aggregate(ty) && !is_const && holding(ty) == Holding::Nothing
}

/// Whether `variable` is a `std::string` that each use converts to `const`.
fn is_string_that_is_only_read(variable: Entity) -> bool {
    let class = variable.get_type().and_then(|ty| ty.get_canonical_type().get_declaration());
    if class.and_then(|class| class.get_name()).as_deref() != Some("basic_string") {
        return false;
    }
    let Some(function) = variable.get_semantic_parent() else { return false };
    let mut is_read = false;
    let may_change = function.visit_children(|entity, parent| {
        if entity.get_kind() != EntityKind::DeclRefExpr || entity.get_reference() != Some(variable)
        {
            return EntityVisitResult::Recurse;
        }
        is_read = parent.get_kind() == EntityKind::UnexposedExpr
            && parent.get_type().is_some_and(|ty| ty.get_canonical_type().is_const_qualified());
        if is_read { EntityVisitResult::Continue } else { EntityVisitResult::Break }
    });
    is_read && !may_change
}

pub(super) fn is_local(variable: Entity) -> bool {
    matches!(variable.get_kind(), EntityKind::VarDecl | EntityKind::ParmDecl)
        && variable.get_linkage() == Some(Linkage::Automatic)
        && variable.get_storage_class() != Some(StorageClass::Static)
}

/// Of a variable, a member, a parameter, or a function's result.
pub(super) fn slot(declaration: Entity) -> Slot {
    let usr = |entity: Entity| entity.get_usr().map(|usr| usr.0).unwrap_or_default();
    // Each declaration of a function has parameters of its own.
    let function = declaration
        .get_semantic_parent()
        .filter(|_| declaration.get_kind() == EntityKind::ParmDecl);
    let as_parameter = function.and_then(|function| {
        let position = function.get_arguments()?.iter().position(|other| *other == declaration)?;
        Some(format!("{}#{position}", usr(function)))
    });
    Slot {
        id: as_parameter.unwrap_or_else(|| usr(declaration)),
        name: declaration.get_name().unwrap_or_default(),
        is_global: declaration.get_kind() == EntityKind::VarDecl && !is_local(declaration),
        element: None,
    }
}

/// Most functions have nothing to do with kernels, and one quick look shows that.
fn concerns_kernels(declaration: Entity, target: Target) -> bool {
    declaration.visit_children(|entity, _| {
        let is_use = matches!(
            entity.get_kind(),
            EntityKind::DeclRefExpr
                | EntityKind::MemberRefExpr
                | EntityKind::CallExpr
                | EntityKind::OverloadedDeclRef
        );
        let is_setter = || entity.get_name().is_some_and(|name| is_named_as_setter(&name, target));
        let takes_a_kernel = || {
            let parameters = entity.get_type().and_then(|ty| ty.get_argument_types());
            parameters.into_iter().flatten().any(|ty| holding(Some(ty)) != Holding::Nothing)
        };
        if is_use
            && (holding(entity.get_type()) != Holding::Nothing || is_setter() || takes_a_kernel())
        {
            EntityVisitResult::Break
        } else {
            EntityVisitResult::Recurse
        }
    })
}

/// Whether `entity` is in a project's own copy of Khronos's C++ bindings, whose calls are no user's.
fn is_in_bindings(entity: Entity) -> bool {
    let file = entity.get_location().and_then(|place| place.get_file_location().file);
    let has_name = |name: &str| file.is_some_and(|file| file.get_path().ends_with(name));
    entity.get_name().as_deref() == Some("cl")
        && ["opencl.hpp", "cl2.hpp", "cl.hpp"].into_iter().any(has_name)
}

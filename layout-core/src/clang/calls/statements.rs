//! Following a function's branches, loops and jumps.

use std::collections::HashMap;

use clang::{Entity, EntityKind, EntityVisitResult};

use super::syntax::{Holding, constant, holding, is_reference, operands};
use super::tracer::{Tracer, is_function, is_local, slot};
use super::value::{State, Value, Variables, joined};

/// The ways by which control reaches a statement, other than from the one before it.
#[derive(Default)]
pub(super) struct Flow<'a> {
    /// What has jumped to each loop's start and to each label, in any pass over the function.
    loop_starts: HashMap<Entity<'a>, State<'a>>,
    labels: HashMap<String, State<'a>>,
    /// Whether those have changed, so that another pass is needed.
    pub has_changed: bool,
    /// Of the innermost loop or `switch`.
    breaks: State<'a>,
    continues: State<'a>,
    switched: State<'a>,
    has_default: bool,
    /// Within a `try`, the states from which its handlers are reached.
    thrown: Option<State<'a>>,
    /// How many statements so far have left the function or gone to a label.
    exits: usize,
    /// How many have left a loop's body or a `switch` that has not ended yet.
    jumps: usize,
}

impl<'a> Tracer<'a, '_> {
    pub fn statement(&mut self, statement: Entity<'a>) {
        if statement.is_expression() {
            self.value(statement);
        } else {
            self.nested(statement, |tracer| tracer.control(statement));
        }
    }

    fn control(&mut self, statement: Entity<'a>) {
        let parts = statement.get_children();
        match statement.get_kind() {
            EntityKind::VarDecl => self.declare(statement),
            EntityKind::CompoundStmt => self.block(&parts),
            EntityKind::IfStmt => self.if_statement(&parts),
            EntityKind::SwitchStmt => self.switch(&parts),
            EntityKind::CaseStmt | EntityKind::DefaultStmt => self.cases(statement),
            EntityKind::WhileStmt
            | EntityKind::DoStmt
            | EntityKind::ForStmt
            | EntityKind::ForRangeStmt => {
                self.repeat(statement, &parts);
            }
            EntityKind::BreakStmt => self.jump(|flow| &mut flow.breaks),
            EntityKind::ContinueStmt => self.jump(|flow| &mut flow.continues),
            EntityKind::ReturnStmt => self.leave_with(parts.first().copied()),
            EntityKind::GotoStmt => {
                let label = parts.first().and_then(Entity::get_name).unwrap_or_default();
                let flow = &mut self.function.flow;
                flow.has_changed |=
                    widen(flow.labels.entry(label).or_default(), self.function.state.clone());
                self.leave();
            }
            EntityKind::LabelStmt => {
                let label = statement.get_name().unwrap_or_default();
                self.arrive(self.function.flow.labels.get(&label).cloned().flatten());
                self.block(&parts);
            }
            EntityKind::TryStmt => self.try_statement(&parts),
            EntityKind::AsmStmt => {
                parts.into_iter().for_each(|part| self.hand_to_unknown_code(part))
            }
            // A class within a function has functions of its own.
            kind if is_function(kind) => self.follow(statement),
            _ => self.statements(&parts),
        }
    }

    fn statements(&mut self, statements: &[Entity<'a>]) {
        statements.iter().for_each(|statement| self.statement(*statement));
    }

    fn block(&mut self, statements: &[Entity<'a>]) {
        self.statements(statements);
        // Forget the block's variables, or a long function would carry those of all its blocks.
        let declarations =
            statements.iter().filter(|statement| statement.get_kind() == EntityKind::DeclStmt);
        if let Some(variables) = &mut self.function.state {
            for variable in declarations.flat_map(Entity::get_children) {
                variables.set(variable, Value::unknown());
            }
        }
    }

    fn if_statement(&mut self, parts: &[Entity<'a>]) {
        let declarations = parts.iter().take_while(|part| !part.is_expression()).count();
        let (before, parts) = parts.split_at(declarations.max(parts.len().saturating_sub(3)));
        self.statements(before);
        if let [condition, arms @ ..] = parts {
            self.branch(*condition, |tracer, arm| {
                if let Some(arm) = arms.get(arm) {
                    tracer.statement(*arm);
                }
            });
        }
    }

    /// Has `follow` take the arm 0 where `condition` holds, and the arm 1 where it does not.
    /// Returns whether the condition tests a status.
    pub fn branch(
        &mut self,
        condition: Entity<'a>,
        mut follow: impl FnMut(&mut Self, usize),
    ) -> bool {
        let value = self.value(condition);
        if let Some(number) = constant(condition) {
            follow(self, usize::from(number == 0));
            // The other arm has calls to count, and may have a label.
            let taken = self.function.state.take();
            self.behind_condition(false, |tracer| follow(tracer, usize::from(number != 0)));
            self.arrive(taken);
            return false;
        }
        self.behind_condition(!value.is_status(), |tracer| {
            let start = tracer.function.state.clone();
            follow(tracer, 0);
            let first = std::mem::replace(&mut tracer.function.state, start);
            follow(tracer, 1);
            // Later tests of a status are taken to choose no kernel, so one that this has chosen,
            // such as a fallback, cannot be sure.
            if value.is_status()
                && let Some((a, b)) = first.as_ref().zip(tracer.function.state.as_mut())
            {
                b.join_guarded(a);
            } else {
                tracer.arrive(first);
            }
        });
        value.is_status()
    }

    /// Follows code that runs only sometimes. A condition that `may_choose` a kernel may be the one
    /// that chose a handle's, so within that code no kernel of several is sure. Nor is one after it,
    /// if the code can return or jump away.
    pub fn behind_condition(&mut self, may_choose: bool, follow: impl FnOnce(&mut Self)) {
        let departures = (self.function.flow.exits, self.function.flow.jumps);
        if !may_choose {
            follow(self);
            (self.function.flow.exits, self.function.flow.jumps) = departures;
            return;
        }
        let before = self.function.state.clone();
        self.function.state.iter_mut().for_each(Variables::guard);
        follow(self);
        if let (Some(variables), Some(before)) = (&mut self.function.state, before)
            && departures == (self.function.flow.exits, self.function.flow.jumps)
        {
            variables.unguard(before);
        }
    }

    /// Follows `code` as something that may be skipped.
    pub fn perhaps<T>(&mut self, code: impl FnOnce(&mut Self) -> T) -> T {
        let skipped = self.function.state.clone();
        let result = code(self);
        self.arrive(skipped);
        result
    }

    fn switch(&mut self, parts: &[Entity<'a>]) {
        let Some((body, head)) = parts.split_last() else { return };
        self.statements(head);
        self.behind_condition(true, |tracer| {
            let start = tracer.function.state.take();
            let flow = &mut tracer.function.flow;
            let outer = (flow.breaks.take(), flow.has_default, flow.jumps);
            let (outer_start, outer_continues) =
                (std::mem::replace(&mut flow.switched, start), flow.continues.clone());
            flow.has_default = false;
            tracer.statement(*body);
            let flow = &mut tracer.function.flow;
            let unmatched =
                std::mem::replace(&mut flow.switched, outer_start).filter(|_| !flow.has_default);
            let ends = joined(flow.breaks.take(), unmatched);
            (flow.breaks, flow.has_default, flow.jumps) = outer;
            flow.jumps += usize::from(flow.continues != outer_continues);
            tracer.arrive(ends);
        });
    }

    /// Each of several labels in a row has the next as its child.
    fn cases(&mut self, mut statement: Entity<'a>) {
        self.arrive(self.function.flow.switched.clone());
        while matches!(statement.get_kind(), EntityKind::CaseStmt | EntityKind::DefaultStmt) {
            self.function.flow.has_default |= statement.get_kind() == EntityKind::DefaultStmt;
            let Some(inner) = statement.get_children().pop() else { return };
            statement = inner;
        }
        self.statement(statement);
    }

    fn repeat(&mut self, statement: Entity<'a>, parts: &[Entity<'a>]) {
        let flow = &mut self.function.flow;
        let outer = (flow.breaks.take(), flow.continues.take());
        match (statement.get_kind(), parts) {
            // The body of a macro.
            (EntityKind::DoStmt, [body, condition]) if constant(*condition) == Some(0) => {
                let jumps = self.function.flow.jumps;
                self.statement(*body);
                let early =
                    joined(self.function.flow.continues.take(), self.function.flow.breaks.take());
                self.function.flow.jumps = jumps;
                self.arrive(early);
            }
            (EntityKind::DoStmt, [body, condition]) => {
                self.cycle(statement, &[], *body, &[*condition])
            }
            (EntityKind::ForStmt, [start, condition, step, body]) => {
                self.statement(*start);
                self.cycle(statement, &[*condition], *body, &[*step]);
            }
            (EntityKind::ForRangeStmt, [variable, .., range, body]) => {
                let elements = self.object(*range);
                match holding(variable.get_type()) {
                    Holding::Shared => self.bind(slot(*variable), elements),
                    Holding::One => self.assign(*variable, elements),
                    Holding::Nothing => {}
                }
                self.cycle(statement, &[], *body, &[]);
            }
            // libclang does not say which parts a `for` lacks.
            (_, [head @ .., body]) => {
                let declarations =
                    head.iter().take_while(|part| part.get_kind() == EntityKind::DeclStmt).count();
                self.statements(&head[..declarations]);
                self.cycle(statement, &head[declarations..], *body, &[]);
            }
            (_, []) => {}
        }
        (self.function.flow.breaks, self.function.flow.continues) = outer;
    }

    /// One round of a loop, from all states in which a round is known to start.
    fn cycle(
        &mut self,
        statement: Entity<'a>,
        head: &[Entity<'a>],
        body: Entity<'a>,
        tail: &[Entity<'a>],
    ) {
        self.behind_condition(true, |tracer| {
            let jumps = tracer.function.flow.jumps;
            tracer.arrive(tracer.function.flow.loop_starts.get(&statement).cloned().flatten());
            head.iter().for_each(|part| tracer.perhaps(|tracer| tracer.statement(*part)));
            tracer.function.state.iter_mut().for_each(Variables::guard);
            let ended = tracer.function.state.clone();
            tracer.statement(body);
            let continued = tracer.function.flow.continues.take();
            tracer.arrive(continued);
            tracer.statements(tail);
            let flow = &mut tracer.function.flow;
            flow.has_changed |= widen(
                flow.loop_starts.entry(statement).or_default(),
                tracer.function.state.clone(),
            );
            flow.jumps = jumps;
            let ends = joined(ended, flow.breaks.take());
            tracer.arrive(ends);
        });
    }

    fn try_statement(&mut self, parts: &[Entity<'a>]) {
        let Some((body, handlers)) = parts.split_first() else { return };
        let outer = self.function.flow.thrown.replace(self.function.state.clone());
        self.statement(*body);
        self.may_throw();
        let mut thrown = std::mem::replace(&mut self.function.flow.thrown, outer).flatten();
        if let Some(outer) = &mut self.function.flow.thrown {
            widen(outer, thrown.clone());
        }
        thrown.iter_mut().for_each(Variables::guard);
        for handler in handlers {
            let others = std::mem::replace(&mut self.function.state, thrown.clone());
            self.behind_condition(false, |tracer| tracer.statement(*handler));
            self.arrive(others);
        }
    }

    pub fn may_throw(&mut self) {
        if let Some(thrown) = &mut self.function.flow.thrown {
            widen(thrown, self.function.state.clone());
        }
    }

    fn leave_with(&mut self, result: Option<Entity<'a>>) {
        match (result, self.function.result.clone()) {
            (Some(result), Some((slot, Holding::Shared))) => {
                let target = self.object(result);
                self.bind(slot, target);
            }
            (Some(result), Some((slot, _))) => {
                let value = self.value(result);
                self.store(slot, value);
            }
            (Some(result), None) => self.statement(result),
            (None, _) => {}
        }
        self.leave();
    }

    pub fn leave(&mut self) {
        self.function.flow.exits += 1;
        self.function.state = None;
    }

    fn jump(&mut self, target: impl for<'f> Fn(&'f mut Flow<'a>) -> &'f mut State<'a>) {
        self.function.flow.jumps += 1;
        widen(target(&mut self.function.flow), self.function.state.take());
    }

    /// Another way leads here too.
    fn arrive(&mut self, other: State<'a>) {
        self.function.state = joined(self.function.state.take(), other);
    }

    /// It may run at any later time, so it knows nothing of the variables around it.
    pub fn lambda(&mut self, lambda: Entity<'a>) {
        for capture in lambda.get_children() {
            let Some(variable) =
                capture.get_reference().filter(|_| capture.get_kind() == EntityKind::VariableRef)
            else {
                continue;
            };
            self.function.escaped.insert(variable);
            // `[&alias = kernel]`
            if is_reference(variable.get_type())
                && variable.get_location() == capture.get_location()
            {
                self.declare(variable);
            }
        }
        lambda.visit_children(|inner, _| {
            let variable =
                inner.get_reference().filter(|_| inner.get_kind() == EntityKind::DeclRefExpr);
            let is_outer =
                |variable: &Entity<'a>| is_local(*variable) && !declares(lambda, *variable);
            self.function.escaped.extend(variable.filter(is_outer));
            EntityVisitResult::Recurse
        });
        let outer =
            (self.function.state.replace(Variables::default()), self.function.result.take());
        let thrown = self.function.flow.thrown.take();
        self.behind_condition(false, |tracer| tracer.body(lambda));
        self.function.flow.thrown = thrown;
        (self.function.state, self.function.result) = outer;
    }

    /// The value of `condition ? a : b`.
    pub fn choice(
        &mut self,
        choice: Entity<'a>,
        read: fn(&mut Self, Entity<'a>) -> Value,
    ) -> Value {
        let [condition, a, b] = operands(choice)[..] else { return Value::unknown() };
        let mut value = Value::default();
        let is_by_status = self.branch(condition, |tracer, arm| {
            value = std::mem::take(&mut value).or(read(tracer, [a, b][arm]))
        });
        if is_by_status { value.guarded() } else { value }
    }
}

/// Whether `variable` belongs to `lambda`, or to one within it.
fn declares<'a>(lambda: Entity<'a>, variable: Entity<'a>) -> bool {
    let closure = lambda.get_type().map(|ty| ty.get_canonical_type());
    let mut scopes = std::iter::successors(Some(variable), Entity::get_semantic_parent)
        .take_while(Entity::is_declaration);
    scopes.any(|scope| scope.get_type().map(|ty| ty.get_canonical_type()) == closure)
}

/// Returns whether `more` has added anything.
fn widen<'a>(known: &mut State<'a>, more: State<'a>) -> bool {
    let wider = joined(known.clone(), more);
    let has_changed = wider != *known;
    *known = wider;
    has_changed
}

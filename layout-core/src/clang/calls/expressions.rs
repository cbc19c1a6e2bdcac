//! What an expression may be, and what it assigns on the way.

use clang::{Entity, EntityKind, TypeKind};

use super::invocation::{Invocation, names_a_setter};
use super::syntax::{
    Holding, constant, holding, is_aggregate, is_cast, is_integer, is_kind, is_object,
    is_pointer_to_handles, is_reference, operands, operator, points_to, without_casts,
    without_parentheses,
};
use super::tracer::{Tracer, is_function, is_local};
use super::value::{Possibility, Slot, Value};
use crate::clang::strings::unescaped;
use crate::model::arguments::Obstacle;

impl<'a> Tracer<'a, '_> {
    /// For an expression that is only read.
    pub fn value(&mut self, expression: Entity<'a>) -> Value {
        if self.function.state.is_none() {
            self.note_calls_within(expression, Obstacle::NeverReached);
            return Value::default();
        }
        self.nested(expression, |tracer| tracer.evaluate(expression)).unwrap_or_else(Value::unknown)
    }

    /// As [`value`](Self::value), with any constant worked out.
    pub fn number_or_value(&mut self, expression: Entity<'a>) -> Value {
        let value = self.value(expression);
        let is_open = value.only() == Some(&Possibility::Unknown);
        match is_open.then(|| constant(expression)).flatten() {
            Some(number) => Possibility::Number(number).into(),
            None => value,
        }
    }

    /// For an expression to which a reference or a pointer is made.
    pub fn object(&mut self, expression: Entity<'a>) -> Value {
        let inner = without_parentheses(expression);
        if inner.get_kind() == EntityKind::ConditionalOperator {
            return self
                .nested(inner, |tracer| tracer.choice(inner, Self::object))
                .unwrap_or_else(Value::unknown);
        }
        let is_const =
            expression.get_type().is_some_and(|ty| ty.get_canonical_type().is_const_qualified());
        self.function.escaped.extend(local_in(inner).filter(|_| !is_const));
        self.value(expression)
    }

    fn evaluate(&mut self, expression: Entity<'a>) -> Value {
        match expression.get_kind() {
            EntityKind::IntegerLiteral | EntityKind::StringLiteral | EntityKind::UnaryExpr => {
                literal(expression)
            }
            EntityKind::NullPtrLiteralExpr | EntityKind::GNUNullExpr => Value::default(),
            EntityKind::DeclRefExpr => self.name(expression),
            EntityKind::MemberRefExpr => self.member(expression),
            EntityKind::ArraySubscriptExpr => self.subscript(expression),
            EntityKind::UnaryOperator => self.unary(expression),
            EntityKind::BinaryOperator | EntityKind::CompoundAssignOperator => {
                self.binary(expression)
            }
            EntityKind::ConditionalOperator => self.choice(expression, Self::value),
            EntityKind::CallExpr => self.call(expression),
            EntityKind::InitListExpr => self.list(expression),
            EntityKind::LambdaExpr => {
                self.lambda(expression);
                Value::unknown()
            }
            EntityKind::ThrowExpr => {
                if let Some(thrown) = expression.get_child(0) {
                    self.value(thrown);
                }
                self.may_throw();
                self.leave();
                Value::default()
            }
            EntityKind::StmtExpr => {
                expression.get_children().into_iter().for_each(|block| self.statement(block));
                Value::unknown()
            }
            kind => {
                if let Some(array) = self.allocation(expression) {
                    return array;
                }
                let is_wrapper = is_cast(kind)
                    || matches!(
                        kind,
                        EntityKind::ParenExpr | EntityKind::UnexposedExpr | EntityKind::NewExpr
                    );
                match operands(expression)[..] {
                    [inner] if is_wrapper => self.value(inner),
                    ref parts => self.unreadable(expression, parts),
                }
            }
        }
    }

    /// The array of handles that `new[]`, or a cast of `malloc`, makes. It holds no kernel at first.
    fn allocation(&mut self, expression: Entity<'a>) -> Option<Value> {
        if !is_pointer_to_handles(expression) {
            return None;
        }
        let parts = operands(expression);
        let initialiser = match (expression.get_kind(), &parts[..]) {
            (EntityKind::NewExpr, [length]) if is_integer(*length) => None,
            // A placement's argument holds no kernels, and its memory may have other names.
            (EntityKind::NewExpr, [length, list])
                if is_integer(*length) && holding(list.get_type()) != Holding::Nothing =>
            {
                // The zeros of `new T[n]()` are unexposed.
                (list.get_kind() != EntityKind::UnexposedExpr || !operands(*list).is_empty())
                    .then_some(*list)
            }
            (EntityKind::NewExpr, _) => return None,
            (_, [call]) if is_allocator(*call) => None,
            _ => return None,
        };
        let place = self.unit.location_of(expression)?;
        let id = format!("{}:{}", place.file, place.line);
        let array = Slot { id, name: String::new(), is_global: false, element: None };
        self.value(parts[0]);
        if let Some(initialiser) = initialiser {
            let elements = self.value(initialiser);
            self.store(array.clone(), elements);
        }
        Some(Possibility::Slot(array).into())
    }

    /// For an expression that has errors or is of an unknown kind, and so may change its operands.
    fn unreadable(&mut self, expression: Entity<'a>, parts: &[Entity<'a>]) -> Value {
        if parts.first().is_some_and(|callee| names_a_setter(*callee, self.converter.target())) {
            self.note_unreadable_call(expression);
        }
        // It may also skip some, as `a ?: b` does.
        self.behind_condition(true, |tracer| {
            for part in parts {
                let target = tracer.perhaps(|tracer| tracer.object(*part));
                if is_object(*part) {
                    tracer.store_in(&target, &Value::unknown());
                }
            }
        });
        Value::unknown()
    }

    fn name(&mut self, expression: Entity<'a>) -> Value {
        let Some(found) = expression.get_reference() else { return Value::unknown() };
        match found.get_kind() {
            EntityKind::EnumConstantDecl => return literal(expression),
            EntityKind::VarDecl | EntityKind::ParmDecl => return self.load(found),
            // A pointer to a member.
            EntityKind::FieldDecl => self.assign(found, Value::unknown()),
            // The function of a plain call is not evaluated, so its address is taken here.
            kind if is_function(kind) => self.may_be_called_indirectly(found),
            _ => {}
        }
        Value::unknown()
    }

    fn member(&mut self, expression: Entity<'a>) -> Value {
        let owner = operands(expression).pop();
        let owners_value = owner.map_or_else(Value::unknown, |owner| self.value(owner));
        match expression.get_reference() {
            // `second` of a map's entry.
            Some(member)
                if member.is_in_system_header()
                    && holding(member.get_type()) != Holding::Nothing =>
            {
                owners_value
            }
            Some(member)
                if matches!(member.get_kind(), EntityKind::FieldDecl | EntityKind::VarDecl) =>
            {
                self.load(member)
            }
            _ => Value::unknown(),
        }
    }

    fn subscript(&mut self, expression: Entity<'a>) -> Value {
        let [array, index] = operands(expression)[..] else { return Value::unknown() };
        let elements = self.value(array);
        let index = self.number_or_value(index);
        if holding(expression.get_type()) == Holding::Nothing {
            return Value::unknown();
        }
        // A pointer may start anywhere in its array.
        let is_array = is_kind(without_casts(array).get_type(), &[TypeKind::ConstantArray]);
        elements.element(&if is_array { index } else { Value::unknown() })
    }

    fn unary(&mut self, expression: Entity<'a>) -> Value {
        let Some(operand) = expression.get_child(0) else { return Value::unknown() };
        let is_address = points_to(expression, operand);
        if let Some(counter) = local_in(operand)
            .filter(|_| !is_address && holding(operand.get_type()) == Holding::Nothing)
        {
            let before = self.load(counter);
            let step = Value::from(Possibility::Number(1));
            let after = arithmetic(&before, operator(self.unit, expression), &step);
            self.assign(counter, after.clone());
            let start = |entity: Entity<'a>| entity.get_range().map(|range| range.get_start());
            return if start(expression) == start(operand) { before } else { after };
        }
        let value = if is_address || is_object(operand) {
            // From one element, a pointer reaches the others.
            self.object(operand).element(&Value::unknown())
        } else {
            self.value(operand)
        };
        let is_kept = value.is_status() || holding(expression.get_type()) != Holding::Nothing;
        if is_kept { value } else { Value::unknown() }
    }

    fn binary(&mut self, expression: Entity<'a>) -> Value {
        let [left, right] = operands(expression)[..] else { return Value::unknown() };
        let is_compound = expression.get_kind() == EntityKind::CompoundAssignOperator;
        if is_object(left) && !is_compound {
            let value = self.number_or_value(right);
            self.assign_to(left, value.clone());
            return value;
        }
        let counter = local_in(left).filter(|_| is_compound);
        let a = if is_compound && counter.is_none() { self.object(left) } else { self.value(left) };
        // libclang shows the results of `&&` and `||`, which may skip their right sides, as `bool` or `int`.
        let may_skip =
            !is_compound && is_kind(expression.get_type(), &[TypeKind::Bool, TypeKind::Int]);
        let mut b = Value::unknown();
        if may_skip && has_effects(right) {
            self.behind_condition(!a.is_status(), |tracer| {
                b = tracer.perhaps(|tracer| tracer.value(right))
            });
        } else {
            b = self.value(right);
        }
        let is_comma = is_assignment(left);
        let result = match (a.number(), b.number()) {
            _ if is_comma && holding(left.get_type()) != Holding::Nothing => b,
            _ if holding(expression.get_type()) == Holding::Shared => {
                a.or(b).element(&Value::unknown())
            }
            (Some(_), Some(_)) => arithmetic(&a, operator(self.unit, expression), &b),
            _ if a.clone().or(b).is_status() => Possibility::Status.into(),
            _ => Value::unknown(),
        };
        if let Some(counter) = counter {
            self.assign(counter, result.clone());
        }
        result
    }

    pub fn assign_to(&mut self, target: Entity<'a>, value: Value) {
        let is_shared = holding(target.get_type()) == Holding::Shared;
        match local_in(target) {
            Some(variable)
                if !is_shared
                    && self.is_followed(variable)
                    && !is_reference(variable.get_type()) =>
            {
                self.assign(variable, value);
            }
            _ if is_shared => {
                let aliases = self.value(target);
                aliases.slots().for_each(|alias| self.bind(alias.clone(), value.clone()));
            }
            _ => {
                let target = self.object(target);
                self.store_in(&target, &value);
            }
        }
    }

    /// A list in braces.
    fn list(&mut self, list: Entity<'a>) -> Value {
        let ty = list.get_type();
        let parts = operands(list);
        if is_aggregate(ty) && holding(ty) == Holding::Nothing {
            let fields = ty.and_then(|ty| ty.get_canonical_type().get_fields());
            self.initialise_fields(&fields.unwrap_or_default(), parts);
            return Value::unknown();
        }
        let values = parts.into_iter().map(|part| self.value(part));
        values.reduce(Value::or).unwrap_or_else(|| Possibility::Number(0).into())
    }

    /// Gives the members of a struct their first kernels.
    fn initialise_fields(&mut self, fields: &[Entity<'a>], parts: Vec<Entity<'a>>) {
        let mut in_order = fields.iter().copied();
        let mut is_in_order = true;
        for part in parts {
            let designator = part
                .get_children()
                .into_iter()
                .rfind(|child| child.get_kind() == EntityKind::MemberRef);
            let designated =
                designator.and_then(|name| name.get_reference()).zip(operands(part).pop());
            let next = in_order.next();
            // Without braces of its own, an array or a struct takes several parts.
            let lacks_braces = next.is_some_and(|field| is_aggregate(field.get_type()))
                && !is_aggregate(part.get_type());
            is_in_order &= designated.is_none() && !lacks_braces;
            match designated.or(next.filter(|_| is_in_order).zip(Some(part))) {
                Some((field, initialiser)) => self.initialise(field, initialiser),
                None => {
                    self.object(part);
                    if holding(without_casts(part).get_type()) != Holding::Nothing {
                        fields.iter().for_each(|field| self.assign(*field, Value::unknown()));
                    }
                }
            }
        }
    }
}

/// The function's own variable that `expression` is.
pub(super) fn local_in(expression: Entity) -> Option<Entity> {
    let mut expression = without_parentheses(expression);
    // `kernel()` is the handle within a `cl::Kernel`.
    if let Some([object]) = expression.get_arguments().as_deref()
        && holding(without_casts(*object).get_type()) == Holding::One
        && expression.get_name().as_deref() == Some("operator()")
    {
        expression = without_casts(*object);
    }
    let variable =
        expression.get_reference().filter(|_| expression.get_kind() == EntityKind::DeclRefExpr);
    variable.filter(|variable| is_local(*variable))
}

/// A constant number or string.
pub(super) fn literal(expression: Entity) -> Value {
    let mut inner = without_casts(expression);
    // The constructor of a `std::string`.
    while let Some(first) = inner.get_arguments().and_then(|arguments| arguments.first().copied())
        && inner.get_reference().is_some_and(|callee| callee.get_kind() == EntityKind::Constructor)
    {
        inner = without_casts(first);
    }
    let found = match inner.get_kind() {
        EntityKind::StringLiteral => {
            inner.get_name().map(|text| Possibility::Text(unescaped(&text)))
        }
        _ => constant(expression).map(Possibility::Number),
    };
    found.unwrap_or(Possibility::Unknown).into()
}

fn arithmetic(a: &Value, operator: Option<String>, b: &Value) -> Value {
    let result = a.number().zip(b.number()).zip(operator).and_then(|((a, b), operator)| {
        if operator.starts_with('+') { a.checked_add(b) } else { a.checked_sub(b) }
    });
    result.map_or(Possibility::Unknown, Possibility::Number).into()
}

fn is_allocator(call: Entity) -> bool {
    call.get_kind() == EntityKind::CallExpr
        && Invocation::of(call)
            .is_some_and(|call| matches!(call.name.as_str(), "malloc" | "calloc"))
}

fn is_assignment(expression: Entity) -> bool {
    let expression = without_parentheses(expression);
    expression.get_kind() == EntityKind::BinaryOperator
        && expression.get_child(0).is_some_and(is_object)
}

/// False for a plain number or variable.
fn has_effects(expression: Entity) -> bool {
    !matches!(
        without_casts(expression).get_kind(),
        EntityKind::IntegerLiteral | EntityKind::DeclRefExpr
    )
}

//! What a call does: it sets an argument, makes a kernel, or passes handles on.

use clang::{Entity, EntityKind, PrintingPolicyFlag, TypeKind};

use super::Call;
use super::sent::Sent;
use super::syntax::{
    Holding, holding, is_kind, is_reference, operands, without_casts, without_parentheses,
};
use super::tracer::{Tracer, slot};
use super::value::{Possibility, Value};
use crate::clang::declarations::qualified_name;

/// Loaders have a pointer with a prefix in its place, such as `__clewSetKernelArg`.
pub(super) fn is_named_as_setter(name: &str) -> bool {
    name.ends_with("SetKernelArg") || name == "setArg"
}

/// For the callee of a call that clang could not resolve.
pub(super) fn names_a_setter(callee: Entity) -> bool {
    let callee = without_casts(callee);
    let overloads =
        callee.get_child(0).filter(|inner| inner.get_kind() == EntityKind::OverloadedDeclRef);
    overloads.unwrap_or(callee).get_name().is_some_and(|name| is_named_as_setter(&name))
}

/// The parts of a call.
struct Invocation<'a> {
    whole: Entity<'a>,
    /// A function, or the variable that points to one.
    callee: Entity<'a>,
    name: String,
    /// What a method is called on, unless that is `this`.
    object: Option<Entity<'a>>,
    arguments: Vec<Entity<'a>>,
}

impl<'a> Invocation<'a> {
    fn of(whole: Entity<'a>) -> Option<Self> {
        let callee = whole
            .get_reference()
            .filter(|callee| callee.get_kind() != EntityKind::OverloadedDeclRef)?;
        let name = callee.get_name()?;
        let mut arguments = whole.get_arguments()?;
        let is_method =
            matches!(callee.get_kind(), EntityKind::Method | EntityKind::ConversionFunction);
        let member = whole.get_child(0).filter(|first| {
            first.get_kind() == EntityKind::MemberRefExpr && first.get_reference() == Some(callee)
        });
        let object = match member {
            Some(member) if is_method => operands(member).pop(),
            // An operator has its object as its first argument.
            None if is_method && !callee.is_static_method() && !arguments.is_empty() => {
                Some(arguments.remove(0))
            }
            _ => None,
        };
        Some(Self { whole, callee, name, object, arguments })
    }

    fn class(&self) -> String {
        self.callee.get_semantic_parent().map(qualified_name).unwrap_or_default()
    }

    /// The position of the kernel, if the arguments end in an index, a size and a pointer.
    fn kernel_of_setter(&self) -> Option<usize> {
        let [before @ .., index, size, pointer] = &self.arguments[..] else { return None };
        let is_integer = |argument: &Entity| {
            argument.get_type().is_some_and(|ty| ty.get_canonical_type().is_integer())
        };
        let has_shape = is_integer(index)
            && is_integer(size)
            && is_kind(pointer.get_type(), &[TypeKind::Pointer]);
        before.iter().position(|argument| has_shape && holding(argument.get_type()) == Holding::One)
    }
}

impl<'a> Tracer<'a, '_> {
    pub fn call(&mut self, call: Entity<'a>) -> Value {
        let Some(call) = Invocation::of(call) else { return self.unresolved_call(call) };
        let is_binding = call.object.is_some() && call.class().starts_with("cl::");
        match (call.name.as_str(), &call.arguments[..]) {
            ("setArg", [index, value @ ..]) if call.class() == "cl::Kernel" => {
                let handle = call.object.map_or_else(Value::unknown, |kernel| self.value(kernel));
                self.set_argument(&call, handle, *index, value, None)
            }
            ("operator()", [_, values @ ..]) if is_binding => self.call_functor(&call, values),
            (name, [before @ .., index, size, pointer]) if call.kernel_of_setter().is_some() => {
                let mut values =
                    Vec::from_iter(before.iter().map(|argument| self.value(*argument)));
                let handle = values.swap_remove(call.kernel_of_setter().unwrap_or_default());
                let wrapper = (!name.ends_with("SetKernelArg")).then(|| name.to_owned());
                self.set_argument(&call, handle, *index, &[*size, *pointer], wrapper)
            }
            (name, _) => {
                if name.ends_with("SetKernelArg") {
                    self.note_unreadable_call(call.whole);
                }
                let result = self.other_call(&call);
                if self.never_returns(call.callee) {
                    self.leave();
                }
                result
            }
        }
    }

    /// In a template, through a computed pointer, or with errors.
    fn unresolved_call(&mut self, call: Entity<'a>) -> Value {
        let parts = operands(call);
        if parts.first().is_some_and(|callee| names_a_setter(*callee)) {
            self.note_unreadable_call(call);
        }
        // clang leaves out the copy of a temporary.
        if let ([only], Some(arguments)) = (&parts[..], call.get_arguments())
            && arguments.len() == 1
        {
            return self.value(*only);
        }
        parts.into_iter().for_each(|part| self.hand_to_unknown_code(part));
        Value::unknown()
    }

    /// `value` is a size and a pointer, or the one value of opencl.hpp's template.
    fn set_argument(
        &mut self,
        call: &Invocation<'a>,
        handle: Value,
        index: Entity<'a>,
        value: &[Entity<'a>],
        wrapper: Option<String>,
    ) -> Value {
        let index = self.number_or_value(index).number();
        let sent = match *value {
            [size, pointer] => {
                let size = self.number_or_value(size).number();
                self.read_only(pointer);
                Sent::through_pointer(self.converter, size, pointer)
            }
            [value] => {
                self.value(value);
                Sent::of_value(self.converter, value)
            }
            _ => None,
        };
        self.record(call.whole, handle, index, sent, wrapper);
        Possibility::Status.into()
    }

    fn call_functor(&mut self, call: &Invocation<'a>, mut values: &[Entity<'a>]) -> Value {
        let handle = call.object.map_or_else(Value::unknown, |functor| self.value(functor));
        // One overload ends in a reference to the status.
        let parameters = call.callee.get_arguments().unwrap_or_default();
        if parameters.last().is_some_and(|last| {
            is_reference(last.get_type()) && last.get_name().as_deref() == Some("result")
        }) {
            values = values.split_last().map_or(values, |(_, others)| others);
        }
        for (index, value) in (0..).zip(values) {
            self.value(*value);
            let sent = Sent::of_value(self.converter, *value);
            self.record(call.whole, handle.clone(), Some(index), sent, None);
        }
        Value::unknown()
    }

    pub fn record(
        &mut self,
        call: Entity<'a>,
        handle: Value,
        index: Option<i64>,
        sent: Option<Sent>,
        wrapper: Option<String>,
    ) {
        let Some(location) = self.unit.location_of(call) else { return };
        let sent = sent.filter(|_| !self.function.has_errors || !self.unit.has_error_within(call));
        self.calls.push(Call {
            location,
            caller: self.function.name.clone(),
            wrapper,
            handle,
            index,
            sent,
        });
    }

    /// Follows a pointer through which nothing is written.
    fn read_only(&mut self, pointer: Entity<'a>) {
        let inner = without_casts(pointer);
        let is_address = |object: &Entity| super::syntax::points_to(inner, *object);
        let object = inner
            .get_child(0)
            .filter(|_| inner.get_kind() == EntityKind::UnaryOperator)
            .filter(is_address);
        self.value(object.unwrap_or(pointer));
    }

    fn other_call(&mut self, call: &Invocation<'a>) -> Value {
        let object_holds = holding(call.object.and_then(|object| object.get_type()));
        if let (Some(target), "operator=", [source]) =
            (call.object, call.name.as_str(), &call.arguments[..])
            && object_holds != Holding::Nothing
        {
            let value = self.value(*source);
            self.assign_to(target, value.clone());
            return value;
        }
        let object = call.object.map(|object| self.value(object));
        let is_library = call.callee.is_in_system_header() || call.class().starts_with("cl::");
        let definition = call
            .callee
            .get_definition()
            .filter(|found| !is_library && found.get_arguments().is_some());
        let parameters = definition.unwrap_or(call.callee).get_arguments().unwrap_or_default();

        let mut names = Vec::new();
        let mut handles = Vec::new();
        let mut outputs = Vec::new();
        for (position, &argument) in call.arguments.iter().enumerate() {
            let parameter = parameters.get(position).copied();
            let ty = parameter.map_or(argument.get_type(), |parameter| parameter.get_type());
            if is_writable(ty)
                && holding(ty) != Holding::Nothing
                && !(is_library && only_forwards(&call.name))
            {
                outputs.push((argument, parameter));
                continue;
            }
            let may_write = is_writable(ty) && !(is_library && only_forwards(&call.name));
            let value = if may_write { self.object(argument) } else { self.value(argument) };
            if holding(argument.get_type()) != Holding::Nothing {
                parameter
                    .filter(|_| !is_library)
                    .into_iter()
                    .for_each(|parameter| self.store(slot(parameter), value.clone()));
                handles.push(value);
            } else if value.has_name()
                || (value.number().is_some() && object_holds == Holding::Shared)
            {
                names.push(value);
            }
        }
        let key = names.first().cloned();
        names.retain(Value::has_name);
        names.dedup();
        // Of several strings, nothing says which is the kernel's name.
        let created = names.pop().filter(|_| names.is_empty()).map(Value::into_kernels);
        let has_one_output = outputs.len() == 1;
        for (argument, parameter) in outputs {
            match (
                created.clone().filter(|_| has_one_output && fills_an_empty_handle(argument)),
                parameter,
                definition,
            ) {
                (Some(kernel), ..) if is_named_as_maker(&call.name) => {
                    self.assign_to(pointee_of(argument), kernel)
                }
                (_, Some(parameter), Some(_)) => {
                    let target = self.object(argument);
                    self.bind(slot(parameter), target);
                }
                (_, parameter, _) => {
                    let target = self.object(argument);
                    parameter
                        .into_iter()
                        .for_each(|parameter| self.store(slot(parameter), target.clone()));
                    self.store_in(&target, &Value::unknown());
                }
            }
        }
        let given = handles.into_iter().reduce(Value::or);
        if let Some(object) = object.filter(|_| {
            object_holds != Holding::Nothing && (is_library || object_holds == Holding::Shared)
        }) {
            return self.method_of_holder(call, object, key, given.or(created));
        }
        match holding(call.whole.get_type()) {
            Holding::Nothing if is_string(call) => self.text_of(call),
            Holding::Nothing if is_opencl_function(&call.name) => Possibility::Status.into(),
            Holding::Nothing => Value::unknown(),
            _ if is_library || call.callee.get_kind() == EntityKind::Constructor => {
                // A constructor without arguments makes a null handle.
                let otherwise =
                    if call.arguments.is_empty() { Value::default() } else { Value::unknown() };
                given.or(created).unwrap_or(otherwise)
            }
            _ if call.whole.is_dynamic_call() => created.unwrap_or_else(Value::unknown),
            _ => created.unwrap_or_else(|| Possibility::Slot(slot(call.callee)).into()),
        }
    }

    /// A method of `cl::Kernel`, a container or a smart pointer. It may keep what it is `given`.
    fn method_of_holder(
        &mut self,
        call: &Invocation<'a>,
        object: Value,
        key: Option<Value>,
        given: Option<Value>,
    ) -> Value {
        if matches!(call.name.as_str(), "operator[]" | "at") {
            // The elements of a vector move when one is erased.
            let key = key.filter(|_| !call.class().contains("vector"));
            return object.element(&key.unwrap_or_else(Value::unknown));
        }
        let is_insertion = call.name.contains("emplace");
        let is_lookup = matches!(call.name.as_str(), "find" | "count" | "contains" | "erase");
        if let Some(kept) = given.or(is_insertion.then(Value::unknown)).filter(|_| !is_lookup) {
            self.store_in(&object, &kept);
        }
        if holding(call.whole.get_type()) == Holding::Nothing { Value::unknown() } else { object }
    }

    /// The string that a `std::string` is made from, where it cannot have changed since.
    fn text_of(&mut self, call: &Invocation<'a>) -> Value {
        let Some(source) = call.object.or(call.arguments.first().copied()) else {
            return Value::unknown();
        };
        let source = without_casts(source);
        let variable =
            source.get_reference().filter(|_| source.get_kind() == EntityKind::DeclRefExpr);
        match variable.and_then(|variable| variable.get_type()) {
            Some(ty) if is_kind(Some(ty), &[TypeKind::Record]) && !ty.is_const_qualified() => {
                Value::unknown()
            }
            Some(_) => self.value(source),
            None => super::expressions::literal(source),
        }
    }

    pub fn hand_to_unknown_code(&mut self, argument: Entity<'a>) {
        let target = self.object(argument);
        let is_object = super::syntax::is_object(argument);
        if is_object || holding(argument.get_type()) == Holding::Shared {
            self.store_in(&target, &Value::unknown());
        }
    }

    /// libclang shows the attribute only in print.
    fn never_returns(&mut self, function: Entity<'a>) -> bool {
        *self.never_returns.entry(function).or_insert_with(|| {
            let ty = function.get_type().map(|ty| ty.get_display_name()).unwrap_or_default();
            let printed = function.has_attributes().then(|| {
                function
                    .get_pretty_printer()
                    .set_flag(PrintingPolicyFlag::UseTerseOutput, true)
                    .print()
            });
            let text = ty + &printed.unwrap_or_default();
            ["((noreturn))", "[[noreturn]]", "_Noreturn"].iter().any(|mark| text.contains(mark))
        })
    }
}

/// Whether a parameter of this type lets its function change the caller's object.
fn is_writable(ty: Option<clang::Type>) -> bool {
    let target = ty.and_then(|ty| ty.get_canonical_type().get_pointee_type());
    let is_array = is_kind(ty, &[TypeKind::ConstantArray, TypeKind::IncompleteArray]);
    is_array
        || (holding(ty) != Holding::One
            && target.is_some_and(|target| !target.is_const_qualified()))
}

/// Whether a library's function takes references only to pass their values on.
fn only_forwards(name: &str) -> bool {
    name != "swap" && name != "exchange" && !name.to_lowercase().contains("createkernels")
}

/// `create(program, "blur", &kernel)` names the kernel that it makes, but `run(&kernel, "pass")` does not.
fn is_named_as_maker(function: &str) -> bool {
    let function = function.to_lowercase();
    ["create", "load", "build", "compile", "make", "init", "get"]
        .iter()
        .any(|word| function.contains(word))
}

/// Whether `argument` is one handle or its address, and no array of them.
fn fills_an_empty_handle(argument: Entity) -> bool {
    holding(pointee_of(argument).get_type()) == Holding::One
}

/// `k` for `&k`, and for a `k` that is passed by reference.
fn pointee_of(argument: Entity) -> Entity {
    let inner = without_parentheses(argument);
    inner.get_child(0).filter(|_| inner.get_kind() == EntityKind::UnaryOperator).unwrap_or(inner)
}

fn is_string(call: &Invocation) -> bool {
    call.class().ends_with("basic_string")
        && matches!(call.name.as_str(), "basic_string" | "c_str" | "data")
}

fn is_opencl_function(name: &str) -> bool {
    name.strip_prefix("cl").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

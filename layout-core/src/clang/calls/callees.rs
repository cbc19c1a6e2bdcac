//! What a call does: it sets an argument, makes a kernel, or passes handles on.

use clang::{Entity, EntityKind, PrintingPolicyFlag, Type, TypeKind};

use super::expressions::literal;
use super::invocation::{Invocation, SVM_SETTER, names_a_setter};
use super::syntax::{
    Holding, holding, is_integer, is_kind, is_object, is_pointer_to_handles, operands,
    without_casts, without_parentheses,
};
use super::tracer::{Tracer, slot};
use super::value::{Possibility, Value};
use crate::model::arguments::Obstacle;
use crate::model::types::Target;

/// What the arguments of a call that sets none bring to it.
#[derive(Default)]
struct Passed<'a> {
    /// One for each argument.
    values: Vec<Value>,
    /// The handles that it reads.
    handles: Option<Value>,
    /// The handles that it may change, each with its parameter.
    outputs: Vec<(Entity<'a>, Option<Entity<'a>>)>,
    /// The strings that could name a kernel.
    names: Vec<Value>,
    /// The first number or name, which may pick an element of a container.
    key: Option<Value>,
}

impl Passed<'_> {
    /// The kernel that the call names. Of several strings, nothing says which is its name.
    fn named_kernel(&self) -> Option<Value> {
        let (first, others) = self.names.split_first()?;
        others.iter().all(|other| other == first).then(|| first.clone().into_kernels())
    }
}

impl<'a> Tracer<'a, '_> {
    pub fn call(&mut self, call: Entity<'a>) -> Value {
        self.may_throw();
        let Some(call) = Invocation::of(call) else { return self.unresolved_call(call) };
        match (call.name.as_str(), &call.arguments[..]) {
            _ if self.converter.target() == Target::Cuda => {
                self.launch(&call).unwrap_or_else(|| self.call_that_may_leave(&call))
            }
            ("setArg", [index, value @ ..]) if call.class() == "cl::Kernel" => {
                let handle = call.object.map_or_else(Value::unknown, |kernel| self.value(kernel));
                self.set_argument(&call, handle, *index, value)
            }
            (name, [kernel, index, pointer]) if name.ends_with(SVM_SETTER) => {
                let handle = self.value(*kernel);
                self.set_argument(&call, handle, *index, &[*pointer])
            }
            _ if call.is_functor() => self.call_functor(&call),
            (name, [before @ .., index, size, pointer])
                if name.ends_with("SetKernelArg") && call.kernel_of_setter().is_some() =>
            {
                let mut values =
                    Vec::from_iter(before.iter().map(|argument| self.value(*argument)));
                let handle = values.swap_remove(call.kernel_of_setter().unwrap_or_default());
                self.set_argument(&call, handle, *index, &[*size, *pointer])
            }
            (name, _) => {
                if name.ends_with("SetKernelArg") && !call.arguments.is_empty() {
                    let obstacle = if self.function.has_errors {
                        Obstacle::Unreadable
                    } else {
                        Obstacle::OtherForm
                    };
                    self.note_call(call.whole, obstacle, None);
                }
                self.call_that_may_leave(&call)
            }
        }
    }

    fn call_that_may_leave(&mut self, call: &Invocation<'a>) -> Value {
        let result = self.other_call(call);
        self.may_throw();
        if self.never_returns(call.callee) {
            self.leave();
        }
        result
    }

    /// In a template, through a computed pointer, or with errors.
    fn unresolved_call(&mut self, call: Entity<'a>) -> Value {
        let parts = operands(call);
        if parts.first().is_some_and(|callee| names_a_setter(*callee, self.converter.target())) {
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

    /// Follows a call that sets no argument itself.
    fn other_call(&mut self, call: &Invocation<'a>) -> Value {
        let object_holds = call.object_holds();
        if let (Some(target), "operator=", [source]) =
            (call.object, call.name.as_str(), &call.arguments[..])
            && object_holds != Holding::Nothing
        {
            let value = self.value(*source);
            self.assign_to(target, value.clone());
            return value;
        }
        let object = call.object.map(|object| self.value(object));
        let passed = self.pass_arguments(call);
        self.fill_outputs(call, &passed);
        self.record_if_wrapper(call, &passed.values);
        if passed.handles.is_some() && call.is_library() {
            for constructor in call.constructors() {
                self.may_be_called_indirectly(constructor);
            }
        }
        let is_holder =
            object_holds == Holding::Shared || (object_holds == Holding::One && call.is_library());
        match object {
            Some(object) if is_holder => self.method_of_holder(call, object, passed),
            _ => self.result_of(call, passed),
        }
    }

    /// Follows all arguments but the outputs, and gives their handles to the callee's parameters.
    fn pass_arguments(&mut self, call: &Invocation<'a>) -> Passed<'a> {
        let is_library = call.is_library();
        let parameters =
            call.definition().unwrap_or(call.callee).get_arguments().unwrap_or_default();
        let mut passed = Passed::default();
        for (position, &argument) in call.arguments.iter().enumerate() {
            let parameter = parameters.get(position).copied();
            let ty = parameter.unwrap_or(argument).get_type();
            // A library's algorithm writes through the iterators that it gets by value.
            let is_iterator =
                is_library && holding(ty) == Holding::Shared && is_kind(ty, &[TypeKind::Record]);
            let may_write =
                (is_writable(ty) || is_iterator) && !(is_library && only_forwards(call));
            let is_typed = holding(ty) != Holding::Nothing;
            if may_write
                && (is_typed || holding(without_casts(argument).get_type()) == Holding::Shared)
            {
                // What is written through a `void*` cannot be followed.
                passed.outputs.push((argument, parameter.filter(|_| is_typed)));
                passed.values.push(Value::unknown());
                continue;
            }
            let value = if may_write { self.object(argument) } else { self.value(argument) };
            passed.values.push(value.clone());
            if holding(argument.get_type()) != Holding::Nothing {
                if !is_library && let Some(parameter) = parameter {
                    self.store(slot(parameter), value.clone());
                }
                // A container of pointers lets any code write through them.
                if call.object_holds() == Holding::Shared && is_pointer_to_handles(argument) {
                    self.store_in(&value, &Value::unknown());
                }
                passed.handles = Some(passed.handles.unwrap_or_default().or(value));
            } else if value.has_name() {
                passed.key.get_or_insert_with(|| value.clone());
                passed.names.push(value);
            } else if value.number().is_some() {
                passed.key.get_or_insert(value);
            } else if !passed.names.is_empty()
                && value.is_unknown()
                && may_be_a_name(argument, parameter)
            {
                // In `load("filters", name)`, the known string is not the kernel's name.
                passed.names.push(value);
            }
        }
        passed
    }

    fn fill_outputs(&mut self, call: &Invocation<'a>, passed: &Passed<'a>) {
        if let [(output, _)] = passed.outputs[..]
            && is_named_as_maker(&call.name)
            && holding(pointee_of(output).get_type()) == Holding::One
            && let Some(kernel) = passed.named_kernel()
        {
            return self.assign_to(pointee_of(output), kernel);
        }
        for &(output, parameter) in &passed.outputs {
            let target = self.object(output);
            match parameter {
                Some(parameter) if call.definition().is_some() => {
                    self.bind(slot(parameter), target)
                }
                _ => {
                    self.store_in(&target, &Value::unknown());
                    if let Some(parameter) = parameter {
                        self.store(slot(parameter), target);
                    }
                }
            }
        }
    }

    fn result_of(&mut self, call: &Invocation<'a>, passed: Passed<'a>) -> Value {
        let named = passed.named_kernel();
        match holding(call.whole.get_type()) {
            Holding::Nothing if is_string(call) => self.text_of(call),
            Holding::Nothing
                if matches!(call.name.as_str(), "clCreateBuffer" | "clCreateSubBuffer") =>
            {
                Possibility::Buffer.into()
            }
            Holding::Nothing if is_opencl_function(&call.name) => Possibility::Status.into(),
            Holding::Nothing => Value::unknown(),
            _ if call.is_library() || call.callee.get_kind() == EntityKind::Constructor => {
                // A constructor without arguments makes a null handle.
                let otherwise =
                    if call.arguments.is_empty() { Value::default() } else { Value::unknown() };
                passed.handles.or(named).unwrap_or(otherwise)
            }
            _ if call.whole.is_dynamic_call() => named.unwrap_or_else(Value::unknown),
            _ => named.unwrap_or_else(|| Possibility::Slot(slot(call.callee)).into()),
        }
    }

    /// A method of `cl::Kernel`, a container or a smart pointer. It may keep what it is passed.
    fn method_of_holder(&mut self, call: &Invocation<'a>, object: Value, passed: Passed) -> Value {
        if matches!(call.name.as_str(), "operator[]" | "at") {
            // The elements of a vector move when one is erased.
            let key = passed.key.filter(|_| !call.class().contains("vector"));
            return object.element(&key.unwrap_or_else(Value::unknown));
        }
        let is_insertion = call.name.contains("emplace");
        let is_lookup = matches!(call.name.as_str(), "find" | "count" | "contains" | "erase");
        let named = passed.named_kernel();
        let kept = passed.handles.or(named).or(is_insertion.then(Value::unknown));
        if !is_lookup && let Some(kept) = kept {
            self.store_in(&object, &kept);
        }
        if holding(call.whole.get_type()) == Holding::Nothing { Value::unknown() } else { object }
    }

    /// The string that a `std::string` is made from.
    fn text_of(&mut self, call: &Invocation<'a>) -> Value {
        let Some(source) = call.object.or(call.arguments.first().copied()) else {
            return Value::unknown();
        };
        // A position or a length takes a part of it.
        if call.arguments.iter().any(|argument| is_integer(*argument)) {
            return Value::unknown();
        }
        let source = without_casts(source);
        if source.get_kind() == EntityKind::DeclRefExpr {
            self.value(source)
        } else {
            literal(source)
        }
    }

    pub fn hand_to_unknown_code(&mut self, argument: Entity<'a>) {
        let target = self.object(argument);
        if is_object(argument) || holding(argument.get_type()) == Holding::Shared {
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
fn is_writable(ty: Option<Type>) -> bool {
    let target = ty.and_then(|ty| ty.get_canonical_type().get_pointee_type());
    let is_array = is_kind(ty, &[TypeKind::ConstantArray, TypeKind::IncompleteArray]);
    is_array
        || (holding(ty) != Holding::One
            && target.is_some_and(|target| !target.is_const_qualified()))
}

/// Whether a library's function takes references only to pass their values on.
fn only_forwards(call: &Invocation) -> bool {
    match call.name.as_str() {
        "swap" | "createKernels" | "operator>>" => false,
        "move" | "forward" | "get" | "begin" | "end" | "data" | "size" => true,
        // These leave no other kernel behind.
        "free" | "memset" | "bzero" => true,
        name => {
            name.starts_with("make_")
                || name.contains("emplace")
                || name.starts_with("operator")
                || call.callee.get_kind() == EntityKind::Constructor
                || call.object_holds() != Holding::Nothing
        }
    }
}

/// Whether `argument` is a string, and not one of build options.
fn may_be_a_name(argument: Entity, parameter: Option<Entity>) -> bool {
    let Some(ty) = argument.get_type().map(|ty| ty.get_canonical_type()) else { return false };
    let is_text = is_kind(ty.get_pointee_type(), &[TypeKind::CharS, TypeKind::CharU])
        || ty.get_display_name().contains("basic_string");
    let name = parameter.and_then(|parameter| parameter.get_name()).unwrap_or_default();
    is_text && !["opt", "flag"].iter().any(|word| name.to_lowercase().contains(word))
}

/// `create(program, "blur", &kernel)` names the kernel that it makes, but `run(&kernel, "pass")` does not.
fn is_named_as_maker(function: &str) -> bool {
    let function = function.to_lowercase();
    ["create", "load", "build", "compile", "make", "init", "get"]
        .iter()
        .any(|word| function.contains(word))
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

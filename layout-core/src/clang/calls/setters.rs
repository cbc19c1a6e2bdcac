//! Recording the calls that set arguments.

use clang::{Entity, EntityKind};

use super::Call;
use super::invocation::{Invocation, SVM_SETTER};
use super::syntax::{constant, points_to, without_casts};
use super::tracer::Tracer;
use super::value::{Possibility, Value};
use crate::model::arguments::Given;
use crate::model::arguments::Obstacle;
use crate::model::call::{Sent, Source};

impl<'a> Tracer<'a, '_> {
    /// `value` is a size and a pointer, the one value of opencl.hpp's template, or shared virtual memory.
    pub fn set_argument(
        &mut self,
        call: &Invocation<'a>,
        handle: Value,
        index: Entity<'a>,
        value: &[Entity<'a>],
    ) -> Value {
        let index = self.number_or_value(index).number();
        let sent = match *value {
            [size_expression, pointer] => {
                let size = self.number_or_value(size_expression).number();
                let object = self.read_only(pointer);
                let mut sent =
                    Sent::through_pointer(self.converter, size, size_expression, pointer);
                if object.only() == Some(&Possibility::Buffer)
                    && let Some(Sent {
                        source: Source::Handle(given @ Given::BufferOrImage), ..
                    }) = &mut sent
                {
                    *given = Given::Buffer;
                }
                sent
            }
            [value] => {
                self.value(value);
                // From OpenCL 2.0 on, an overload takes any pointer, even a `cl_mem`, for shared virtual memory.
                let parameter = call.callee.get_arguments().unwrap_or_default().pop();
                let name = parameter.and_then(|parameter| parameter.get_name());
                if call.name.ends_with(SVM_SETTER) || name.as_deref() == Some("argPtr") {
                    Some(Sent::shared_memory(self.converter, value))
                } else {
                    Sent::of_value(self.converter, value)
                }
            }
            _ => None,
        };
        self.record(call.whole, handle, index, sent, None);
        Possibility::Status.into()
    }

    pub fn call_functor(&mut self, call: &Invocation<'a>) -> Value {
        let handle = call.object.map_or_else(Value::unknown, |functor| self.value(functor));
        for (index, value) in (0..).zip(call.functor_values()) {
            self.value(*value);
            let sent = Sent::of_value(self.converter, *value);
            self.record(call.whole, handle.clone(), Some(index), sent, None);
        }
        Value::unknown()
    }

    /// Records a call that has the form of `clSetKernelArg`, in case the user names its function.
    /// `values` are those of its arguments.
    pub fn record_if_wrapper(&mut self, call: &Invocation<'a>, values: &[Value]) {
        let Some(kernel) = call.kernel_of_setter() else { return };
        let number = |position: usize| {
            values[position].number().or_else(|| constant(call.arguments[position]))
        };
        let [index, size, pointer] = [3, 2, 1].map(|from_end| values.len() - from_end);
        let sent = Sent::through_pointer(
            self.converter,
            number(size),
            call.arguments[size],
            call.arguments[pointer],
        );
        let wrapper = Some(call.name.clone());
        self.record(call.whole, values[kernel].clone(), number(index), sent, wrapper);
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
        let sent = sent.filter(|_| !self.may_be_misread(call)).ok_or(Obstacle::Unreadable);
        self.calls.push(Call {
            location,
            caller: self.function.name.clone(),
            wrapper,
            handle,
            index,
            sent,
        });
    }

    /// Follows a pointer through which nothing is written. Returns the value of `x` for `&x`.
    fn read_only(&mut self, pointer: Entity<'a>) -> Value {
        let inner = without_casts(pointer);
        let is_address = |object: &Entity| points_to(inner, *object);
        let object = inner
            .get_child(0)
            .filter(|_| inner.get_kind() == EntityKind::UnaryOperator)
            .filter(is_address);
        let value = self.value(object.unwrap_or(pointer));
        if object.is_some() { value } else { Value::unknown() }
    }
}

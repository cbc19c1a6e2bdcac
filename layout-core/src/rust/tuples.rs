//! Tuples, as structs with names such as `Tuple_float_uint` and the fields `_0`, `_1` and so on.

use std::mem::offset_of;

use super::ClStruct;
use super::blueprint::Blueprint;
use super::plans::{FieldPlan, Name, NameArgument, RecordPlan};

/// Implements each tuple that begins with the first list, and goes on into the second.
macro_rules! tuples {
    ([$($T:ident $index:tt)*]) => {};
    ([$($T:ident $index:tt)*] $Next:ident $next:tt $($rest:tt)*) => {
        tuples!(@one $($T $index)* $Next $next);
        tuples!([$($T $index)* $Next $next] $($rest)*);
    };
    (@one $($T:ident $index:tt)+) => {
        // SAFETY: the offsets are rustc's, and a tuple has no other field.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($T: ClStruct),+> ClStruct for ($($T,)+) {
            const BLUEPRINT: &'static Blueprint = &Blueprint::tuple::<Self>(RecordPlan::new(
                Name("Tuple", const { &[$(NameArgument::Type($T::BLUEPRINT)),+] }),
                const { &[$(FieldPlan::new(concat!("_", $index), offset_of!(Self, $index), $T::BLUEPRINT)),+] },
            ));
        }
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);

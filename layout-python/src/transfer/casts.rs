//! Casts between integers, and to `float32` and `float64`, which run in the converting threads. numpy does all
//! others, in `_casts.py`.

use std::fmt::Debug;

use cl_layout::internal::host::{Cast, Line};
use num_traits::AsPrimitive;
use numpy::PyArrayDescrMethods;

use super::dtypes::Dtype;

pub struct NumberCast {
    /// It has the requirements of [`Cast::run`].
    run: unsafe fn(&Self, Line) -> Result<(), String>,
    /// Whether the source's numbers, and the target's, have the other byte order.
    are_swapped: [bool; 2],
    may_refuse: bool,
    host_size: usize,
    target: String,
    field: String,
}

trait Number: AsPrimitive<i128> + AsPrimitive<f32> + AsPrimitive<f64> + Debug {
    const IS_FLOAT: bool;

    fn swapped(self) -> Self;
}

/// Evaluates `$body` with `$name` as the type of `$dtype`, or returns `None`.
macro_rules! with_number {
    ($dtype:expr, $name:ident => $body:expr) => {
        with_number!($dtype, $name => $body; b'i' i8, b'i' i16, b'i' i32, b'i' i64,
            b'u' u8, b'u' u16, b'u' u32, b'u' u64, b'f' f32, b'f' f64)
    };
    ($dtype:expr, $name:ident => $body:expr; $($kind:literal $number:ty),*) => {
        $(if ($dtype.kind(), $dtype.itemsize()) == ($kind, size_of::<$number>()) {
            type $name = $number;
            $body
        } else)* {
            return None;
        }
    };
}

macro_rules! numbers {
    ($is_float:literal: $($number:ty)*) => {$(
        impl Number for $number {
            const IS_FLOAT: bool = $is_float;

            fn swapped(self) -> Self {
                Self::from_le_bytes(self.to_be_bytes())
            }
        }
    )*};
}

numbers!(false: i8 i16 i32 i64 u8 u16 u32 u64);
numbers!(true: f32 f64);

impl NumberCast {
    /// `None` unless both are such numbers. One that `is_checked` refuses to wrap, or to become infinite.
    pub fn new(
        from: &Dtype,
        to: &Dtype,
        is_upload: bool,
        is_checked: bool,
        field: &str,
    ) -> Option<Self> {
        // Rust would saturate where numpy wraps.
        if from.kind() == b'f' && to.kind() != b'f' {
            return None;
        }

        let run = with_number!(from, Source => {
            with_number!(to, Target => run::<Source, Target> as unsafe fn(&Self, Line) -> _)
        });

        let is_wider = to.itemsize() > from.itemsize();
        let always_fits = match (from.kind(), to.kind()) {
            (b'i' | b'u', b'f') => true,
            (b'u', b'i') => is_wider,
            (one, other) => one == other && to.itemsize() >= from.itemsize(),
        };

        Some(Self {
            run,
            are_swapped: [from, to].map(|dtype| dtype.is_native_byteorder() == Some(false)),
            may_refuse: is_checked && !always_fits,
            host_size: if is_upload { from } else { to }.itemsize(),
            target: to.to_string(),
            field: field.to_owned(),
        })
    }
}

impl Cast for NumberCast {
    unsafe fn run(&self, line: Line) -> Result<(), String> {
        // SAFETY: the caller's promise.
        unsafe { (self.run)(self, line) }
    }

    fn may_refuse(&self) -> bool {
        self.may_refuse
    }

    fn host_size(&self) -> usize {
        self.host_size
    }

    fn field(&self) -> &str {
        &self.field
    }

    fn remedy(&self) -> &str {
        "use a wider type, or pass `casting='unsafe'` to let the value change"
    }
}

/// # Safety
///
/// As for [`Cast::run`], with numbers of these two types.
unsafe fn run<S: Number + AsPrimitive<T>, T: Number>(
    cast: &NumberCast,
    line: Line,
) -> Result<(), String> {
    let is_dense =
        (line.src_step, line.dst_step) == (size_of::<S>() as isize, size_of::<T>() as isize);

    // SAFETY: the caller's promise.
    let all_fit = unsafe {
        if is_dense && cast.are_swapped == [false; 2] {
            cast_dense::<S, T>(line)
        } else {
            cast_each::<S, T>(line, cast.are_swapped)
        }
    };
    if all_fit || !cast.may_refuse {
        return Ok(());
    }

    let mut misfit = None;
    line.each(|src, _| {
        // SAFETY: as above.
        let value = in_order(unsafe { src.cast::<S>().read_unaligned() }, cast.are_swapped[0]);
        let is_infinite = AsPrimitive::<f64>::as_(value).is_infinite();
        if misfit.is_none() && !is_infinite && !surely_fits(value, AsPrimitive::<T>::as_(value)) {
            misfit = Some(value);
        }
    });
    misfit.map_or(Ok(()), |value| Err(format!("{value:?} does not fit {}", cast.target)))
}

/// With constant steps, the compiler makes vector code of the loop.
///
/// # Safety
///
/// As for [`run`], and the numbers must follow each other on both sides.
unsafe fn cast_dense<S: Number + AsPrimitive<T>, T: Number>(line: Line) -> bool {
    #[inline(always)]
    unsafe fn portable<S: Number + AsPrimitive<T>, T: Number>(line: Line) -> bool {
        let (src_step, dst_step) = (size_of::<S>() as isize, size_of::<T>() as isize);
        // SAFETY: the caller's promise.
        unsafe { cast_each::<S, T>(Line { src_step, dst_step, ..line }, [false; 2]) }
    }

    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        unsafe fn wide<S: Number + AsPrimitive<T>, T: Number>(line: Line) -> bool {
            // SAFETY: the caller's promise.
            unsafe { portable::<S, T>(line) }
        }

        // SAFETY: the same, and this processor has the feature.
        return unsafe { wide::<S, T>(line) };
    }

    // SAFETY: the caller's promise.
    unsafe { portable::<S, T>(line) }
}

/// Whether all surely fit.
///
/// # Safety
///
/// As for [`run`].
#[inline(always)]
unsafe fn cast_each<S: Number + AsPrimitive<T>, T: Number>(
    line: Line,
    [swaps_source, swaps_target]: [bool; 2],
) -> bool {
    let mut doubts = 0_u32;

    // SAFETY: the caller's promise.
    line.each(|src, dst| unsafe {
        let value = in_order(src.cast::<S>().read_unaligned(), swaps_source);
        let result: T = value.as_();
        doubts |= u32::from(!surely_fits(value, result));
        dst.cast::<T>().write_unaligned(in_order(result, swaps_target));
    });
    doubts == 0
}

#[inline(always)]
fn in_order<N: Number>(number: N, is_swapped: bool) -> N {
    if is_swapped { number.swapped() } else { number }
}

/// A float may be rounded. One that was infinite before fits too, which is left to the slow path.
#[inline(always)]
fn surely_fits<S: Number, T: Number>(value: S, result: T) -> bool {
    match (S::IS_FLOAT, T::IS_FLOAT) {
        (false, false) => AsPrimitive::<i128>::as_(value) == AsPrimitive::<i128>::as_(result),
        (true, true) => size_of::<T>() == 8 || !AsPrimitive::<f32>::as_(result).is_infinite(),
        _ => true,
    }
}

//! What can be passed to a kernel, and whether it fits its parameter.

use std::any::TypeId;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop,
};

use super::function::{Function, Parameter, Verdict, require_aligned};
use crate::check::{Admission, Caller, Fit};
use crate::cuda::buffer::Buffer;
use crate::cuda::element::Element;
use crate::cuda::handle::Cuda;
use crate::error::{Error, Result, error};
use crate::model::arguments::{Given, Passing};
use crate::model::layout::Layout;
use crate::rust::{ClStruct, HostType};
use crate::transfer::copy::ValueBytes;

/// Something that [`Kernel::arg`](super::Kernel::arg) takes. `Passed` is inferred, and only tells
/// `&T` from `T`.
#[expect(private_bounds, reason = "the trait is sealed")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    note = "pass `&buffer`, a reference to cudarc's slice or view of a `ClStruct`, or by value a number or a type that derives `ClStruct`",
    note = "`Unchecked(&slice)` passes cudarc's memory of any other type"
)]
pub trait Argument<'a, Passed = ()>: Sealed<'a, Passed> {}

/// Marks an [`Argument`] that is a reference to a value.
#[derive(Debug)]
pub enum ByReference {}

/// A reference to memory, or an address as a `u64`, for a pointer of any type.
#[derive(Clone, Copy, Debug)]
pub struct Unchecked<M>(pub M);

pub(super) trait Sealed<'a, Passed = ()> {
    fn bind(self, to: Receiver<'a, '_>) -> Result<Bound<'a>>;
}

/// The parameter that an argument is for.
#[derive(Clone, Copy)]
pub(super) struct Receiver<'a, 'f> {
    pub cuda: &'a Cuda,
    pub function: &'f Function,
    pub parameter: &'f Parameter,
}

const WORD: usize = 8;

/// Those that a value does not use are uninitialised.
pub(super) enum Bytes {
    Word([MaybeUninit<u8>; WORD]),
    Record(ValueBytes),
}

impl Bytes {
    #[inline]
    pub fn as_ptr(&self) -> *mut c_void {
        let bytes: &[MaybeUninit<u8>] = match self {
            Self::Word(word) => word,
            Self::Record(record) => record,
        };
        bytes.as_ptr().cast_mut().cast()
    }
}

/// An argument that is not shown to be wrong.
pub(super) struct Bound<'a> {
    /// At least as many as the parameter has.
    pub bytes: Bytes,
    /// What refuses it, unless the kernel is unchecked.
    pub doubt: Option<Error>,
    /// The stream of its memory, if that is not the kernel's.
    pub other_stream: Option<Arc<CudaStream>>,
    /// It tells cudarc that the memory was in use until now.
    _use: Option<SyncOnDrop<'a>>,
}

impl Bound<'_> {
    #[inline]
    fn address(address: u64) -> Self {
        let bytes = address.to_ne_bytes().map(MaybeUninit::new);
        Self { bytes: Bytes::Word(bytes), doubt: None, other_stream: None, _use: None }
    }
}

impl<'a> Receiver<'a, '_> {
    #[inline(always)]
    fn require(self, given: Given) -> Result<()> {
        let is_pointer = self.parameter.ty.is_pointer;
        if is_pointer == (given != Given::Value) {
            return Ok(());
        }
        let passing = if is_pointer { Passing::Buffer } else { Passing::Value };
        Fit::of_sort(given, passing).admission(Caller::Rust).require()
    }

    /// `like` has the names of `given`, and is the same value each time, so that it is measured once.
    fn verdict(self, given: &Layout, like: &Layout) -> Result<Verdict> {
        let wanted = self.function.wanted(self.parameter, Some(like))?;
        let align = wanted.as_ref().map_or(1, |wanted| wanted.layout.align());
        Ok(Verdict {
            admission: self.function.types.admission(given, wanted),
            element: None,
            is_plain_number: false,
            align,
        })
    }

    #[inline(always)]
    fn value<T: ClStruct>(self, value: &T) -> Result<Bound<'a>> {
        self.require(Given::Value)?;
        let judge = || {
            let element = self.cuda.element::<T>()?;
            let verdict = self.verdict(element.layout(), element.layout())?;
            let is_plain_number =
                element.layout().number().is_some() && element.codec.uploads_directly();
            Ok(Verdict { element: Some(element), is_plain_number, ..verdict })
        };

        let mut spare = None;
        let verdict = self.parameter.verdict((TypeId::of::<T>(), true), judge, &mut spare)?;
        let (doubt, size) = (verdict.doubt()?, self.parameter.size);
        let element = verdict.element.as_ref().filter(|element| element.size() == size);
        let Element { codec, .. } = &**element.ok_or_else(|| {
            error!(Argument, "the value does not have the parameter's {size} bytes")
                .help("pass the type that the kernel takes")
        })?;

        let bytes = if verdict.is_plain_number && size_of::<T>() <= WORD {
            let mut word = [MaybeUninit::uninit(); WORD];
            let src = std::ptr::from_ref(value).cast();
            // SAFETY: `word` has room for the value, and any byte is a `MaybeUninit`.
            unsafe { word.as_mut_ptr().copy_from_nonoverlapping(src, size_of::<T>()) };
            Bytes::Word(word)
        } else {
            // SAFETY: it is the element of `T`, and has this size.
            Bytes::Record(unsafe { codec.encode_value(value, size) }?)
        };
        Ok(Bound { bytes, doubt, other_stream: None, _use: None })
    }

    /// `memory` holds `T`s, which have the layout of a `Buffer` if they `are_converted`, and else Rust's.
    #[inline(always)]
    fn typed<T: ClStruct>(self, memory: impl Memory<'a>, are_converted: bool) -> Result<Bound<'a>> {
        let (address, mut bound) = self.untyped(memory)?;
        let judge = || {
            if are_converted {
                let element = self.cuda.element::<T>()?;
                self.verdict(element.layout(), element.layout())
            } else {
                self.verdict(&Layout::of::<T>()?, &HostType::of::<T>()?.layout)
            }
        };

        let mut spare = None;
        let verdict =
            self.parameter.verdict((TypeId::of::<T>(), are_converted), judge, &mut spare)?;
        bound.doubt = verdict.doubt()?;
        require_aligned(address, verdict.align)?;
        Ok(bound)
    }

    #[inline(always)]
    fn untyped(self, memory: impl Memory<'a>) -> Result<(u64, Bound<'a>)> {
        self.require(Given::Buffer)?;

        let (own, home) = (&self.cuda.stream, memory.home());
        let other_stream = (!Arc::ptr_eq(own, home) && own != home).then(|| home.clone());
        if other_stream.as_ref().is_some_and(|other| other.context() != own.context()) {
            return Err(error!(Argument, "the memory belongs to another context than the program")
                .help("build the program on a stream of the memory's context"));
        }

        let (address, usage) = memory.reach(own);
        Ok((address, Bound { other_stream, _use: Some(usage), ..Bound::address(address) }))
    }
}

impl Verdict {
    #[inline(always)]
    fn doubt(&self) -> Result<Option<Error>> {
        match &self.admission {
            Admission::Runs => Ok(None),
            Admission::Unproven(doubt) => Ok(Some(doubt.clone())),
            Admission::Refused(mistake) => Err(mistake.clone()),
        }
    }
}

/// A reference to cudarc's memory.
trait Memory<'a> {
    fn home(&self) -> &Arc<CudaStream>;
    fn reach(self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>);
}

macro_rules! memory {
    ($($reach:ident $reference:ty),*) => {$(
        impl<'a, T> Memory<'a> for $reference {
            fn home(&self) -> &Arc<CudaStream> {
                DeviceSlice::stream(&**self)
            }

            fn reach(self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
                self.$reach(stream)
            }
        }

        impl<'a, T: ClStruct> Argument<'a> for $reference {}
        impl<'a, T: ClStruct> Sealed<'a> for $reference {
            #[inline]
            fn bind(self, to: Receiver<'a, '_>) -> Result<Bound<'a>> {
                to.typed::<T>(self, false)
            }
        }

        impl<'a, T> Argument<'a> for Unchecked<$reference> {}
        impl<'a, T> Sealed<'a> for Unchecked<$reference> {
            #[inline]
            fn bind(self, to: Receiver<'a, '_>) -> Result<Bound<'a>> {
                Ok(to.untyped(self.0)?.1)
            }
        }
    )*};
}

memory!(
    device_ptr &'a CudaSlice<T>,
    device_ptr &'a CudaView<'_, T>,
    device_ptr_mut &'a mut CudaSlice<T>,
    device_ptr_mut &'a mut CudaViewMut<'_, T>
);

macro_rules! buffers {
    ($($reference:ty: $($borrow:ident)?),*) => {$(
        impl<'a, T: ClStruct> Argument<'a> for $reference {}
        impl<'a, T: ClStruct> Sealed<'a> for $reference {
            #[inline]
            fn bind(self, to: Receiver<'a, '_>) -> Result<Bound<'a>> {
                to.typed::<T>(&$($borrow)? self.memory, true)
            }
        }

        impl<'a, T> Argument<'a> for Unchecked<$reference> {}
        impl<'a, T> Sealed<'a> for Unchecked<$reference> {
            #[inline]
            fn bind(self, to: Receiver<'a, '_>) -> Result<Bound<'a>> {
                Ok(to.untyped(&$($borrow)? self.0.memory)?.1)
            }
        }
    )*};
}

buffers!(&'a Buffer<T>:, &'a mut Buffer<T>: mut);

macro_rules! optional {
    ($($memory:ident),*) => {$(
        /// `None` is the null pointer.
        impl<'a, T: ClStruct> Argument<'a> for Option<&'a $memory<T>> {}
        impl<'a, T: ClStruct> Sealed<'a> for Option<&'a $memory<T>> {
            #[inline]
            fn bind(self, to: Receiver<'a, '_>) -> Result<Bound<'a>> {
                match self {
                    Some(memory) => memory.bind(to),
                    None => to.require(Given::Null).map(|()| Bound::address(0)),
                }
            }
        }
    )*};
}

optional!(Buffer, CudaSlice);

impl<'a> Argument<'a> for Unchecked<u64> {}
impl<'a> Sealed<'a> for Unchecked<u64> {
    #[inline]
    fn bind(self, to: Receiver<'a, '_>) -> Result<Bound<'a>> {
        to.require(Given::Buffer).map(|()| Bound::address(self.0))
    }
}

impl<T: ClStruct> Argument<'_> for T {}
impl<'a, T: ClStruct> Sealed<'a> for T {
    #[inline]
    fn bind(self, to: Receiver<'a, '_>) -> Result<Bound<'a>> {
        to.value(&self)
    }
}

impl<T: ClStruct> Argument<'_, ByReference> for &T {}
impl<'a, T: ClStruct> Sealed<'a, ByReference> for &T {
    #[inline]
    fn bind(self, to: Receiver<'a, '_>) -> Result<Bound<'a>> {
        to.value(self)
    }
}

//! A record as a kernel's argument.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use cudarc::driver::{DeviceRepr, LaunchArgs, PushKernelArg};

use super::handle::Cuda;
use crate::error::{Result, error};
use crate::rust::ClStruct;
use crate::transfer::staging::HostSource;

/// The most that a kernel's arguments can have together.
const MAX_BYTES: usize = 32_764;

/// A record in the layout of [`declaration`](super::declaration). cudarc's launches take `&value`.
pub struct Value<T> {
    bytes: Box<ArgumentBytes>,
    marker: PhantomData<fn(T) -> T>,
}

/// cudarc takes an argument only by a reference to a sized type, so this has room for any.
#[repr(C, align(16))]
pub(super) struct ArgumentBytes([MaybeUninit<u8>; MAX_BYTES]);

// SAFETY: these are plain bytes, of which the driver copies as many as the parameter has.
unsafe impl DeviceRepr for ArgumentBytes {}

impl ArgumentBytes {
    fn with_room(len: usize) -> Result<Box<Self>> {
        if len > MAX_BYTES {
            return Err(error!(
                Unsupported,
                "an argument of {len} bytes is over CUDA's limit of {MAX_BYTES}"
            )
            .help("pass it in a buffer"));
        }
        Ok(Box::new(Self([MaybeUninit::uninit(); MAX_BYTES])))
    }

    pub fn of(bytes: &[u8]) -> Result<Box<Self>> {
        let mut own = Self::with_room(bytes.len())?;
        own.0.iter_mut().zip(bytes).for_each(|(own, byte)| *own = MaybeUninit::new(*byte));
        Ok(own)
    }
}

impl Cuda {
    /// `value`, converted for a parameter of its type.
    pub fn value<T: ClStruct>(&self, value: &T) -> Result<Value<T>> {
        let element = self.element::<T>()?;
        let mut bytes = ArgumentBytes::with_room(element.size())?;
        // SAFETY: it is the element of `T`, and the bytes have room for one.
        unsafe {
            let source = HostSource::values(&*element, std::slice::from_ref(value));
            self.staging.validate(&source, 0)?;
            self.staging.encode_all(&source, bytes.0.as_mut_ptr().cast(), 0)?;
        }
        Ok(Value { bytes, marker: PhantomData })
    }
}

// SAFETY: it pushes just what cudarc pushes for plain bytes.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b Value<T>> for LaunchArgs<'a> {
    fn arg(&mut self, value: &'b Value<T>) -> &mut Self {
        self.arg(&*value.bytes)
    }
}

impl<T> fmt::Debug for Value<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({})", std::any::type_name::<T>())
    }
}

//! The parts and the conjugate of complex arrays.

use std::sync::Arc;

use num_complex::Complex;

use super::DeviceArray;
use super::strided_copy::SOURCE;
use crate::error::Result;
use crate::model::types::ByteOrder;
use crate::opencl::helpers::HelperArgument;
use crate::rust::ClStruct;

impl<T: ClStruct> DeviceArray<Complex<T>>
where
    Complex<T>: ClStruct,
{
    /// The view of the real parts.
    pub fn real(&self) -> DeviceArray<T> {
        self.half_of_item(0)
    }

    /// The view of the imaginary parts.
    pub fn imag(&self) -> DeviceArray<T> {
        self.half_of_item(1)
    }

    /// A compact copy on the device with the imaginary parts negated, which keeps this array's
    /// order of axes in memory.
    pub fn conj(&self) -> Result<Self> {
        let device = self.device();
        let copy = self.copy()?;
        let Some(memory) = &copy.storage.memory else { return Ok(copy) };
        let imag = copy.imag();
        let sign_at = imag.field_offset
            + if device.info().byte_order == ByteOrder::Big { 0 } else { imag.element.size() - 1 };
        let arguments =
            [HelperArgument::Memory(memory), sign_at.into(), copy.element.size().into()];
        let kernel = device.context.helpers.kernel(SOURCE, "flip_signs")?;
        device.queue.run([], |operation| {
            // SAFETY: these are the kernel's parameters, and the copy is that many records.
            unsafe { kernel.launch(operation, &arguments, copy.len()) }
        })?;
        Ok(copy)
    }

    fn half_of_item(&self, index: usize) -> DeviceArray<T> {
        let (offset, element) = &self.element.parts[index];
        self.part(*offset, Arc::clone(element))
    }
}

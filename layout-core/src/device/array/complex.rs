//! The parts and the conjugate of complex arrays.

use std::sync::Arc;

use num_complex::Complex;

use super::DeviceArray;
use super::strided_copy::SOURCE;
use crate::device::driver::Setting;
use crate::error::Result;
use crate::host::ClStruct;
use crate::types::ByteOrder;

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
        let (copy, device) = (self.copy()?, self.device());
        if copy.is_empty() {
            return Ok(copy);
        }
        let imag = copy.imag();
        let sign_at = imag.field_offset
            + if device.info().byte_order == ByteOrder::Big { 0 } else { imag.element.size() - 1 };
        let [sign_at, step, count] =
            [sign_at, copy.element.size(), copy.len()].map(|value| device.long(value as i64));
        let mut kernel = device.helper(SOURCE, "flip_signs")?;
        // SAFETY: these are the kernel's parameters, and the copy is `count` records from its start.
        unsafe {
            kernel.set_all(&[
                Setting::Memory(copy.cl_mem()),
                Setting::Bytes(&sign_at),
                Setting::Bytes(&step),
                Setting::Bytes(&count),
            ])?;
            device.launch_linear(device.queue(), &kernel, copy.len(), 256)?.wait()?;
        }
        Ok(copy)
    }

    fn half_of_item(&self, index: usize) -> DeviceArray<T> {
        let (offset, element) = &self.element.parts[index];
        self.part(*offset, Arc::clone(element))
    }
}

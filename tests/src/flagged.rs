//! Buffers that a user has made with flags, or over memory of their own.

use std::ffi::c_void;
use std::ptr;

use cl_layout::internal::Strategy;
use cl_layout::opencl3::memory::{
    self, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, CL_MEM_READ_ONLY, CL_MEM_USE_HOST_PTR,
    CL_MEM_WRITE_ONLY,
};
use cl_layout::{Buffer, ClStruct, Device, ErrorKind, Placement, TransferOptions};

use crate::zoo::Body;
use crate::{described, refused};

/// A memory object from OpenCL's own call.
pub struct OwnBuffer(*mut c_void);

impl OwnBuffer {
    /// Its contents are undefined.
    pub fn new(device: &Device, flags: u64, len: usize) -> Self {
        // SAFETY: no host pointer is passed.
        Self(
            unsafe { memory::create_buffer(device.cl_context(), flags, len, ptr::null_mut()) }
                .unwrap(),
        )
    }

    /// The result keeps the memory alive.
    pub fn wrapped<T: ClStruct>(&self, device: &Device) -> Buffer<T> {
        // SAFETY: the object is alive, and the tests use one wrapper at a time.
        unsafe { device.wrap_buffer(self.0) }.unwrap()
    }
}

impl Drop for OwnBuffer {
    fn drop(&mut self) {
        // SAFETY: this owns one reference.
        unsafe { memory::release_mem_object(self.0) }.unwrap();
    }
}

/// Makes each kind of transfer that could use a kernel of the library's, and asserts its result.
pub fn move_through_flagged_buffers(device: &Device) {
    let options = TransferOptions::default().strategy(Strategy::StagedWithKernel);
    let device = &device.with_transfer_options(options);
    let bodies = Body::many(400);
    let len = bodies.len() * device.measure::<Body>().unwrap().size();
    let mut backing = vec![0_u128; len / 16 + 2];
    let misaligned = backing.as_mut_ptr().cast::<u8>().wrapping_add(2).cast();
    // SAFETY: the memory is long enough, and outlives the buffer.
    let over_own_memory =
        unsafe { memory::create_buffer(device.cl_context(), CL_MEM_USE_HOST_PTR, len, misaligned) };
    for own in [
        OwnBuffer::new(device, CL_MEM_READ_ONLY, len),
        OwnBuffer::new(device, CL_MEM_WRITE_ONLY, len),
        OwnBuffer(over_own_memory.unwrap()),
    ] {
        let mut buffer = own.wrapped::<Body>(device);
        buffer.write(&bodies).unwrap();
        assert!(buffer.to_vec().unwrap() == bodies);
        let stream = device.stream().unwrap();
        stream.zero(&mut buffer).unwrap();
        drop(stream.write(&mut buffer, device.pinned(&bodies).unwrap()).unwrap());
        let blank = device.pinned(&vec![Body::new(1); bodies.len()]).unwrap();
        assert!(stream.read(&buffer, blank).unwrap().wait().unwrap()[..] == bodies);
        move_strided(device, &own);
    }
    let mut hidden = OwnBuffer::new(device, CL_MEM_HOST_NO_ACCESS, len).wrapped::<Body>(device);
    refused(hidden.write(&bodies), ErrorKind::Argument, &["forbids the host to write"]);
    refused(hidden.to_vec(), ErrorKind::Argument, &["forbids the host to read"]);
    refuse_to_write_members(device);
}

/// Records with gaps are written through a mapping of their own.
fn refuse_to_write_members(device: &Device) {
    let ty = &described(r#"{"names": ["n"], "formats": ["u1"], "offsets": [1], "itemsize": 4}"#);
    let placement = Placement { ty, offset: 0, strides: &[4] };
    let device =
        device.with_transfer_options(TransferOptions::default().strategy(Strategy::Mapped));
    for flag in [CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY] {
        let own = OwnBuffer::new(&device, flag, 8);
        // SAFETY: the object is alive, and nothing else uses it.
        let written =
            unsafe { device.write_strided(&[2], (own.0, placement), (&[1; 8], placement)) };
        refused(written, ErrorKind::Argument, &["forbids the host to write"]);
    }
}

/// Every other record of 16 bytes, backwards.
fn move_strided(device: &Device, own: &OwnBuffer) {
    let ty = &described(r#"["u1", 16]"#);
    let on_device = Placement { ty, offset: 64, strides: &[-32] };
    let on_host = Placement { ty, offset: 0, strides: &[16] };
    let mut bytes = own.wrapped::<u8>(device);
    bytes.fill(&9).unwrap();
    let sent = [[1; 16], [2; 16], [3; 16]].concat();
    let mut back = [0; 48];
    // SAFETY: the object is alive, and nothing else uses it meanwhile.
    unsafe {
        device.write_strided(&[3], (own.0, on_device), (&sent, on_host)).unwrap();
        device.read_strided(&[3], (own.0, on_device), (&mut back, on_host)).unwrap();
    }
    assert_eq!(back[..], sent);
    assert_eq!(
        bytes.to_vec_range(..96).unwrap(),
        [3, 9, 2, 9, 1, 9].map(|byte| [byte; 16]).concat()
    );
}

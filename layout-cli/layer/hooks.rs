//! The calls that the layer sees. Each reaches the driver as it came, unless a flag says otherwise.

use std::ffi::{CStr, c_char};

use crate::buffers::Buffer;
use crate::command::{SETTINGS, admit};
use crate::driver::{self, Handle, SUCCESS, call};
use crate::sights::{Purpose, look};
use crate::watch::{self, Argument, Direction, Mapping, Setting, tell_facts, watch};

const DEVICE_TYPE_GPU: u64 = 1 << 2;
const DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;
const MAP_READ: u64 = 1;
const ENQUEUE_MARKER_WITH_WAIT_LIST: usize = 105;

/// How the names of the extensions' functions start that launch, set arguments or copy.
const MOVES_DATA: [&str; 8] = [
    "clCommandNDRange",
    "clCommandCopy",
    "clCommandSVMMemcpy",
    "clEnqueueMemcpy",
    "clEnqueueSVMMemcpy",
    "clEnqueueReadHostPipe",
    "clEnqueueWriteHostPipe",
    "clSetKernelArg",
];

/// A pointer that we only pass on, or show to the command.
type Address = usize;

/// Each hook has its index in `CL/cl_icd.h`'s table, and a name for passing the call on.
macro_rules! hooks {
    ($($index:literal fn $name:ident($($argument:ident: $ty:ty),* $(,)?) -> $result:ty, $pass_on:ident $body:block)*) => {
        $(unsafe extern "C" fn $name($($argument: $ty),*) -> $result {
            // SAFETY: the function at this index has this signature, and gets the program's arguments.
            let $pass_on = || unsafe { call!($index, ($($argument => $ty),*) -> $result) };
            $body
        })*

        pub fn in_place_of(next: &[usize]) -> Vec<usize> {
            let mut table = next.to_vec();
            $(if let Some(entry) = table.get_mut($index).filter(|entry| **entry != 0) {
                *entry = $name as *const () as usize;
            })*
            table
        }
    };
}

hooks! {
    2 fn get_device_ids(platform: Handle, kind: u64, room: u32, devices: Address, count: Address) -> i32, pass_on {
        if !asks_for_gpu(kind) {
            return pass_on();
        }
        // SAFETY: the program's own arguments, but for a wider type.
        unsafe { get_device_ids(platform, DEVICE_TYPE_ALL, room, devices, count) }
    }

    3 fn get_device_info(device: Handle, name: u32, room: usize, value: *mut u64, size: Address) -> i32, pass_on {
        let status = pass_on();
        if SETTINGS.shows_gpus && status == SUCCESS && name == driver::DEVICE_TYPE.name() && !value.is_null() {
            // SAFETY: the driver has just written a `cl_device_type` there.
            unsafe { value.write_unaligned(DEVICE_TYPE_GPU) };
        }
        status
    }

    5 fn create_context_from_type(properties: Address, kind: u64, notify: Address, data: Address, status: Address) -> Handle, pass_on {
        if !asks_for_gpu(kind) {
            return pass_on();
        }
        // SAFETY: the program's own arguments, but for a wider type.
        unsafe { create_context_from_type(properties, DEVICE_TYPE_ALL, notify, data, status) }
    }

    30 fn build_program(program: Handle, count: u32, devices: *const Handle, options: *const c_char, notify: Address, data: Address) -> i32, pass_on {
        // It comes first, as a callback may launch. A build that fails has no kernels.
        if notify != 0 && program != 0 {
            // SAFETY: OpenCL demands a list of this length, and a C string.
            unsafe { watch::built(program, list(devices, count), &text(options), &[]) };
        }
        let status = pass_on();
        if status == SUCCESS {
            // SAFETY: the driver has read the same.
            unsafe { watch::built(program, list(devices, count), &text(options), &[]) };
        }
        status
    }

    98 fn compile_program(
        program: Handle, count: u32, devices: *const Handle, options: *const c_char,
        header_count: u32, headers: *const Handle, names: *const *const c_char, notify: Address, data: Address,
    ) -> i32, pass_on {
        let status = pass_on();
        if status == SUCCESS {
            // SAFETY: the driver has read the same.
            unsafe {
                let names = list(names, header_count).iter().map(|name| text(*name));
                let headers = Vec::from_iter(names.zip(list(headers, header_count).iter().copied()));
                watch::built(program, list(devices, count), &text(options), &headers);
            }
        }
        status
    }

    99 fn link_program(
        context: Handle, count: u32, devices: *const Handle, options: Address,
        part_count: u32, parts: *const Handle, notify: Address, data: Address, status: Address,
    ) -> Handle, pass_on {
        let program = pass_on();
        if program != 0 {
            // SAFETY: the driver has read the same.
            unsafe { watch::linked(program, list(devices, count), list(parts, part_count)) };
        }
        program
    }

    34 fn create_kernel(program: Handle, name: Address, status: Address) -> Handle, pass_on {
        let kernel = pass_on();
        if kernel != 0 {
            watch::new_kernel(kernel, Vec::new());
        }
        kernel
    }

    35 fn create_kernels(program: Handle, room: u32, kernels: *const Handle, count: *mut u32) -> i32, pass_on {
        if count.is_null() {
            // SAFETY: the program's own arguments, and room for the count.
            return unsafe { create_kernels(program, room, kernels, &mut 0) };
        }
        let status = pass_on();
        if status == SUCCESS {
            // SAFETY: the driver has just written these.
            for kernel in unsafe { list(kernels, room.min(*count)) } {
                watch::new_kernel(*kernel, Vec::new());
            }
        }
        status
    }

    137 fn clone_kernel(original: Handle, status: Address) -> Handle, pass_on {
        let kernel = pass_on();
        if kernel != 0 {
            let settings = watch().kernels.get(&original).map(|kernel| kernel.settings.clone());
            watch::new_kernel(kernel, settings.unwrap_or_default());
        }
        kernel
    }

    38 fn set_argument(kernel: Handle, index: u32, size: usize, value: *const Handle) -> i32, pass_on {
        let status = pass_on();
        // SAFETY: the driver has read the same.
        let handle = (status == SUCCESS && size == size_of::<Handle>() && !value.is_null())
            .then(|| unsafe { value.read_unaligned() });

        let buffer = handle.and_then(known_buffer);
        let (argument, purpose) = match handle {
            _ if value.is_null() => (Argument::NullPointer, Purpose::Line),
            _ if buffer.is_some() => (Argument::Buffer, Purpose::Handle),
            Some(0) => (Argument::Zero, Purpose::Value),
            _ => (Argument::Value, Purpose::Value),
        };
        let sight = look(purpose, value.addr(), size, (watch::family_of(kernel), index));
        watch::set(kernel, Setting { index, argument, sight, buffer, is_refused: status != SUCCESS });
        status
    }

    134 fn set_shared_memory(kernel: Handle, index: u32, pointer: Address) -> i32, pass_on {
        let status = pass_on();
        let buffer = Buffer::new(usize::MAX);
        let sight = look(Purpose::Elements, pointer, 0, (watch::family_of(kernel), index));
        if pointer != 0 {
            buffer.copy_in(sight);
        }
        let (argument, buffer) = (Argument::SharedMemory, Some(buffer));
        watch::set(kernel, Setting { index, argument, sight, buffer, is_refused: status != SUCCESS });
        status
    }

    59 fn launch(
        queue: Handle, kernel: Handle, rank: u32, offsets: Address, sizes: Address, group: Address,
        count: u32, waits: Address, event: Address,
    ) -> i32, pass_on {
        watch::launched(kernel, queue);
        if SETTINGS.skips_kernels { mark(queue, count, waits, event) } else { pass_on() }
    }

    60 fn launch_task(queue: Handle, kernel: Handle, count: u32, waits: Address, event: Address) -> i32, pass_on {
        watch::launched(kernel, queue);
        if SETTINGS.skips_kernels { mark(queue, count, waits, event) } else { pass_on() }
    }

    14 fn create_buffer(context: Handle, flags: u64, size: usize, host: Address, status: Address) -> Handle, pass_on {
        new_buffer(pass_on(), size, host)
    }

    146 fn create_buffer_with_properties(context: Handle, properties: Address, flags: u64, size: usize, host: Address, status: Address) -> Handle, pass_on {
        new_buffer(pass_on(), size, host)
    }

    66 fn create_from_gl_buffer(context: Handle, flags: u64, object: u32, status: Address) -> Handle, pass_on {
        new_buffer(pass_on(), usize::MAX, 0)
    }

    82 fn create_sub_buffer(parent: Handle, flags: u64, kind: u32, region: *const [usize; 2], status: Address) -> Handle, pass_on {
        let handle = pass_on();
        if handle != 0 {
            // SAFETY: the driver has read the same.
            let [offset, size] = unsafe { region.read_unaligned() };
            let part = part_of(parent, offset, size);
            watch().buffers.insert(handle, (part, 1));
        }
        handle
    }

    17 fn retain_memory(memory: Handle) -> i32, pass_on {
        if let Some((_, references)) = watch().buffers.get_mut(&memory) {
            *references += 1;
        }
        pass_on()
    }

    18 fn release_memory(memory: Handle) -> i32, pass_on {
        // It comes first, as another thread may get the same handle at once.
        watch::release_buffer(memory);
        pass_on()
    }

    49 fn write_buffer(
        queue: Handle, buffer: Handle, blocks: u32, offset: usize, size: usize, host: Address,
        count: u32, waits: Address, event: Address,
    ) -> i32, pass_on {
        after(pass_on(), || copy_in(&part_of(buffer, offset, size), host, size))
    }

    48 fn read_buffer(
        queue: Handle, buffer: Handle, blocks: u32, offset: usize, size: usize, host: Address,
        count: u32, waits: Address, event: Address,
    ) -> i32, pass_on {
        // It comes first, as a wrong copy may crash the program or overwrite its variables.
        copy_out(&part_of(buffer, offset, size), Direction::Out, host, size);
        pass_on()
    }

    87 fn write_rectangle(
        queue: Handle, buffer: Handle, blocks: u32, origin: Address, host_origin: Address, region: Address,
        row: usize, slice: usize, host_row: usize, host_slice: usize, host: Address,
        count: u32, waits: Address, event: Address,
    ) -> i32, pass_on {
        after(pass_on(), || copy_in(&part_of(buffer, 0, usize::MAX), host, 0))
    }

    86 fn read_rectangle(
        queue: Handle, buffer: Handle, blocks: u32, origin: Address, host_origin: Address, region: Address,
        row: usize, slice: usize, host_row: usize, host_slice: usize, host: Address,
        count: u32, waits: Address, event: Address,
    ) -> i32, pass_on {
        copy_out(&part_of(buffer, 0, usize::MAX), Direction::Out, host, 0);
        pass_on()
    }

    50 fn copy_buffer(
        queue: Handle, source: Handle, target: Handle, from: usize, to: usize, size: usize,
        count: u32, waits: Address, event: Address,
    ) -> i32, pass_on {
        after(pass_on(), || part_of(target, to, size).copy_from(&part_of(source, from, size)))
    }

    88 fn copy_rectangle(
        queue: Handle, source: Handle, target: Handle, from: Address, to: Address, region: Address,
        source_row: usize, source_slice: usize, row: usize, slice: usize,
        count: u32, waits: Address, event: Address,
    ) -> i32, pass_on {
        after(pass_on(), || part_of(target, 0, usize::MAX).copy_from(&part_of(source, 0, usize::MAX)))
    }

    102 fn fill_buffer(
        queue: Handle, buffer: Handle, pattern: Address, pattern_size: usize, offset: usize, size: usize,
        count: u32, waits: Address, event: Address,
    ) -> i32, pass_on {
        after(pass_on(), || part_of(buffer, offset, size).fill())
    }

    56 fn map_buffer(
        queue: Handle, buffer: Handle, blocks: u32, flags: u64, offset: usize, size: usize,
        count: u32, waits: Address, event: Address, status: Address,
    ) -> Address, pass_on {
        let host = pass_on();
        if host != 0 {
            let part = part_of(buffer, offset, size);
            if flags & MAP_READ != 0 {
                copy_out(&part, Direction::Mapped, host, size);
            }
            if flags != MAP_READ {
                part.begin_copy_in(look(Purpose::Line, host, size, (0, 0)));
            }
            watch().mappings.insert((buffer, host), Mapping { part, size, flags });
        }
        host
    }

    58 fn unmap(queue: Handle, memory: Handle, host: Address, count: u32, waits: Address, event: Address) -> i32, pass_on {
        let mapping = watch().mappings.remove(&(memory, host));
        if let Some(Mapping { part, size, flags }) = mapping {
            if flags & MAP_READ != 0 {
                copy_out(&part, Direction::Out, host, size);
            }
            if flags != MAP_READ {
                copy_in(&part, host, size);
            }
        }
        pass_on()
    }

    65 fn extension(name: *const c_char) -> Address, pass_on {
        // SAFETY: OpenCL demands a C string.
        handed_out(pass_on(), &unsafe { text(name) })
    }

    107 fn platforms_extension(platform: Handle, name: *const c_char) -> Address, pass_on {
        // SAFETY: OpenCL demands a C string.
        handed_out(pass_on(), &unsafe { text(name) })
    }
}

/// The program calls an extension's function directly.
fn handed_out(function: Address, name: &str) -> Address {
    if function != 0 && MOVES_DATA.iter().any(|start| name.starts_with(start)) {
        admit(name);
    }
    function
}

fn asks_for_gpu(kind: u64) -> bool {
    SETTINGS.shows_gpus && kind != DEVICE_TYPE_ALL && kind & DEVICE_TYPE_GPU != 0
}

/// Stands in for a launch, with its events.
fn mark(queue: Handle, count: u32, waits: Address, event: Address) -> i32 {
    // SAFETY: these arguments of a launch mean the same here.
    unsafe {
        call!(ENQUEUE_MARKER_WITH_WAIT_LIST, (queue => Handle, count => u32, waits => Address, event => Address) -> i32)
    }
}

/// Runs `note` if the driver has taken the call.
fn after(status: i32, note: impl FnOnce()) -> i32 {
    if status == SUCCESS {
        note();
    }
    status
}

fn new_buffer(handle: Handle, size: usize, host: Address) -> Handle {
    if handle != 0 {
        let buffer = Buffer::new(size);
        if host != 0 {
            copy_in(&buffer, host, size);
        }
        watch().buffers.insert(handle, (buffer, 1));
    }
    handle
}

fn known_buffer(handle: Handle) -> Option<Buffer> {
    watch().buffers.get(&handle).map(|(buffer, _)| buffer.clone())
}

/// A buffer that an extension has made is unknown. It is unproven as an argument.
fn part_of(buffer: Handle, offset: usize, size: usize) -> Buffer {
    known_buffer(buffer).unwrap_or_else(|| Buffer::new(usize::MAX)).part(offset, size)
}

fn copy_in(part: &Buffer, host: Address, size: usize) {
    part.copy_in(look(Purpose::Elements, host, size, (0, 0)));
}

fn copy_out(part: &Buffer, direction: Direction, host: Address, size: usize) {
    let purpose = if direction == Direction::Mapped { Purpose::Line } else { Purpose::Elements };
    let mut facts = Vec::new();
    part.copy_out(direction, look(purpose, host, size, (0, 0)), &mut facts);
    tell_facts(facts);
}

/// # Safety
///
/// `start` must be null, or point to `len` items.
unsafe fn list<'a, T>(start: *const T, len: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, len as usize) } }
}

/// # Safety
///
/// `start` must be null, or a C string.
unsafe fn text(start: *const c_char) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned()
}

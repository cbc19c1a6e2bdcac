//! Passing records by value, which drivers get wrong in several ways.

use std::mem::MaybeUninit;

use super::built::Built;
use crate::error::{Result, error};
use crate::model::layout::{Layout, Member, Shape};
use crate::opencl::compiler::DeclaringText;
use crate::opencl::driver::{self, Setting, WorkItems};
use crate::probe::{Obstacle, by_value_obstacle};

const ECHO_KERNEL: &str = "cl_layout_echo";

/// Sets a record as an argument. rusticl wants its size without the padding at its end.
///
/// # Safety
///
/// The parameter must not be a pointer.
pub unsafe fn set_by_value(
    kernel: &mut driver::Kernel,
    index: usize,
    layout: &Layout,
    bytes: &[MaybeUninit<u8>],
) -> Result<()> {
    let unpadded = layout
        .members()
        .iter()
        .map(Member::end)
        .max()
        .and_then(|end| bytes.get(..end))
        .unwrap_or(bytes);
    // SAFETY: the caller's promise.
    unsafe {
        kernel
            .set(index, Setting::Record(bytes))
            .or_else(|_| kernel.set(index, Setting::Record(unpadded)))
    }
    .map_err(|cause| {
        error!(
            Argument,
            "the driver refuses `{layout}` of {} bytes: {}",
            bytes.len(),
            cause.message()
        )
        .help(match by_value_obstacle(layout) {
            Some(Obstacle::NestedArray) => "pass it in a buffer, or give each array one dimension",
            Some(Obstacle::InnerPadding) => {
                "pass it in a buffer, or end each inner struct in an explicit padding member"
            }
            None => "pass it in a buffer",
        })
    })
}

/// Whether an attribute aligns the record beyond its members and a pointer. PoCL's launcher places
/// such an argument by its members, and the kernel looks for it by the attribute.
pub(super) fn is_over_aligned(layout: &Layout) -> bool {
    layout.align() > natural_alignment(layout).max(8)
}

fn natural_alignment(layout: &Layout) -> usize {
    match layout.shape() {
        Shape::Array(element, _) => natural_alignment(element),
        Shape::Record(..) => {
            let mut widest = 1;
            for member in layout.members() {
                let align = natural_alignment(&member.layout);
                if member.offset % align != 0 {
                    return 1;
                }
                widest = widest.max(align);
            }
            widest
        }
        _ => layout.align(),
    }
}

/// The type's name and layout for each parameter by value, and `None` for each pointer.
pub(super) type Signature<'a> = [Option<(&'a str, &'a Layout)>];

/// Sends marked values to a kernel of the same signature, which writes the marks back. Gives the first
/// parameter that arrives changed. Where no such kernel can be built, nothing can be shown.
pub(super) fn first_garbled(program: &Built, signature: &Signature) -> Result<Option<usize>> {
    let device = &program.device;
    let source = echo_source(signature);
    let build = |unit: &DeclaringText| {
        device.build_after(unit, &source).map_err(|failure| failure.explain(unit.name))
    };
    let Some(echo) = program.ask(build)? else { return Ok(None) };
    let mut kernel = echo.kernel(ECHO_KERNEL)?;
    let mut echoed = vec![0; signature.len()];
    let output = device.context.allocate(echoed.len())?;
    for (index, value) in signature.iter().chain([&None]).enumerate() {
        // SAFETY: the kernel was made from this signature, with one more pointer at its end.
        unsafe {
            match value {
                Some((_, layout)) => {
                    set_by_value(&mut kernel, index, layout, &marked(index, layout))
                }
                None => kernel.set(index, Setting::Memory(output.raw())),
            }
        }?;
    }
    device.queue.run([], |operation| {
        // SAFETY: the kernel writes one byte for each parameter at most.
        unsafe { operation.launch(&kernel, WorkItems { grid: &[1], group: None, offset: None }) }?;
        operation.read_bytes(output.whole(), &mut echoed)
    })?;
    Ok((0..signature.len())
        .find(|&index| signature[index].is_some() && echoed[index] != mark(index)))
}

/// Zeros, but for a mark in the first member. An argument that is misplaced is so as a whole.
fn marked(index: usize, layout: &Layout) -> Vec<MaybeUninit<u8>> {
    let mut bytes = vec![MaybeUninit::new(0); layout.size()];
    bytes[first_value_byte(layout)].write(mark(index));
    bytes
}

fn mark(index: usize) -> u8 {
    1 + (index % 255) as u8
}

fn echo_source(signature: &Signature) -> String {
    let mut parameters = String::new();
    let mut body = String::new();
    for (index, value) in signature.iter().enumerate() {
        let name = format!("cl_layout_value{index}");
        let Some((ty, layout)) = value else {
            parameters += &format!("global uchar *{name}, ");
            continue;
        };
        parameters += &format!("{ty} {name}, ");
        // One byte, as a wide load of a misplaced value would crash.
        let at = first_value_byte(layout);
        body += &format!("cl_layout_out[{index}] = ((volatile uchar *)&{name})[{at}];\n");
    }
    format!("kernel void {ECHO_KERNEL}({parameters}global uchar *cl_layout_out) {{\n{body}}}\n")
}

fn first_value_byte(layout: &Layout) -> usize {
    let first = layout.dimensions().0.members().first();
    first.map_or(0, |member| member.offset + first_value_byte(&member.layout))
}

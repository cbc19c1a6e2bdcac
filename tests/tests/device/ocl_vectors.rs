//! The vectors of the `ocl` crate, which have a device's sizes but not its alignment.

use cl_layout::{ClStruct, Header, Layout};
use ocl_core_vector::{Float3, Int, Long2, Uchar3, Ushort16};

use crate::{caps_alignment, device, evaluate};

#[derive(ClStruct, Debug, PartialEq)]
#[repr(C)]
struct Probe {
    depth: f32,
    normal: Float3,
}

#[test]
fn a_vector_after_a_number_is_misplaced() {
    let header = Header::new("probe.h", "typedef struct { float depth; float3 normal; } Probe;");
    let layout = Layout::of::<Probe>().unwrap();
    assert_eq!((layout.size(), layout.members()[1].offset), (20, 4));

    let outcome = device().verify_layouts(&[layout], &header);
    if caps_alignment() {
        // The kernel has it at 4 too.
        outcome.unwrap();
    } else {
        let error = outcome.unwrap_err();
        let misplaced = error.report().unwrap().types[0].findings[0].to_string();
        assert!(
            ["`Probe.normal`", "4", "16"].iter().all(|word| misplaced.contains(word)),
            "{error}"
        );
    }
}

#[test]
fn buffers_convert_them() {
    #[derive(ClStruct, Debug, PartialEq)]
    #[repr(C)]
    struct Sample {
        tint: Uchar3,
        id: Int,
        probes: [Probe; 2],
        span: Long2,
        #[cl(vector)]
        bins: Ushort16,
    }

    let probe = |depth| Probe { depth, normal: Float3::new(1.0, 2.0, -depth) };
    let samples = [0, 1].map(|id| Sample {
        tint: Uchar3::new(3, 4, 5),
        id: Int::new(id),
        probes: [probe(6.0), probe(7.0)],
        span: Long2::new(8, -9),
        bins: Ushort16::from(std::array::from_fn(|lane| lane as u16)),
    });

    let buffer = device().upload(&samples).unwrap();
    let is_right = "b.tint.z == 5 && b.id == n && b.probes[1].depth == 7 \
        && b.probes[1].normal.z == -7 && b.span.y == -9 && b.bins.sf == 15";
    assert_eq!(evaluate(device(), &buffer, is_right), [1, 1]);
    assert_eq!(buffer.to_vec().unwrap(), samples);
}

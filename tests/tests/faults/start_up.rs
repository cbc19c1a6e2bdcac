//! How many builds a program's first launches cost.

use cl_layout::{ClStruct, Header};

use crate::Driver;

#[test]
fn types_from_a_header_cost_three_builds_in_all() {
    let driver = Driver::posing(&[]);
    let device = driver.open().unwrap();
    macro_rules! launch_each {
        ($($name:ident)*) => {
            $(
                #[derive(ClStruct)]
                struct $name { id: u32, #[cl(vector)] at: [f32; 3] }
            )*
            let names = [$(stringify!($name)),*];
            let types = names.map(|name| format!("typedef struct {{ uint id; float3 at; }} {name};\n")).concat();
            let kernels = names.map(|name| format!("kernel void on_{name}(global {name} *s, global float *x, real by) {{ *x = s->id + by; }}\n"));
            let source = Header::new("step.cl", format!("#include \"types.h\"\ntypedef float real;\n{}", kernels.concat()));
            let before = driver.get("builds");
            let program = device.program_from(&source.embed("types.h", types)).build().unwrap();
            let out = device.zeroed::<f32>(1).unwrap();
            $(
                let buffer = device.upload(&[$name { id: 2, at: [0.0; 3] }]).unwrap();
                let kernel = program.kernel(concat!("on_", stringify!($name))).unwrap().arg(&buffer).arg(&out).arg(0.5_f32);
                kernel.check().unwrap();
                // SAFETY: each buffer has one record.
                unsafe { kernel.launch(1) }.unwrap();
                assert_eq!(out.to_vec().unwrap(), [2.5]);
            )*
            assert_eq!(driver.get("builds") - before, 3);
        };
    }
    launch_each!(S0 S1 S2 S3 S4 S5 S6 S7 S8 S9 S10 S11);
}

//! Random types of every kind: the prediction is the measurement, and kernels read what was sent.

use cl_layout::emit::{self, Padding};
use cl_layout::internal::Strategy;
use cl_layout::layout::{Member, Selection, Shape};
use cl_layout::types::Scalar;
use cl_layout::{Layout, TransferOptions, Type};
use cl_layout_tests::described;
use cl_layout_tests::random::{Generator, Leaf, records};

use crate::{caps_alignment, device, has_32_bit_pointers, is_emulated, is_mesa};

const UNOPTIMISED: &str = "-cl-opt-disable";
const TYPES_PER_KERNEL: usize = 10;

/// A store for each lane takes Mesa minutes to compile, so each type has one sum. The factor is
/// odd, so any one wrong lane changes the sum.
const FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

/// C that mixes the bits of every lane of `place` into a sum, reaching each by name.
fn dump(layout: &Layout, place: &str, depth: usize) -> String {
    if let Some(Selection { tag, cases, .. }) = layout.selection() {
        let tag_place = format!("{place}.{}", tag.label());
        let case = |(_, member): (i128, Option<Member>)| {
            let Member { name, layout: inner, .. } = member?;
            let name = name?;
            let constant =
                if name == "value" { "1".to_owned() } else { format!("{layout}_{name}") };
            // PoCL 7's compiler aborts on loops within these branches, so every variant is read.
            Some(format!(
                "{{ ulong before = sum;\n{}sum = {tag_place} == {constant} ? sum : before; }}\n",
                dump(&inner, &format!("{place}.{name}"), depth)
            ))
        };
        return dump(&tag.layout, &tag_place, depth)
            + &cases.into_iter().filter_map(case).collect::<String>();
    }
    match (layout.number(), layout.shape()) {
        (Some(number), _) if number.scalar() == Scalar::Half => {
            format!(
                "for (int h = 0; h < {}; h++) MIX(((global uchar *)&{place})[2 * h] | ((global uchar *)&{place})[2 * h + 1] << 8);\n",
                number.lanes()
            )
        }
        (Some(number), _) => {
            let bits = match number.scalar() {
                Scalar::Float => "as_uint",
                Scalar::Double => "as_ulong",
                scalar if scalar.is_pointer_sized() => "(long)",
                scalar => &format!("({})", Scalar::integer(scalar.size(), false).unwrap().name()),
            };
            let lane = |lane: usize| {
                if number.lanes() == 1 { String::new() } else { format!(".s{lane:x}") }
            };
            (0..number.lanes())
                .map(|index| format!("MIX({bits}({place}{}));\n", lane(index)))
                .collect()
        }
        (_, Shape::Array(element, len)) => {
            format!(
                "for (int i{depth} = 0; i{depth} < {len} * one; i{depth}++) {{\n{}}}\n",
                dump(element, &format!("{place}[i{depth}]"), depth + 1)
            )
        }
        _ => layout
            .named_members()
            .iter()
            .map(|member| dump(&member.layout, &format!("{place}.{}", member.label()), depth))
            .collect(),
    }
}

fn places(layout: &Layout) -> (usize, usize, Vec<usize>) {
    (layout.size(), layout.align(), Leaf::all(layout).iter().map(|leaf| leaf.offset).collect())
}

/// Numbers of types.
#[derive(Default)]
struct Outcome {
    /// The device does not lay them out as predicted.
    departing: usize,
    /// A kernel reads them right only if it is not optimised, which is the driver's fault.
    miscompiled: usize,
}

#[test]
fn kernels_read_by_name_exactly_what_was_uploaded() {
    let Outcome { departing, miscompiled } =
        send_random_types(2, if is_emulated() { 20 } else { 500 });
    assert_eq!(miscompiled, 0);
    if caps_alignment() || has_32_bit_pointers() {
        assert!(departing > 20, "this device was meant to depart from the rules");
    } else if !cfg!(target_arch = "aarch64") {
        assert_eq!(departing, 0);
    }
}

#[test]
#[ignore = "run by scripts/soak"]
fn soak() {
    let number = |name: &str| std::env::var(name).expect(name).parse::<usize>().expect(name);
    let count = number("CL_LAYOUT_SOAK_COUNT");
    let mut all = Outcome::default();
    for (seed, start) in (number("CL_LAYOUT_SOAK_SEED") as u64..).zip((0..count).step_by(100)) {
        let outcome = send_random_types(seed, 100.min(count - start));
        all.departing += outcome.departing;
        all.miscompiled += outcome.miscompiled;
    }
    println!(
        "{count} types on {}: no wrong byte; {} depart from the rules, and the optimiser misreads {}",
        device().info(),
        all.departing,
        all.miscompiled
    );
}

fn send_random_types(seed: u64, count: usize) -> Outcome {
    // Oclgrind cannot run all that its own optimiser makes of random types.
    let is_oclgrind = device().info().platform == "Oclgrind";
    let device = device().with_build_options(if is_oclgrind { UNOPTIMISED } else { "" });
    let mut generator = Generator::new(seed, device.info().has_doubles).with_variants();
    let types: Vec<Type> = (0..count).map(|_| described(&generator.record().to_string())).collect();
    let predicted: Vec<Layout> = types.iter().map(|ty| Layout::predicted(ty).unwrap()).collect();

    let measured = device.measure_types(&types).unwrap();
    let departs = |index: &usize| places(&measured[*index]) != places(&predicted[*index]);
    let mut outcome = Outcome { departing: (0..count).filter(departs).count(), miscompiled: 0 };
    // Each way of moving records takes its turn.
    let options = [Strategy::Plain, Strategy::Mapped, Strategy::Staged, Strategy::StagedWithKernel]
        .map(|strategy| TransferOptions::default().max_threads(1).strategy(strategy));
    let ways = options.map(|options| device.with_transfer_options(options));
    let mut ways = ways.iter().cycle();
    // PoCL 7 adds barriers to loops that all work-items share, and then takes exponential time.
    // Mesa gets the sums wrong if they are not shared.
    let divergence = if is_mesa() { "" } else { "one += get_global_id(0);" };

    for (types, layouts) in types.chunks(TYPES_PER_KERNEL).zip(predicted.chunks(TYPES_PER_KERNEL)) {
        // The second record shows the stride too. `one` keeps compilers from unrolling loops.
        let parameters: String = types.iter().map(|ty| format!(", global {ty} *in_{ty}")).collect();
        let body: String = types
            .iter()
            .zip(layouts)
            .map(|(ty, layout)| {
                format!("sum = 0;\n{}*out++ = sum;\n", dump(layout, &format!("in_{ty}[1]"), 0))
            })
            .collect();
        let source = format!(
            "#define MIX(bits) sum = sum * {FACTOR}ul + (bits)\nkernel void dump(global ulong *out, int one{parameters}) {{\nulong sum;\n{divergence}\n{body}}}"
        );

        let (mut sent, mut expected) = (Vec::new(), Vec::new());
        for (ty, layout) in types.iter().zip(layouts) {
            let bytes = records(layout, 2, &mut generator.rng);
            let mix = |sum: u64, leaf: &Leaf| {
                sum.wrapping_mul(FACTOR).wrapping_add(leaf.get(&bytes[layout.size()..]))
            };
            expected.push(Leaf::in_use(layout, &bytes[layout.size()..]).iter().fold(0, mix));
            sent.push((ways.next().unwrap().upload_records(ty, &bytes).unwrap(), bytes));
        }
        let out = device.zeroed::<u64>(expected.len()).unwrap();
        let misread = |options: &str| {
            let program =
                device.program(&source).declare_types(types).options(options).build().unwrap();
            let kernel = program.kernel("dump").unwrap().arg(&out).arg(1);
            // SAFETY: each buffer has two records, and `out` has a sum for each.
            unsafe { sent.iter().fold(kernel, |kernel, (buffer, _)| kernel.arg(buffer)).launch(1) }
                .unwrap();
            let sums = out.to_vec().unwrap();
            Vec::from_iter(
                (0..types.len()).filter(|&at| sums[at] != expected[at]).map(|at| types[at].clone()),
            )
        };
        let wrong = misread("");
        if !wrong.is_empty() {
            let declarations = emit::opencl(&wrong, Padding::Minimal).unwrap();
            assert!(misread(UNOPTIMISED).is_empty(), "seed {seed}: wrong bytes in\n{declarations}");
            println!(
                "seed {seed}: the bytes are right, but the driver's optimiser misreads\n{declarations}"
            );
            println!("{}", device.verify_types(&wrong, Padding::Minimal).unwrap());
            outcome.miscompiled += wrong.len();
        }
        assert!(sent.iter().all(|(buffer, bytes)| buffer.to_bytes().unwrap() == *bytes));
    }
    outcome
}

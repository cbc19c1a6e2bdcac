//! A quick seeded run over the parsers. `CL_LAYOUT_FUZZ_ROUNDS` makes it longer.

use cl_layout::describe::Description;
use cl_layout::emit::{self, Padding};
use cl_layout::internal::Source;
use cl_layout::{Layout, Registry};
use cl_layout_tests::random::Generator;
use cl_layout_tests::zoo::Body;
use fastrand::Rng;

const SEEDS: [&[u8]; 8] = [
    b"dtype([('x', '<u4', (2,)), (('T', 'y'), [('a', np.int8), ('', '|V3')])], align=True)",
    br#"{"names":["a","b"],"formats":["(2,3)>f4",["S3",[2]]],"offsets":[0,32],"itemsize":64,"titles":[null,"t"]}"#,
    br#"{"version":1,"types":[{"name":"R","type":"I[2]","shape":[3]},{"name":"I","kind":"enum","type":"int","values":{"A":-1}}]}"#,
    b"\x93NUMPY\x01\x00\x3e\x00{'descr': [('a', '<c8')], 'fortran_order': False, 'shape': ()}",
    b"u1, (2,2)f4, 3M8[ns]",
    b"__global const unsigned long *restrict xs",
    b"struct Body m[3][0x10]",
    b"parts[1]._1",
];

const TOKENS: [&str; 24] = [
    "0",
    "-1",
    "2147483647",
    "18446744073709551615",
    "1e99",
    "[",
    "]",
    "(",
    ")",
    "{",
    "}",
    ",",
    ":",
    "\"",
    "'",
    "\\",
    "null",
    "é",
    "\n",
    "*",
    ".",
    "\"packed\":true,",
    "\"size\":3,",
    "\"kind\":\"union\",",
];

fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let start = rng.usize(..=bytes.len());
    let end = (start + rng.usize(..4)).min(bytes.len());
    let piece = match rng.usize(..8) {
        0 => Vec::new(),
        1 => vec![rng.u8(..)],
        2 | 3 => bytes[rng.usize(..=start)..end].iter().copied().take(rng.usize(..40)).collect(),
        4 => {
            return bytes
                .iter_mut()
                .skip(start)
                .filter(|byte| byte.is_ascii_digit())
                .take(1)
                .for_each(|digit| *digit = rng.u8(b'0'..=b'9'));
        }
        _ => TOKENS[rng.usize(..TOKENS.len())].into(),
    };
    bytes.splice(start..end, piece);
}

/// The dtypes, and the C declarations in any order.
fn meaning(types: &[cl_layout::Type]) -> (String, Vec<String>) {
    let c = emit::opencl(types, Padding::Explicit).unwrap();
    let mut declarations = Vec::from_iter(c.trim().split("\n\n").map(str::to_owned));
    declarations.sort();
    (emit::python(types).unwrap(), declarations)
}

#[test]
fn no_input_panics_and_what_is_read_can_be_printed() {
    let rounds =
        std::env::var("CL_LAYOUT_FUZZ_ROUNDS").map_or(20_000, |rounds| rounds.parse().unwrap());
    let (mut generator, mut registry, mut accepted) =
        (Generator::new(3, true).with_variants(), Registry::opencl(), 0);
    let body = Layout::predicted(&registry.register::<Body>().unwrap()).unwrap();
    for _ in 0..rounds {
        let mut bytes = SEEDS
            .get(generator.rng.usize(..10))
            .map_or_else(|| generator.record().to_string().into_bytes(), |seed| seed.to_vec());
        (0..generator.rng.usize(1..4)).for_each(|_| mutate(&mut bytes, &mut generator.rng));
        let Ok(source) = Source::read(&bytes[..]) else { continue };
        let text = source.text();
        let _ = (registry.parse_parameter(text), body.find(text));
        match Description::parse(text, "S") {
            Err(error) => {
                assert!(error.span().is_none_or(|span| text.get(span).is_some()), "{text}")
            }
            Ok(description) => {
                let types = description.types();
                let again = Description::parse(&emit::json(types).unwrap(), "S")
                    .unwrap_or_else(|error| panic!("{text}: {error}"));
                assert_eq!(meaning(again.types()), meaning(types), "{text}");
                assert!(
                    emit::opencl(types, Padding::Explicit).is_ok() && emit::rust(types).is_ok(),
                    "{text}"
                );
                let _ = (emit::host_c(types), description.notes(), description.realigned());
                accepted += 1;
            }
        }
    }
    assert!(accepted > rounds / 50, "only {accepted} inputs got past the parsers");
}

//! The reader of Python's notation, fuzzed with Python and numpy as the oracle.

use cl_layout::Layout;
use cl_layout::describe::Description;
use cl_layout_tests::programs::Folder;

const SCRIPT: &str = include_str!("../../data/dtype_texts.py");

/// The names down to a number or text, its offset and its size.
type Leaf = (Vec<String>, usize, usize);

/// A text, whether it was damaged, and numpy's size and leaves or Python's exception.
type Case = (String, bool, Result<(usize, Vec<Leaf>), String>);

/// Why a dtype that numpy takes may be refused: C cannot declare it.
const NOT_IN_C: [&str; 3] = ["overlap", "zero-length", "is empty"];

/// Where damage turns a name into another of Python's values, or a key into one that numpy ignores.
const SLIPS: [&str; 6] =
    ["unknown key", "expected a", "but", "is not a numpy type", "never run", "comes twice"];

/// What numpy refuses and we take, since it has one meaning: a name without its quotes or module,
/// and lists and tuples for each other, as in JSON.
const LENIENCIES: [&str; 3] = ["NameError", "Field elements must be", "Tuple must have size 2"];

fn leaves(layout: &Layout, path: &[String], offset: usize) -> Vec<Leaf> {
    let element = layout.dimensions().0;
    if element.members().is_empty() || ["cfloat", "cdouble"].contains(&&*element.to_string()) {
        return vec![(path.to_vec(), offset, layout.size())];
    }
    let inner = |member: cl_layout::layout::Member| {
        let path = [path, &[member.label().to_owned()]].concat();
        leaves(&member.layout, &path, offset + member.offset)
    };
    element.named_members().into_iter().flat_map(inner).collect()
}

#[test]
fn the_reader_takes_what_numpy_takes_and_refuses_what_it_refuses() {
    let rounds = std::env::var("CL_LAYOUT_FUZZ_ROUNDS").unwrap_or("6000".to_owned());
    let script = format!("{SCRIPT}\nimport json; print(json.dumps(list(cases({rounds}))))");
    let cases: Vec<Case> = serde_json::from_str(&Folder::default().python(&script, &[])).unwrap();
    let (mut both_take, mut both_refuse, mut faults) = (0, 0, Vec::new());
    for (text, is_damaged, numpy) in &cases {
        let ours = Description::parse(text, "S").map(|description| {
            let layout = Layout::predicted(description.root().unwrap()).unwrap();
            (layout.size(), leaves(&layout, &[], 0))
        });
        let has_any = |message: &str, words: &[&str]| words.iter().any(|w| message.contains(w));
        let sorted = |leaves: &[Leaf]| std::collections::BTreeSet::from_iter(leaves.to_vec());
        match (&ours, numpy) {
            (Ok(a), Ok(b)) if a.0 == b.0 && sorted(&a.1) == sorted(&b.1) => both_take += 1,
            (Err(_), Err(_)) => both_refuse += 1,
            (Err(error), Ok(_)) if has_any(error.message(), &NOT_IN_C) => {}
            (Err(error), Ok(_)) if *is_damaged && has_any(error.message(), &SLIPS) => {}
            (Ok(_), Err(exception)) if *is_damaged && has_any(exception, &LENIENCIES) => {}
            _ => faults.push(format!("{text}\n  ours: {ours:?}\n  numpy: {numpy:?}")),
        }
    }
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(40)].join("\n")
    );
    println!("of {} texts, both take {both_take} and both refuse {both_refuse}", cases.len());
    assert!(both_take > cases.len() / 3 && both_refuse > cases.len() / 3);
}

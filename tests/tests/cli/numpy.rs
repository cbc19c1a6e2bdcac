//! A thousand random dtypes, with numpy as the oracle for each offset.

use cl_layout::describe::Description;
use cl_layout::{Device, Type, emit};
use cl_layout_tests::programs::Folder;

const SCRIPT: &str = include_str!("../../data/random_dtypes.py");

/// A dtype's size, and each member's path, offset, size and type string.
type Expected = (usize, Vec<(String, usize, usize, String)>);

#[test]
fn the_device_has_numpys_offsets_and_python_gets_them_back() {
    let folder = Folder::default();
    let run = |call: &str| -> Vec<Expected> {
        serde_json::from_str(&folder.python(&format!("{SCRIPT}\nprint(json.dumps({call}))"), &[]))
            .unwrap()
    };
    let expected = run("write(1000)");
    let types: Vec<Type> = (0..1000)
        .map(|index| {
            Description::read(folder.path(&format!("D{index}"))).unwrap().types()[0].clone()
        })
        .collect();

    let measured = Device::open().unwrap().measure_types(&types).unwrap();
    for ((size, members), layout) in expected.iter().zip(&measured) {
        assert_eq!(layout.size(), *size, "{layout}");
        for (path, offset, size, _) in members {
            assert_eq!(
                layout.find(path).map(|(offset, part)| (offset, part.size())).unwrap(),
                (*offset, *size),
                "{layout}.{path}"
            );
        }
    }

    folder
        .write("all.json", emit::json(&types).unwrap())
        .cli("emit all.json --to python -o all.py")
        .expect(0, &[]);
    let back = run("read_back(open('all.py').read())");
    assert_eq!(back.len(), 1000);
    back.iter().zip(&expected).for_each(|(back, expected)| assert_eq!(back, expected));
}

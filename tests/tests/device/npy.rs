//! `.npy` files, written and read by numpy.

use cl_layout::{ClStruct, ErrorKind, Float3, Order, TransferOptions};
use cl_layout_tests::programs::Folder;
use cl_layout_tests::refused;
use cl_layout_tests::zoo::Body;
use ndarray::{Array2, array, s};

use crate::device;

#[derive(ClStruct, Clone, Debug, PartialEq)]
struct Sample {
    id: i32,
    #[cl(vector)]
    pos: [f32; 3],
    ok: bool,
}

const WRITE: &str = "
import numpy as np
a = np.zeros((2, 3), [('ok', '?'), (('Position', 'pos'), '<f4', 3), ('id', '>i4')])
a['id'] = [[0, 1, 2], [3, 4, 5]]
a['pos'] = np.arange(18).reshape(2, 3, 3)
a['ok'] = a['id'] % 2
np.save('c.npy', a)
np.save('f.npy', np.asfortranarray(a))
np.save('empty.npy', a[:0])
np.save('points.npy', a['pos'])
np.save('text.npy', np.array([('é', 2j)], [('名', 'U2'), ('z', 'c8')]))
";

#[test]
fn records_load_in_either_order_and_save_back_equal() {
    let (folder, device) = (
        Folder::default(),
        device().with_transfer_options(TransferOptions::default().max_staging_bytes(70)),
    );
    folder.python(WRITE, &[]);
    let sample =
        |id: i32| Sample { id, pos: [0, 1, 2].map(|lane| (3 * id + lane) as f32), ok: id % 2 == 1 };
    for (name, order) in [("c", Order::RowMajor), ("f", Order::ColumnMajor)] {
        let samples = device.load_npy::<Sample>(folder.path(&format!("{name}.npy"))).unwrap();
        assert!(samples.is_contiguous(order));
        assert_eq!(
            samples.to_ndarray().unwrap(),
            array![[0, 1, 2], [3, 4, 5]].mapv(sample).into_dyn()
        );
        samples.save_npy(folder.path(&format!("{name}_back.npy"))).unwrap();
    }
    let records = device.load_npy_records(folder.path("f.npy"), "Row").unwrap();
    assert_eq!(
        records.field::<i32>("id").unwrap().to_ndarray().unwrap(),
        array![[0, 1, 2], [3, 4, 5]].into_dyn()
    );
    records.slice(s![..;-1, 1..]).unwrap().save_npy(folder.path("part.npy")).unwrap();
    device
        .load_npy::<Float3>(folder.path("points.npy"))
        .unwrap()
        .save_npy(folder.path("points_back.npy"))
        .unwrap();
    for name in ["empty", "text"] {
        device
            .load_npy_records(folder.path(&format!("{name}.npy")), "Row")
            .unwrap()
            .save_npy(folder.path(&format!("{name}_back.npy")))
            .unwrap();
    }
    device
        .array(&Array2::from_shape_vec((2, 2), Body::many(4)).unwrap())
        .unwrap()
        .t()
        .save_npy(folder.path("bodies.npy"))
        .unwrap();
    folder.python(
        "import numpy as np
for name in ['c', 'f', 'empty', 'points', 'text']:
    a, b = np.load(f'{name}.npy'), np.load(f'{name}_back.npy')
    assert a.dtype == b.dtype and a.strides == b.strides and np.array_equal(a, b), name
assert np.array_equal(np.load('part.npy'), np.load('c.npy')[::-1, 1:])
bodies = np.load('bodies.npy')
assert bodies['corners'][..., 1, 2].tolist() == [[0, -2], [-1, -3]] and bodies['mode'][0, 1] == 700",
        &[],
    );

    refused(
        device.load_npy::<Body>(folder.path("c.npy")),
        ErrorKind::Conversion,
        &["c.npy", "`tag`"],
    );
    let whole = std::fs::read(folder.path("c.npy")).unwrap();
    folder.write("cut.npy", &whole[..whole.len() - 1]);
    refused(
        device.load_npy::<Sample>(folder.path("cut.npy")),
        ErrorKind::Description,
        &["cut short"],
    );
}

#[test]
fn saving_writes_through_links_and_pipes() {
    let folder = Folder::default();
    let array = device().array(&ndarray::array![1_i32, 2, 3]).unwrap();
    folder.write("old.npy", "old");
    for target in ["old.npy", "new.npy"] {
        let link = folder.path(&format!("to-{target}"));
        std::os::unix::fs::symlink(target, &link).unwrap();
        array.save_npy(&link).unwrap();
        assert!(link.is_symlink());
        assert_eq!(
            folder.python(&format!("import numpy; print(numpy.load('{target}'))"), &[]),
            "[1 2 3]\n"
        );
    }
    folder.python("import os; os.mkfifo('pipe')", &[]);
    let pipe = folder.path("pipe");
    let reader = std::thread::spawn(|| std::fs::read(pipe).unwrap());
    array.save_npy(folder.path("pipe")).unwrap();
    assert!(!folder.path("pipe").is_file());
    assert_eq!(reader.join().unwrap(), std::fs::read(folder.path("new.npy")).unwrap());
}

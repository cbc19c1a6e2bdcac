//! `read_strided` and `write_strided` change the bytes of members, and no others.

use cl_layout::describe::Description;
use cl_layout::internal::Strategy;
use cl_layout::{Placement, TransferOptions, Type};

use crate::device;

const COUNT: usize = 100;
const DENSE: &str = r#"[["cells", [["n", "<u2"]], [2]], ["tag", "u1"]]"#;
const GAPPY: &str = r#"{"names": ["tag", "cells"], "offsets": [1, 4], "itemsize": 16, "formats": [
    "u1", [{"names": ["n"], "formats": ["<u2"], "offsets": [2], "itemsize": 4}, [2]]]}"#;
/// Where each byte of a dense record is in one with gaps.
const PLACES: [usize; 5] = [6, 7, 10, 11, 1];

fn described(text: &str) -> Type {
    Description::parse(text, "Row").unwrap().root().unwrap().clone()
}

#[test]
fn the_gaps_within_and_between_records_stay() {
    let dense = described(DENSE);
    let gappy = described(GAPPY);
    let values = Vec::from_iter((0..5 * COUNT).map(|byte| (byte % 200) as u8));
    let from = Placement { ty: &dense, offset: 0, strides: &[5] };
    for strategy in [Strategy::Plain, Strategy::Mapped, Strategy::Staged] {
        // Several slabs.
        let options = TransferOptions::default().strategy(strategy).max_staging_bytes(640);
        let device = device().with_transfer_options(options);
        for (offset, stride) in [(0, 16), (3, 19), (32 * (COUNT - 1), -32)] {
            let to = Placement { ty: &gappy, offset, strides: &[stride] };
            let mut found = vec![0xEE_u8; 32 * COUNT];
            let mut expected = found.clone();
            for (index, value) in values.iter().enumerate() {
                let record = offset.wrapping_add_signed(stride * (index / 5) as isize);
                expected[record + PLACES[index % 5]] = *value;
            }

            let target = device.upload(&found).unwrap();
            // SAFETY: the buffer is alive, and nothing else uses it.
            unsafe { device.write_strided(&[COUNT], (target.cl_mem(), to), (&values, from)) }
                .unwrap();
            assert_eq!(target.to_vec().unwrap(), expected, "{strategy:?}, stride {stride}");

            let source = device.upload(&values).unwrap();
            // SAFETY: as above.
            unsafe { device.read_strided(&[COUNT], (source.cl_mem(), from), (&mut found, to)) }
                .unwrap();
            assert_eq!(found, expected, "{strategy:?}, stride {stride}");
        }
    }
}

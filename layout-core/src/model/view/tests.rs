//! The edges of the stride arithmetic. The device tests hold the rest against ndarray.

use super::Order::{ColumnMajor, RowMajor};
use super::{Select, View};
use crate::error::{ErrorKind, Result};

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    assert!(words.iter().all(|word| error.message().contains(word)), "{error}");
}

#[test]
fn contiguity_ignores_the_strides_that_lead_nowhere() {
    assert!(View::new(&[2, 1, 3], &[3, -77, 1], 0, 6).unwrap().is_contiguous(RowMajor));
    assert!(!View::new(&[2, 3], &[3, 1], 0, 6).unwrap().is_contiguous(ColumnMajor));
    let empty = View::new(&[2, 0, 3], &[isize::MIN, 5, isize::MAX], usize::MAX, 0).unwrap();
    assert!(
        empty.is_contiguous(RowMajor)
            && empty.is_contiguous(ColumnMajor)
            && !empty.may_repeat_items()
    );
    assert_eq!(
        empty
            .slice(&[Select::Index(1)])
            .unwrap()
            .reshaped(&[0, 9], RowMajor)
            .unwrap()
            .unwrap()
            .span(),
        0..0
    );
}

#[test]
fn overflow_and_bounds_are_errors() {
    refused(View::compact(&[1 << 40, 0, 1 << 40], RowMajor), &["too many"]);
    refused(View::new(&[3], &[isize::MAX], 0, usize::MAX), &["reaches"]);
    refused(View::new(&[3], &[-1], 1, 3), &["items -1 to 1"]);
    refused(View::new(&[3], &[1], 1, 3), &["items 1 to 3"]);
    let view = View::compact(&[2, 3], RowMajor).unwrap();
    refused(view.slice(&[Select::Index(0), Select::Index(-4)]), &["axis 1", "-4"]);
    refused(view.slice(&[Select::Index(0); 3]), &["more axes"]);
    refused(view.slice(&[Select::Range { start: 0, end: None, step: 0 }]), &["zero"]);
    refused(view.permuted(&[1, 1]), &["once"]);
    refused(view.broadcast(&[2, 6]), &["broadcast"]);
    refused(view.reshaped(&[7], RowMajor), &["6 items"]);
    assert_eq!(
        view.slice(&[Select::Range { start: 0, end: None, step: isize::MIN }]).unwrap().span(),
        3..6
    );
}

#[test]
fn a_reshape_is_a_view_where_strides_allow() {
    let every_second = View::new(&[4, 6], &[-24, 2], 72, 96).unwrap();
    assert_eq!(
        every_second.reshaped(&[2, 2, 3, 2], RowMajor).unwrap().unwrap().strides(),
        [-48, -24, 4, 2]
    );
    assert_eq!(every_second.reshaped(&[24], RowMajor).unwrap(), None);
    assert!(
        View::compact(&[2, 3], ColumnMajor).unwrap().reshaped(&[6], ColumnMajor).unwrap().is_some()
    );
}

#[test]
fn flipping_and_transposing_change_only_the_offset_and_strides() {
    let matrix = View::compact(&[2, 3], RowMajor).unwrap();
    let flipped = matrix.slice(&[Select::Range { start: 0, end: None, step: -1 }]).unwrap();
    assert_eq!((flipped.offset(), flipped.strides()), (3, &[-3, 1][..]));
    assert!(matrix.transposed().is_contiguous(ColumnMajor));
}

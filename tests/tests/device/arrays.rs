use cl_layout::{ClStruct, Complex, Device, DeviceArray, ErrorKind, Order};
use cl_layout_tests::refused;
use cl_layout_tests::zoo::{Body, Part};
use ndarray::{Array, Array1, Array2, ArrayD, Axis, ShapeBuilder, arr0, array, s};

use crate::device;

fn range(shape: &[usize]) -> (ArrayD<i32>, DeviceArray<i32>) {
    let host = Array::from_iter(0..shape.iter().product::<usize>() as i32)
        .into_shape_with_order(shape)
        .unwrap();
    let on_device = device().array(&host.view()).unwrap();
    (host, on_device)
}

#[test]
fn the_parts_of_a_fortran_array_are_fortran_arrays() {
    let host = Array2::from_shape_fn((2, 3).f(), |(row, column)| {
        Complex::new((3 * row + column) as f32, (10 + row * column) as f32)
    });
    let z = device().array(&host.view()).unwrap();
    let (re, im, conj) = (
        z.real().to_ndarray().unwrap(),
        z.imag().to_ndarray().unwrap(),
        z.conj().unwrap().to_ndarray().unwrap(),
    );
    assert_eq!(re, array![[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]].into_dyn());
    assert_eq!(im, array![[10.0, 10.0, 10.0], [10.0, 11.0, 12.0]].into_dyn());
    assert_eq!(conj, host.map(Complex::conj).into_dyn());
    assert_eq!(
        [re.strides(), im.strides(), conj.strides(), z.real().copy().unwrap().strides()],
        [[1, 2]; 4]
    );
}

#[test]
fn reversed_and_narrowed_views_read_back() {
    assert_eq!(
        range(&[4]).1.slice(s![..;-1]).unwrap().to_ndarray().unwrap(),
        array![3, 2, 1, 0].into_dyn()
    );
    assert_eq!(
        range(&[2, 3]).1.slice(s![.., ..2]).unwrap().to_ndarray().unwrap(),
        array![[0, 1], [3, 4]].into_dyn()
    );
    assert_eq!(
        range(&[2, 3]).1.index_axis(Axis(1), 2).unwrap().to_ndarray().unwrap(),
        array![2, 5].into_dyn()
    );
}

#[test]
fn a_field_of_every_second_record() {
    #[derive(ClStruct, Clone)]
    struct Mixed<T> {
        a: T,
        b: i32,
    }

    fn odd_bs<T: ClStruct + Clone>(a: T) -> ArrayD<i32> {
        let records = device()
            .array(&Array1::from_shape_fn(6, |b| Mixed { a: a.clone(), b: b as i32 }))
            .unwrap();
        records.slice(s![1..;2]).unwrap().field("b").unwrap().to_ndarray().unwrap()
    }
    assert_eq!(
        if device().info().has_doubles { odd_bs(0.5_f64) } else { odd_bs(5_i64) },
        array![1, 3, 5].into_dyn()
    );
}

#[test]
fn writing_a_field_changes_nothing_else() {
    let mut host = Array1::from(Body::many(5));
    let bodies = device().array(&host).unwrap();
    bodies
        .field::<i64>("parts[1]._1")
        .unwrap()
        .slice(s![..;-2])
        .unwrap()
        .write(&array![40, 20, 0])
        .unwrap();
    bodies.field::<Part>("parts[0]").unwrap().field::<u8>("_0").unwrap().fill(&99).unwrap();
    bodies
        .field::<[f32; 3]>("pos")
        .unwrap()
        .assign(&device().array(&arr0([1.0, 2.0, 3.0])).unwrap())
        .unwrap();
    bodies
        .field::<i32>("corners[0][2]")
        .unwrap()
        .assign(&bodies.field("corners[1][2]").unwrap())
        .unwrap();
    for (index, body) in host.iter_mut().enumerate() {
        body.parts[1].1 = if index % 2 == 0 { 10 * index as i64 } else { body.parts[1].1 };
        (body.parts[0].0, body.pos, body.corners[0][2]) = (99, [1.0, 2.0, 3.0], body.corners[1][2]);
    }
    assert_eq!(bodies.to_ndarray().unwrap(), host.into_dyn());
    refused(bodies.field::<u8>("tga"), ErrorKind::Name, &["did you mean `tag`"]);
    refused(bodies.field::<i8>("tag"), ErrorKind::Conversion, &["`tag`", "`uchar`"]);
    refused(bodies.field::<u16>("grid[3][0]"), ErrorKind::Shape, &["below 3"]);
}

#[test]
fn an_overlapping_assignment_is_as_if_copied_first() {
    let (_, line) = range(&[6]);
    line.slice(s![1..]).unwrap().assign(&line.slice(s![..-1]).unwrap()).unwrap();
    line.assign(&line.slice(s![..;-1]).unwrap()).unwrap();
    assert_eq!(line.to_ndarray().unwrap(), array![4, 3, 2, 1, 0, 0].into_dyn());
}

#[test]
fn large_and_high_rank_reorderings() {
    let (host, cube) = range(&[3, 45, 70]);
    let turned = cube
        .slice(s![.., ..;-1, 1..])
        .unwrap()
        .permuted_axes(&[0, 2, 1])
        .unwrap()
        .to_order(Order::RowMajor)
        .unwrap();
    assert_eq!(
        turned.to_ndarray().unwrap(),
        host.slice(s![.., ..;-1, 1..]).permuted_axes([0, 2, 1]).into_dyn()
    );
    let (host, many) = range(&[2; 10]);
    let fortran = many.to_order(Order::ColumnMajor).unwrap();
    assert!(fortran.is_contiguous(Order::ColumnMajor) && fortran.to_ndarray().unwrap() == host);
    assert_eq!(fortran.reshape(&[1024], Order::ColumnMajor).unwrap().cl_mem(), fortran.cl_mem());
}

#[test]
fn empty_arrays_and_rank_0_go_through_everything() {
    for shape in [&[0][..], &[2, 0], &[0, 3]] {
        let mut host = ArrayD::<Complex<f32>>::zeros(shape);
        let empty = device()
            .array(&host)
            .unwrap()
            .as_strided(shape, &[isize::MIN, 7][..shape.len()], 99)
            .unwrap();
        empty
            .write(&host)
            .and(empty.read(&mut host))
            .and(empty.fill(&Complex::ONE))
            .and(empty.assign(&empty.slice(s![..;-1]).unwrap()))
            .unwrap();
        for made in [
            empty.conj(),
            empty.copy(),
            empty.to_order(Order::ColumnMajor),
            empty.t().reshape(&[5, 0], Order::RowMajor),
            device().zeroed_array(shape, Order::RowMajor),
        ] {
            assert!(made.unwrap().cl_mem().is_null());
        }
        assert_eq!(empty.imag().to_ndarray().unwrap().shape(), shape);
    }
    let one = device().array(&arr0(Complex::new(1.0_f32, 2.0))).unwrap();
    assert_eq!(one.conj().unwrap().t().imag().to_ndarray().unwrap(), arr0(-2.0).into_dyn());
}

#[test]
fn mistakes_are_errors() {
    let (mut host, matrix) = range(&[2, 3]);
    refused(matrix.broadcast(&[2, 2, 3]).unwrap().fill(&1), ErrorKind::Shape, &["broadcast"]);
    refused(
        matrix.as_strided(&[2, 3], &[1, 1], 0).unwrap().write(&host),
        ErrorKind::Shape,
        &["repeats"],
    );
    refused(matrix.as_strided(&[2, 3], &[3, 1], 1), ErrorKind::Shape, &["buffer of 6"]);
    refused(matrix.t().read(&mut host), ErrorKind::Shape, &["[3, 2]", "[2, 3]"]);
    refused(matrix.assign(&matrix.t()), ErrorKind::Shape, &["broadcast"]);
    refused(matrix.index_axis(Axis(2), 0), ErrorKind::Shape, &["more axes"]);
    refused(
        matrix.assign(&Device::open().unwrap().array(&host).unwrap()),
        ErrorKind::Argument,
        &["another `Device`"],
    );
}

#[test]
fn a_view_goes_to_a_kernel_with_its_strides_and_never_as_a_wrong_pointer() {
    let source = "kernel void plain(global int *items) { items[get_global_id(0)] *= 10; }
        kernel void strided(global uchar *base, long offset, long rows, long columns) {
            *(global int *)(base + offset + (long)get_global_id(0) * rows + (long)get_global_id(1) * columns) += 1 + 2 * get_global_id(0) + get_global_id(1);
        }";
    let (program, (_, matrix)) = (device().program(source).build().unwrap(), range(&[2, 3]));
    let named = program.kernel("strided").unwrap().named("rows", 0_i64);
    let clash = named.arg(matrix.clone().strided()).check();
    refused(clash, ErrorKind::Argument, &["`long rows`", "`named` has given"]);
    // SAFETY: each grid is its view's shape.
    unsafe {
        let plain =
            |view: DeviceArray<i32>| program.kernel("plain").unwrap().arg(&view).launch(view.len());
        plain(matrix.slice(s![..]).unwrap()).unwrap();
        program
            .kernel("strided")
            .unwrap()
            .arg(matrix.slice(s![..;-1, 1..]).unwrap().strided())
            .launch([2, 2])
            .unwrap();
        for view in [matrix.slice(s![1..]), matrix.slice(s![.., ..2]), matrix.slice(s![..;-1])] {
            refused(
                plain(view.unwrap()),
                ErrorKind::Argument,
                &["items", "not contiguous", "strided()"],
            );
        }
    }
    assert_eq!(matrix.to_ndarray().unwrap(), array![[0, 13, 24], [30, 41, 52]].into_dyn());
}

#[test]
fn a_skipped_fields_default_may_use_the_device() {
    #[derive(Clone)]
    struct Cache(usize);
    impl Default for Cache {
        fn default() -> Self {
            Self(device().array(&array![1, 2, 3]).unwrap().len())
        }
    }
    #[derive(ClStruct, Clone)]
    struct Cached(u32, #[cl(skip)] Cache);

    let back = device().array(&array![Cached(5, Cache(0))]).unwrap().to_ndarray().unwrap();
    assert_eq!((back[0].0, back[0].1.0), (5, 3));
}

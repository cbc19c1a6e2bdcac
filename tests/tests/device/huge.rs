//! Buffers whose sizes pass 32 bits. They need a device with 10 GiB, so they run only on request:
//! `device --ignored huge::`. The test driver checks the same commands without the memory.

use cl_layout::ClStruct;

use crate::device;

/// How many of the first `count` records fail the C `condition`, with `b` the record and `n` its number.
fn count_wrong<T: ClStruct>(buffer: &cl_layout::Buffer<T>, condition: &str) -> u32 {
    let source = format!(
        "#define b records[n]
         kernel void test(global {} *records, long count, global uint *wrong) {{
             for (long n = get_global_id(0); n < count; n += get_global_size(0))
                 if (!({condition})) atomic_inc(wrong);
         }}",
        cl_layout::type_of::<T>().unwrap()
    );
    let wrong = device().zeroed::<u32>(1).unwrap();
    let kernel = device().program(source).declare::<T>().build().unwrap().kernel("test").unwrap();
    // SAFETY: the kernel stops at the buffer's length.
    unsafe { kernel.arg(buffer).arg(buffer.len() as i64).arg(&wrong).launch(1 << 16) }.unwrap();
    wrong.to_vec().unwrap()[0]
}

#[test]
#[ignore = "needs 10 GiB on the device"]
fn records_that_grow_past_four_gigabytes_all_arrive() {
    #[derive(ClStruct, Debug, PartialEq)]
    #[cl(size = 8192)]
    struct Flag(u8);

    let flags = Vec::from_iter((0..600_000).map(|n| Flag((n % 251) as u8 + 1)));
    let buffer = device().upload(&flags).unwrap();
    assert_eq!(count_wrong(&buffer, "b._0 == n % 251 + 1"), 0);
    assert!(buffer.to_vec().unwrap() == flags);
}

#[test]
#[ignore = "needs 10 GiB on the device"]
fn an_odd_number_of_bytes_past_two_gigabytes_is_zeroed() {
    let mut bytes = device().zeroed::<u8>((1 << 31) + 1).unwrap();
    bytes.fill(&7).unwrap();
    assert_eq!(count_wrong(&bytes, "b == 7"), 0);
    bytes.resize((1 << 31) - 21).and_then(|()| bytes.resize((1 << 31) + 1)).unwrap();
    assert_eq!(count_wrong(&bytes, "b == (n < (1l << 31) - 21 ? 7 : 0)"), 0);
    device().stream().unwrap().zero(&mut bytes).unwrap().wait().unwrap();
    assert_eq!(count_wrong(&bytes, "b == 0"), 0);
}

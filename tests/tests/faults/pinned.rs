//! When a discrete device's transfers pin memory of their own.

use cl_layout::TransferOptions;

use crate::Driver;

const WORDS_IN_A_MIB: usize = 1 << 18;

#[test]
fn pinned_slices_cross_without_staging() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let device = driver.open().unwrap();
    let words = Vec::from_iter(0..WORDS_IN_A_MIB as u32);
    let mut pinned = device.pinned(&words).unwrap();
    let mut buffer = device.zeroed::<u32>(words.len()).unwrap();
    let mappings = driver.get("mappings");

    buffer.write_at(0, &pinned[1..]).unwrap();
    buffer.read_at(0, &mut pinned[2..]).unwrap();
    assert!(pinned[2..] == words[1..words.len() - 1]);
    assert_eq!(driver.get("mappings"), mappings);

    buffer.write(&words).unwrap();
    assert!(driver.get("mappings") > mappings, "an ordinary slice is staged");
}

#[test]
fn vectors_on_a_stream_share_bounded_pinned_memory() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let options = TransferOptions::default().max_staging_bytes(8 << 20);
    let device = driver.open().unwrap().with_transfer_options(options);
    let stream = device.stream().unwrap();
    let mut buffers = [(); 6].map(|()| device.zeroed::<u32>(8 * WORDS_IN_A_MIB).unwrap());
    let mappings = driver.get("mappings");
    driver.set("lazy", 1);

    // Larger rooms take the place of smaller ones, and those that are left serve the last round.
    for (round, (mib, rooms)) in (0..).zip([(2, 4), (4, 2), (1, 2)]) {
        let values = |index: u32| vec![10 * round + index; mib * WORDS_IN_A_MIB];
        let writes = (0..).zip(&mut buffers).map(|(at, to)| stream.write_at(to, 0, values(at)));
        for write in Vec::from_iter(writes) {
            write.unwrap().wait().unwrap();
        }

        let reads = buffers.iter().map(|from| stream.read_at(from, 0, values(9)));
        for (index, read) in (0..).zip(Vec::from_iter(reads)) {
            assert!(read.unwrap().wait().unwrap() == values(index));
        }
        assert_eq!(driver.get("mappings") - mappings, rooms);
    }
}

#[test]
fn a_large_vector_takes_the_ring_only_on_a_stream_that_is_free() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let options = TransferOptions::default().max_staging_bytes(1 << 20);
    let device = driver.open().unwrap().with_transfer_options(options);
    let stream = device.stream().unwrap();
    let values = |first: u32| Vec::from_iter((first..first + 300_000).map(Some));
    let mut buffer = device.zeroed::<Option<u32>>(300_000).unwrap();
    let mappings = driver.get("mappings");

    driver.set("lazy", 1);
    let behind = stream.write(&mut buffer, values(0)).unwrap();
    assert!(!behind.is_done() && driver.get("mappings") == mappings);
    assert!(stream.read(&buffer, values(9)).unwrap().wait().unwrap() == values(0));

    // On a busy machine, even a free stream may seem to have work.
    driver.set("lazy", 0);
    let takes_ring = |first| {
        let write = stream.write(&mut buffer, values(first)).unwrap();
        write.event().duration().unwrap();
        assert!(stream.read(&buffer, values(0)).unwrap().wait().unwrap() == values(first));
        driver.get("mappings") > mappings
    };
    assert!((1..1000).any(takes_ring));
}

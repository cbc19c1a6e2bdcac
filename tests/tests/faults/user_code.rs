//! Awkward but safe field types, through every kind of transfer. valgrind runs these too.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicIsize, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use cl_layout::copy::Converter;
use cl_layout::internal::Strategy;
use cl_layout::ndarray::{Array1, ArrayView1, s};
use cl_layout::{ClStruct, Device, DeviceArray, ErrorKind, Order, Result, TransferOptions};
use cl_layout_tests::refused;

use crate::Driver;

trait Record: ClStruct + Clone {
    fn id(&self) -> u32;
}

/// One kind of transfer, up and down. It gives the ids that came back.
type Trip<R> = fn(&Device, &[R]) -> Result<Vec<u32>>;

fn ids<'a, R: Record>(records: impl IntoIterator<Item = &'a R>) -> Vec<u32> {
    records.into_iter().map(R::id).collect()
}

/// Those that only borrow the host's values, or make new ones.
fn borrowing_trips<R: Record>() -> Vec<Trip<R>> {
    vec![
        |device, records| Ok(ids(&device.upload(records)?.to_vec()?)),
        |device, records| {
            let mut back = device.zeroed::<R>(records.len())?.to_vec()?;
            device.upload(records)?.read(&mut back)?;
            Ok(ids(&back))
        },
        |device, records| {
            let mut buffer = device.upload(records)?;
            buffer.fill_range(..1, &records[0])?;
            Ok(ids(&buffer.to_vec()?))
        },
        |device, records| {
            let (stream, buffer) = (device.stream()?, device.upload(records)?);
            let mut other = device.zeroed(records.len())?;
            drop(stream.write(&mut other, buffer.to_vec()?)?);
            drop(stream.read(&other, buffer.to_vec()?)?);
            let blank = device.zeroed::<R>(records.len())?.to_vec()?;
            Ok(ids(&stream.read(&other, blank)?.wait()?))
        },
        |device, records| {
            let array = device.array(&ArrayView1::from(records).slice(s![..;-1]))?;
            Ok(ids(&array.slice(s![..;-1])?.to_ndarray()?))
        },
        |device, records| {
            // Every other item, on both sides.
            let array = device.array(&ArrayView1::from(records))?;
            let mut back = Array1::from(device.zeroed::<R>(records.len())?.to_vec()?);
            for start in 0..2 {
                let part = array.slice(s![start..;2])?;
                part.write(&ArrayView1::from(records).slice(s![start..;2]))?;
                part.read(&mut back.slice_mut(s![start..;2]))?;
            }
            Ok(ids(&back))
        },
        |device, records| {
            let layout = device.measure::<R>()?;
            let converter = Converter::new(&layout)?;
            let mut bytes = vec![0; records.len() * layout.size()];
            converter.encode(records, &mut bytes)?;
            Ok(ids(&converter.to_vec(&bytes)?))
        },
    ]
}

fn pinned_trip<R: Record>(device: &Device, records: &[R]) -> Result<Vec<u32>> {
    let stream = device.stream()?;
    let mut buffer = device.zeroed(records.len())?;
    let mut host = stream.write(&mut buffer, device.pinned(records)?)?.wait()?;
    host.reverse();
    Ok(ids(&stream.read(&buffer, host)?.wait()?[..]))
}

fn all_trips<R: Record>() -> Vec<Trip<R>> {
    [borrowing_trips(), vec![pinned_trip]].concat()
}

/// Calls `test` with a device for each way that a blocking transfer can take.
fn on_each_device(test: impl Fn(&Device)) {
    let driver = Driver::posing(&[("discrete", 1)]);
    let device = driver.open().unwrap();
    for strategy in
        [Strategy::Plain, Strategy::Mapped, Strategy::Staged, Strategy::StagedWithKernel]
    {
        test(
            &device.with_transfer_options(
                TransferOptions::default().max_threads(3).strategy(strategy),
            ),
        );
    }
}

#[track_caller]
fn assert_arrives<R: Record>(device: &Device, records: &[R], trips: Vec<Trip<R>>) {
    for (number, trip) in trips.into_iter().enumerate() {
        assert_eq!(trip(device, records).unwrap(), ids(records), "trip {number}");
    }
}

/// Its `Clone` frees and replaces what the original owns.
struct Cache(RefCell<Vec<u32>>);

impl Clone for Cache {
    fn clone(&self) -> Self {
        let id = self.0.borrow()[0];
        self.0.replace(vec![id; 3]);
        id.into()
    }
}

impl From<u32> for Cache {
    fn from(id: u32) -> Self {
        Self(RefCell::new(vec![id]))
    }
}

impl From<Cache> for u32 {
    fn from(cache: Cache) -> Self {
        cache.0.into_inner()[0]
    }
}

#[test]
fn values_that_change_behind_a_reference() {
    #[derive(ClStruct, Clone)]
    struct Cached(#[cl(into = u32)] Cache, Option<u8>, #[cl(skip)] Rc<Cell<u8>>);
    impl Record for Cached {
        fn id(&self) -> u32 {
            self.0.0.borrow()[0] + u32::from(self.1.unwrap_or(0) + self.2.get())
        }
    }

    let records = Vec::from_iter((0..50).map(|id| Cached(id.into(), Some(1), Rc::default())));
    on_each_device(|device| assert_arrives(device, &records, all_trips()));
}

#[test]
fn packed_structs_convert_only_what_can_be_copied() {
    #[derive(ClStruct, Clone, Copy)]
    #[repr(C, packed)]
    #[cl(convert)]
    struct Dense(u8, #[cl(into = u32)] usize, Option<u64>);
    impl Record for Dense {
        fn id(&self) -> u32 {
            self.1 as u32 + { self.2 }.unwrap_or(0) as u32
        }
    }

    /// It needs no drop, and yet owns memory.
    struct Leaky(ManuallyDrop<Cache>);
    impl Clone for Leaky {
        fn clone(&self) -> Self {
            Self(self.0.clone())
        }
    }
    impl From<u32> for Leaky {
        fn from(id: u32) -> Self {
            Self(ManuallyDrop::new(id.into()))
        }
    }
    impl From<Leaky> for u32 {
        fn from(leaky: Leaky) -> Self {
            ManuallyDrop::into_inner(leaky.0).into()
        }
    }
    #[derive(ClStruct)]
    struct Inner(#[cl(into = u32)] Leaky);
    #[derive(ClStruct)]
    #[repr(C, packed)]
    #[cl(convert)]
    struct Row<T>(u8, #[cl(into = u32)] usize, T);
    #[repr(C, align(8))]
    struct Aligned<T>([T; 1]);

    let records = Vec::from_iter((0..50).map(|id| Dense(1, id, Some(100))));
    on_each_device(|device| {
        assert_arrives(device, &records, all_trips());
        let plain = Aligned([Row(1, 2, Inner(3.into()))]);
        refused(
            device.upload(&plain.0),
            ErrorKind::InvalidValue,
            &["`_2._0`", "misaligned", "`Copy`"],
        );
        let optional = Aligned([Row(1, 2, Some(Inner(3.into())))]);
        refused(device.upload(&optional.0), ErrorKind::InvalidValue, &["`_2`", "misaligned"]);
        let ([Row(.., plain)], [Row(.., optional)]) = (plain.0, optional.0);
        assert_eq!([plain, optional.unwrap()].map(|inner| u32::from(inner.0)), [3, 3]);
    });
}

#[test]
fn a_misaligned_option_is_refused_before_the_buffer_changes() {
    #[derive(ClStruct)]
    struct Noted(u32, #[cl(skip)] String);
    #[derive(ClStruct)]
    #[repr(C, packed)]
    #[cl(convert)]
    struct Row(Option<Noted>, u8);
    /// Only the second row is misaligned.
    #[repr(C, align(8))]
    struct Aligned([Row; 2]);

    let rows = Aligned([(); 2].map(|()| Row(Some(Noted(7, String::new())), 7)));
    on_each_device(|device| {
        let mut buffer = device.zeroed::<Row>(2).unwrap();
        refused(buffer.write(&rows.0), ErrorKind::InvalidValue, &["record 1", "misaligned"]);
        assert!(buffer.to_vec().unwrap().iter().all(|row| row.1 == 0));
    });
}

#[test]
fn a_panic_anywhere_leaks_nothing_and_spoils_nothing() {
    static ALIVE: AtomicIsize = AtomicIsize::new(0);
    static COUNTDOWN: AtomicIsize = AtomicIsize::new(0);
    fn tick() {
        if COUNTDOWN.fetch_sub(1, SeqCst) == 1 {
            // This skips the hook, which would print each of them.
            std::panic::resume_unwind(Box::new(()));
        }
    }

    struct Fragile(Box<u32>);
    impl From<u32> for Fragile {
        fn from(id: u32) -> Self {
            tick();
            ALIVE.fetch_add(1, SeqCst);
            Self(Box::new(id))
        }
    }
    impl From<Fragile> for u32 {
        fn from(fragile: Fragile) -> Self {
            tick();
            *fragile.0
        }
    }
    impl Clone for Fragile {
        fn clone(&self) -> Self {
            (*self.0).into()
        }
    }
    impl Default for Fragile {
        fn default() -> Self {
            0.into()
        }
    }
    impl Drop for Fragile {
        fn drop(&mut self) {
            ALIVE.fetch_sub(1, SeqCst);
        }
    }
    /// Its drop may panic, where Rust still drops the fields around it.
    #[derive(Clone, Default)]
    struct Loud;
    impl Drop for Loud {
        fn drop(&mut self) {
            if !std::thread::panicking() {
                tick();
            }
        }
    }

    #[derive(ClStruct, Clone)]
    struct Converted(#[cl(into = u32)] Fragile, #[cl(skip)] Fragile, #[cl(skip)] Loud);
    impl Record for Converted {
        fn id(&self) -> u32 {
            *self.0.0 + *self.1.0
        }
    }
    #[derive(ClStruct, Clone)]
    struct Skipping(u32, #[cl(skip)] Fragile, #[cl(skip)] Fragile);
    impl Record for Skipping {
        fn id(&self) -> u32 {
            self.0 + *self.1.0 + *self.2.0
        }
    }

    fn panic_at_each_step<R: Record>(device: &Device, records: &[R]) {
        let alive = ALIVE.load(SeqCst);
        for (number, trip) in all_trips::<R>().into_iter().enumerate() {
            for step in 1.. {
                COUNTDOWN.store(step, SeqCst);
                let outcome = catch_unwind(AssertUnwindSafe(|| trip(device, records)));
                let has_panicked = COUNTDOWN.swap(0, SeqCst) <= 0;
                assert_eq!(outcome.is_err(), has_panicked);
                assert_eq!(ALIVE.load(SeqCst), alive, "trip {number}, step {step}");
                if let Ok(back) = outcome {
                    assert_eq!(back.unwrap(), ids(records));
                    break;
                }
            }
        }
    }

    let converted = [1, 2, 3].map(|id| Converted(id.into(), 0.into(), Loud));
    let skipping = [1, 2, 3].map(|id| Skipping(id, 0.into(), 0.into()));
    on_each_device(|device| {
        panic_at_each_step(device, &converted);
        panic_at_each_step(device, &skipping);
    });
}

#[test]
fn conversions_may_use_the_device_and_the_very_array() {
    static DEVICE: Mutex<Option<(Device, DeviceArray<Sprite>)>> = Mutex::new(None);
    static VISITS: AtomicU32 = AtomicU32::new(0);
    /// On a thread of its own, where no marker of the caller's could save it.
    fn visit(id: u32) {
        let Some((device, array)) = DEVICE.lock().unwrap().clone().filter(|_| id == 5) else {
            return;
        };
        let work = move || {
            assert_eq!(device.upload(&[7_u8; 100]).unwrap().to_vec().unwrap(), [7; 100]);
            array.slice(s![..1]).unwrap().fill(&Sprite(Texture(0))).unwrap();
            VISITS.fetch_add(1, SeqCst);
        };
        std::thread::spawn(work).join().unwrap();
    }

    #[derive(Clone)]
    struct Texture(u32);
    impl From<u32> for Texture {
        fn from(id: u32) -> Self {
            visit(id);
            Self(id)
        }
    }
    impl From<Texture> for u32 {
        fn from(texture: Texture) -> Self {
            visit(texture.0);
            texture.0
        }
    }
    #[derive(ClStruct, Clone)]
    #[cl(size = 32768)]
    struct Sprite(#[cl(into = u32)] Texture);
    impl Record for Sprite {
        fn id(&self) -> u32 {
            self.0.0
        }
    }

    let sprites = Vec::from_iter((0..24).map(|id| Sprite(Texture(id))));
    on_each_device(|device| {
        let array = device.zeroed_array(&[24], Order::RowMajor).unwrap();
        *DEVICE.lock().unwrap() = Some((device.clone(), array.clone()));
        VISITS.store(0, SeqCst);
        array.write(&ArrayView1::from(&sprites)).unwrap();
        assert_eq!(ids(&array.to_ndarray().unwrap()), ids(&sprites));
        assert_eq!(VISITS.load(SeqCst), 2, "each value is converted once each way");
        assert_arrives(device, &sprites, all_trips());
        *DEVICE.lock().unwrap() = None;
    });
}

#[test]
fn a_conversion_has_a_large_stack_on_the_librarys_threads() {
    #[derive(Clone)]
    struct Deep(u32, #[expect(dead_code)] Arc<()>);
    impl From<u32> for Deep {
        fn from(id: u32) -> Self {
            Self(id, Arc::default())
        }
    }
    impl From<Deep> for u32 {
        fn from(deep: Deep) -> Self {
            #[inline(never)]
            fn descend(levels: u32) -> u32 {
                let frame = [0_u8; 256 << 10];
                let below = if levels == 0 { 0 } else { descend(levels - 1) };
                below + u32::from(std::hint::black_box(&frame)[0])
            }
            let is_ours =
                std::thread::current().name().is_some_and(|name| name.starts_with("cl-layout"));
            deep.0 + descend(if is_ours { 64 } else { 0 })
        }
    }
    #[derive(ClStruct)]
    #[cl(size = 262144)]
    struct Holder(#[cl(into = u32)] Deep);

    let holders = Vec::from_iter((0..40).map(|id| Holder(id.into())));
    on_each_device(|device| {
        assert_eq!(device.upload(&holders).unwrap().to_vec().unwrap()[39].0.0, 39)
    });
}

/// The test's own thread has half as much stack as one record.
#[test]
fn records_of_four_mebibytes() {
    const WORDS: usize = 1 << 20;
    #[derive(ClStruct, Clone)]
    struct Tile(Option<u8>, [u32; WORDS], #[cl(skip)] Rc<()>);
    impl Record for Tile {
        fn id(&self) -> u32 {
            self.1[WORDS - 1] + Rc::strong_count(&self.2) as u32
        }
    }
    #[derive(ClStruct, Clone)]
    #[expect(clippy::large_enum_variant)]
    enum Page {
        Full([u32; WORDS]),
        Empty,
    }
    impl Record for Page {
        fn id(&self) -> u32 {
            match self {
                Self::Full(words) => words[WORDS - 1],
                Self::Empty => 0,
            }
        }
    }

    let driver = Driver::posing(&[("discrete", 1)]);
    let device = driver.open().unwrap();
    let mut tiles = device.zeroed::<Tile>(3).unwrap().to_vec().unwrap();
    let mut pages = device.zeroed::<Page>(3).unwrap().to_vec().unwrap();
    for (id, (tile, page)) in (1..).zip(tiles.iter_mut().zip(&mut pages)) {
        tile.1[WORDS - 1] = id;
        if let Page::Full(words) = page {
            words[WORDS - 1] = id;
        }
    }
    assert_eq!(ids(&pages), [1, 2, 3]);
    assert_arrives(&device, &tiles, borrowing_trips());
    assert_arrives(&device, &pages, borrowing_trips());
    // Pinning clones each value, which takes the caller's stack as any clone does.
    std::thread::scope(|scope| {
        let roomy = std::thread::Builder::new().stack_size(128 << 20);
        roomy.spawn_scoped(scope, || assert_arrives(&device, &pages, vec![pinned_trip])).unwrap();
    });
}

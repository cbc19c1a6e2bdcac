//! Having the command look at an address, once for each way to a call.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};

use crate::command::{ask, quoted};
use crate::stack::{Frame, Trail, frames_above};
use crate::table::Table;
use crate::watch::lock;

const MAX_CALLS: usize = 1 << 14;
const MAX_ANSWERS_PER_CALL: usize = 64;

/// The command's number for what it saw at an address. At 0 it saw nothing.
pub type Sight = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// An argument's own bytes.
    Value,
    /// The same, where they are a buffer's handle. One look serves for any address.
    Handle,
    /// What is copied to or from a buffer.
    Elements,
    /// Only the call's line is wanted.
    Line,
}

#[derive(PartialEq, Eq, Hash)]
struct Call {
    thread: usize,
    floor: usize,
    purpose: Purpose,
    size: usize,
    /// Keeps apart what a table of pointers holds for several parameters.
    parameter: (usize, u32),
}

struct Answer {
    trail: Trail,
    /// It holds for each `stride`th of these addresses, such as an array's.
    addresses: Range<usize>,
    stride: usize,
    sight: Sight,
}

static ANSWERS: LazyLock<Mutex<Table<Call, Vec<Answer>>>> = LazyLock::new(Mutex::default);

unsafe extern "C" {
    safe fn pthread_self() -> usize;
    fn dl_iterate_phdr(
        visit: extern "C" fn(&[u64; 6], usize, &mut u64) -> i32,
        changes: *mut c_void,
    ) -> i32;
}

#[inline(never)]
pub fn look(purpose: Purpose, address: usize, size: usize, parameter: (usize, u32)) -> Sight {
    let mark = 0_usize;
    let floor = std::ptr::from_ref(std::hint::black_box(&mark)).expose_provenance();
    let call = Call { thread: pthread_self(), floor, purpose, size, parameter };

    for answer in lock(&ANSWERS).get(&call).into_iter().flatten().rev() {
        let is_covered = answer.addresses.contains(&address)
            && (address - answer.addresses.start).checked_rem(answer.stride) == Some(0);
        // SAFETY: the key has this thread and this floor.
        if is_covered && unsafe { answer.trail.is_current(floor) } {
            return answer.sight;
        }
    }

    let frames = frames_above(floor);
    let message = format!(
        r#"{{"Look":{{"purpose":"{purpose:?}","address":{address},"size":{size},"frames":[{}],"maps":{}}}}}"#,
        Vec::from_iter(frames.iter().map(Frame::to_json)).join(","),
        maps()
    );
    let [sight, start, end, stride] = ask(&message).unwrap_or([0, 0, usize::MAX, 1]);

    let mut all = lock(&ANSWERS);
    if all.len() >= MAX_CALLS {
        all.clear();
    }
    let answers = all.entry(call).or_default();
    if answers.len() >= MAX_ANSWERS_PER_CALL {
        answers.remove(0);
    }
    answers.push(Answer { trail: Trail::of(&frames), addresses: start..end, stride, sight });
    sight
}

/// The lines of `/proc/self/maps` at which a file starts, as JSON.
fn maps() -> String {
    static LAST: Mutex<(u64, String)> = Mutex::new((0, String::new()));

    // These two words of `dl_phdr_info` count the libraries that were loaded and unloaded.
    extern "C" fn count(library: &[u64; 6], _: usize, changes: &mut u64) -> i32 {
        *changes = library[4] + library[5];
        1
    }
    let mut changes = 0_u64;
    // SAFETY: `count` takes what it is given here.
    unsafe { dl_iterate_phdr(count, (&raw mut changes).cast()) };

    let mut last = lock(&LAST);
    if last.0 != changes
        && let Ok(bytes) = std::fs::read("/proc/self/maps")
    {
        let text = String::from_utf8_lossy(&bytes);
        let starts = text.lines().filter(|line| line.contains("p 00000000 ") && line.contains('/'));
        *last = (changes, Vec::from_iter(starts).join("\n"));
    }
    quoted(&last.1)
}

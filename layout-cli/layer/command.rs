//! Talking to the command: one line of JSON for each connection, which `run/messages.rs` reads.
//!
//! Nothing stays open, so the program may fork or close any descriptor. If the command has gone,
//! there is no answer, and the program runs on.

use std::fs::File;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const PAGE_SIZE: usize = 4096;
const MSG_NOSIGNAL: i32 = 0x4000;

/// The first word of a request for the page at the second.
const READ_PAGE: usize = 0;

pub struct Settings {
    folder: Option<PathBuf>,
    pub skips_kernels: bool,
    pub shows_gpus: bool,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    folder: std::env::var_os("CL_LAYOUT_RUN").map(PathBuf::from),
    skips_kernels: std::env::var_os("CL_LAYOUT_SKIP_KERNELS").is_some(),
    shows_gpus: std::env::var_os("CL_LAYOUT_AS_GPU").is_some(),
});

unsafe extern "C" {
    fn send(socket: i32, bytes: *const u8, len: usize, flags: i32) -> isize;
}

/// Gives the number by which the command knows what it was told, or 0.
pub fn tell(message: &str) -> usize {
    ask(message).map_or(0, |[id, ..]| id)
}

/// Until it answers, the command may read our memory.
pub fn ask(message: &str) -> Option<[usize; 4]> {
    let folder = SETTINGS.folder.as_ref()?;
    let answer = exchange(folder, message);
    if answer.is_none() {
        admit("lost");
    }
    answer
}

/// The command must not pass what it has not heard. This needs no free descriptor.
pub fn admit(unseen: &str) {
    if let Some(folder) = &SETTINGS.folder {
        let _ = std::fs::create_dir_all(folder.join("unseen").join(unseen));
    }
}

fn exchange(folder: &Path, message: &str) -> Option<[usize; 4]> {
    // A socket's own path must be short.
    let folder = File::open(folder).ok()?;
    let mut stream =
        UnixStream::connect(format!("/proc/self/fd/{}/socket", folder.as_raw_fd())).ok()?;
    write(&stream, format!("[{},{message}]\n", std::process::id()).as_bytes())?;

    let memory = LazyLock::new(|| File::open("/proc/self/mem"));
    loop {
        let mut words = [[0; size_of::<usize>()]; 5];
        stream.read_exact(words.as_flattened_mut()).ok()?;
        let [kind, answer @ ..] = words.map(usize::from_ne_bytes);
        if kind != READ_PAGE {
            return Some(answer);
        }

        // The last byte says whether there is such a page.
        let mut page = vec![0; PAGE_SIZE];
        let start = answer[0] as u64;
        let is_read =
            memory.as_ref().is_ok_and(|file| file.read_exact_at(&mut page, start).is_ok());
        page.push(is_read.into());
        write(&stream, &page)?;
    }
}

/// Unlike `write_all`, it raises no SIGPIPE.
fn write(stream: &UnixStream, mut bytes: &[u8]) -> Option<()> {
    while !bytes.is_empty() {
        // SAFETY: it reads only the slice.
        let sent = unsafe { send(stream.as_raw_fd(), bytes.as_ptr(), bytes.len(), MSG_NOSIGNAL) };
        match usize::try_from(sent) {
            Ok(sent) => bytes = bytes.get(sent..)?,
            Err(_) if std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted => {
            }
            Err(_) => return None,
        }
    }
    Some(())
}

/// `text` as a JSON string.
pub fn quoted(text: &str) -> String {
    let mut json = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | ..' ' => json += &format!("\\u{:04x}", u32::from(c)),
            _ => json.push(c),
        }
    }
    json + "\""
}

/// Names and their texts, as JSON.
pub fn pairs(all: impl Iterator<Item = (String, String)>) -> String {
    let each = all.map(|(name, text)| format!("[{},{}]", quoted(&name), quoted(&text)));
    format!("[{}]", Vec::from_iter(each).join(","))
}

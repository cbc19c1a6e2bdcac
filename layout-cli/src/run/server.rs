//! Answering the layer. The program's thread waits for each answer, so none is lost if it crashes.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cl_layout::internal::run::{CompiledSource, DebugFiles, PAGE_SIZE, Seen};

use super::messages::{Message, Origin};
use super::observations::{Kernel, Observations};

/// Types are read by recursion.
const STACK_SIZE: usize = 16 << 20;

/// The first of the five words that the layer reads.
const READ_PAGE: u64 = 0;
const ANSWER: u64 = 1;

#[derive(Default)]
pub struct Server {
    files: DebugFiles,
    observations: Mutex<Observations>,
}

impl Server {
    /// It listens for as long as the process lasts.
    pub fn start(folder: &Path) -> std::io::Result<Arc<Self>> {
        // A socket's own path must be short.
        let folder = File::open(folder)?;
        let listener = UnixListener::bind(format!("/proc/self/fd/{}/socket", folder.as_raw_fd()))?;

        let server = Arc::new(Self::default());
        let shared = server.clone();
        std::thread::Builder::new().spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = shared.clone();
                // Without an answer, the layer counts what it has asked as not known.
                let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
                let _ = thread.spawn(move || server.serve(&stream));
            }
        })?;
        Ok(server)
    }

    pub fn finish(&self) -> Observations {
        std::mem::take(&mut self.observations())
    }

    fn observations(&self) -> MutexGuard<'_, Observations> {
        self.observations.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, stream: &UnixStream) -> std::io::Result<()> {
        let mut line = String::new();
        BufReader::new(stream).read_line(&mut line)?;
        let (process, message) = serde_json::from_str(&line)?;
        self.observations().add_process(process);

        let number = match message {
            Message::Look(look) => {
                let seen = self.files.look(&look, &mut |start| read_page(stream, start));
                let Seen { sighting, addresses, stride } = seen;
                let number = self.observations().add_sighting(sighting);
                return send(
                    stream,
                    [ANSWER, number as u64, addresses.start, addresses.end, stride],
                );
            }
            Message::Built { device, kernels, origin } => {
                let sources = self.sources(origin);
                self.observations().add_build(sources, &device, &kernels)
            }
            Message::Kernel { build, device, name } => {
                self.observations().add_kernel(Kernel { device, build, name })
            }
            Message::Passed(facts) => {
                let mut observations = self.observations();
                facts.into_iter().for_each(|(kernel, fact)| observations.add_fact(kernel, fact));
                0
            }
        };
        send(stream, [ANSWER, number as u64, 0, 0, 0])
    }

    fn sources(&self, origin: Origin) -> Vec<CompiledSource> {
        match origin {
            Origin::Source { text, .. } if text.is_empty() => Vec::new(),
            Origin::Source { text, options, headers, folder } => {
                vec![CompiledSource::read(text, &options, headers, folder)]
            }
            Origin::Linked(parts) => {
                let observations = self.observations();
                parts.iter().flat_map(|part| observations.sources_of(*part)).cloned().collect()
            }
        }
    }
}

fn read_page(mut stream: &UnixStream, start: u64) -> Option<Vec<u8>> {
    send(stream, [READ_PAGE, start, 0, 0, 0]).ok()?;

    let mut page = vec![0; PAGE_SIZE + 1];
    stream.read_exact(&mut page).ok()?;
    (page.pop()? == 1).then_some(page)
}

fn send(mut stream: &UnixStream, words: [u64; 5]) -> std::io::Result<()> {
    stream.write_all(words.map(u64::to_ne_bytes).as_flattened())
}

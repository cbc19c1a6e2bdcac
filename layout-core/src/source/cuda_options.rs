//! The GPU that the options of a CUDA compiler name.

use super::Header;

/// `__CUDA_ARCH__` is ten times this, unless the options or a GPU say otherwise.
pub const DEFAULT_ARCHITECTURE: u32 = 75;

/// As nvcc and NVRTC spell it, and then as clang does.
const FLAGS: [&str; 4] = ["-arch", "--gpu-architecture", "--cuda-gpu-arch", "--offload-arch"];

/// The last architecture among `words`, such as `sm_80`. Its flags are taken out of them.
pub fn take_architecture(words: &mut Vec<String>) -> Option<String> {
    let mut named = None;
    let mut given = std::mem::take(words).into_iter();
    while let Some(word) = given.next() {
        match word.split_once('=') {
            Some((flag, value)) if FLAGS.contains(&flag) => named = Some(value.to_owned()),
            None if FLAGS.contains(&word.as_str()) => {
                named = Some(given.next().unwrap_or_default())
            }
            _ => words.push(word),
        }
    }
    named
}

pub fn architecture(header: &Header) -> Option<String> {
    take_architecture(&mut shlex::split(&header.options)?)
}

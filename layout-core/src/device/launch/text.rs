//! The text that a program was built from, kept so that launches are checked against just that.

use std::sync::OnceLock;
use std::time::SystemTime;

use super::changed_files::may_have_changed_since;
use crate::device::handle::Device;
use crate::device::prepared::{NOT_FOLLOWED, Prepared};
use crate::error::{ErrorKind, Result};
use crate::source::{Files, Header, Outline};

pub(super) struct ProgramText {
    /// Ours, which come first.
    declarations: String,
    header: Header,
    pub files: Files,
    read_at: SystemTime,
    /// Whether `files` hold all that the compiler reads. If not, it has to find files itself.
    is_complete: OnceLock<bool>,
    outline: OnceLock<Outline>,
}

impl ProgramText {
    /// Reads the files that `header` includes.
    pub fn read(declarations: String, header: Header, device: &Device) -> Self {
        let read_at = SystemTime::now();
        let files = Files::snapshot(&header, &device.build_options);
        let is_complete = if files.inspects_folders() || device.build_options.contains("-include") {
            false.into()
        } else if files.unfollowed.is_empty() {
            true.into()
        } else {
            // An include that was not found may be in a branch for the host, as `<stdint.h>` often is.
            OnceLock::new()
        };
        Self { declarations, header, files, read_at, is_complete, outline: OnceLock::new() }
    }

    /// Has `compile` take the text. The first call finds out whether it is complete.
    pub fn compile<T>(
        &self,
        device: &Device,
        compile: impl Fn(&Prepared) -> Result<T>,
    ) -> Result<T> {
        let options = &device.build_options;
        let compile = |prepared: Prepared| {
            let prepared = prepared.after(&self.declarations);
            compile(&prepared).map_err(|error| prepared.explain(error))
        };
        if self.is_complete.get() != Some(&false) {
            match Prepared::snapshot(&self.header, options, &self.files).and_then(compile) {
                // Without a folder for the copies, the originals have to do.
                Err(error)
                    if error.kind() == ErrorKind::Io
                        || error.build_log().is_some_and(|log| log.contains(NOT_FOLLOWED)) =>
                {
                    self.is_complete.get_or_init(|| false);
                }
                outcome => {
                    if outcome.is_ok() {
                        self.is_complete.get_or_init(|| true);
                    }
                    return outcome;
                }
            }
        }
        compile(Prepared::new(&self.header, options)?)
    }

    /// Whether all that was compiled so far saw the same text.
    pub fn is_complete(&self) -> bool {
        self.is_complete.get() == Some(&true)
    }

    /// Whether the compiler may by now find other text than it has built.
    pub fn may_have_changed(&self) -> bool {
        !self.is_complete() && may_have_changed_since(&self.files, self.read_at)
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::with_declarations(&self.files, &self.declarations))
    }
}

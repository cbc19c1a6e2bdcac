//! The text that a program was built from, kept so that launches are checked against just that.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use super::changed_files::may_have_changed_since;
use crate::error::{ErrorKind, Result};
use crate::opencl::handle::Device;
use crate::opencl::prepared::{NOT_FOLLOWED, Prepared};
use crate::source::{BuildOptions, Files, Header, Omit, Outline};

pub(super) struct ProgramText {
    /// Ours, which come first.
    declarations: String,
    header: Header,
    pub files: Files,
    read_at: SystemTime,
    /// What is left out of `files` when they are compiled.
    omit: Option<Omit>,
    /// Whether the compiler is left to find files itself, so that `files` may not be what it reads.
    reads_originals: AtomicBool,
    outline: OnceLock<Outline>,
}

impl ProgramText {
    /// Reads the files that `header` includes.
    pub fn read(declarations: String, header: Header, device: &Device) -> Self {
        let read_at = SystemTime::now();
        let files = Files::snapshot(&header, &device.build_options);
        Self { declarations, ..Self::of_files(header, files, read_at, None, device) }
    }

    /// For files that were read earlier.
    pub fn of_files(
        header: Header,
        files: Files,
        read_at: SystemTime,
        omit: Option<Omit>,
        device: &Device,
    ) -> Self {
        // An include that was not found does not count yet. It may be in a branch for the host, as
        // `<stdint.h>` often is.
        let options = BuildOptions::parse(&device.build_options);
        let reads_originals = (files.inspects_folders() || options.includes_a_file()).into();
        let (declarations, outline) = Default::default();
        Self { declarations, header, files, read_at, omit, reads_originals, outline }
    }

    /// The same text, with `files` in place of those that were read.
    pub fn with_files(&self, files: Files) -> Self {
        let mut header = self.header.clone();
        for (part, file) in header.parts.iter_mut().zip(&files.all) {
            part.clone_from(&file.part);
        }
        Self {
            declarations: self.declarations.clone(),
            header,
            files,
            read_at: self.read_at,
            omit: self.omit,
            reads_originals: self.reads_originals.load(Ordering::SeqCst).into(),
            outline: OnceLock::new(),
        }
    }

    /// Has `compile` take the text. Any call may find out that it is not complete.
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
        if self.is_complete() {
            match Prepared::snapshot(&self.header, options, &self.files, self.omit)
                .and_then(compile)
            {
                // Without a folder for the copies, the originals have to do.
                Err(error)
                    if error.kind() == ErrorKind::Io
                        || error.build_log().is_some_and(|log| log.contains(NOT_FOLLOWED)) =>
                {
                    self.reads_originals.store(true, Ordering::SeqCst);
                }
                outcome => return outcome,
            }
        }
        compile(Prepared::new(&self.header, options)?)
    }

    /// Whether all that was compiled so far saw the same text.
    pub fn is_complete(&self) -> bool {
        !self.reads_originals.load(Ordering::SeqCst)
    }

    /// Whether the compiler may by now find other text than it has built.
    pub fn may_have_changed(&self) -> bool {
        !self.is_complete() && may_have_changed_since(&self.files, self.read_at)
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let outline = Outline::with_declarations(&self.files, &self.declarations);
            if self.is_complete() { outline } else { outline.with_unread_code() }
        })
    }
}

//! `cl-layout init`: from a project's tree to a config.
//!
//! A search of the text proposes each kernel file's hosts, folders and macros. libclang confirms
//! them, and each table is tried before it is written.

mod build_macros;
mod callers;
mod config_text;
mod counterparts;
mod draft;
mod drafter;
mod hosts;
mod scan;
mod tree;

use std::io::Write;

use draft::{Draft, Readiness};
pub use drafter::Drafter;
use tree::Tree;

use crate::args::Init;
use crate::check::CONFIG_NAME;
use crate::failure::{Failure, Outcome, Status};
use crate::output::print;
use crate::worker::{self, Job, Trouble};

pub fn run(args: &Init) -> Outcome {
    let root = &args.folder;
    let path = root.join(CONFIG_NAME);
    let refusal = |message: String, remedy| Failure::new(Status::BadInput, message, Some(remedy));
    if path.symlink_metadata().is_ok() {
        return Err(refusal(
            format!("{} exists already", path.display()),
            "edit it, or move it away to start anew",
        ));
    }
    root.read_dir().map_err(|cause| Failure::io(root, &cause))?;
    let tree = Tree::read(root);
    let kernels = tree.kernel_files();
    if kernels.is_empty() {
        let remedy = "run it in the project's root; for a kernel in a string, use `cl-layout check --host FILE --header-variable NAME`";
        return Err(refusal(
            format!("{} has no kernel file, such as a .cl or .cu file", root.display()),
            remedy,
        ));
    }
    // Without libclang, every job would say so.
    drop(cl_layout::clang::LibClang::load()?);
    let jobs =
        Vec::from_iter(kernels.iter().map(|kernel| Job::Draft(root.into(), (*kernel).to_owned())));
    let answers = worker::ask_all::<Vec<Draft>>(
        &jobs,
        args.timeout.duration(),
        "reading the kernel files".to_owned(),
    );
    let mut drafts = Vec::new();
    for (kernel, answer) in kernels.iter().zip(answers) {
        drafts.extend(answer.unwrap_or_else(|trouble| {
            vec![Draft::unsettled(
                kernel,
                match trouble {
                    Trouble::Refused(failure) => failure.message,
                    Trouble::Crashed(exit) => format!("libclang crashed ({exit})"),
                    Trouble::TimedOut => "libclang took too long; raise --timeout".to_owned(),
                },
            )]
        }));
    }
    let embedded = tree.embedded_kernels().into_iter().map(|(file, name)| {
        let reason = format!("its kernel `{name}` is in no kernel file; for source in a string, add a table with `host` and `header-variable`");
        Draft::unsettled(file, reason)
    });
    let kernel_file_drafts = drafts.len();
    drafts.extend(embedded);
    let text = config_text::of(&drafts, &tree);
    let written =
        std::fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| Failure::io(&path, &cause))?;

    let (drafts, embedded) = drafts.split_at(kernel_file_drafts);
    let count = |readiness: Readiness| {
        drafts
            .chunk_by(|a, b| a.kernel == b.kernel)
            .filter(|of_one| of_one.iter().any(|draft| draft.readiness == readiness))
            .count()
    };
    let mut summary = format!(
        "wrote {}, which checks {} of {} kernel files\n",
        path.display(),
        count(Readiness::Ready),
        kernels.len()
    );
    for (readiness, words) in [
        (Readiness::SharesNothing, "with no type, constant or call to compare"),
        (Readiness::Fragment, "taken as parts of other files"),
        (Readiness::Unsettled, "NOT checked, for the reasons in its comments"),
    ] {
        if count(readiness) > 0 {
            summary += &format!("  {words}: {}\n", count(readiness));
        }
    }
    if !embedded.is_empty() {
        summary +=
            &format!("  C and C++ files with further kernels, NOT checked: {}\n", embedded.len());
    }
    print(&summary)?;
    Ok(Status::Fine)
}

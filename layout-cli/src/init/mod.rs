//! `cl-layout init`: from a project's tree to a config and a baseline.
//!
//! A search of the text proposes each kernel file's hosts, and libclang confirms them. The config is
//! run before it is written, and loses the tables that cannot run.

mod clues;
mod config_text;
mod counterparts;
mod draft;
mod drafter;
mod hosts;
mod reader;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use cl_layout::Report;
use cl_layout::internal::replace_file;
use config_text::OwnKeys;
use draft::Draft;
pub use drafter::Drafter;

use crate::args::{Accepting, CheckInput, Init};
use crate::check::{
    BASELINE_NAME, Baseline, CONFIG_NAME, Checked, Databases, Runner, TomlFile, relative, tables,
};
use crate::failure::{Failure, Outcome, Status};
use crate::output::print;
use crate::tree::Tree;
use crate::worker::{self, Job, Trouble};

const BY_HAND: &str =
    "write a table by hand, as the manual's page on projects shows, or use `cl-layout run`";

pub fn run(args: &Init) -> Outcome {
    let root = &args.folder;
    let path = root.join(CONFIG_NAME);
    let old = old_config(&path, args.update)?;
    let include_dirs = include_dirs(args)?;
    let flags = Accepting { accept: old.is_none(), baseline: None };
    let baseline = Baseline::open(&flags, Some(root.join(BASELINE_NAME)))?;

    let tree = Tree::read(root);
    let mut kernels = clues::programs(&tree);
    if kernels.is_empty() && old.is_none() {
        let message = format!("{} has no kernel file, such as a .cl or .cu file", root.display());
        return Err(Failure::bad_input(message, "run it in the project's root"));
    }
    let reached = old.as_ref().map_or(Ok(BTreeSet::new()), |old| tables::reached(old, &tree))?;
    kernels.retain(|kernel| !reached.contains(kernel));

    let mut drafts = drafts(args, &include_dirs, &kernels)?;
    let (head, own_keys) = match &old {
        Some(old) => (old.text.clone(), OwnKeys::under(old, &include_dirs)?),
        None => (config_text::head(&tree, &include_dirs), OwnKeys::default()),
    };
    let text_of = |drafts: &[Draft]| head.clone() + &config_text::tables(drafts, &tree, &own_keys);

    let (mut runner, mut databases) = (Runner::new(args.timeout.duration()), Databases::default());
    databases.is_quiet = true;
    let checks = loop {
        if old.is_none() && drafts.iter().all(|draft| draft.obstacle.is_some()) {
            let message = format!(
                "no kernel file can be checked{}",
                config_text::comments(drafts.iter().take(10))
            );
            return Err(Failure::bad_input(message.replace("# ", ""), BY_HAND));
        }
        let config = TomlFile::new(&path, text_of(&drafts));
        let checks =
            tables::run(&config, &CheckInput::default(), &tree, &mut runner, &mut databases)?;
        if !leave_out_failed(&mut drafts, &checks, &tree) {
            break checks;
        }
    };
    if let Some(failed) = checks.iter().find(|check| !check.is_complete()) {
        let title = failed.title.as_deref().unwrap_or_default();
        return Err(Failure::bad_input(
            format!("{title} cannot run: {}", obstacle(failed).unwrap_or_default()),
            "see `cl-layout check`",
        ));
    }

    let tabled: HashSet<&str> =
        drafts.iter().filter(|it| it.obstacle.is_none()).map(|it| &*it.kernel).collect();
    let is_told = |kernel: &str| head.contains(&format!("#   {kernel}\n"));
    let left_out = drafts.iter().filter(|it| !tabled.contains(&*it.kernel) && !is_told(&it.kernel));
    let text = text_of(&drafts) + &config_text::comments(left_out);

    let drafted = tree.reach(kernels).into_iter().filter(|it| !reached.contains(it)).collect();
    let accepted = baseline.map_or(Ok(0), |it| it.extend(&checks, &tabled, &drafted))?;

    // The old text may be in another encoding, and stays as it is.
    let failure = |cause| Failure::io(&path, &cause);
    let start =
        if old.is_some() { std::fs::read(&path).map_err(failure)? } else { head.clone().into() };
    let bytes = [&start, &text.as_bytes()[head.len()..]].concat();
    replace_file(&path, failure, |file| file.write_all(&bytes).map_err(failure))?;
    print(&summary(&path, &checks, accepted))?;
    Ok(Status::Fine)
}

fn old_config(path: &Path, is_update: bool) -> Outcome<Option<TomlFile>> {
    match (path.symlink_metadata().is_ok(), is_update) {
        (false, _) => Ok(None),
        (true, true) => TomlFile::read(path).map(Some),
        (true, false) => Err(Failure::bad_input(
            format!("{} exists already", path.display()),
            "add tables for new files with --update, or move it away to start anew",
        )),
    }
}

/// From the project's root, unless they are absolute.
fn include_dirs(args: &Init) -> Outcome<Vec<String>> {
    let require = |folder: &Path| {
        folder.read_dir().and(folder.canonicalize()).map_err(|cause| Failure::io(folder, &cause))
    };
    let root = require(&args.folder)?;

    let each = args.include_dirs.iter().map(|folder| {
        let is_elsewhere = !require(folder)?.starts_with(&root) && folder.is_absolute();
        let path =
            if is_elsewhere { folder.display().to_string() } else { relative(folder, &root) };
        Ok(if path.is_empty() { ".".to_owned() } else { path })
    });
    each.collect()
}

fn drafts(args: &Init, include_dirs: &[String], kernels: &[&str]) -> Outcome<Vec<Draft>> {
    // Without libclang, every job would say so.
    drop(cl_layout::clang::LibClang::load()?);

    let job = |kernel: &&str| {
        Job::Draft(args.folder.clone().into(), include_dirs.to_vec(), (*kernel).to_owned())
    };
    let jobs = Vec::from_iter(kernels.iter().map(job));
    let doing = "finding the hosts of the kernel files".to_owned();
    let answers = worker::ask_all::<Vec<Draft>>(&jobs, args.timeout.duration(), doing);

    let each = kernels.iter().zip(answers).flat_map(|(kernel, answer)| match answer {
        Ok(drafts) => drafts,
        Err(Trouble::Refused(failure)) => vec![Draft::left_out(kernel, failure.message)],
        Err(Trouble::Crashed(exit)) => {
            vec![Draft::left_out(kernel, format!("its worker died ({exit})"))]
        }
        Err(Trouble::TimedOut) => {
            vec![Draft::left_out(kernel, "libclang took too long; raise --timeout")]
        }
    });
    Ok(each.collect())
}

/// A table that fails loses a host, or is left out. Returns whether there were any.
fn leave_out_failed(drafts: &mut [Draft], checks: &[Checked], tree: &Tree) -> bool {
    let mut has_changed = false;
    for check in checks {
        let (Some(input), Some(obstacle)) = (&check.input, obstacle(check)) else { continue };
        let file = tree.path_of(&check.file);
        let hosts = Vec::from_iter(input.hosts.iter().filter_map(|host| tree.path_of(host)));

        for Draft { kernel, settings, obstacle: known } in &mut *drafts {
            if Some(&*kernel) == file.as_ref()
                && settings.variable == input.header_variable
                && settings.hosts == hosts
                && known.is_none()
            {
                // A further host may make a type's name ambiguous.
                if check.reports.is_err() && settings.hosts.len() > 1 {
                    settings.hosts.pop();
                } else {
                    *known = Some(obstacle.clone());
                }
                has_changed = true;
            }
        }
    }
    has_changed
}

/// Why a table would be of no use.
fn obstacle(check: &Checked) -> Option<String> {
    match &check.reports {
        Err(failure) => Some(failure.message.clone()),
        Ok(_) if check.is_idle() => Some("no kernel compiles, or none takes anything".to_owned()),
        Ok(_) => check.failure_to_run().map(ToString::to_string),
    }
}

fn summary(path: &Path, checks: &[Checked], accepted: usize) -> String {
    let reports = Vec::from_iter(checks.iter().flat_map(|check| &check.reports).flatten());
    let sum = |count: fn(&Report) -> usize| reports.iter().map(|it| count(it)).sum::<usize>();

    let mut text = format!(
        "wrote {}, which checks {} of {} kernel files\n  {} of their {} parameters are set by calls that it compares\n",
        path.display(),
        sum(|it| it.coverage.kernel_files_checked),
        sum(|it| it.coverage.kernel_files),
        sum(|it| it.coverage.parameters_compared),
        sum(|it| it.coverage.parameters),
    );
    for (count, words) in [
        (accepted, "unproven findings that the baseline now accepts, for you to review"),
        (sum(|it| it.all_findings().count()), "errors, which `cl-layout check` shows"),
    ] {
        if count > 0 {
            text += &format!("  {words}: {count}\n");
        }
    }
    text
}

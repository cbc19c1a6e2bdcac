//! `cl-layout init`: from a project's tree to a config and a baseline.
//!
//! A search of the text proposes each kernel file's hosts. The config is run before it is written,
//! and loses the tables that cannot run.

mod clues;
mod config_text;
mod draft;
mod include_dirs;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use cl_layout::Report;
use cl_layout::internal::{replace_file, system_include_dirs};
use draft::Draft;

use crate::args::{Accepting, CheckInput, Init};
use crate::check::{
    BASELINE_NAME, Baseline, CONFIG_NAME, Checked, Runner, TomlFile, relative, tables,
};
use crate::failure::{Failure, Outcome, Status};
use crate::output::print;
use crate::tree::Tree;

const BY_HAND: &str = "write a table by hand, with keys such as `namespace` from the manual's page on projects, or use `cl-layout run`";

pub fn run(args: &Init) -> Outcome {
    let root = &args.folder;
    let path = root.join(CONFIG_NAME);
    let old = old_config(&path, args.update)?;
    let users_dirs = users_dirs(args)?;
    let flags = Accepting { accept: old.is_none(), baseline: None };
    let baseline = Baseline::open(&flags, Some(root.join(BASELINE_NAME)))?;

    let tree = &Tree::read(root);
    let mut kernels = tree.programs();
    if kernels.is_empty() && old.is_none() {
        let message = format!("{} has no kernel file, such as a .cl or .cu file", root.display());
        return Err(Failure::bad_input(message, "run it in the project's root"));
    }
    let reached = old.as_ref().map_or(Ok(BTreeSet::new()), |old| tables::reached(old, tree))?;
    kernels.retain(|kernel| !reached.contains(kernel));

    let users = Vec::from_iter(users_dirs.iter().map(|folder| root.join(folder)));
    let mut drafts = draft::all(&kernels, tree, &users, &system_include_dirs()?);

    // The defaults of a user's config stay, so each new table gets what they lack.
    let (head, has_device) = match &old {
        Some(old) => {
            for settings in drafts.iter_mut().flat_map(|draft| &mut draft.settings) {
                settings.include_dirs.extend_from_slice(&users_dirs);
            }
            let defaults: toml::Table = old.parse("see `cl-layout check`")?;
            (old.text.clone(), defaults.keys().any(|key| key.starts_with("device")))
        }
        None => (config_text::head(tree, &users_dirs), true),
    };
    let tables_of =
        |drafts: &[Draft]| config_text::tables(drafts, tree, (!has_device).then_some("spir64"));

    let mut runner = Runner::new(args.timeout.duration());
    let checks = loop {
        if old.is_none() && drafts.iter().all(|draft| draft.settings.is_err()) {
            let reasons = config_text::comments(drafts.iter().take(10)).replace("# ", "");
            let message = format!("no kernel file can be checked{reasons}");
            return Err(Failure::bad_input(message, BY_HAND));
        }
        let config = TomlFile { path: path.clone(), text: head.clone() + &tables_of(&drafts) };
        let checks = tables::run(&config, &CheckInput::default(), tree, &mut runner)?;
        if !take_back_failed(&mut drafts, &checks, tree) {
            break checks;
        }
    };
    let failed = checks.iter().find_map(|it| it.title.as_ref().zip(it.failure_to_run()));
    if let Some((title, cause)) = failed {
        let message = format!("{title} cannot run: {cause}");
        return Err(Failure::bad_input(message, "see `cl-layout check`"));
    }

    let tabled: HashSet<&str> =
        drafts.iter().filter(|it| it.settings.is_ok()).map(|it| it.kernel).collect();
    let is_told = |kernel: &str| head.contains(&format!("#   {kernel}\n"));
    let left_out = drafts.iter().filter(|it| !tabled.contains(it.kernel) && !is_told(it.kernel));
    let added = tables_of(&drafts) + &config_text::comments(left_out);

    let drafted = tree.reach(kernels).into_iter().filter(|it| !reached.contains(it)).collect();
    let accepted = baseline.map_or(Ok(0), |it| it.extend(&checks, &tabled, drafted))?;

    // The old text may be in another encoding, and stays as it is.
    let failure = |cause| Failure::io(&path, &cause);
    let start = if old.is_some() { std::fs::read(&path).map_err(failure)? } else { head.into() };
    let bytes = [start, added.into()].concat();
    replace_file(&path, failure, |file| file.write_all(&bytes).map_err(failure))?;
    print(&summary(&path, &checks, accepted))?;
    Ok(Status::Fine)
}

fn old_config(path: &Path, is_update: bool) -> Outcome<Option<TomlFile>> {
    let exists = path.symlink_metadata().is_ok();
    if exists && !is_update {
        let remedy = "add tables for new files with --update, or move it away to start anew";
        return Err(Failure::bad_input(format!("{} exists already", path.display()), remedy));
    }
    exists.then(|| TomlFile::read(path)).transpose()
}

/// From the project's root, unless they are absolute.
fn users_dirs(args: &Init) -> Outcome<Vec<String>> {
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

/// A table that is of no use loses a guess, or is left out. Returns whether there were any.
fn take_back_failed(drafts: &mut [Draft], checks: &[Checked], tree: &Tree) -> bool {
    let mut has_changed = false;
    for check in checks {
        let Some(input) = &check.input else { continue };
        let file = input.headers.first().and_then(|header| tree.path_of(header));
        let hosts = Vec::from_iter(input.hosts.iter().filter_map(|host| tree.path_of(host)));

        for draft in drafts.iter_mut().filter(|it| file.as_ref().is_none_or(|to| it.kernel == to)) {
            let Ok(settings) = &mut draft.settings else { continue };
            if settings.variable != input.header_variable.as_deref() || hosts != settings.hosts {
                continue;
            }

            match check.failure_to_run() {
                Some(_) if !settings.pairs.is_empty() => settings.pairs.clear(),
                // A further host may make a type's name ambiguous.
                Some(_) if check.reports.is_err() && hosts.len() > 1 => drop(settings.hosts.pop()),
                Some(cause) => draft.settings = Err(cause),
                None if check.is_idle() => {
                    draft.settings = Err("no kernel compiles, or none takes anything".to_owned());
                }
                // No error may rest on a pair that was guessed.
                None if settings.pairs.iter().any(|pair| has_error(check, pair)) => {
                    settings.pairs.retain(|pair| !has_error(check, pair));
                }
                None => continue,
            }
            has_changed = true;
        }
    }
    has_changed
}

fn has_error(check: &Checked, pair: &str) -> bool {
    let mut types = check.each_report().flat_map(|report| &report.types);
    types.any(|ty| !ty.findings.is_empty() && pair.starts_with(&format!("{}=", ty.name)))
}

fn summary(path: &Path, checks: &[Checked], accepted: usize) -> String {
    let sum = |count: fn(&Report) -> usize| -> usize {
        checks.iter().flat_map(Checked::each_report).map(count).sum()
    };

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

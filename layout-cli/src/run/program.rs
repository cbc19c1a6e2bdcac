//! Starting the user's program, which keeps its input, its output and its signals.

use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::loader::Loader;
use crate::args::Run;
use crate::failure::{Failure, Outcome};
use crate::scratch::remove_all_and_exit;

const LAYERS: &str = "OPENCL_LAYERS";

/// Waits for its end. From then on, a signal ends this command.
pub fn run(args: &Run, layer: &Path, loader: &Loader) -> Outcome<ExitStatus> {
    let name = &args.program[0];
    let mut command = Command::new(name);
    command.args(&args.program[1..]).env("CL_LAYOUT_RUN", layer.with_file_name(""));
    loader.give_to(&mut command);

    // The last layer is the nearest to the program.
    let mut layers = std::env::var_os(LAYERS).unwrap_or_default();
    if !layers.is_empty() {
        layers.push(":");
    }
    layers.push(layer);
    command.env(LAYERS, layers);

    for (is_set, variable) in
        [(args.skip_kernels, "CL_LAYOUT_SKIP_KERNELS"), (args.as_gpu, "CL_LAYOUT_AS_GPU")]
    {
        if is_set {
            command.env(variable, "1");
        }
    }

    let failure = |cause| {
        let message = format!("cannot run {}: {cause}", name.display());
        Failure::bad_input(message, "name a program in this folder as ./NAME")
    };
    let mut child = command.spawn().map_err(failure)?;

    // The handlers come only now, so that the program inherits what `nohup` ignores.
    let has_ended = Arc::new(AtomicBool::new(false));
    pass_signals_on(Pid::from_child(&child), has_ended.clone()).map_err(failure)?;
    let exit = child.wait().map_err(failure);
    has_ended.store(true, Ordering::SeqCst);
    exit
}

fn pass_signals_on(program: Pid, has_ended: Arc<AtomicBool>) -> std::io::Result<()> {
    let mut signals =
        SignalsInfo::<WithRawSiginfo>::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;

    std::thread::spawn(move || {
        for received in &mut signals {
            if has_ended.load(Ordering::SeqCst) {
                remove_all_and_exit();
            }

            // A terminal sends its own to the program too.
            let is_from_process = received.si_code <= 0;
            if is_from_process && let Some(signal) = Signal::from_named_raw(received.si_signo) {
                // It may just have ended.
                let _ = kill_process(program, signal);
            }
        }
    });
    Ok(())
}

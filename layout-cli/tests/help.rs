//! Help and completions. Having a test here also makes cargo build the binary for the others.

use std::process::Command;

fn output(args: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_cl-layout")).args(args).output().unwrap();
    assert!(output.status.success(), "{args:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_command_has_examples_and_completions() {
    for command in ["emit", "show", "check", "import"] {
        assert!(
            output(&[command, "--help"]).contains(&format!("Examples:\n  cl-layout {command} "))
        );
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(output(&["completions", shell]).contains("explicit-padding"));
    }
}

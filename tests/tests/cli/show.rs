use cl_layout_tests::programs::{Folder, Ran, binary, root};
use serde_json::{Value, json};

use crate::LIGHT;

#[test]
fn holes_waste_and_a_better_order() {
    let folder = Folder::default();
    let map: Value = serde_json::from_str(
        &folder.write("light.json", LIGHT).cli("show light.json --format json").expect(0, &[]),
    )
    .unwrap();
    let light = &map["types"][0];
    assert_eq!(light["holes"], json!([{"offset": 1, "size": 15}, {"offset": 36, "size": 12}]));
    assert_eq!(
        (&light["wasted"], &light["best_order"]),
        (&json!(31), &json!({"members": ["at", "watts", "on"], "size": 32, "saves": 16}))
    );
    folder.cli("show light.json").expect(
        0,
        &[
            "Light: 48 bytes, aligned to 16, 31 wasted (65%)",
            "████████████░░░░",
            "at, watts, on it takes 32 bytes",
        ],
    );
}

#[test]
fn colour_is_for_a_terminal_that_wants_it() {
    let folder = Folder::default();
    assert!(!folder.write("light.json", LIGHT).cli("show light.json").out.contains('\u{1b}'));
    let on_a_terminal = |no_color: &str| {
        let mut command = cl_layout_tests::programs::python();
        command
            .args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"])
            .arg(binary())
            .arg("show")
            .arg(folder.path("light.json"));
        Ran::of(command.env("TERM", "xterm").env("NO_COLOR", no_color))
            .expect(0, &["Light"])
            .contains('\u{1b}')
    };
    assert_eq!([on_a_terminal(""), on_a_terminal("1")], [true, false]);
}

#[test]
fn the_readmes_picture_is_current() {
    let fresh = Ran::of(
        std::process::Command::new(binary())
            .args(["show", "examples/particle.json", "--format", "svg"])
            .current_dir(root()),
    );
    assert_eq!(
        fresh.expect(0, &[]),
        std::fs::read_to_string(root().join("docs/particle.svg")).unwrap()
    );
}

//! Our offsets in random C++ classes are those that a program compiled by g++ prints.

use std::collections::BTreeSet;

use cl_layout::clang::{Dialect, LibClang};
use cl_layout::{Header, Layout};
use cl_layout_tests::programs::Folder;
use fastrand::Rng;

const COUNT: usize = 1000;

const NUMBERS: [&str; 12] = [
    "char",
    "bool",
    "std::uint16_t",
    "int",
    "long",
    "long long",
    "float",
    "double",
    "void *",
    "Small",
    "cl_float4",
    "cl_uchar2",
];

const PRELUDE: &str = "#include <array>\n#include <cstdint>\n#include <CL/cl_platform.h>
enum class Small : unsigned char { A, B };
template <class T, int N> struct Holder { char tag; T items[N]; };\n";

#[derive(Default)]
struct Class {
    text: String,
    /// Every member that can be named in it, with inherited and inner ones.
    paths: Vec<String>,
    /// Itself and its bases at any depth.
    ancestry: BTreeSet<usize>,
    is_union: bool,
    /// It has a base, a constructor, or private or virtual parts, so it is no plain C struct.
    is_fancy: bool,
}

/// A recent class that is small enough to be part of another.
fn earlier(rng: &mut Rng, classes: &[Class]) -> Option<usize> {
    let recent = classes.len().saturating_sub(30)..classes.len();
    rng.choice(Vec::from_iter(recent.filter(|&index| classes[index].paths.len() < 12)))
}

/// Adds a member called `name` to `class`, and returns its declaration.
fn member(rng: &mut Rng, classes: &[Class], class: &mut Class, name: &str, plain: bool) -> String {
    let number = rng.choice(NUMBERS).unwrap();
    let inner = earlier(rng, classes).filter(|&index| !plain || !classes[index].is_fancy);
    let attribute = match rng.usize(..12) {
        0 => format!(" __attribute__((aligned({})))", 1 << rng.usize(..6)),
        1 => " alignas(64)".to_owned(),
        _ => String::new(),
    };
    class.paths.push(name.to_owned());
    match (rng.usize(..10), inner) {
        (0, _) => format!("{number} {name}[{}][{}];", rng.usize(1..4), rng.usize(1..4)),
        (1, _) => format!("std::array<{number}, {}> {name};", rng.usize(1..5)),
        (2, _) => {
            class.paths.push(format!("{name}.items"));
            format!("Holder<{number}, {}> {name};", rng.usize(1..4))
        }
        (3 | 4, Some(index)) => {
            class.is_fancy |= classes[index].is_fancy;
            class.paths.extend(classes[index].paths.iter().map(|path| format!("{name}.{path}")));
            format!("ns::C{index} {name};")
        }
        _ => format!("{number} {name}{attribute};"),
    }
}

fn random_class(rng: &mut Rng, classes: &[Class]) -> Class {
    let id = classes.len();
    let is_union = rng.usize(..8) == 0;
    // GCC does not pack a member that is no plain C struct, and clang before 16 does.
    let is_packed = rng.usize(..10) == 0;
    let mut class = Class { is_union, ancestry: [id].into(), ..Class::default() };
    let mut bases = Vec::new();
    for _ in 0..if is_union { 0 } else { rng.usize(..5).saturating_sub(2) } {
        let Some(index) = earlier(rng, classes) else { continue };
        let base = &classes[index];
        if !base.is_union && base.ancestry.is_disjoint(&class.ancestry) {
            class.ancestry.extend(&base.ancestry);
            class.paths.extend_from_slice(&base.paths);
            class.is_fancy = true;
            bases.push(format!("{} C{index}", rng.choice(["public", "private"]).unwrap()));
        }
    }
    let mut body = String::new();
    for index in 0..rng.usize(..6) {
        let name = format!("m{id}_{index}");
        if rng.usize(..8) == 0 {
            let [a, b] =
                ["a", "b"].map(|end| member(rng, classes, &mut class, &(name.clone() + end), true));
            body += &format!("union {{ {a} {b} }}; ");
        } else {
            body += &member(rng, classes, &mut class, &name, is_union || is_packed);
        }
    }
    match rng.usize(..12) {
        _ if is_union => {}
        0 => body += "virtual void step() {}",
        1 => body += &format!("C{id}() {{}}"),
        2 => body = format!("private: {body}"),
        _ => body += "static int count; int get() const { return 1; }",
    }
    class.is_fancy |= ["virtual", "() {}", "private"].iter().any(|word| body.contains(word));
    class.text = format!(
        "namespace ns {{ {} {} {} C{id} {} {} {{ {body} }}; }}",
        if is_union { "union" } else { "struct" },
        if is_packed { "__attribute__((packed))" } else { "" },
        if rng.usize(..10) == 0 { "__attribute__((aligned(32)))" } else { "" },
        if bases.is_empty() { "" } else { ":" },
        bases.join(", "),
    );
    if rng.usize(..8) == 0 {
        let pack = 1 << rng.usize(..4);
        class.text = format!("#pragma pack(push, {pack})\n{}\n#pragma pack(pop)", class.text);
    }
    class
}

fn offset_of(layout: &Layout, name: &str) -> Option<(usize, Layout)> {
    layout.members().iter().find_map(|member| match &member.name {
        Some(own) => (own == name).then(|| (member.offset, member.layout.clone())),
        None => offset_of(&member.layout, name).map(|(at, inner)| (member.offset + at, inner)),
    })
}

/// The size and each path's offset, as the compiled program prints them.
fn our_line(layout: &Layout, paths: &[String]) -> String {
    let mut line = layout.size().to_string();
    for path in paths {
        let step = |(start, outer): (usize, Layout), name| {
            offset_of(&outer, name).map(|(at, inner)| (start + at, inner))
        };
        let found = path.split('.').try_fold((0, layout.clone()), step);
        line += &format!(" {}", found.map_or("none".to_owned(), |(at, _)| at.to_string()));
    }
    line
}

#[test]
fn offsets_in_random_classes_are_those_of_a_program_that_gpp_compiled() {
    let mut rng = Rng::with_seed(12);
    let mut classes = Vec::new();
    for _ in 0..COUNT {
        classes.push(random_class(&mut rng, &classes));
    }
    let mut header = PRELUDE.to_owned();
    let mut main = "#include <cstdio>\n#include \"host.hpp\"\nint main() {\n".to_owned();
    for (id, class) in classes.iter().enumerate() {
        header += &format!("{}\n", class.text);
        main += &format!("printf(\"%zu\", sizeof(ns::C{id}));\n");
        for path in &class.paths {
            main += &format!("printf(\" %zu\", __builtin_offsetof(ns::C{id}, {path}));\n");
        }
        main += "puts(\"\");\n";
    }
    let folder = Folder::default();
    let printed = crate::run_main(folder.write("host.hpp", header).write("main.cpp", main + "}"));
    assert_eq!(printed.lines().count(), COUNT);

    let header = Header::read(folder.path("host.hpp")).unwrap();
    let ours = LibClang::load().unwrap().read(&header, &Dialect::host(), &[]).unwrap();
    assert_eq!(ours.warnings(), []);
    let mut differing = Vec::new();
    for (id, (class, theirs)) in classes.iter().zip(printed.lines()).enumerate() {
        let ours = our_line(ours.layout(&format!("C{id}")).unwrap(), &class.paths);
        if ours != theirs {
            differing.push(format!("{}\n ours: {ours}\n  g++: {theirs}", class.text));
        }
    }
    assert!(differing.is_empty(), "{} differ:\n{}", differing.len(), differing.join("\n"));
}

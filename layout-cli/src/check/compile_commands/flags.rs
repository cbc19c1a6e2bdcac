//! Which of a command's words libclang needs for the same layouts.

use std::collections::BTreeSet;
use std::path::Path;

use super::text_of;
use crate::failure::{Failure, Outcome};
use crate::tree::Scan;

/// The flags that are followed by a path.
const PATH_FLAGS: [&str; 9] = [
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-F",
    "-isysroot",
    "--sysroot",
];

/// The beginnings of the other flags that can change a layout, also with `no-`. libclang may not know the rest.
const LAYOUT_FLAGS: &[&str] = &[
    "--target=",
    "-m32",
    "-m64",
    "-mx32",
    "-march=",
    "-mavx",
    "-msse",
    "-malign-double",
    "-mabi=",
    "-mbig-endian",
    "-fmax-type-align=",
    "-stdlib=",
    "-mms-bitfields",
    "-mlong-double-",
    "-fpack-struct",
    "-fshort-",
    "-fsigned-char",
    "-funsigned-char",
    "-fms-extensions",
];

/// GCC's flags that change a layout, and that libclang lacks.
const UNKNOWN_TO_CLANG: [&str; 5] = [
    "-fsso-struct=big",
    "-funsigned-bitfields",
    "-m96bit-long-double",
    "-fno-signed-bitfields",
    "-mstructure-size-boundary",
];

/// For a command that runs in `directory`.
pub fn for_layouts(words: Vec<String>, directory: &Path, is_c: bool) -> Outcome<Vec<String>> {
    let language = if is_c { ["-x", "c", "-std=gnu17"] } else { ["-x", "c++", "-std=gnu++17"] };
    Ok([language.map(str::to_owned).into(), layout_flags(words, directory, is_c)?].concat())
}

fn layout_flags(words: Vec<String>, directory: &Path, is_c: bool) -> Outcome<Vec<String>> {
    let mut flags = Vec::new();
    let mut words = words.into_iter().filter(|word| word != "-Xclang");
    while let Some(word) = words.next() {
        let mut value_of = |flag: &str| match word.strip_prefix(flag)? {
            "" => words.next(),
            // `-include-pch` is not `-include`.
            value if value.starts_with('-') => None,
            value => Some(value.trim_start_matches('=').to_owned()),
        };

        if let Some((flag, path)) = PATH_FLAGS.iter().find_map(|it| Some((it, value_of(it)?))) {
            for path in paths(flag, path, directory)? {
                flags.extend([(*flag).to_owned(), path]);
            }
        } else if let Some((flag, value)) =
            ["-D", "-U", "-target"].iter().find_map(|it| Some((it, value_of(it)?)))
        {
            flags.extend([(*flag).to_owned(), value]);
        } else if word.starts_with("-std=") {
            // Older libclangs know these standards only by their draft names.
            let draft = word.replace("++23", "++2b").replace("++26", "++2b").replace("23", "2x");
            flags.extend((word.contains("++") != is_c).then_some(draft));
        } else if LAYOUT_FLAGS.iter().any(|flag| word.replacen("no-", "", 1).starts_with(flag)) {
            flags.push(word);
        } else if word == "-arch"
            && words.next().is_some_and(|it| it == "i386" || it.starts_with("armv"))
        {
            flags.push("-m32".to_owned());
        } else if UNKNOWN_TO_CLANG.iter().any(|flag| word.starts_with(flag))
            || (word == "-m128bit-long-double" && flags.iter().any(|flag| flag == "-m32"))
        {
            return Err(Failure::bad_input(
                format!("the build has `{word}`, which changes layouts, and libclang lacks it"),
                "use `cl-layout run`, which reads the compiler's own layouts",
            ));
        }
    }
    Ok(flags)
}

/// For a command that builds a CUDA file, in words that NVRTC takes too: once for each GPU that it names.
pub fn for_cuda(words: Vec<String>, directory: &Path) -> Outcome<Vec<Vec<String>>> {
    let architectures = architectures_in(&words);

    let mut flags = Vec::new();
    let mut all = layout_flags(words, directory, false)?.into_iter();
    while let Some(flag) = all.next() {
        flags.extend(match flag.as_str() {
            "-D" | "-U" | "-I" => all.next().map(|value| flag + &value),
            "-isystem" | "-iquote" | "-idirafter" => all.next().map(|path| format!("-I{path}")),
            "-include" => all.next().map(|path| format!("-include={path}")),
            _ if flag.starts_with("-std=") => Some(flag.replace("gnu++", "c++")),
            // The rest is for the host's processor and libraries.
            _ => flag.starts_with("-f").then_some(flag),
        });
    }

    if architectures.is_empty() {
        return Ok(vec![flags]);
    }
    let for_gpu = |number| [&flags[..], &[format!("-arch=compute_{number}")]].concat();
    Ok(architectures.into_iter().map(for_gpu).collect())
}

/// The options that make `other` out of `first`, if they follow it.
pub fn changes(first: &[String], other: &[String]) -> Vec<String> {
    let name = |flag: &String| Some(flag.strip_prefix("-D")?.split(['=', '(']).next()?.to_owned());
    let kept = BTreeSet::from_iter(other.iter().filter_map(name));
    let dropped = first.iter().filter_map(name).filter(|it| !kept.contains(it));

    let added = other.iter().filter(|flag| !first.contains(flag)).cloned();
    dropped.map(|name| format!("-U{name}")).chain(added).collect()
}

/// Those that the source is compiled for. In `arch=compute_80,code=sm_86`, that is the first.
fn architectures_in(words: &[String]) -> BTreeSet<String> {
    let is_macro_or_path =
        |word: &&String| ["-D", "-U", "-I", "-i"].iter().any(|it| word.starts_with(it));
    let options = words.iter().filter(|word| !is_macro_or_path(word));
    let names =
        options.flat_map(|word| word.split(",code=").take(1)).flat_map(|it| it.split(['=', ',']));

    let numbers = names.filter_map(|it| it.strip_prefix("sm_").or(it.strip_prefix("compute_")));
    numbers.filter(|it| !it.contains('.')).map(str::to_owned).collect()
}

fn paths(flag: &str, path: String, directory: &Path) -> Outcome<Vec<String>> {
    let here = directory.join(&path);

    Ok(if flag == "-include" && !here.exists() {
        // It is looked for in the include folders too.
        vec![path]
    } else if here.file_stem().is_some_and(|stem| stem == "cmake_pch") {
        // It says that it is a system header, and so would be the project's own that it includes.
        Scan::of(&text_of(&here)?).includes().map(str::to_owned).collect()
    } else {
        vec![here.display().to_string()]
    })
}

/// Takes out the flags that choose instructions of another processor than that of `target`.
pub fn remove_foreign(flags: &mut Vec<String>, target: Option<&str>) -> Vec<String> {
    let own = flags.iter().zip(flags.iter().skip(1)).find_map(|(flag, next)| {
        if flag == "-target" { Some(next.as_str()) } else { next.strip_prefix("--target=") }
    });
    let wanted = family(target.or(own).unwrap_or(std::env::consts::ARCH));

    const OF_X86: [&str; 4] = ["-mavx", "-msse", "-mno-avx", "-mno-sse"];
    let foreign = flags.extract_if(.., |flag| match flag.strip_prefix("-march=") {
        Some("native") => family(std::env::consts::ARCH) != wanted,
        Some(processor) => family(processor) != wanted,
        None => wanted != "x86" && OF_X86.iter().any(|start| flag.starts_with(start)),
    });
    foreign.collect()
}

/// Of a triple, or of the value of `-march`.
fn family(name: &str) -> &'static str {
    let families: [&[&str]; 5] =
        [&["arm", "aarch64"], &["riscv", "rv"], &["powerpc", "ppc"], &["mips"], &["s390"]];
    let found = families.iter().find(|starts| starts.iter().any(|start| name.starts_with(start)));
    found.map_or("x86", |starts| starts[0])
}

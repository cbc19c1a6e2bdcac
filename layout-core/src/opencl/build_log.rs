//! Places and errors in a compiler's log.
//!
//! We put declarations before a user's source and probes after it, and mark each piece with
//! `#line`. Some drivers ignore that in their logs, so it is applied here.

/// What drivers call the text that they were given.
const MAIN_FILE_NAMES: [&str; 5] =
    ["input.cl:", "<kernel>:", "<source>:", "<program source>:", "1:"];

const INCLUDED: &str = "In file included from ";

/// `log`, with each place in `source` as a whole given within its marked piece.
pub(super) fn renumbered(log: &str, source: &str) -> String {
    let lines =
        source.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
    let marks: Vec<(usize, &str)> = (1..)
        .zip(lines)
        .filter_map(|(number, line)| {
            Some((number, line.strip_prefix("#line 1 \"")?.strip_suffix('"')?))
        })
        .collect();
    let renumber = |line: &str| {
        let (lead, line) =
            line.split_at(if line.starts_with(INCLUDED) { INCLUDED.len() } else { 0 });
        let (number, rest) =
            MAIN_FILE_NAMES.iter().find_map(|name| line.strip_prefix(name))?.split_once(':')?;
        let number: usize = number.parse().ok()?;
        let (start, name) = marks[..marks.partition_point(|(start, _)| *start < number)].last()?;
        Some(format!("{lead}{name}:{}:{rest}", number - start))
    };
    log.lines()
        .map(|line| renumber(line).unwrap_or_else(|| line.to_owned()))
        .collect::<Vec<_>>()
        .join("\n")
}

pub(super) struct CompileError {
    /// The file and line.
    pub place: Option<(String, usize)>,
    pub message: String,
}

/// Most drivers write `file:1:2: error: message`, and PoCL `error: file:1:2: message`.
pub(super) fn errors_in(log: &str) -> Vec<CompileError> {
    let error = |line: &str| {
        let (place, message) = match line.split_once("error: ")? {
            ("", rest) => rest.split_once(": ").unwrap_or(("", rest)),
            parts => parts,
        };
        let file: Vec<&str> =
            place.split(':').take_while(|field| field.parse::<usize>().is_err()).collect();
        let line = place.split(':').nth(file.len()).and_then(|line| line.parse().ok());
        Some(CompileError {
            place: line.map(|line| (file.join(":"), line)),
            message: message.to_owned(),
        })
    };
    log.lines().filter_map(error).collect()
}

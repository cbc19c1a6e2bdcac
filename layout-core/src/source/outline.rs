//! The types, constants and macros that a header's text seems to declare.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::accesses::Accesses;
use super::code::Code;
use super::declarations::{Body, Declaration, Declarator, Parser, Place};
use super::files::Files;
use super::header::Header;
use super::kernels::{Kernels, Signature};
use super::reads::Reads;
use super::scan::{Macro, Scan};
use super::sketch::{Sketch, SketchMember};
use crate::model::layout::enumerators::LooseNames;
use crate::model::layout::{Location, Reading};
use crate::model::types::{MAX_NESTING, Target, c_name};

/// Bounds the words that are followed through macros and typedefs from one declaration.
const MAX_FOLLOWED_WORDS: usize = 512;

#[derive(Default)]
pub(crate) struct Outline {
    /// By `S` or `struct S`.
    types: HashMap<String, SketchMember>,
    /// Enumerators, variables with a value, and macros without parameters.
    constant_names: BTreeSet<String>,
    constants: OnceLock<LooseNames>,
    kernels: Kernels,
    /// `None` for our own declarations, of which every member counts.
    reads: Option<Reads>,
    macros: HashSet<String>,
    pointer_typedefs: HashSet<String>,
    /// Whether the header includes files that were not read.
    pub is_partial: bool,
    /// Whether it may have constants that the text does not show: it is partial, or has macros
    /// with parameters that an enum or a whole declaration calls.
    pub may_hide_names: bool,
}

impl Outline {
    pub fn of(files: &Files) -> Self {
        Self::with_declarations(files, "")
    }

    /// What can be told of a header without a compiler. Of CUDA, that is only its part that is C.
    pub fn of_header(header: &Header, target: Target) -> Self {
        const ATTRIBUTE: &str = "__attribute__(())";
        let keywords = match target {
            Target::OpenCl => &[][..],
            Target::Cuda => &[
                ("alignas(n)", ATTRIBUTE),
                ("__align__(n)", ATTRIBUTE),
                ("__launch_bounds__(...)", ATTRIBUTE),
                ("__restrict__", "restrict"),
            ],
        };
        let known = |header: Header, (name, text): &(&str, &str)| header.define(*name, *text);
        Self::new(&Files::read(&keywords.iter().fold(header.clone(), known), ""), "", target)
    }

    /// For files that follow our own `declarations`.
    pub fn with_declarations(files: &Files, declarations: &str) -> Self {
        Self::new(files, declarations, Target::OpenCl)
    }

    fn new(files: &Files, declarations: &str, target: Target) -> Self {
        let texts = files.all.iter().map(|file| file.part.text.as_str());
        let texts = texts.chain([&files.definitions, declarations]);
        let code = Code::of(texts.clone());
        let mut macros: HashMap<&str, Vec<Macro>> = HashMap::new();
        let mut token_lists = Vec::new();
        for scan in texts.map(Scan::of) {
            token_lists.push(scan.declarations);
            scan.macros
                .into_iter()
                .for_each(|found| macros.entry(found.name).or_default().push(found));
        }
        let mut bodies = Vec::new();
        let mut declarations = Vec::new();
        for (file, tokens) in token_lists.into_iter().enumerate() {
            let tokens = tokens.into_iter().peekable();
            declarations
                .extend(Parser { file, tokens, macros: &macros, bodies: &mut bodies }.file_scope());
        }
        Resolver::new(target, files, &macros, &bodies, &declarations).outline(&declarations, &code)
    }

    /// The type that is spelled `S` or `struct S`.
    pub fn declared(&self, spelling: &str) -> Option<&SketchMember> {
        self.types.get(spelling)
    }

    pub fn is_pointer_typedef(&self, name: &str) -> bool {
        self.pointer_typedefs.contains(name)
    }

    pub fn is_macro(&self, name: &str) -> bool {
        self.macros.contains(name)
    }

    pub fn constants(&self) -> &LooseNames {
        self.constants
            .get_or_init(|| LooseNames::new(self.constant_names.iter().cloned().collect()))
    }

    /// Whether the code reads `member`. Without its `record`, any member of that name counts.
    pub fn reading(&self, record: Option<&Sketch>, member: &str) -> Reading {
        match &self.reads {
            Some(reads) => {
                reads.of(record.map_or(&[], |record| &record.bodies), member, &self.types)
            }
            None => Reading::Surely,
        }
    }

    /// The same, for a program that has more code than was read.
    pub fn with_unread_code(mut self) -> Self {
        self.reads.iter_mut().for_each(Reads::allow_for_unread_code);
        self
    }

    /// The words of each parameter of the kernel `name`, if the text leaves no doubt of them.
    pub fn signature(&self, name: &str) -> Option<&Signature> {
        self.kernels.signatures.get(name)?.as_ref()
    }

    /// The types other than the language's own that kernels take, or find in global or constant memory.
    pub fn taken_types(&self) -> impl Iterator<Item = &str> {
        self.kernels.taken_types.iter().map(String::as_str).filter(|name| !is_built_in(name))
    }

    /// Whether two spellings may be those of one struct or union.
    pub fn are_one_record(&self, a: &str, b: &str) -> bool {
        let [a, b] =
            [a, b].map(|spelling| self.declared(spelling).and_then(|ty| ty.record.as_ref()));
        a.zip(b).is_some_and(|(a, b)| a.bodies.iter().any(|body| b.bodies.contains(body)))
    }
}

/// Follows typedefs, tags and macros from a declaration to the bodies that it may mean.
struct Resolver<'a> {
    target: Target,
    files: &'a Files,
    line_starts: Vec<Vec<usize>>,
    macros: &'a HashMap<&'a str, Vec<Macro<'a>>>,
    bodies: &'a [Body<'a>],
    tags: HashMap<&'a str, Vec<usize>>,
    typedefs: HashMap<&'a str, Vec<(&'a Declaration<'a>, &'a Declarator<'a>)>>,
    sketches: HashMap<Vec<usize>, Arc<Sketch>>,
}

impl<'a> Resolver<'a> {
    fn new(
        target: Target,
        files: &'a Files,
        macros: &'a HashMap<&'a str, Vec<Macro<'a>>>,
        bodies: &'a [Body<'a>],
        declarations: &'a [Declaration<'a>],
    ) -> Self {
        let mut tags: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, body) in bodies.iter().enumerate() {
            let Some(tag) = &body.tag else { continue };
            tags.entry(tag).or_default().push(index);
            // In C++, a tag needs no keyword.
            if target == Target::Cuda
                && let Some((_, name)) = tag.split_once(' ')
            {
                tags.entry(name).or_default().push(index);
            }
        }
        let mut typedefs: HashMap<&str, Vec<_>> = HashMap::new();
        for declaration in declarations.iter().filter(|declaration| declaration.is_typedef) {
            for declarator in &declaration.declarators {
                typedefs.entry(declarator.name.1.text).or_default().push((declaration, declarator));
            }
        }
        let line_starts = files.all.iter().map(|file| line_starts(&file.part.text)).collect();
        Self {
            target,
            files,
            line_starts,
            macros,
            bodies,
            tags,
            typedefs,
            sketches: HashMap::new(),
        }
    }

    fn outline(mut self, declarations: &[Declaration], code: &Code) -> Outline {
        let is_partial = !self.files.unfollowed.is_empty();
        let enumerators =
            self.bodies.iter().filter(|body| body.is_enum).flat_map(|body| &body.members);
        let mut called = declarations
            .iter()
            .chain(enumerators)
            .filter_map(|declaration| declaration.called.first());
        let may_hide_names = is_partial || called.any(|name| self.macros.contains_key(name));
        let mut outline = Outline { is_partial, may_hide_names, ..Outline::default() };
        let mut names: Vec<&str> = self
            .tags
            .keys()
            .chain(self.typedefs.keys())
            .chain(self.macros.keys())
            .copied()
            .collect();
        names.sort_unstable();
        for name in names {
            let (bodies, dimensions) = self.bodies_of(None, &[name.to_owned()]);
            let typedef = self.typedefs.get(name).map(|typedefs| typedefs[0].1.name);
            let Some(place) = bodies.first().map(|&body| self.bodies[body].start).or(typedef)
            else {
                continue;
            };
            let enumerators = self.enumerators(&bodies);
            // Of several declarations, any may be in a branch that is not compiled.
            let location = self.location(place).filter(|_| bodies.len() <= 1);
            let record = self.sketch(bodies, 0);
            outline.types.insert(
                name.to_owned(),
                SketchMember { name: name.to_owned(), location, dimensions, record, enumerators },
            );
        }

        let pointers = self
            .typedefs
            .iter()
            .filter(|(_, all)| all.iter().any(|(_, declarator)| declarator.is_pointer));
        outline.pointer_typedefs.extend(pointers.map(|(name, _)| (*name).to_owned()));
        let plain_macros = self.macros.values().flatten().filter(|found| !found.has_parameters);
        outline.macros.extend(plain_macros.map(|found| found.name.to_owned()));
        let variables = declarations.iter().flat_map(|declaration| &declaration.declarators);
        let variables =
            variables.filter(|variable| variable.has_value).map(|variable| variable.name.1.text);
        let enumerators = self.bodies.iter().filter(|body| body.is_enum).flat_map(constants_in);
        outline.constant_names.extend(enumerators.chain(variables).map(str::to_owned));
        outline.constant_names.extend(outline.macros.iter().cloned());

        outline.kernels = Kernels::of(code);
        let records = self.sketches.values().map(Arc::as_ref);
        outline.reads = Some(Reads::new(Accesses::of(code), outline.kernels.exist, records));
        outline
    }

    /// The constants of the enums among `bodies`, unless there is none, or a macro may add some.
    fn enumerators(&self, bodies: &[usize]) -> Option<Arc<[String]>> {
        let mut names = Vec::new();
        for body in bodies.iter().map(|&body| &self.bodies[body]).filter(|body| body.is_enum) {
            if body.members.iter().any(|list| !list.called.is_empty()) {
                return None;
            }
            names.extend(constants_in(body));
        }
        if names.is_empty() || names.iter().any(|name| self.macros.contains_key(name)) {
            return None;
        }

        let mut seen = HashSet::new();
        Some(names.into_iter().filter(|name| seen.insert(*name)).map(str::to_owned).collect())
    }

    /// The bodies that a type may be, and the array dimensions that typedefs add to it.
    fn bodies_of(&self, inline: Option<usize>, type_words: &[String]) -> (Vec<usize>, usize) {
        let mut bodies = Vec::from_iter(inline);
        let mut dimensions = 0;
        let mut pending = type_words.to_vec();
        let mut seen = HashSet::new();
        while let Some(word) = pending.pop().filter(|_| seen.len() < MAX_FOLLOWED_WORDS) {
            if !seen.insert(word.clone()) {
                continue;
            }
            bodies.extend(self.tags.get(word.as_str()).into_iter().flatten());
            let typedefs = self.typedefs.get(word.as_str()).map_or(&[][..], Vec::as_slice);
            dimensions += typedefs.first().map_or(0, |(_, declarator)| declarator.dimensions);
            for (declaration, _) in typedefs.iter().filter(|(_, declarator)| !declarator.is_pointer)
            {
                bodies.extend(declaration.body);
                pending.extend_from_slice(&declaration.type_words);
            }
            for found in self.macros.get(word.as_str()).into_iter().flatten() {
                pending.push(
                    Vec::from_iter(found.body.iter().take(3).map(|token| token.text)).join(" "),
                );
            }
        }
        bodies.sort_unstable();
        bodies.dedup();
        (bodies, dimensions)
    }

    fn sketch(&mut self, mut bodies: Vec<usize>, depth: usize) -> Option<Arc<Sketch>> {
        bodies.retain(|&body| !self.bodies[body].is_enum);
        if bodies.is_empty() || depth > MAX_NESTING {
            return None;
        }
        if let Some(known) = self.sketches.get(&bodies) {
            return Some(known.clone());
        }
        // A type that seems to contain itself finds this.
        self.sketches.insert(bodies.clone(), Arc::default());
        let mut sketch = Sketch { members: Vec::new(), is_complete: true, bodies: bodies.clone() };
        for &body in &bodies {
            self.add_members(&mut sketch, body, depth);
        }
        let mut declarations: HashMap<String, usize> = HashMap::new();
        for member in sketch.members.iter().filter(|member| member.location.is_some()) {
            *declarations.entry(member.name.clone()).or_default() += 1;
        }
        let mut seen = HashSet::new();
        sketch.members.retain(|member| seen.insert(member.name.clone()));
        for member in
            sketch.members.iter_mut().filter(|member| declarations.get(&member.name) > Some(&1))
        {
            member.location = None;
        }
        let sketch = Arc::new(sketch);
        self.sketches.insert(bodies, sketch.clone());
        Some(sketch)
    }

    fn add_members(&mut self, sketch: &mut Sketch, body: usize, depth: usize) {
        for declaration in &self.bodies[body].members {
            if let (Some(anonymous), []) = (declaration.body, &declaration.declarators[..]) {
                self.add_members(sketch, anonymous, depth);
            }
            let (bodies, dimensions) = self.bodies_of(declaration.body, &declaration.type_words);
            for declarator in &declaration.declarators {
                let is_pointer = declarator.is_pointer;
                sketch.members.push(SketchMember {
                    name: declarator.name.1.text.to_owned(),
                    location: self.location(declarator.name),
                    dimensions: declarator.dimensions + if is_pointer { 0 } else { dimensions },
                    enumerators: if is_pointer { None } else { self.enumerators(&bodies) },
                    record: if is_pointer { None } else { self.sketch(bodies.clone(), depth + 1) },
                });
            }
            // OpenCL C has neither bit-fields nor references.
            sketch.is_complete &= !declaration.has_no_address || self.target == Target::OpenCl;
            if self.may_hide_members(declaration) {
                sketch.is_complete = false;
                let guess =
                    |name: &str| SketchMember { name: name.to_owned(), ..SketchMember::default() };
                sketch.members.extend(self.possible_names(declaration).into_iter().map(guess));
            }
        }
    }

    /// Whether a macro may declare members here: it is called, has a `;`, or is a word too many.
    fn may_hide_members(&self, declaration: &Declaration) -> bool {
        let words = &declaration.type_words;
        let has_type = declaration.body.is_some() || words.iter().any(|word| is_built_in(word));
        let others = words.iter().filter(|word| !is_built_in(word)).count();
        let has_semicolon = |word: &str| self.macro_tokens(word).any(|text| text == ";");
        !declaration.called.is_empty()
            || (!declaration.declarators.is_empty() && others != usize::from(!has_type))
            || words.iter().any(|word| has_semicolon(word))
    }

    /// The words of a declaration and of its macros that could name a member.
    fn possible_names(&self, declaration: &'a Declaration) -> Vec<&'a str> {
        let mut words = declaration.called.clone();
        words.extend(declaration.type_words.iter().map(String::as_str));
        words.extend(declaration.declarators.iter().map(|declarator| declarator.name.1.text));
        let mut index = 0;
        while index < words.len().min(MAX_FOLLOWED_WORDS) {
            for word in self.macro_tokens(words[index]).take(MAX_FOLLOWED_WORDS) {
                words.extend((!words.contains(&word)).then_some(word));
            }
            index += 1;
        }
        let is_other =
            |word: &str| self.macros.contains_key(word) || self.typedefs.contains_key(word);
        words.retain(|word| c_name::member(word) == *word && !is_other(word));
        words
    }

    fn macro_tokens(&self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.macros
            .get(name)
            .into_iter()
            .flatten()
            .flat_map(|found| &found.body)
            .map(|token| token.text)
    }

    fn location(&self, (file, token): Place) -> Option<Arc<Location>> {
        let part = &self.files.all.get(file)?.part;
        let starts = &self.line_starts[file];
        let line = starts.partition_point(|start| *start <= token.start);
        let end = starts.get(line).copied().unwrap_or(part.text.len());
        Some(Location::new(&part.name, line, &part.text[starts[line - 1]..end]))
    }
}

fn constants_in<'a>(enumeration: &'a Body) -> impl Iterator<Item = &'a str> {
    // Two `#if` branches may leave two constants without a comma between them.
    enumeration.members.iter().flat_map(|list| {
        let names = list.declarators.iter().map(|constant| constant.name.1.text);
        names.chain(list.type_words.iter().map(String::as_str))
    })
}

/// Whether `word` is one of C's or OpenCL's own, such as `unsigned` or `float3`.
fn is_built_in(word: &str) -> bool {
    c_name::is_one_word(word) && c_name::member(word) != word
}

fn line_starts(text: &str) -> Vec<usize> {
    let ends = text.match_indices(['\n', '\r']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
    std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect()
}

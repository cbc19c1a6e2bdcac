//! What libclang has no call for: which base classes a template's instance has, where a base is, and
//! the layout of an instance that the file never uses. A further parse asks for these in C++.

use std::collections::HashMap;

use clang::{Entity, EntityKind, EvaluationResult, Type};

use super::entities::name_of;
use super::unit::Place;
use crate::source::lexer;

/// The file name that errors in our own code appear under.
pub(super) const QUESTIONS_FILE: &str = "cl-layout questions";

/// Any address will do that is not null, which a cast leaves alone.
const ADDRESS: i64 = 4096;

/// How many bases of one pack are placed.
const MAX_PACK: usize = 32;

const LISTS: &str = "template <class...> struct cl_layout_list;
template <int, class> struct cl_layout_at { typedef void type; };
template <class H, class... T> struct cl_layout_at<0, cl_layout_list<H, T...> > { typedef H type; };
template <int N, class H, class... T> struct cl_layout_at<N, cl_layout_list<H, T...> > : cl_layout_at<N - 1, cl_layout_list<T...> > {};
";

/// What one base specifier of a class stands for, and where that is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Question {
    derived: String,
    base: Base,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Base {
    /// By a name that code at the file's end can use.
    Named(String),
    /// As its template writes it. A function with the template's parameters deduces them.
    Written { namespaces: Vec<String>, parameters: String, pattern: String, base: String },
}

/// Each base's type and offset, for the questions that compiled.
pub(super) type Answers<'a> = HashMap<Question, Vec<(Type<'a>, usize)>>;

impl Question {
    /// A class is its own base at offset 0, and asking for that instantiates it.
    pub fn instance(name: &str) -> Self {
        Self { derived: name.to_owned(), base: Base::Named(name.to_owned()) }
    }

    pub fn known_base(derived: Type, base: Type) -> Self {
        Self { derived: spelling(derived), base: Base::Named(spelling(base)) }
    }

    /// The ways to ask for a base that depends on the parameters of `template`, the best first.
    pub fn dependent_base(derived: Type, template: Entity, base: Type) -> Vec<Self> {
        let mut written = base.get_display_name();
        // A class also knows each of its bases by the bare name, unless that is its own.
        let bare =
            written.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or_default();
        let by_bare_name = (template.get_name().as_deref() != Some(bare))
            .then(|| Base::Named(format!("{}::{bare}", spelling(derived))));

        let parameters = Vec::from_iter(
            template.get_children().into_iter().enumerate().filter_map(Parameter::of),
        );
        let mentions = |name: &str| lexer::words(&written).contains(&name);
        if !written.contains("...")
            && parameters.iter().any(|parameter| parameter.is_pack && mentions(&parameter.name))
        {
            written += "...";
        }
        let mut pattern = if template.get_kind() == EntityKind::ClassTemplatePartialSpecialization {
            let display = template.get_display_name().unwrap_or_default();
            let named = parameters.iter().enumerate().rev();
            named.fold(display, |text, (index, parameter)| {
                text.replace(&format!("type-parameter-0-{index}"), &parameter.name)
            })
        } else {
            let arguments = parameters
                .iter()
                .map(|parameter| format!("{}{}", parameter.name, parameter.dots()));
            format!(
                "{}<{}>",
                template.get_name().unwrap_or_default(),
                Vec::from_iter(arguments).join(", ")
            )
        };
        let mut namespaces = Vec::new();
        for scope in
            std::iter::successors(template.get_semantic_parent(), Entity::get_semantic_parent)
        {
            match (scope.get_kind(), name_of(scope)) {
                (EntityKind::Namespace, name) => namespaces.insert(0, name.unwrap_or_default()),
                (EntityKind::StructDecl | EntityKind::ClassDecl, Some(name)) => {
                    pattern = format!("{name}::{pattern}")
                }
                _ => {}
            }
        }
        let declarations = parameters
            .iter()
            .map(|parameter| format!("{}{} {}", parameter.kind, parameter.dots(), parameter.name));
        let parameters = Vec::from_iter(declarations).join(", ");
        let by_deduction = Base::Written { namespaces, parameters, pattern, base: written };
        [by_deduction]
            .into_iter()
            .chain(by_bare_name)
            .map(|base| Self { derived: spelling(derived), base })
            .collect()
    }

    fn source(&self, index: usize) -> String {
        let derived = &self.derived;
        let (mut source, list, count) = match &self.base {
            Base::Named(base) => (String::new(), format!("cl_layout_list<{base} >"), 1),
            Base::Written { namespaces, parameters, pattern, base } => {
                let open: String =
                    namespaces.iter().map(|name| format!("namespace {name} {{ ")).collect();
                let scope: String = namespaces
                    .iter()
                    .filter(|name| !name.is_empty())
                    .map(|name| format!("{name}::"))
                    .collect();
                let close = "}".repeat(namespaces.len());
                (
                    format!(
                        "{open}template <{parameters}> ::cl_layout_list<{base} > cl_layout_deduce{index}({pattern} *); {close}\n"
                    ),
                    format!("__decltype({scope}cl_layout_deduce{index}(({derived} *)0))"),
                    if base.ends_with("...") { MAX_PACK } else { 1 },
                )
            }
        };
        source += &format!("typedef {list} cl_layout_bases{index};\n");
        for position in 0..count {
            // Unlike a C cast, `static_cast` fails for a class that is no base.
            source += &format!(
                "const long long cl_layout_offset{index}_{position} = 0 * sizeof({derived}) - {ADDRESS} + (long long)\
                 static_cast<cl_layout_at<{position}, cl_layout_bases{index}>::type *>(({derived} *){ADDRESS});\n"
            );
        }
        source
    }
}

struct Parameter {
    kind: String,
    name: String,
    is_pack: bool,
}

impl Parameter {
    fn of((index, entity): (usize, Entity)) -> Option<Self> {
        let kind = match entity.get_kind() {
            EntityKind::TemplateTypeParameter => "class".to_owned(),
            EntityKind::TemplateTemplateParameter => "template <class...> class".to_owned(),
            EntityKind::NonTypeTemplateParameter => entity.get_type()?.get_display_name(),
            _ => return None,
        };
        let text = entity.get_pretty_printer().print();
        let own =
            text.split('=').next().and_then(|head| head.rsplit('>').next()).unwrap_or_default();
        let name = name_of(entity).unwrap_or_else(|| format!("cl_layout_parameter{index}"));
        Some(Self {
            kind: kind.replace("...", if kind.starts_with("template") { "..." } else { "" }),
            name,
            is_pack: own.contains("..."),
        })
    }

    fn dots(&self) -> &'static str {
        if self.is_pack { "..." } else { "" }
    }
}

pub(super) fn source(questions: &[Question]) -> String {
    let each = questions.iter().enumerate().map(|(index, question)| question.source(index));
    format!("\n#line 1 \"{QUESTIONS_FILE}\"\n{LISTS}{}", each.collect::<String>())
}

pub(super) fn answers<'a>(file: Entity<'a>, questions: &[Question]) -> Answers<'a> {
    if questions.is_empty() {
        return Answers::new();
    }
    let declarations = file.get_children().into_iter().rev().take((MAX_PACK + 4) * questions.len());
    let valid = declarations.filter(|entity| !entity.is_invalid_declaration());
    let by_name: HashMap<String, Entity> =
        valid.filter_map(|entity| Some((entity.get_name()?, entity))).collect();
    let answer = |(index, question): (usize, &Question)| {
        let list =
            by_name.get(&format!("cl_layout_bases{index}"))?.get_typedef_underlying_type()?;
        let bases =
            list.get_canonical_type().get_template_argument_types()?.into_iter().enumerate();
        let placed = bases.map(|(position, base)| {
            match by_name.get(&format!("cl_layout_offset{index}_{position}"))?.evaluate()? {
                EvaluationResult::SignedInteger(offset) => {
                    Some((base?, usize::try_from(offset).ok()?))
                }
                _ => None,
            }
        });
        Some((question.clone(), placed.collect::<Option<_>>()?))
    };
    questions.iter().enumerate().filter_map(answer).collect()
}

/// How code at the end of the file names `ty`.
pub(super) fn spelling(ty: Type) -> String {
    ty.get_canonical_type().get_display_name().replace("(anonymous namespace)::", "")
}

/// The children of a class. libclang shows none for a template's instance, so those of the template
/// stand in, which is given too.
pub(super) fn children(class: Entity) -> (Vec<Entity>, Option<Entity>) {
    let own = class.get_children();
    let is_declaration =
        |child: &Entity| child.is_declaration() || child.get_kind() == EntityKind::BaseSpecifier;
    let template = class.get_template().filter(|_| !own.iter().any(is_declaration));
    match template.map(|template| template.get_definition().unwrap_or(template)) {
        Some(template) if !is_specialised(class, template) => {
            (template.get_children(), Some(template))
        }
        _ => (own, None),
    }
}

/// Whether `class` is written out after `template <>`, and so takes nothing from its template.
fn is_specialised(class: Entity, template: Entity) -> bool {
    let starts_with_empty_list = || {
        let tokens = class.get_range().map(|range| range.tokenize()).unwrap_or_default();
        tokens.iter().take(3).map(|token| token.get_spelling()).eq(["template", "<", ">"])
    };
    Place::of_entity(class) != Place::of_entity(template) && starts_with_empty_list()
}

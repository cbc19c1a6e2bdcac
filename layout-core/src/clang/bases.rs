//! What libclang has no call for: where a base class is, and the layout of a template instance that
//! the file never uses. A further parse asks for both in C++.

use std::collections::HashMap;

use clang::{Entity, EntityKind, EvaluationResult, Type};

/// The file name that errors in our own code appear under.
pub(super) const QUESTIONS_FILE: &str = "cl-layout questions";

/// Any address will do that is not null, which a cast leaves alone.
const ADDRESS: i64 = 4096;

/// A derived class and one of its bases, as C++ names them. A class is its own base at offset 0,
/// and asking for that instantiates it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Question {
    pub derived: String,
    pub base: String,
}

/// The base's type and offset, for the questions that compiled.
pub(super) type Answers<'a> = HashMap<Question, (Type<'a>, usize)>;

pub(super) fn source(questions: &[Question]) -> String {
    let ask = |(index, Question { derived, base }): (usize, &Question)| {
        format!(
            "typedef {base} cl_layout_base{index};\n\
             const long long cl_layout_offset{index} = (long long)(cl_layout_base{index} *)({derived} *){ADDRESS}\n\
             \x20   - {ADDRESS} + 0 * sizeof({derived});\n"
        )
    };
    format!(
        "\n#line 1 \"{QUESTIONS_FILE}\"\n{}",
        questions.iter().enumerate().map(ask).collect::<String>()
    )
}

pub(super) fn answers<'a>(file: Entity<'a>, questions: &[Question]) -> Answers<'a> {
    if questions.is_empty() {
        return Answers::new();
    }
    let declarations = file.get_children().into_iter().rev().take(4 * questions.len());
    let valid = declarations.filter(|entity| !entity.is_invalid_declaration());
    let by_name: HashMap<String, Entity> =
        valid.filter_map(|entity| Some((entity.get_name()?, entity))).collect();
    let answer = |(index, question): (usize, &Question)| {
        let base = by_name.get(&format!("cl_layout_base{index}"))?.get_typedef_underlying_type()?;
        let EvaluationResult::SignedInteger(offset) =
            by_name.get(&format!("cl_layout_offset{index}"))?.evaluate()?
        else {
            return None;
        };
        Some((question.clone(), (base, usize::try_from(offset).ok()?)))
    };
    questions.iter().enumerate().filter_map(answer).collect()
}

/// How code at the end of the file names `ty`.
pub(super) fn spelling(ty: Type) -> String {
    ty.get_canonical_type().get_display_name().replace("(anonymous namespace)::", "")
}

/// The children of a class. libclang shows none for a template's instance, so the template's stand
/// in, and then the flag is true.
pub(super) fn children(class: Entity) -> (Vec<Entity>, bool) {
    let own = class.get_children();
    let is_declaration =
        |child: &Entity| child.is_declaration() || child.get_kind() == EntityKind::BaseSpecifier;
    match class.get_template().filter(|_| !own.iter().any(is_declaration)) {
        Some(template) => (template.get_definition().unwrap_or(template).get_children(), true),
        None => (own, false),
    }
}

/// How to name a base of `derived` that may depend on its template's parameters.
pub(super) fn dependent_spelling(derived: Type, template: &[Entity], base: Type) -> String {
    let written = base.get_display_name();
    let is_parameter = |entity: &&Entity| {
        matches!(
            entity.get_kind(),
            EntityKind::TemplateTypeParameter
                | EntityKind::NonTypeTemplateParameter
                | EntityKind::TemplateTemplateParameter
        )
    };
    let position = template
        .iter()
        .filter(is_parameter)
        .position(|parameter| parameter.get_name().as_ref() == Some(&written));
    let argument =
        position.and_then(|position| *derived.get_template_argument_types()?.get(position)?);
    // A class knows each of its bases by the bare name.
    let bare =
        written.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or_default();
    argument.map_or_else(|| format!("{}::{bare}", spelling(derived)), spelling)
}

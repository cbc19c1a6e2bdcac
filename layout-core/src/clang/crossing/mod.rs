//! What a kernel file's code shows: which types cross from the host, and which members it reads.

mod in_cuda;
mod types;

use std::collections::{BTreeSet, HashMap, HashSet};

use clang::source::SourceLocation;
use clang::token::TokenKind;
use clang::{Entity, EntityKind, EntityVisitResult, PrintingPolicyFlag, Type, TypeKind};

use self::in_cuda::uses_shared_memory;
pub(super) use self::types::pointee;
use self::types::{element_typedef, member_types, value_typedef};
use super::entities::{definition_of, name_of};
use super::unit::{Place, Unit, functions};
use super::{bases, cuda};
use crate::model::layout::Reading;
use crate::model::types::Target;
use crate::source::is_zero;
use crate::source::lexer;

/// clang's numbers for address spaces.
const GLOBAL: usize = 1;
const CONSTANT: usize = 3;
pub(super) const LOCAL: usize = 2;
/// From OpenCL 2.0 on, a pointer that names no address space may point to global memory.
const GENERIC: usize = 5;

/// How a type crosses, the surest way last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Crossing {
    /// The file has no kernel, so it may be included by any; or it has a template that may take any type.
    Presumed,
    AsMember,
    /// The code has a pointer to one in global or constant memory, perhaps to another's member.
    ByPointer,
    /// The code makes such a pointer from one to something else, such as `global void*`, or finds
    /// it in a record that crosses.
    ByCast,
    AsParameter,
}

#[derive(Default)]
pub(super) struct Usage<'a> {
    pub kernels: Vec<Entity<'a>>,
    /// By the definitions of structs and unions.
    pub crossing: HashMap<Entity<'a>, Crossing>,
    /// The typedefs by which the kernels' parameters name the elements of their buffers. In CUDA
    /// also those of values and variables, which no call is checked for.
    pub element_typedefs: HashSet<Entity<'a>>,
    /// The instances of templates that cross, and that the compiler has had no need to lay out.
    pub uninstantiated: BTreeSet<String>,
    /// The members whose values the code uses.
    read_fields: HashSet<Entity<'a>>,
    /// Those that it gives a value other than 0, which is meant for the host.
    written_fields: HashSet<Entity<'a>>,
    /// The names that follow `.` or `->` in functions that do not compile.
    unresolved_members: HashSet<String>,
}

struct Walk<'a> {
    target: Target,
    usage: Usage<'a>,
    /// The definitions of functions that are yet to be read, and of all that were ever listed.
    pending: Vec<Entity<'a>>,
    listed: HashSet<Entity<'a>>,
}

impl<'a> Usage<'a> {
    /// Reads the kernels, what they call, and the other functions of their files. An included
    /// library's unused functions say nothing about this program.
    pub fn of(unit: &'a Unit, types: &[(Entity<'a>, String)], target: Target) -> Self {
        let functions = functions(unit.tree.get_entity(), unit.has_bodies);
        let mut walk =
            Walk { target, usage: Self::default(), pending: Vec::new(), listed: HashSet::new() };
        let file_of = |function: &Entity| Some(Place::of_entity(*function)?.file);
        let mut kernel_files = HashSet::new();
        let is_kernel = if target == Target::Cuda { cuda::is_kernel } else { is_opencl_kernel };
        for kernel in functions.iter().filter(|function| is_kernel(function)) {
            walk.usage.kernels.push(*kernel);
            kernel_files.insert(file_of(kernel));
            walk.reach_parameters(*kernel);
            walk.list(*kernel);
        }
        let mut may_take_any_type = kernel_files.is_empty();
        if target == Target::Cuda {
            walk.reach_declarations(unit.tree.get_entity());
            may_take_any_type |= !walk.reach_instances(&functions);
        }
        // Beside a CUDA kernel, a function may as well be the host's.
        let is_beside_kernel = |function: &Entity| {
            target == Target::OpenCl && kernel_files.contains(&file_of(function))
        };
        for function in functions
            .iter()
            .filter(|function| kernel_files.is_empty() || is_beside_kernel(function))
        {
            walk.list(*function);
        }
        let named = functions.iter().chain(types.iter().map(|(entity, _)| entity));
        let by_name: HashMap<String, Entity> = named
            .filter(|_| !unit.broken_functions.is_empty())
            .filter_map(|entity| Some((name_of(*entity)?, *entity)))
            .collect();
        while let Some(function) = walk.pending.pop() {
            walk.read(function);
            if Place::of_entity(function)
                .is_some_and(|place| unit.broken_functions.contains_key(&place))
            {
                walk.read_tokens(function, &by_name);
            }
        }
        let definitions = types.iter().filter_map(|(entity, _)| definition_of(*entity));
        if may_take_any_type {
            for record in
                definitions.filter(|definition| definition.get_kind() != EntityKind::EnumDecl)
            {
                walk.usage.crossing.entry(record).or_insert(Crossing::Presumed);
            }
        }
        walk.usage
    }

    /// For a file without a kernel, one that includes it may read any member.
    pub fn reading(&self, field: Entity<'a>) -> Reading {
        if self.read_fields.contains(&field) {
            Reading::Surely
        } else if self.written_fields.contains(&field)
            || field.get_name().is_some_and(|name| self.unresolved_members.contains(&name))
        {
            Reading::Perhaps
        } else if self.kernels.is_empty() {
            Reading::Unknown
        } else {
            Reading::Never
        }
    }

    /// The records that cross and are declared within a function, where no probe can name them.
    pub fn local_records(&self) -> Vec<Entity<'a>> {
        self.outermost(is_local)
    }

    /// The user's records that cross and that none of `types` names, such as a template's instance.
    pub fn unnamed_records(&self, types: &[(Entity<'a>, String)]) -> Vec<Entity<'a>> {
        let named: HashSet<Entity> =
            types.iter().filter_map(|(entity, _)| definition_of(*entity)).collect();
        self.outermost(|record| {
            !record.get_template().unwrap_or(*record).is_in_system_header()
                && !named.contains(record)
                && !is_local(record)
                && cuda::number(*record).is_none()
        })
    }

    /// The wanted records among those that cross other than as members, in the files' order.
    fn outermost(&self, is_wanted: impl Fn(&Entity<'a>) -> bool) -> Vec<Entity<'a>> {
        let outermost = self.crossing.iter().filter(|(_, how)| **how > Crossing::AsMember);
        let mut records = Vec::from_iter(outermost.map(|(record, _)| *record).filter(is_wanted));
        records.sort_by_key(|record| {
            let place = Place::of_entity(*record).map(|place| (place.file, place.offset));
            (place, record.get_display_name())
        });
        records
    }
}

impl<'a> Walk<'a> {
    fn reach_parameters(&mut self, kernel: Entity<'a>) {
        let mut parameters = kernel.get_arguments().unwrap_or_else(|| kernel.get_children());
        parameters.retain(|child| child.get_kind() == EntityKind::ParmDecl);
        for ty in parameters.iter().filter_map(Entity::get_type) {
            self.reach(pointee(ty).unwrap_or(ty), Crossing::AsParameter);
            self.usage.element_typedefs.extend(element_typedef(ty));
            if self.target == Target::Cuda {
                self.usage.element_typedefs.extend(value_typedef(ty));
            }
        }
    }

    /// In CUDA, any pointer may lead to memory that the host has filled.
    fn may_be_shared_with_host(&self, target: Type) -> bool {
        self.target == Target::Cuda || is_shared_with_host(target)
    }

    fn list(&mut self, function: Entity<'a>) {
        if let Some(definition) = function.get_definition()
            && self.listed.insert(definition)
        {
            self.pending.push(definition);
        }
    }

    fn read(&mut self, function: Entity<'a>) {
        let mut members = Vec::new();
        function.visit_children(|entity, _| {
            match entity.get_kind() {
                EntityKind::CallExpr => {
                    if let Some(called) = entity.get_reference() {
                        self.list(called);
                    }
                    if self.target == Target::Cuda && entity.get_name().as_deref() == Some("memcpy")
                    {
                        self.follow_copy(entity);
                    }
                }
                // An instance of a variable's template, or a class's variable, shows only where it is used.
                EntityKind::DeclRefExpr if self.target == Target::Cuda => {
                    let is_variable = |named: &Entity| {
                        matches!(named.get_kind(), EntityKind::VarDecl | EntityKind::UnexposedDecl)
                    };
                    // As in `&S::padding`.
                    self.usage.read_fields.extend(
                        entity
                            .get_reference()
                            .filter(|named| named.get_kind() == EntityKind::FieldDecl),
                    );

                    let variable = entity.get_reference().filter(is_variable);
                    if let Some(ty) = entity.get_type()
                        && variable.is_some_and(cuda::is_on_device)
                    {
                        self.reach_variable(ty);
                    }
                }
                EntityKind::MemberRefExpr => members.push(entity),
                // What it names is never evaluated.
                EntityKind::UnaryExpr => return EntityVisitResult::Continue,
                // A structured binding, which reads members without their names.
                EntityKind::UnexposedDecl => {
                    let record = entity.get_type().map(|ty| {
                        pointee(ty).or(ty.get_pointee_type()).unwrap_or(ty).get_canonical_type()
                    });
                    self.usage.read_fields.extend(
                        record.and_then(|record| record.get_fields()).into_iter().flatten(),
                    );
                }
                EntityKind::VarDecl | EntityKind::ParmDecl => {
                    let target = entity.get_type().and_then(pointee);
                    if let Some(target) = target.filter(|target| is_shared_with_host(*target)) {
                        self.reach(target, Crossing::ByPointer);
                    }
                }
                // libclang shows an implicit cast as an unexposed expression.
                EntityKind::UnexposedExpr
                | EntityKind::CStyleCastExpr
                | EntityKind::StaticCastExpr
                | EntityKind::ReinterpretCastExpr => {
                    self.follow_cast(entity);
                }
                _ => {}
            }
            EntityVisitResult::Recurse
        });
        if !members.is_empty() {
            let written = assigned_members(function);
            for member in members {
                match written.get(&member.get_location()) {
                    None => self.usage.read_fields.extend(member.get_reference()),
                    Some(value) if is_literal_zero(*value) => {}
                    Some(_) => self.usage.written_fields.extend(member.get_reference()),
                }
            }
        }
    }

    fn follow_cast(&mut self, cast: Entity<'a>) {
        let Some(target) = cast.get_type().and_then(pointee) else {
            return self.follow_cast_to_reference(cast);
        };
        if !matches!(target.get_kind(), TypeKind::Record | TypeKind::ConstantArray) {
            return;
        }
        let operand = cast.get_children().pop().and_then(|operand| pointee(operand.get_type()?));
        let may_be_buffer = |operand: Type| {
            is_shared_with_host(operand)
                || (operand.get_kind() == TypeKind::Void && operand.get_address_space() == GENERIC)
        };
        let changes_type =
            operand.is_some_and(|operand| operand.get_declaration() != target.get_declaration());
        let crosses = match self.target {
            Target::OpenCl => is_shared_with_host(target) || operand.is_some_and(may_be_buffer),
            Target::Cuda => {
                cast.get_kind() != EntityKind::UnexposedExpr
                    && (changes_type || operand.is_none())
                    && !uses_shared_memory(cast)
            }
        };
        if crosses {
            self.reach(target, if changes_type { Crossing::ByCast } else { Crossing::ByPointer });
        }
    }

    /// clang drops a statement that has an error, so such a function is also read as words.
    fn read_tokens(&mut self, function: Entity<'a>, by_name: &HashMap<String, Entity<'a>>) {
        let mut tokens = function.get_range().map(|range| range.tokenize()).unwrap_or_default();
        tokens.retain(|token| token.get_kind() != TokenKind::Comment);
        let words = Vec::from_iter(tokens.iter().map(|token| token.get_spelling()));
        let is_cuda = self.target == Target::Cuda;
        let names_shared_memory = |word: &String| {
            let signs =
                if is_cuda { ["reinterpret_cast", "static_cast"] } else { ["global", "constant"] };
            signs.iter().any(|sign| word.to_lowercase().contains(sign))
        };
        for (index, word) in words.iter().enumerate() {
            let before = &words[index.saturating_sub(3)..index];
            if before.last().is_some_and(|last| last == "." || last == "->") {
                if words.get(index + 1).is_none_or(|next| next != "=") {
                    self.usage.unresolved_members.insert(word.clone());
                }
            } else if let Some(entity) = by_name.get(word) {
                match entity.get_type() {
                    _ if entity.get_kind() == EntityKind::FunctionDecl => self.list(*entity),
                    Some(ty)
                        if before.iter().any(names_shared_memory)
                            || (is_cuda && is_pointer_cast(&words[index + 1..])) =>
                    {
                        self.reach(ty, Crossing::ByPointer)
                    }
                    _ => {}
                }
            }
        }
    }

    /// Marks the record that `ty` is or is an array of, and all that it leads to.
    fn reach(&mut self, ty: Type<'a>, crossing: Crossing) {
        let mut pending = vec![(ty, crossing)];
        while let Some((ty, crossing)) = pending.pop() {
            let ty = ty.get_canonical_type();
            match ty.get_kind() {
                TypeKind::ConstantArray | TypeKind::IncompleteArray => {
                    pending.extend(ty.get_element_type().map(|element| (element, crossing)))
                }
                TypeKind::Pointer => pending.extend(
                    pointee(ty)
                        .filter(|target| self.may_be_shared_with_host(*target))
                        .map(|target| (target, Crossing::ByCast)),
                ),
                TypeKind::Record => {
                    let Some(definition) =
                        ty.get_declaration().and_then(|record| record.get_definition())
                    else {
                        let is_instance = ty.get_template_argument_types().is_some();
                        self.usage.uninstantiated.extend(is_instance.then(|| bases::spelling(ty)));
                        continue;
                    };
                    if !self.usage.crossing.contains_key(&definition) {
                        let members = member_types(ty).into_iter();
                        pending.extend(members.map(|member| (member, Crossing::AsMember)));
                    }
                    let known = self.usage.crossing.entry(definition).or_insert(crossing);
                    *known = crossing.max(*known);
                }
                _ => {}
            }
        }
    }
}

fn is_local(record: &Entity) -> bool {
    record.get_lexical_parent().is_some_and(|parent| parent.get_kind() == EntityKind::FunctionDecl)
}

/// libclang has no call for the keyword, but prints it.
fn is_opencl_kernel(function: &Entity) -> bool {
    let signature =
        || function.get_pretty_printer().set_flag(PrintingPolicyFlag::UseTerseOutput, true).print();
    function.has_attributes()
        && lexer::words(&signature()).iter().any(|word| matches!(*word, "kernel" | "__kernel"))
}

/// Whether the words after a type's name are those of `(T *)`.
fn is_pointer_cast(after: &[String]) -> bool {
    matches!(after, [star, close, ..] if star == "*" && close == ")")
}

fn is_shared_with_host(ty: Type) -> bool {
    matches!(ty.get_address_space(), GLOBAL | CONSTANT)
}

/// Where the members are that `function` assigns to with `=`. Any other operator loads its left side
/// first, which libclang shows as a node in between.
fn assigned_members(function: Entity<'_>) -> HashMap<Option<SourceLocation<'_>>, Entity<'_>> {
    let mut assigned = HashMap::new();
    function.visit_children(|entity, _| {
        let mut target = (entity.get_kind() == EntityKind::BinaryOperator)
            .then(|| entity.get_child(0))
            .flatten();
        while let Some(left) = target {
            target = match left.get_kind() {
                EntityKind::ParenExpr => left.get_child(0),
                EntityKind::ArraySubscriptExpr => {
                    left.get_child(0).and_then(|array| array.get_child(0))
                }
                EntityKind::MemberRefExpr => {
                    assigned.extend(entity.get_child(1).map(|value| (left.get_location(), value)));
                    None
                }
                _ => None,
            };
        }
        EntityVisitResult::Recurse
    });
    assigned
}

fn is_literal_zero(value: Entity) -> bool {
    let tokens = value.get_range().map(|range| range.tokenize()).unwrap_or_default();
    let words = Vec::from_iter(tokens.iter().map(|token| token.get_spelling()));
    is_zero(words.iter().map(String::as_str))
}

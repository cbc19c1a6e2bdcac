//! Declarations in OpenCL C and in host C, and what those in CUDA share with them.

use std::collections::{HashMap, HashSet};

use super::arrangement::{Arrangement, Slot};
use super::comment::comment;
use super::options::{Options, Padding};
use super::{GlobalNames, cuda_numbers, declared, host_c};
use crate::error::Result;
use crate::model::layout::{Layout, Rules};
use crate::model::types::{
    Enum, Kind, Record, RecordKind, Scalar, Target, Type, brackets, c_name, reachable,
};

/// Goes before `half4` in the name that the portable text declares for it.
pub(crate) const HALF_VECTOR_PREFIX: &str = "cl_layout_vector_";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    OpenCl,
    Host,
    Cuda,
}

impl Dialect {
    fn target(self) -> Target {
        if self == Self::Cuda { Target::Cuda } else { Target::OpenCl }
    }

    fn adapt(self, in_kernel: String) -> String {
        if self == Self::Host { c_name::on_host(&in_kernel) } else { in_kernel }
    }

    pub fn global(self, name: &str) -> String {
        self.adapt(self.target().global_name(name))
    }

    pub fn member(self, name: &str) -> String {
        self.adapt(self.target().member_name(name))
    }

    pub fn type_name(self, ty: &Type) -> String {
        match (ty.kind(), self) {
            (Kind::Number(number), Self::OpenCl) => number.opencl_name(),
            (Kind::Number(number), Self::Host) => host_c::scalar_name(number.scalar()),
            (Kind::Number(number), Self::Cuda) => cuda_numbers::number_name(*number),
            _ => self.global(ty.name().unwrap_or_default()),
        }
    }
}

pub(super) struct Printer<'a> {
    dialect: Dialect,
    padding: Padding,
    names: GlobalNames<'a>,
    pub rules: Rules,
}

/// The names within one declaration, which its anonymous members share.
pub(super) struct Scope {
    pub members: HashSet<String>,
    paddings: usize,
}

pub(super) fn header(types: &[Type], dialect: Dialect, options: &Options) -> Result<String> {
    let declared = declared(types);
    let names = GlobalNames::new(&declared);
    names.check(|name| dialect.global(name))?;
    let is_half_vector = |ty: &&Type| match ty.kind() {
        Kind::Number(number) => number.scalar() == Scalar::Half && number.lanes() > 1,
        _ => false,
    };
    let mut blocks = Vec::new();
    if dialect == Dialect::OpenCl && reachable(types).iter().any(is_half_vector) {
        blocks.push(half_vectors(options.has_portable_halves));
    }
    let rules = Rules::new(dialect.target());
    let mut printer = Printer { dialect, padding: options.padding, names, rules };
    for ty in declared {
        blocks.push(printer.guarded(ty)?);
    }
    Ok(blocks.join("\n"))
}

/// Without the extension the names are missing, but a compiler can still store such vectors.
fn half_vectors(is_portable: bool) -> String {
    let mut text = "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\
        #elif !defined(CL_LAYOUT_HALF_VECTORS)\n#define CL_LAYOUT_HALF_VECTORS\n"
        .to_owned();
    for lanes in [2, 3, 4, 8, 16] {
        if is_portable {
            text += &format!("#define half{lanes} {HALF_VECTOR_PREFIX}half{lanes}\n");
        }
        text += &format!("typedef half half{lanes} __attribute__((ext_vector_type({lanes})));\n");
    }
    text + "#endif\n"
}

impl Printer<'_> {
    /// The guard holds a hash of the plain text. So the same type may come twice, while two
    /// different types of one name stay a compile error.
    fn guarded(&mut self, ty: &Type) -> Result<String> {
        let layout = self.rules.layout(ty)?;
        let plain = self.declaration(ty, Padding::Minimal)?;
        let guard = format!(
            "CL_LAYOUT_{}_{:08X}",
            self.dialect.type_name(ty),
            fnv1a(&without_comments(&plain))
        );
        let mut text = if self.padding == Padding::Minimal {
            plain
        } else {
            self.declaration(ty, self.padding)?
        };
        text += &self.assertions(ty, &layout);
        let doc = match ty.kind() {
            Kind::Record(record) => record.doc.as_deref(),
            Kind::Enum(definition) => definition.doc.as_deref(),
            _ => None,
        };
        let text = comment(doc, "") + &text;
        Ok(format!("#ifndef {guard}\n#define {guard}\n{text}#endif\n"))
    }

    fn assertions(&self, ty: &Type, layout: &Layout) -> String {
        let offset_of = match self.dialect {
            Dialect::OpenCl => return String::new(),
            Dialect::Host => "offsetof",
            Dialect::Cuda => "CL_LAYOUT_OFFSETOF",
        };
        let name = self.dialect.type_name(ty);
        let mut text = format!("CL_LAYOUT_ASSERT(sizeof({name}) == {});\n", layout.size());
        if matches!(ty.kind(), Kind::Record(_)) {
            for member in layout.named_members() {
                text += &format!(
                    "CL_LAYOUT_ASSERT({offset_of}({name}, {}) == {});\n",
                    self.dialect.member(member.label()),
                    member.offset
                );
            }
        }
        text
    }

    fn declaration(&mut self, ty: &Type, padding: Padding) -> Result<String> {
        let name = self.dialect.type_name(ty);
        Ok(match ty.kind() {
            Kind::Record(record) if self.dialect == Dialect::Cuda => {
                self.cuda_record(ty, record, padding)?
            }
            Kind::Record(record) => {
                let mut scope = Scope::of(record, self.dialect)?;
                format!(
                    "typedef {} {name} {} {name};\n",
                    keyword(record),
                    self.body(record, padding, &mut scope, "")?
                )
            }
            Kind::Enum(definition) => self.enumeration(definition, &name),
            Kind::Alias(_, target) => {
                format!("typedef {};\n", self.declarator(target, &name, &HashSet::new()))
            }
            Kind::Number(_) | Kind::Array(..) => String::new(),
        })
    }

    /// From `{` to `}`, with the attributes: after the typedef's name, compilers ignore `packed`.
    fn body(
        &mut self,
        record: &Record,
        padding: Padding,
        scope: &mut Scope,
        indent: &str,
    ) -> Result<String> {
        let arrangement = Arrangement::of(record, padding, &mut self.rules)?;
        let inner = format!("{indent}    ");
        let mut text = "{\n".to_owned();
        for slot in &arrangement.slots {
            let line = match slot {
                Slot::Padding(len) => self.declarator(
                    &Type::array(Scalar::UChar.into(), &[*len])?,
                    &scope.padding_name(),
                    &scope.members,
                ),
                Slot::Field(field, _) => match (&field.name, field.ty.as_record()) {
                    (None, Some(anonymous)) => {
                        format!(
                            "{} {}",
                            keyword(anonymous),
                            self.body(anonymous, padding, scope, &inner)?
                        )
                    }
                    _ => {
                        self.declarator(
                            &field.ty,
                            &self.dialect.member(field.label()),
                            &scope.members,
                        ) + &attributes(false, field.align)
                    }
                },
            };
            if let Slot::Field(field, _) = slot {
                text += &comment(field.doc.as_deref(), &inner);
            }
            text += &format!("{inner}{line};\n");
        }
        // On the host, vectors are arrays and have lost their alignment.
        let align = if self.dialect == Dialect::Host {
            Some(arrangement.align).filter(|align| *align > 1)
        } else {
            record.align
        };
        Ok(format!("{text}{indent}}}{}", attributes(arrangement.packed, align)))
    }

    pub fn declarator(&self, ty: &Type, name: &str, members: &HashSet<String>) -> String {
        let (element, shape) = ty.dimensions();
        let declarator = format!("{name}{}", brackets(&shape));
        let type_name = self.dialect.type_name(element);
        // In C++, a member hides a type of its name.
        let is_hidden = self.dialect != Dialect::OpenCl && members.contains(&type_name);
        match element.kind() {
            Kind::Number(number) if self.dialect == Dialect::Host && number.lanes() > 1 => {
                format!("{type_name} {declarator}[{}]", number.lanes().next_power_of_two())
            }
            Kind::Number(number)
                if self.dialect == Dialect::Cuda && cuda_numbers::is_array(*number) =>
            {
                format!("{type_name} {declarator}[{}]", number.lanes())
            }
            Kind::Record(record) if is_hidden => {
                format!("{} {type_name} {declarator}", keyword(record))
            }
            Kind::Enum(definition) if is_hidden => {
                self.declarator(&definition.repr.into(), &declarator, members)
            }
            Kind::Alias(_, target) if is_hidden => self.declarator(target, &declarator, members),
            _ => format!("{type_name} {declarator}"),
        }
    }

    /// A typedef and loose constants, since a C enum's width is up to the compiler.
    fn enumeration(&self, definition: &Enum, name: &str) -> String {
        let constant = |(index, (constant, value)): (usize, &(String, i128))| {
            let name = self.dialect.global(&self.names.constant(definition, constant));
            format!(
                "{}    {name} = {},\n",
                comment(definition.value_doc(index), "    "),
                literal(*value)
            )
        };
        let constants: String = definition.values.iter().enumerate().map(constant).collect();
        // Without a type of its own, an enum on Windows cuts its constants to an `int`.
        let base = if self.dialect == Dialect::Cuda { format!(" : {name}") } else { String::new() };
        format!(
            "typedef {} {name};\nenum{base} {{\n{constants}}};\n",
            self.dialect.type_name(&definition.repr.into())
        )
    }
}

impl Scope {
    pub fn of(record: &Record, dialect: Dialect) -> Result<Self> {
        let mut taken = HashMap::new();
        for member in record.member_names() {
            c_name::claim(&mut taken, dialect.member(member), member)
                .map_err(|error| error.within(format_args!("`{}`", record.name)))?;
        }
        Ok(Self { members: taken.into_keys().collect(), paddings: 0 })
    }

    pub fn padding_name(&mut self) -> String {
        loop {
            let name = format!("_pad{}", self.paddings);
            self.paddings += 1;
            if !self.members.contains(&name) {
                return name;
            }
        }
    }
}

pub(super) fn keyword(record: &Record) -> &'static str {
    if record.kind == RecordKind::Union { "union" } else { "struct" }
}

fn attributes(packed: bool, align: Option<usize>) -> String {
    let list: Vec<String> = packed
        .then(|| "packed".to_owned())
        .into_iter()
        .chain(align.map(|align| format!("aligned({align})")))
        .collect();
    if list.is_empty() { String::new() } else { format!(" __attribute__(({}))", list.join(", ")) }
}

/// C has no literal for the least `long`, and wants a suffix beyond the greatest.
fn literal(value: i128) -> String {
    match i64::try_from(value) {
        Ok(i64::MIN) => format!("({} - 1)", value + 1),
        Ok(_) => value.to_string(),
        Err(_) => format!("{value}U"),
    }
}

/// A type is the same whatever its comments say.
fn without_comments(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("/*")).collect()
}

/// Guards are committed to users' repositories, so their hash must never change.
fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

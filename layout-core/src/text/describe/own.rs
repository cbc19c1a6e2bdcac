//! The JSON format of descriptions.

use std::collections::HashMap;

use super::spellings;
use super::value::{Data, Value};
use crate::error::{Error, Result, error, nearest, suggest};
use crate::model::layout::Rules;
use crate::model::types::{
    Enum, Field, Kind, MAX_NESTING, Number, Record, RecordKind, Scalar, Target, Type, Variant,
    too_deep,
};
use crate::text::emit::FORMAT_VERSION;

pub(super) fn read(
    document: &Value,
    root_name: &str,
    target: Target,
    notes: &mut Vec<String>,
) -> Result<Vec<Type>> {
    let definitions = top_level(document)?;
    let mut reader = Reader {
        declared: HashMap::new(),
        done: HashMap::new(),
        open: Vec::new(),
        says_half: false,
        rules: Rules::new(target),
        notes,
    };
    definitions.iter().for_each(|definition| reader.index(definition));
    let read = |definition| {
        if definitions.len() > 1 {
            Value::require(definition, "name")?;
        }
        reader.definition(definition, root_name)
    };
    definitions.iter().map(read).collect()
}

fn top_level(document: &Value) -> Result<&[Value]> {
    if document.get("types").is_none() && document.get("version").is_none() {
        return Ok(std::slice::from_ref(document));
    }
    if let Some(version) =
        document.get("version").filter(|version| !matches!(version.count(), Ok(1..=FORMAT_VERSION)))
    {
        return Err(error!(
            Description,
            "this release reads only version {FORMAT_VERSION} of the format"
        )
        .help(format!("upgrade cl-layout, or write \"version\": {FORMAT_VERSION}"))
        .at(&version.span));
    }
    document.check_keys(&["version", "types", "$schema"])?;
    let types = document.require("types")?;
    Some(types.list()?)
        .filter(|list| !list.is_empty())
        .ok_or_else(|| types.expected("at least one type"))
}

struct Reader<'a> {
    /// The first definition of each name, wherever it stands.
    declared: HashMap<&'a str, &'a Value>,
    done: HashMap<*const Value, Type>,
    /// The definitions being read, outermost first.
    open: Vec<&'a Value>,
    /// Whether a member is a `half`, so that `float16` is not the description's word for one.
    says_half: bool,
    rules: Rules,
    notes: &'a mut Vec<String>,
}

impl<'a> Reader<'a> {
    fn index(&mut self, definition: &'a Value) {
        if let Some(name) = definition.get("name").and_then(Value::as_text) {
            self.declared.entry(name).or_insert(definition);
        }
        let fields = definition.get("fields").and_then(|fields| fields.list().ok());
        let is_half = |field: &Value| field.get("type").and_then(Value::as_text) == Some("half");
        self.says_half |= fields.unwrap_or_default().iter().any(is_half);
        let list = |owner: &'a Value, key| {
            owner.get(key).and_then(|list| list.list().ok()).unwrap_or_default()
        };
        let fields = list(definition, "variants")
            .iter()
            .chain([definition])
            .flat_map(|owner| list(owner, "fields"));
        for inner in fields.chain([definition]).filter_map(|user| user.get("type")) {
            self.index(inner);
        }
    }

    fn definition(&mut self, definition: &'a Value, fallback_name: &str) -> Result<Type> {
        if let Some(ty) = self.done.get(&std::ptr::from_ref(definition)) {
            return Ok(ty.clone());
        }
        if self.open.len() > MAX_NESTING {
            return Err(too_deep().at(&definition.span));
        }
        self.open.push(definition);
        let name = definition.optional("name", Value::text)?.unwrap_or(fallback_name);
        let kind = definition.optional("kind", Value::text)?;
        let ty = match kind {
            None if definition.get("type").is_some() && definition.get("fields").is_none() => {
                self.alias(definition, name)
            }
            None | Some("struct") => self.record(definition, name, RecordKind::Struct),
            Some("union") => self.record(definition, name, RecordKind::Union),
            Some("enum") if definition.get("variants").is_some() => self.tagged(definition, name),
            Some("enum") => self.enumeration(definition, name),
            Some("option") => self.option(definition, name),
            Some(other) => Err(error!(Description, "unknown kind `{other}`")
                .help(suggest(other, &["struct", "union", "enum", "option"]))
                .at(&definition.require("kind")?.span)),
        };
        let ty = ty
            .and_then(|ty| self.rules.layout(&ty).map(|_| ty))
            .map_err(|error| point_at_field(error, definition))?;
        self.open.pop();
        self.done.insert(definition, ty.clone());
        Ok(ty)
    }

    fn record(&mut self, definition: &'a Value, name: &str, kind: RecordKind) -> Result<Type> {
        definition
            .check_keys(&["name", "kind", "fields", "packed", "align", "size", "doc", "$schema"])?;
        let fields = definition
            .require("fields")?
            .list()?
            .iter()
            .enumerate()
            .map(|(index, field)| self.field(field, name, index));
        Type::record(Record {
            packed: definition.optional("packed", Value::flag)?.unwrap_or(false),
            align: definition.optional("align", Value::count)?,
            size: definition.optional("size", Value::count)?,
            doc: doc(definition)?,
            ..Record::new(name, kind, fields.collect::<Result<_>>()?)
        })
    }

    fn field(&mut self, field: &'a Value, parent: &str, index: usize) -> Result<Field> {
        field.check_keys(&["name", "type", "shape", "align", "offset", "doc"])?;
        let name = field.optional("name", Value::text)?;
        let label = name.map_or_else(|| format!("anonymous{index}"), str::to_owned);
        Ok(Field {
            name: name.map(str::to_owned),
            ty: self.typed(field, parent, &label)?,
            align: field.optional("align", Value::count)?,
            offset: field.optional("offset", Value::count)?,
            doc: doc(field)?,
        })
    }

    fn alias(&mut self, definition: &'a Value, name: &str) -> Result<Type> {
        definition.check_keys(&["name", "type", "shape", "$schema"])?;
        Type::alias(name, self.typed(definition, name, "element")?)
    }

    fn enumeration(&mut self, definition: &'a Value, name: &str) -> Result<Type> {
        definition.check_keys(&["name", "kind", "type", "values", "doc", "docs", "$schema"])?;
        let repr = self.integer(definition, Scalar::Int)?;
        let values = definition.require("values")?.entries()?.iter();
        let values = values.map(|(key, value)| Ok((key.text()?.to_owned(), value.integer()?)));
        let mut read =
            Enum { doc: doc(definition)?, ..Enum::new(name, repr, values.collect::<Result<_>>()?) };
        if let Some(docs) = definition.get("docs") {
            let names = Vec::from_iter(read.values.iter().map(|(name, _)| name.as_str()));
            docs.check_keys(&names)?;
            let doc_of = |name: &&str| Ok(docs.optional(name, Value::text)?.map(str::to_owned));
            read.value_docs = names.iter().map(doc_of).collect::<Result<_>>()?;
        }
        Type::enumeration(read)
    }

    fn tagged(&mut self, definition: &'a Value, name: &str) -> Result<Type> {
        definition.check_keys(&["name", "kind", "type", "variants", "doc", "$schema"])?;
        let tag = self.integer(definition, Scalar::UInt)?;
        let mut variants: Vec<Variant> = Vec::new();
        for variant in definition.require("variants")?.list()? {
            variant.check_keys(&["name", "value", "fields", "doc"])?;
            let own_name = variant.require("name")?.text()?;
            let next = variants.last().map_or(0, |last| last.value.saturating_add(1));
            let value = variant.optional("value", Value::integer)?.unwrap_or(next);
            let parent = format!("{name}_{own_name}");
            let fields =
                variant.optional("fields", Value::list)?.unwrap_or_default().iter().enumerate();
            let fields = fields
                .map(|(index, field)| self.field(field, &parent, index))
                .collect::<Result<_>>()?;
            variants.push(Variant { doc: doc(variant)?, ..Variant::new(own_name, value, fields) });
        }
        Ok(Type::tagged(name, tag, variants)?.documented(definition.optional("doc", Value::text)?))
    }

    /// An option has its name from its value's type. Another name makes a typedef of it.
    fn option(&mut self, definition: &'a Value, name: &str) -> Result<Type> {
        definition.check_keys(&["name", "kind", "type", "shape", "$schema"])?;
        let option = Type::optional(self.typed(definition, name, "value")?)?;
        if definition.get("name").is_none() || option.name() == Some(name) {
            return Ok(option);
        }
        Type::alias(name, option)
    }

    /// The `type` of an enum.
    fn integer(&mut self, definition: &Value, otherwise: Scalar) -> Result<Number> {
        let Some(spelling) = definition.get("type") else { return Ok(otherwise.into()) };
        match self.spelled(spelling.text()?).map_err(|error| error.at(&spelling.span))?.kind() {
            Kind::Number(number) => Ok(*number),
            _ => Err(spelling.expected("the name of an integer type")),
        }
    }

    /// The `type` and `shape` of a field or typedef. An inner type without a name is named after it.
    fn typed(&mut self, user: &'a Value, parent: &str, label: &str) -> Result<Type> {
        let given = user.require("type")?;
        let shape = user.optional("shape", Value::shape)?.unwrap_or_default();
        let element = match &given.data {
            Data::Text(spelling) => self.spelled(spelling),
            Data::Map(_) => self.definition(given, &format!("{parent}_{label}")),
            _ => Err(given.expected("a type's name or definition")),
        };
        // An error that has a place already comes from within another definition.
        element.and_then(|element| Type::array(element, &shape)).map_err(|error| {
            match error.span() {
                Some(_) => error,
                None => error.within(format_args!("`{parent}.{label}`")).at(&given.span),
            }
        })
    }

    /// A name, perhaps with dimensions as in `float3[4]`.
    fn spelled(&mut self, spelling: &str) -> Result<Type> {
        let (mut name, mut shape) = (spelling, Vec::new());
        while !self.declared.contains_key(name) {
            let dimension =
                name.trim_end().strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
            let Some((rest, Ok(len))) = dimension.map(|(rest, len)| (rest, len.trim().parse()))
            else {
                break;
            };
            if shape.len() == MAX_NESTING {
                return Err(too_deep());
            }
            shape.insert(0, len);
            name = rest.trim_end();
        }
        Type::array(self.named(name)?, &shape)
    }

    fn named(&mut self, name: &str) -> Result<Type> {
        let untagged = ["struct ", "union ", "enum "].iter().find_map(|tag| name.strip_prefix(tag));
        if let Some(&definition) =
            self.declared.get(name).or_else(|| self.declared.get(untagged?.trim()))
        {
            if self.open.iter().any(|open| std::ptr::eq(*open, definition)) {
                return Err(error!(Description, "`{name}` contains itself")
                    .help("hold an index into a buffer in its place"));
            }
            return self.definition(definition, name);
        }
        if self.says_half && name.trim() == "float16" {
            let note = "`float16` is read as a vector of 16 floats, since the 16-bit float is called `half` here";
            self.notes.push(note.to_owned());
            return Type::vector(Scalar::Float, 16);
        }
        spellings::built_in(name.trim(), self.notes)?.ok_or_else(|| {
            let known = self
                .declared
                .keys()
                .copied()
                .chain(spellings::names().map(|name| -> &str { name }));
            let remedy = match nearest(name.trim(), known) {
                _ if name.contains('*') => {
                    "a pointer cannot be sent to a device; use an index, or `uintptr_t` for its slot".to_owned()
                }
                Some(near) => format!("did you mean `{near}`?"),
                None => {
                    "declare it in `types`, or use a built-in type such as `float3` or `uint[4]`"
                        .to_owned()
                }
            };
            error!(Name, "unknown type `{name}`").help(remedy)
        })
    }
}

fn doc(owner: &Value) -> Result<Option<String>> {
    Ok(owner.optional("doc", Value::text)?.map(str::to_owned))
}

fn point_at_field(error: Error, definition: &Value) -> Error {
    let field =
        error.blamed_field().and_then(|index| definition.get("fields")?.list().ok()?.get(index));
    error.at(&field.unwrap_or(definition).span)
}

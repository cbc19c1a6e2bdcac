//! numpy's forms of a dtype. Names and layout are numpy's: packed, unless it says otherwise.

use std::collections::{HashMap, HashSet};

use super::type_string;
use super::value::{Data, Value};
use crate::error::{Result, error};
use crate::layout::{Rules, too_large};
use crate::types::{
    ByteOrder, Field, Kind, MAX_NESTING, Record, RecordKind, Type, c_name, too_deep,
};

const PRINTED_INNER_RECORD: &str = "Python prints an inner record without saying whether it is aligned, so it is read as \
    numpy would read this text; `json.dumps(dtype.descr)` and .npy files leave no doubt";

pub(super) fn read(value: &Value, root_name: &str, notes: &mut Vec<String>) -> Result<Type> {
    let mut reader = Reader {
        rules: Rules::default(),
        records: HashMap::new(),
        taken: HashSet::from([c_name::global(root_name)]),
        is_printed: matches!(value.data, Data::Dtype(..)),
        notes,
    };
    let place = Place {
        path: root_name.to_owned(),
        type_name: root_name.to_owned(),
        is_root: true,
        aligned: false,
        depth: 0,
    };
    let ty = reader.dtype(value.get("descr").unwrap_or(value), &place)?.ty;
    if ty.name() == Some(root_name) { Ok(ty) } else { Type::alias(root_name, ty) }
        .map_err(|error| error.at(&value.span))
}

struct Reader<'a> {
    rules: Rules,
    /// numpy's inner records have no names, so those that are alike become one type.
    records: HashMap<(Vec<Field>, usize), Type>,
    taken: HashSet<String>,
    /// Whether the text is Python's `dtype(..)`.
    is_printed: bool,
    notes: &'a mut Vec<String>,
}

#[derive(Clone)]
struct Place {
    path: String,
    type_name: String,
    is_root: bool,
    /// Whether `align=True` is in force.
    aligned: bool,
    depth: usize,
}

/// A type, with the size and alignment that numpy gives it.
struct Dtype {
    ty: Type,
    size: usize,
    align: usize,
    is_void: bool,
}

/// A field as it was written.
struct Entry<'a> {
    name: &'a str,
    title: Option<&'a str>,
    dtype: Dtype,
    offset: Option<usize>,
    value: &'a Value,
}

impl Place {
    fn inner(&self, label: &str) -> Self {
        Self {
            path: format!("{}.{label}", self.path),
            type_name: format!("{}_{label}", self.type_name),
            is_root: false,
            depth: self.depth + 1,
            ..*self
        }
    }
}

impl Reader<'_> {
    fn dtype(&mut self, value: &Value, place: &Place) -> Result<Dtype> {
        if place.depth > MAX_NESTING + 1 {
            return Err(too_deep().at(&value.span));
        }
        let dtype = match &value.data {
            Data::Dtype(inner, aligned) => {
                self.dtype(inner, &Place { aligned: *aligned, ..place.clone() })
            }
            Data::Text(text) => self.string(text, value, place),
            Data::Map(_) => self.dict(value, place),
            Data::List(items) | Data::Tuple(items) => match &items[..] {
                [base, fields] if matches!(base.as_text(), Some("record" | "void")) => {
                    self.dtype(fields, place)
                }
                [base, Value { data: Data::Map(_), .. }] if base.as_text().is_some() => {
                    self.dtype(base, place)
                }
                [base, shape] if shape.shape().is_ok() => {
                    let element = Place {
                        type_name: format!("{}_element", place.type_name),
                        is_root: false,
                        ..place.clone()
                    };
                    let dtype = self.dtype(base, if place.is_root { &element } else { place })?;
                    self.array(dtype, &shape.shape()?)
                }
                _ => {
                    if place.depth > 0 && self.is_printed {
                        self.notes.push(PRINTED_INNER_RECORD.to_owned());
                    }
                    self.list(items, place)
                }
            },
            _ => Err(value.expected("a dtype")),
        };
        dtype.map_err(|error| place_error(error, value, place))
    }

    /// `<f4`, `(10,)<i8`, `3u2`, or several of them with commas between.
    fn string(&mut self, text: &str, value: &Value, place: &Place) -> Result<Dtype> {
        let mut brackets = 0;
        let is_separator = |c: char| {
            brackets += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && brackets == 0
        };
        let items: Vec<&str> = text.split(is_separator).map(str::trim).collect();
        if let [item] = items[..] {
            return self.item(item);
        }
        let entry = |item| {
            Ok(Entry {
                name: "",
                title: None,
                dtype: Dtype { is_void: false, ..self.item(item)? },
                offset: None,
                value,
            })
        };
        let entries =
            items.into_iter().filter(|item| !item.is_empty()).map(entry).collect::<Result<_>>()?;
        self.record(entries, None, place)
    }

    fn item(&mut self, text: &str) -> Result<Dtype> {
        let after_order = text.trim_start_matches(['<', '>', '=', '|']);
        let code =
            after_order.trim_start_matches(|c: char| c.is_ascii_digit() || "(), ".contains(c));
        let (order, lens) = (
            &text[..text.len() - after_order.len()],
            &after_order[..after_order.len() - code.len()],
        );
        let shape = leading_shape(lens).ok_or_else(|| {
            error!(Description, "`{}` is no shape", lens.trim()).help("write it as in `(2,3)f4`")
        })?;
        let item = type_string::parse(&format!("{order}{code}"))?;
        self.notes.extend(item.note);
        let layout = self.rules.layout(&item.ty)?;
        self.array(
            Dtype {
                ty: item.ty,
                size: layout.size(),
                align: layout.align(),
                is_void: item.is_void,
            },
            &shape,
        )
    }

    fn array(&mut self, element: Dtype, shape: &[usize]) -> Result<Dtype> {
        let ty = Type::array(element.ty, shape)?;
        Ok(Dtype { size: self.rules.layout(&ty)?.size(), ty, ..element })
    }

    /// `[(name, format), (name, format, shape), ((title, name), format), ..]`
    fn list(&mut self, items: &[Value], place: &Place) -> Result<Dtype> {
        let mut entries = Vec::with_capacity(items.len());
        for value in items {
            let (label, format, shape) = match value.list() {
                Ok([label, format]) => (label, format, Vec::new()),
                Ok([label, format, shape]) => (label, format, shape.shape()?),
                _ => return Err(value.expected("a field such as [\"x\", \"<f4\"]")),
            };
            let (title, name) = match &label.data {
                Data::List(pair) | Data::Tuple(pair) if pair.len() == 2 => {
                    (pair[0].as_text(), pair[1].text()?)
                }
                _ => (None, label.text()?),
            };
            let inner = place.inner(name);
            let dtype = self.dtype(format, &inner)?;
            let dtype =
                self.array(dtype, &shape).map_err(|error| place_error(error, value, &inner))?;
            entries.push(Entry { name, title, dtype, offset: None, value });
        }
        // This is the `descr` of a dtype without fields.
        match entries.pop_if(|entry| items.len() == 1 && entry.name.is_empty()) {
            Some(only) if only.dtype.is_void => Err(error!(Description, "this `descr` is nothing but padding")
                .help("`descr` loses the type of a bare array; pass `str(dtype)` or a string such as \"(10,)<i8\"")),
            Some(only) => Ok(only.dtype),
            None => self.record(entries, None, place),
        }
    }

    fn dict(&mut self, dict: &Value, place: &Place) -> Result<Dtype> {
        dict.check_keys(&[
            "names", "formats", "offsets", "itemsize", "titles", "aligned", "metadata",
        ])?;
        let place = Place {
            aligned: place.aligned || dict.optional("aligned", Value::flag)?.unwrap_or(false),
            ..place.clone()
        };
        let names = dict.require("names")?.list()?;
        let column = |key: &str| match dict.optional(key, Value::list)? {
            Some(column) if column.len() != names.len() => Err(error!(
                Description,
                "there are {} names, but {} {key}",
                names.len(),
                column.len()
            )
            .help("give each list one entry for each field")
            .at(&dict.require(key)?.span)),
            column => Ok(column.unwrap_or_default()),
        };
        dict.require("formats")?;
        let (formats, offsets, titles) =
            (column("formats")?, column("offsets")?, column("titles")?);
        let mut entries = Vec::with_capacity(names.len());
        for (index, (value, format)) in names.iter().zip(formats).enumerate() {
            let name = value.text()?;
            let (title, offset) = (
                titles.get(index).and_then(Value::as_text),
                offsets.get(index).map(Value::count).transpose()?,
            );
            entries.push(Entry {
                name,
                title,
                dtype: self.dtype(format, &place.inner(name))?,
                offset,
                value,
            });
        }
        self.record(entries, dict.optional("itemsize", Value::count)?, &place)
    }

    fn record(
        &mut self,
        entries: Vec<Entry>,
        itemsize: Option<usize>,
        place: &Place,
    ) -> Result<Dtype> {
        let (mut fields, mut sources, mut end, mut align) = (Vec::new(), Vec::new(), 0_usize, 1);
        for (index, entry) in entries.iter().enumerate() {
            let own_align = if place.aligned { entry.dtype.align } else { 1 };
            let offset =
                entry.offset.or(end.checked_next_multiple_of(own_align)).ok_or_else(too_large)?;
            (end, align) = (end.max(offset.saturating_add(entry.dtype.size)), align.max(own_align));
            if !(entry.name.is_empty() && entry.dtype.is_void) {
                let name =
                    if entry.name.is_empty() { format!("f{index}") } else { entry.name.to_owned() };
                fields.push(Field {
                    offset: Some(offset),
                    ..Field::new(name, entry.dtype.ty.clone())
                });
                sources.push(entry.value);
            }
        }
        let size = itemsize.or(end.checked_next_multiple_of(align)).ok_or_else(too_large)?;
        let is_titled = entries.first().is_some_and(|first| first.title == Some("x"));
        let ty = match pyopencl_vector(&fields, size).filter(|_| is_titled) {
            Some(vector) => vector,
            None => self.named_record(fields, size, place).map_err(|error| {
                match error.field().and_then(|index| sources.get(index)) {
                    Some(source) => error.at(&source.span),
                    None => error,
                }
            })?,
        };
        Ok(Dtype { ty, size, align, is_void: false })
    }

    fn named_record(&mut self, fields: Vec<Field>, size: usize, place: &Place) -> Result<Type> {
        let key = (fields, size);
        if let Some(known) = self.records.get(&key) {
            return Ok(known.clone());
        }
        let mut name = place.type_name.clone();
        while !place.is_root && !self.taken.insert(c_name::global(&name)) {
            name += &self.taken.len().to_string();
        }
        let ty = self.rules.simplified(Record {
            size: Some(size),
            ..Record::new(name, RecordKind::Struct, key.0.clone())
        })?;
        self.records.insert(key, ty.clone());
        Ok(ty)
    }
}

/// pyopencl's vectors are records of `s0`, `s1` and so on, with `padding0` after three.
fn pyopencl_vector(fields: &[Field], size: usize) -> Option<Type> {
    let first = fields.first()?;
    let Kind::Number(lane) = first.ty.kind() else { return None };
    let lanes = fields.len() - usize::from(fields.len() == 4 && fields[3].label() == "padding0");
    let is_lane = |(index, field): (usize, &Field)| {
        field.ty == first.ty
            && field.offset == Some(index * lane.size())
            && (index == lanes || field.label() == format!("s{index}"))
    };
    let is_vector = lanes > 1
        && lane.lanes() == 1
        && lane.order() == ByteOrder::Little
        && size == lane.size() * lanes.next_power_of_two();
    Type::vector(lane.scalar(), lanes)
        .ok()
        .filter(|_| is_vector && fields.iter().enumerate().all(is_lane))
}

/// An error that has a place already names it too.
fn place_error(error: crate::Error, value: &Value, place: &Place) -> crate::Error {
    if error.span().is_some() {
        error
    } else {
        error.within(format_args!("`{}`", place.path)).at(&value.span)
    }
}

/// `3`, `(2, 3)` or `(2,)` before a type's code. A length past `usize` is left to the size limit.
fn leading_shape(text: &str) -> Option<Vec<usize>> {
    let text = text.trim();
    let inner = text.strip_prefix('(').map_or(Some(text), |rest| rest.strip_suffix(')'))?;
    let len = |word: &str| {
        let is_number = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then(|| word.parse().unwrap_or(usize::MAX))
    };
    inner.trim().split_terminator(',').map(str::trim).map(len).collect()
}

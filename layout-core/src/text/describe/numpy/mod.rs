//! numpy's forms of a dtype. Names and layout are numpy's: packed, unless it says otherwise.

mod record;
mod unions;

use std::collections::{HashMap, HashSet};

use record::Entry;

use super::type_string;
use super::value::{Data, Value};
use crate::error::{Error, Result, error};
use crate::model::layout::Rules;
use crate::model::types::{Field, Kind, MAX_NESTING, Target, Type, c_name, too_deep};

/// Each item of a type string costs about a kilobyte, and can be written in two bytes.
const MAX_TYPE_STRING_BYTES: usize = 64 << 10;

const PRINTED_INNER_RECORD: &str = "Python prints an inner record without saying whether it is aligned, so it is read as \
    numpy would read this text; `json.dumps(dtype.descr)` and .npy files leave no doubt";

/// Whether `value` is one of numpy's forms, and not the JSON format.
pub(super) fn is_dtype(value: &Value) -> bool {
    !matches!(value.data, Data::Map(_))
        || ["names", "formats", "descr"].iter().any(|key| value.get(key).is_some())
        || has_fields_by_name(value)
        || named_dtypes(value).is_some()
}

/// The entries of `{"Ball": np.dtype(..), ..}`, which is how we print several types.
fn named_dtypes(value: &Value) -> Option<Vec<(&str, &Value)>> {
    let entries = value.entries().ok().filter(|entries| !entries.is_empty())?;
    let mut named = Vec::new();
    for (name, dtype) in entries {
        let Data::Dtype(..) = dtype.data else { return None };
        named.push((name.as_text()?, dtype));
    }
    Some(named)
}

pub(super) fn read(
    value: &Value,
    root_name: &str,
    target: Target,
    notes: &mut Vec<String>,
) -> Result<Vec<Type>> {
    let roots = named_dtypes(value).unwrap_or_else(|| {
        let descr = value.get("descr").filter(|_| !has_fields_by_name(value));
        vec![(root_name, descr.unwrap_or(value))]
    });
    let mut reader = Reader {
        rules: Rules::new(target),
        records: HashMap::new(),
        taken: roots.iter().map(|(name, _)| c_name::global(name)).collect(),
        bound: HashMap::new(),
        is_printed: matches!(value.data, Data::Dtype(..)),
        notes,
    };
    roots.into_iter().map(|(name, dtype)| reader.root(dtype, name)).collect()
}

struct Reader<'a> {
    rules: Rules,
    /// numpy's inner records have no names, so those that are alike become one type.
    records: HashMap<(Vec<Field>, usize), Type>,
    taken: HashSet<String>,
    /// What `name := ..` has given a name so far.
    bound: HashMap<String, Dtype>,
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
#[derive(Clone)]
struct Dtype {
    ty: Type,
    size: usize,
    align: usize,
    is_void: bool,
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
    fn root(&mut self, value: &Value, name: &str) -> Result<Type> {
        let place = Place {
            path: name.to_owned(),
            type_name: name.to_owned(),
            is_root: true,
            aligned: false,
            depth: 0,
        };
        let dtype = self.dtype(value, &place)?;
        self.refuse_spare_lane(&dtype).map_err(|error| error.at(&value.span))?;
        let ty = dtype.ty;
        if ty.name() == Some(name) {
            return Ok(ty);
        }
        Type::alias(name, ty).map_err(|error| error.at(&value.span))
    }

    fn dtype(&mut self, value: &Value, place: &Place) -> Result<Dtype> {
        if place.depth > MAX_NESTING + 1 {
            return Err(too_deep().at(&value.span));
        }
        let dtype = match &value.data {
            Data::Dtype(inner, aligned) => {
                self.dtype(inner, &Place { aligned: *aligned, ..place.clone() })
            }
            Data::Binding(name, inner) => self.dtype(inner, place).inspect(|dtype| {
                self.bound.insert(name.clone(), dtype.clone());
            }),
            Data::Text(text) => match self.bound.get(text) {
                Some(dtype) => Ok(dtype.clone()),
                None => self.string(text, value, place),
            },
            Data::Map(_) if has_fields_by_name(value) => self.fields_by_name(value, place),
            Data::Map(_) => self.dict(value, place),
            Data::List(items) | Data::Tuple(items) => match &items[..] {
                [base, second] if is_pair(value, base, second) => self.pair(base, second, place),
                _ => self.list(items, place),
            },
            _ => Err(value.expected("a dtype")),
        };
        dtype.map_err(|error| place_error(error, value, place))
    }

    /// `(format, shape)`, `(text, length)`, `(format, metadata)` or `(format, fields)`.
    fn pair(&mut self, base: &Value, second: &Value, place: &Place) -> Result<Dtype> {
        if second.shape().is_ok() {
            let element = Place {
                type_name: format!("{}_element", place.type_name),
                is_root: false,
                ..place.clone()
            };
            return self.shaped(base, second, if place.is_root { &element } else { place });
        }
        if matches!(base.as_text(), Some("record" | "void" | "V")) {
            return self.dtype(second, place);
        }
        if matches!(second.data, Data::Map(_)) && !is_dtype(second) {
            return self.dtype(base, place);
        }
        let base = self.dtype(base, &place.inner("base"))?;
        // numpy does not pass `align=True` on to these fields.
        let fields = self.dtype(second, &Place { aligned: false, ..place.clone() })?;
        if base.size != fields.size {
            let (over, under) = (fields.size, base.size);
            return Err(error!(Description, "{over} bytes of fields lie over a type of {under}")
                .help("give both the same size"));
        }
        let has_fields = fields.ty.as_record().is_some() && fields.ty.as_complex().is_none();
        Ok(if has_fields { Dtype { align: base.align, ..fields } } else { base })
    }

    /// An array of `format`. For text or bytes without a length, `shape` is that length.
    fn shaped(&mut self, format: &Value, shape: &Value, place: &Place) -> Result<Dtype> {
        if let Some(code) = format.as_text().and_then(type_string::without_length) {
            return self.item(&format!("{code}{}", shape.count()?));
        }
        let element = self.dtype(format, place)?;
        self.refuse_spare_lane(&element)?;
        self.array(element, &shape.shape()?)
    }

    /// In CUDA, the fourth lane of pyopencl's vector of three is padding, which only a record can state.
    fn refuse_spare_lane(&mut self, item: &Dtype) -> Result<()> {
        let Kind::Number(vector) = item.ty.kind() else { return Ok(()) };
        if vector.lanes() != 3 || self.rules.layout(&item.ty)?.size() == item.size {
            return Ok(());
        }
        Err(error!(
            Description,
            "pyopencl's `{vector}` has a fourth lane, which the items of an array in CUDA lack"
        )
        .help("use a vector of four, or a sub-array of three numbers"))
    }

    /// `<f4`, `(10,)<i8`, `3u2`, or several of them with commas between.
    fn string(&mut self, text: &str, value: &Value, place: &Place) -> Result<Dtype> {
        if text.len() > MAX_TYPE_STRING_BYTES {
            return Err(error!(Description, "the type string is over the limit of 64 KiB").help(
                "write a run of one type as an array, such as `(1000,)f4`, or list the fields",
            ));
        }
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
        let entries = items.strip_suffix(&[""]).unwrap_or(&items).iter().copied().map(entry);
        let entries = entries.collect::<Result<_>>()?;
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
        if place.depth > 0 && self.is_printed {
            self.notes.push(PRINTED_INNER_RECORD.to_owned());
        }
        let mut entries = Vec::with_capacity(items.len());
        for value in items {
            let (label, format, shape) = match value.list() {
                Ok([label, format]) => (label, format, None),
                Ok([label, format, shape]) => (label, format, Some(shape)),
                _ => return Err(value.expected("a field such as [\"x\", \"<f4\"]")),
            };
            let (title, name) = match label.list() {
                Ok([title, name]) => (title.as_text(), name.text()?),
                _ => (None, label.text()?),
            };
            let inner = place.inner(name);
            let dtype = match shape {
                Some(shape) => self.shaped(format, shape, &inner),
                None => self.dtype(format, &inner),
            };
            let dtype = dtype.map_err(|error| place_error(error, value, &inner))?;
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

    /// `{name: (format, offset), name: (format, offset, title), ..}`
    fn fields_by_name(&mut self, dict: &Value, place: &Place) -> Result<Dtype> {
        let mut entries = Vec::new();
        for (key, field) in dict.entries()? {
            let (format, offset, title) = match field.list() {
                Ok([format, offset]) => (format, offset, None),
                Ok([format, offset, title]) => (format, offset, title.as_text()),
                _ => return Err(field.expected("a format and an offset, such as [\"<f4\", 0]")),
            };
            let name = key.text()?;
            // `dtype.fields` lists a field a second time, under its title.
            if title != Some(name) {
                let dtype = self.dtype(format, &place.inner(name))?;
                entries.push(Entry {
                    name,
                    title,
                    dtype,
                    offset: Some(offset.count()?),
                    value: key,
                });
            }
        }
        entries.sort_by_key(|entry| entry.offset);
        self.record(entries, None, place)
    }
}

/// Whether the two items of `list` are a format and what modifies it, and not two fields.
fn is_pair(list: &Value, base: &Value, second: &Value) -> bool {
    let is_format = matches!(base.data, Data::Text(_) | Data::Dtype(..));
    // In JSON, `["x", "<f4"]` is a field that lacks its outer brackets.
    let is_lone_field = matches!((&list.data, &second.data), (Data::List(_), Data::Text(_)));
    second.shape().is_ok() || (is_format && !is_lone_field)
}

/// Whether `value` is a dict of fields by name. No object of the JSON format has this form.
fn has_fields_by_name(value: &Value) -> bool {
    let is_field = |(_, field): &(Value, Value)| matches!(field.list(), Ok([_, offset] | [_, offset, _]) if offset.integer().is_ok());
    value.entries().is_ok_and(|entries| !entries.is_empty() && entries.iter().all(is_field))
}

/// An error that has a place already names it too.
fn place_error(error: Error, value: &Value, place: &Place) -> Error {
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

//! numpy's strings for one item: `<f4`, `uint8`, `S5`, `d`.

use crate::error::{Error, Result, error, nearest};
use crate::model::types::{ByteOrder, Number, Scalar, Type};

/// numpy's names and letters, as on 64-bit Linux and macOS, under their sized codes.
const NAMES: [(&str, &str); 17] = [
    ("b1", "? bool bool_"),
    ("i1", "b int8 byte"),
    ("S1", "c"),
    ("u1", "B uint8 ubyte"),
    ("i2", "h int16 short"),
    ("u2", "H uint16 ushort"),
    ("i4", "i int32 intc"),
    ("u4", "I uint32 uintc"),
    ("i8", "l q p n int64 int int_ intp long longlong"),
    ("u8", "L Q P N uint64 uint uintp ulong ulonglong"),
    ("f2", "e float16 half"),
    ("f4", "f float32 single"),
    ("f8", "d float64 double float float_"),
    ("c8", "F complex64 csingle"),
    ("c16", "D complex128 cdouble complex"),
    ("f16", "g G float96 float128 longdouble clongdouble complex192 complex256"),
    ("O", "object object_ O4 O8 T"),
];

/// One item of a dtype.
pub(super) struct Item {
    pub ty: Type,
    /// Whether it is raw bytes, which without a name are padding.
    pub is_void: bool,
    pub note: Option<String>,
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    NAMES.iter().flat_map(|(_, names)| names.split(' ')).filter(|name| name.len() > 2)
}

/// The code of text or bytes whose length is still to be given, as in `('S', 8)`.
pub(super) fn without_length(text: &str) -> Option<&str> {
    match text.strip_prefix(['<', '>', '=', '|']).unwrap_or(text) {
        "S" | "U" | "V" | "a" => Some(text),
        "bytes" | "bytes_" => Some("S"),
        "str" | "str_" | "unicode" => Some("U"),
        "void" => Some("V"),
        _ => None,
    }
}

pub(super) fn parse(text: &str) -> Result<Item> {
    let order = match text.chars().next() {
        Some('<') => ByteOrder::Little,
        Some('>' | '!') => ByteOrder::Big,
        _ => ByteOrder::NATIVE,
    };
    let name = text.strip_prefix(['<', '>', '!', '=', '|']).unwrap_or(text);
    let sized = NAMES
        .iter()
        .find(|(_, names)| names.split(' ').any(|known| known == name))
        .map_or(name, |(code, _)| code);
    let code = sized.replacen("datetime64", "M8", 1).replacen("timedelta64", "m8", 1);
    let (code, unit) = code.split_at(code.find('[').unwrap_or(code.len()));
    let mut letters = code.chars();
    let (kind, size) = (letters.next().unwrap_or(' '), letters.as_str().parse::<usize>().ok());

    let number = |scalar: Scalar| Number::from(scalar).with_order(order);
    let spelling = |mark: char| format!("{mark}{kind}{}{unit}", size.unwrap_or(0));
    let mark = if order == ByteOrder::Big { '>' } else { '<' };
    let mut note = match name {
        "float" | "int" | "uint" | "complex" => {
            Some(format!("numpy's `{name}` is {} bytes, unlike C's", size.unwrap_or(0)))
        }
        "l" | "L" | "long" | "ulong" => {
            Some(format!("numpy's `{name}` is taken as 8 bytes, but is 4 on Windows"))
        }
        _ => None,
    };
    let ty = match (kind, size) {
        ('M' | 'm', Some(8)) if unit.is_empty() || is_time_unit(unit) => {
            note = Some(format!("`{text}` is a `long` count of its unit in C"));
            Type::from(number(Scalar::Long)).spelled(spelling(mark))
        }
        _ if !unit.is_empty() => return Err(unknown(text)),
        ('b', Some(1)) => Scalar::Bool.into(),
        ('i' | 'u', Some(size)) => {
            number(Scalar::integer(size, kind == 'i').ok_or_else(|| unknown(text))?).into()
        }
        ('f', Some(2)) => number(Scalar::Half).into(),
        ('f', Some(4)) => number(Scalar::Float).into(),
        ('f', Some(8)) => number(Scalar::Double).into(),
        ('c', Some(8)) => Type::complex(number(Scalar::Float))?,
        ('c', Some(16)) => Type::complex(number(Scalar::Double))?,
        ('S' | 'a', Some(len)) => {
            Type::array(Scalar::Char.into(), &[len])?.spelled(format!("|S{len}"))
        }
        ('V', Some(len)) => Type::array(Scalar::UChar.into(), &[len])?.spelled(spelling('|')),
        ('U', Some(len)) => {
            Type::array(number(Scalar::UInt).into(), &[len])?.spelled(spelling(mark))
        }
        ('f', Some(12 | 16)) | ('c', Some(24 | 32)) => {
            return Err(error!(
                Description,
                "`{text}` holds a `long double`, which no OpenCL device has"
            )
            .help("use `f8` or `c16`"));
        }
        ('O', None) if code == "O" => {
            return Err(error!(
                Description,
                "`{text}` is a pointer to a Python object, which cannot be sent to a device"
            )
            .help("store an index, or text of a fixed length"));
        }
        _ => return Err(unknown(text)),
    };
    Ok(Item { ty, is_void: kind == 'V', note })
}

/// `[ns]` or `[15m]`.
fn is_time_unit(unit: &str) -> bool {
    let inner = unit.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or_default();
    let mut units = "Y M W D h m s ms us μs ns ps fs as generic".split(' ');
    units.any(|known| known == inner.trim_start_matches(|c: char| c.is_ascii_digit()))
}

fn unknown(text: &str) -> Error {
    let remedy = nearest(text, names()).map(|name| format!("did you mean `{name}`?"));
    error!(Name, "`{text}` is not a numpy type").help(
        remedy.unwrap_or_else(|| "write a type string such as `<f4`, `uint8` or `S16`".to_owned()),
    )
}

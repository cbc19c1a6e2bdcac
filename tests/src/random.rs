//! Seeded random types in the JSON format, and random values for them.

use cl_layout::Layout;
use cl_layout::layout::Shape;
use cl_layout::types::{ByteOrder, Number, Scalar};
use fastrand::Rng;
use serde_json::{Value, json};

const LANES: [&str; 10] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float"];

/// Makes structs of every kind of member that a description can have.
pub struct Generator {
    /// The source of every choice.
    pub rng: Rng,
    /// Whether `double` may occur.
    pub doubles: bool,
    has_variants: bool,
    names: usize,
}

impl Generator {
    /// The same seed gives the same types.
    pub fn new(seed: u64, doubles: bool) -> Self {
        Self { rng: Rng::with_seed(seed), doubles, has_variants: false, names: 0 }
    }

    /// Also makes enums with data, and options.
    pub fn with_variants(self) -> Self {
        Self { has_variants: true, ..self }
    }

    /// A struct that nests up to two levels. All names in it are new.
    pub fn record(&mut self) -> Value {
        self.structure(2)
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn structure(&mut self, depth: usize) -> Value {
        let fields: Vec<Value> = (0..self.rng.usize(1..=5)).map(|_| self.field(depth)).collect();
        let mut record = json!({"name": self.name("S"), "fields": fields});
        if self.rng.usize(..6) == 0 {
            record["packed"] = json!(true);
        }
        if self.rng.usize(..8) == 0 {
            record["align"] = json!(1 << self.rng.usize(..7));
        }
        if self.rng.usize(..12) == 0 {
            record["fields"][0]["offset"] = json!(64);
        }
        record
    }

    fn field(&mut self, depth: usize) -> Value {
        let ty = match self.rng.usize(
            ..if depth == 0 {
                16
            } else if self.has_variants {
                25
            } else {
                20
            },
        ) {
            0..10 => json!(self.number()),
            10 => json!(self.rng.choice(["bool", "size_t", "ptrdiff_t", "uintptr_t"])),
            11 => json!(self.rng.choice([">i2", ">u4", ">i8", ">f4", ">c8", "bool"])),
            12 => json!(if self.doubles && self.rng.bool() { "complex128" } else { "complex64" }),
            13 => self.enumeration(),
            14 | 15 => {
                let fields: Vec<Value> = (0..self.rng.usize(2..4)).map(|_| json!({"name": self.name("u"), "type": self.number(), "shape": self.shape()})).collect();
                json!({"name": self.name("U"), "kind": "union", "fields": fields})
            }
            20..23 => self.tagged(depth - 1),
            23 => json!({"kind": "option", "type": self.number(), "shape": self.shape()}),
            24 => json!({"kind": "option", "type": self.tagged(depth - 1)}),
            _ => self.structure(depth - 1),
        };
        if ty.get("fields").is_some() && self.rng.usize(..4) == 0 {
            return json!({"type": ty});
        }
        let mut field = json!({"name": self.name("m"), "type": ty, "shape": self.shape()});
        if self.rng.usize(..12) == 0 {
            field["align"] = json!(1 << self.rng.usize(..6));
        }
        field
    }

    /// A scalar or vector.
    pub fn number(&mut self) -> String {
        let lane = if self.doubles && self.rng.usize(..11) == 0 {
            "double"
        } else {
            LANES[self.rng.usize(..LANES.len())]
        };
        format!(
            "cl_{lane}{}",
            ["", "", "", "", "", "", "", "2", "3", "3", "4", "8", "16"][self.rng.usize(..13)]
        )
    }

    fn enumeration(&mut self) -> Value {
        let (repr, values) = [
            ("uchar", [0, 1, 2]),
            ("int", [-1, 7, 100_000]),
            ("short", [0, 1, 300]),
            ("ulong", [1, 2, 1_i64 << 40]),
        ][self.rng.usize(..4)];
        let values: serde_json::Map<String, Value> =
            values.into_iter().map(|value| (self.name("K"), json!(value))).collect();
        json!({"name": self.name("E"), "kind": "enum", "type": repr, "values": values})
    }

    fn tagged(&mut self, depth: usize) -> Value {
        let (tag, step) = [("uint", 1), ("uchar", 1), ("short", -70), ("ulong", 1_i64 << 33)]
            [self.rng.usize(..4)];
        let mut variants = Vec::new();
        for index in 0..self.rng.i64(1..5) {
            let fields = Vec::from_iter(
                (0..self.rng.usize(usize::from(index == 0)..3)).map(|_| self.field(depth)),
            );
            variants.push(json!({"name": self.name("V"), "value": index * step, "fields": fields}));
        }
        json!({"name": self.name("T"), "kind": "enum", "type": tag, "variants": variants})
    }

    fn shape(&mut self) -> Vec<usize> {
        (0..[0, 0, 0, 0, 1, 1, 2][self.rng.usize(..7)]).map(|_| self.rng.usize(1..4)).collect()
    }
}

/// One lane of one member of a record.
pub struct Leaf {
    /// Bytes from the record's start.
    pub offset: usize,
    /// The names that lead to it, which tell the lanes of two variants apart.
    pub path: String,
    /// Its index in a vector.
    pub lane: usize,
    /// The member that the lane is in.
    pub layout: Layout,
    /// The lane's own type.
    pub number: Number,
}

impl Leaf {
    /// Every lane of `layout`, in declaration order.
    pub fn all(layout: &Layout) -> Vec<Self> {
        let mut leaves = Vec::new();
        Self::walk(layout, "", 0, &mut |leaf| {
            leaves.push(leaf);
            None
        });
        leaves
    }

    /// The lanes that are in use in `record`, by its tags.
    pub fn in_use(layout: &Layout, record: &[u8]) -> Vec<Self> {
        let mut leaves = Vec::new();
        Self::walk(layout, "", 0, &mut |leaf| {
            let bits = leaf.get(record);
            leaves.push(leaf);
            Some(bits)
        });
        leaves
    }

    /// If `visit` gives a tag's bits, only the variant that they choose is visited.
    fn walk(
        layout: &Layout,
        path: &str,
        offset: usize,
        visit: &mut impl FnMut(Self) -> Option<u64>,
    ) -> Option<u64> {
        if let Some(number) = layout.number() {
            let lane = |lane| Self {
                offset: offset + lane * number.scalar().size(),
                path: path.to_owned(),
                lane,
                layout: layout.clone(),
                number,
            };
            return (0..number.lanes()).map(lane).fold(None, |_, leaf| visit(leaf));
        }
        if let Shape::Array(element, len) = layout.shape() {
            for index in 0..*len {
                Self::walk(
                    element,
                    &format!("{path}[{index}]"),
                    offset + index * element.size(),
                    visit,
                );
            }
            return None;
        }
        let mut members = layout.members().to_vec();
        if let Some(selection) = layout.selection() {
            let tag = members.remove(0);
            let tag_path = &format!("{path}.{}", tag.label());
            if let Some(bits) = Self::walk(&tag.layout, tag_path, offset + tag.offset, visit) {
                let mask = u64::MAX >> (64 - 8 * tag.layout.size());
                let case = selection
                    .cases
                    .into_iter()
                    .find(|(value, _)| *value as u64 & mask == bits & mask);
                members = Vec::from_iter(case.expect("a valid tag").1);
            }
        }
        for member in members {
            let path = member.name.map_or(path.to_owned(), |name| format!("{path}.{name}"));
            Self::walk(&member.layout, &path, offset + member.offset, visit);
        }
        None
    }

    fn bytes(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.number.scalar().size()
    }

    /// The lane's bits in `record`.
    pub fn get(&self, record: &[u8]) -> u64 {
        let (bytes, push) =
            (record[self.bytes()].iter(), |bits: u64, byte: &u8| bits << 8 | u64::from(*byte));
        if self.number.order() == ByteOrder::Big {
            bytes.fold(0, push)
        } else {
            bytes.rev().fold(0, push)
        }
    }

    /// Sets the lane's bits in `record`.
    pub fn set(&self, record: &mut [u8], bits: u64) {
        let place = &mut record[self.bytes()];
        place.copy_from_slice(&bits.to_le_bytes()[..place.len()]);
        if self.number.order() == ByteOrder::Big {
            place.reverse();
        }
    }
}

/// `count` records with zero padding, whose values any device can hold.
pub fn records(layout: &Layout, count: usize, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; count * layout.size()];
    for record in bytes.chunks_mut(layout.size()) {
        Leaf::walk(layout, "", 0, &mut |leaf| {
            let bits = match (leaf.layout.shape(), leaf.number.scalar()) {
                (Shape::Enum(_, definition), _) => {
                    definition.values[rng.usize(..definition.values.len())].1 as u64
                }
                (_, Scalar::Bool) => rng.u64(..2),
                (_, Scalar::PtrdiffT) => i64::from(rng.i32(..)) as u64,
                (_, scalar) if scalar.is_pointer_sized() => rng.u32(..).into(),
                // No NaN, whichever member of a union these bytes are read as.
                _ => rng.u64(..) & 0xbfbf_bfbf_bfbf_bfbf,
            };
            leaf.set(record, bits);
            Some(bits)
        });
    }
    bytes
}

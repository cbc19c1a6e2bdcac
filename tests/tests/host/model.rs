//! Types and layouts as values, and their comparison.

use std::ops::Range;

use cl_layout::describe::Description;
use cl_layout::emit::{self, Padding};
use cl_layout::layout::map::{BestOrder, Hole, Map, Stretch};
use cl_layout::layout::{Location, Member, Selection, Shape};
use cl_layout::registry::{Parameter, Qualifiers};
use cl_layout::report::TypeReport;
use cl_layout::types::{Enum, Field, Kind, Number, Record, RecordKind, Scalar, Variant};
use cl_layout::{ClStruct, Layout, Registry, Result, Type, declaration};
use cl_layout_tests::described;

#[test]
fn enums_with_data_and_options() -> Result<()> {
    let skin = Type::optional(Scalar::UShort.into())?;
    assert_eq!(skin.as_optional(), Some(&Type::from(Scalar::UShort)));
    assert_eq!(skin.name(), Some("Option_ushort"));
    assert_eq!(skin.as_record().unwrap().kind, RecordKind::Optional);

    let mut ball = Variant::new("Ball", 3, vec![Field::new("skin", skin)]);
    ball.doc = Some("It is round.".to_owned());
    let variants = vec![Variant::new(String::from("Empty"), 0, Vec::new()), ball];
    let shape = Type::tagged("Shape", Scalar::UChar, variants.clone())?;
    assert_eq!(shape.as_tagged(), Some((Number::from(Scalar::UChar), variants.clone())));
    assert_eq!(shape.as_record().unwrap().kind, RecordKind::Tagged);
    let Variant { name, value, fields, .. } = &variants[1];
    assert_eq!((name.as_str(), *value, fields.len()), ("Ball", 3_i128, 1));

    let Selection { tag, cases, .. } = Layout::predicted(&shape)?.selection().unwrap();
    let Member { c_name, location, .. } = &tag;
    let location: Option<&Location> = location.as_deref();
    assert_eq!((c_name.as_deref(), tag.offset, location), (Some("tag"), 0, None));
    assert!(matches!(tag.layout.shape(), Shape::Enum(number, _) if number.size() == 1));
    let offset = |(value, member): (i128, Option<Member>)| (value, member.map(|it| it.offset));
    assert_eq!(Vec::from_iter(cases.into_iter().map(offset)), [(0, None), (3, Some(2))]);
    Ok(())
}

#[test]
fn doc_fields_become_comments() -> Result<()> {
    let mut mode = Enum::new("Mode", Scalar::Int, vec![("ON".to_owned(), 1)]);
    mode.doc = Some("Of the enum.".to_owned());
    mode.value_docs = vec![Some("Of the value.".to_owned())];
    let mut field = Field::new("mode", Type::enumeration(mode)?);
    field.doc = Some("Of the field.".to_owned());
    let mut record = Record::new("Lamp", RecordKind::Struct, vec![field]);
    record.doc = Some("Of the struct.".to_owned());
    let text = emit::opencl(&[Type::record(record)?], Padding::default())?;
    for owner in ["enum", "value", "field", "struct"] {
        assert!(text.contains(&format!("Of the {owner}.")), "{text}");
    }
    Ok(())
}

#[test]
fn kinds_and_shapes_can_be_matched() -> Result<()> {
    let mode = Type::enumeration(Enum::new("Mode", Scalar::Int, vec![("ON".to_owned(), 1)]))?;
    let row = Type::alias("Row", Type::array(mode, &[2])?)?;
    let Kind::Alias(alias, target) = row.kind() else { panic!("{row:?}") };
    let Kind::Array(element, 2) = target.kind() else { panic!("{target:?}") };
    let Kind::Enum(definition) = element.kind() else { panic!("{element:?}") };
    let Enum { name, repr, values, .. } = &**definition;
    assert_eq!((alias.as_str(), name.as_str(), values[0].1), ("Row", "Mode", 1));
    assert_eq!(Type::from(*repr).kind(), &Kind::Number(*repr));
    assert!(matches!(Layout::predicted(&row)?.shape(), Shape::Array(_, 2)));
    assert!(matches!(Layout::predicted(&Type::from(*repr))?.shape(), Shape::Number(_)));
    assert_eq!(Type::complex(Scalar::Float)?.as_record().unwrap().kind, RecordKind::Complex);

    let Parameter { name, is_pointer, qualifiers, .. } =
        Registry::opencl().parse_parameter("global const int *restrict counts")?;
    let Qualifiers { is_const, is_volatile, is_restrict, is_const_pointer, .. } = qualifiers;
    assert!(name == "counts" && is_pointer && is_const && is_restrict);
    assert!(!is_volatile && !is_const_pointer);
    Ok(())
}

#[test]
fn maps_and_holes() -> Result<()> {
    let fields = [("on", Scalar::UChar), ("mass", Scalar::Float), ("age", Scalar::UChar)];
    let fields = fields.map(|(name, scalar)| Field::new(name, scalar)).to_vec();
    let ty = Type::record(Record::new("Loose", RecordKind::Struct, fields))?;
    let layout = Layout::predicted(&ty)?;
    let gaps: Vec<Range<usize>> = layout.holes();
    assert_eq!(gaps, [1..4, 9..12]);
    assert!(layout.selection().is_none());

    let Map { name, size, align, wasted, wasted_share, members, holes, best_order, .. } =
        Map::new(&ty, &layout);
    assert_eq!((name.as_str(), size, align, wasted, wasted_share), ("Loose", 12, 4, 6, 0.5_f64));
    let Stretch { name, type_name, offset, size, wasted, .. } = members[1].clone();
    assert_eq!((name.as_str(), type_name.as_str()), ("mass", "float"));
    assert_eq!((offset, size, wasted), (4, 4, 0));
    let Hole { offset, size, .. } = holes[0];
    assert_eq!((offset, size), (1, 3));
    let BestOrder { members, size, saves, .. } = best_order.unwrap();
    assert_eq!((members[0].as_str(), size, saves), ("mass", 8, 4));
    Ok(())
}

#[test]
fn types_take_layouts_and_names_from_others() -> Result<()> {
    let packed = Description::parse(r#"[["flag", "u1"], ["value", "<f4"]]"#, "Sample")?;
    let aligned = Layout::predicted(packed.clone().realigned()?.root()?)?;
    assert_eq!(Layout::predicted(packed.root()?)?.size(), 5);
    assert_eq!(Layout::predicted(&packed.root()?.with_layout(&aligned)?)?.find("value")?.0, 4);

    let holding = |name: &str, inner: Type| {
        Type::record(Record::new(name, RecordKind::Struct, vec![Field::new("a", inner)]))
    };
    let known = holding("Known", Scalar::Int.into())?;
    let outer = holding("Outer", holding("Nameless", Scalar::Int.into())?)?;
    assert_eq!(outer.with_names_from(std::slice::from_ref(&known)), holding("Outer", known)?);
    Ok(())
}

#[test]
fn each_style_gives_its_names() -> Result<()> {
    macro_rules! styles {
        ($($style:literal $name:ident $member:literal,)+) => {$({
            #[derive(ClStruct)]
            #[cl(rename_all = $style)]
            struct $name {
                two_words: u8,
            }
            assert!(declaration::<$name>()?.contains(concat!("uchar ", $member, ";")), $style);
        })+};
    }
    styles! {
        "lowercase" Lower "two_words",
        "UPPERCASE" Upper "TWO_WORDS",
        "PascalCase" Pascal "TwoWords",
        "camelCase" Camel "twoWords",
        "snake_case" Snake "two_words",
        "SCREAMING_SNAKE_CASE" LoudSnake "TWO_WORDS",
        "kebab-case" Kebab "two_words",
        "SCREAMING-KEBAB-CASE" LoudKebab "TWO_WORDS",
    }
    Ok(())
}

#[test]
fn two_layouts_are_compared_by_bytes_or_by_names() -> Result<()> {
    let layout = |member: &str| {
        let text = format!(r#"{{"fields": [{{"name": "pos", "type": "{member}"}}]}}"#);
        Layout::predicted(&described(&text))
    };
    let (lanes, vector, ints) = (layout("float[4]")?, layout("float4")?, layout("int[4]")?);

    assert!(TypeReport::by_bytes("S", &lanes, &vector).findings.is_empty());
    assert!(!TypeReport::by_bytes("S", &lanes, &ints).findings.is_empty());
    assert!(!TypeReport::by_names("S", &lanes, &vector).findings.is_empty());
    Ok(())
}

//! Every attribute of the derive, and every kind of field.

use std::num::{NonZeroU32, Saturating, Wrapping};

use cl_layout::copy::Converter;
use cl_layout::{ClStruct, ErrorKind, Float4, Layout, Result, declaration, emit, type_of};

use crate::{assert_emitted, device};

mod engine {
    pub use cl_layout as layouts;
}

/// What a ray can hit.
#[derive(ClStruct, Clone, Debug, PartialEq)]
#[repr(u8)]
#[cl(name = "Solid", doc, rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Shape {
    /// Nothing.
    EmptySpace,
    #[cl(rename = "sphere")]
    Ball(f32) = 4,
    Slab {
        /// From the centre.
        #[cl(vector)]
        half_size: [f32; 3],
        #[cl(rename = "coat", align = 8)]
        skin: Option<u16>,
        #[cl(skip)]
        label: String,
    },
    #[cl(rename_all = "UPPERCASE")]
    Mesh {
        #[cl(into = u32)]
        first: usize,
        #[cl(try_from = u16, offset = 8)]
        count: usize,
        #[cl(as = Float4)]
        tint: [f32; 4],
        #[cl(anonymous)]
        limits: Limits,
    },
}

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[cl(crate = engine::layouts)]
struct Limits {
    low: Wrapping<i16>,
    high: Saturating<i16>,
}

/// How an edge is treated.
#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[cl(doc, rename_all = "SCREAMING_SNAKE_CASE", crate = "engine::layouts")]
enum Edge {
    /// The last value goes on.
    ClampToEdge,
    Mirror,
}

#[derive(ClStruct, Clone, Debug, PartialEq)]
enum Either<L, R> {
    Left(L),
    Right(R),
}

#[derive(ClStruct, Clone, Debug, PartialEq)]
struct Samples<T, const N: usize>([T; N]);

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
#[cl(zero_copy)]
struct Metres(f32);

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
#[cl(name = "Direction")]
struct Unit(#[cl(vector)] [f32; 3]);

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
struct Index(#[cl(into = "u32")] usize, #[cl(skip)] ());

/// One of everything.
#[derive(ClStruct, Clone, Debug, PartialEq)]
#[cl(doc, rename_all = "camelCase", align(32))]
struct Thing {
    /// Its geometry.
    main_shape: Shape,
    edge: Edge,
    id: NonZeroU32,
    pair: (f32, u8),
    choice: Either<u8, Option<Metres>>,
    samples: Samples<f32, 3>,
    facing: Unit,
    parent: Index,
    #[cl(into = u32)]
    is_lit: bool,
    #[cl(try_from = u32)]
    letter: char,
    #[cl(vector, as = [f32; 3])]
    position: glam::Vec3,
    velocity: glam::Vec3A,
    frame: glam::Mat3,
    corner: mint::Point2<f32>,
}

#[derive(ClStruct, Debug, PartialEq)]
#[repr(C)]
struct Padded {
    at: [f32; 3],
    #[cl(padding)]
    _lane: f32,
}

fn thing(main_shape: Shape) -> Thing {
    Thing {
        main_shape,
        edge: Edge::Mirror,
        id: NonZeroU32::MIN,
        pair: (1.5, 2),
        choice: Either::Right(Some(Metres(3.0))),
        samples: Samples([4.0; 3]),
        facing: Unit([0.0, 0.0, 1.0]),
        parent: Index(5, ()),
        is_lit: true,
        letter: 'a',
        position: glam::Vec3::X,
        velocity: glam::Vec3A::Y,
        frame: glam::Mat3::IDENTITY,
        corner: [6.0, 7.0].into(),
    }
}

fn mesh(count: usize) -> Shape {
    let limits = Limits { low: Wrapping(-1), high: Saturating(1) };
    Shape::Mesh { first: 1, count, tint: [0.5; 4], limits }
}

#[test]
fn derived_types_keep_their_text() -> Result<()> {
    let types = [type_of::<Thing>()?, type_of::<Padded>()?];
    assert_emitted("derived.cl", &emit::opencl(&types, emit::Padding::Minimal)?);
    assert_emitted("derived.json", &emit::json(&types)?);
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
fn a_kernel_reaches_every_kind_of_field() -> Result<()> {
    let source = "kernel void grow(global Thing *things) {
        global Thing *t = &things[get_global_id(0)];
        if (t->mainShape.tag == Solid_sphere) t->mainShape.sphere._0 *= 2;
        if (t->mainShape.tag == Solid_slab && t->mainShape.slab.coat.is_some) t->mainShape.slab.coat.value += 1;
        if (t->mainShape.tag == Solid_mesh) t->mainShape.mesh.COUNT += t->mainShape.mesh.high;
        t->letter += t->isLit + t->pair._1 + t->parent + (uint)t->choice.Right._0.value;
    }";
    let slab = |skin| Shape::Slab { half_size: [1.0; 3], skin, label: String::new() };
    let before = [Shape::EmptySpace, Shape::Ball(1.5), slab(Some(7)), slab(None), mesh(2)];
    let after = [Shape::EmptySpace, Shape::Ball(3.0), slab(Some(8)), slab(None), mesh(3)];

    let things = device().upload(&before.map(thing))?;
    let program = device().program(source).declare::<Thing>().build()?;
    // SAFETY: there is one work-item for each thing.
    unsafe { program.kernel("grow")?.arg(&things).launch(things.len())? };
    assert_eq!(things.to_vec()?, after.map(|shape| Thing { letter: 'l', ..thing(shape) }));
    Ok(())
}

#[test]
fn invalid_values_are_refused_with_their_place() -> Result<()> {
    #[derive(ClStruct, Debug)]
    struct Bucket {
        #[cl(into = u8)]
        count: usize,
        id: NonZeroU32,
    }
    let converter = Converter::<Bucket>::new(&Layout::predicted(&type_of::<Bucket>()?)?)?;
    let buckets = [1, 256].map(|count| Bucket { count, id: NonZeroU32::MIN });
    let error = converter.encode(&buckets, &mut [0; 16]).unwrap_err();
    assert_eq!(
        (error.kind(), error.record(), error.field()),
        (ErrorKind::InvalidValue, Some(1), Some("count"))
    );
    assert_eq!((error.status(), error.build_log()), (None::<i32>, None::<&str>));

    let error = converter.to_vec(&[0; 8]).unwrap_err();
    assert_eq!((error.record(), error.field()), (Some(0), Some("id")));
    Ok(())
}

#[test]
fn a_padding_field_fills_only_the_hosts_bytes() -> Result<()> {
    let host = Layout::of::<Padded>()?;
    assert_eq!((host.size(), host.members().len()), (16, 1));
    assert_eq!(Layout::predicted(&type_of::<Padded>()?)?.size(), 12);
    Ok(())
}

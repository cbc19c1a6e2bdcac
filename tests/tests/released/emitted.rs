//! The text that the library emits: for every attribute and kind of field, and under each option.

use std::num::{NonZeroU32, Saturating, Wrapping};

use cl_layout::describe::Description;
use cl_layout::emit::{self, Constant, Options, Padding};
use cl_layout::{ClStruct, Float4, Result, type_of};

use crate::{assert_emitted, data, device};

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
    assert_emitted("derived.cl", &emit::opencl(&types, Padding::Minimal)?);
    assert_emitted("derived.json", &emit::json(&types)?);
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
fn options_give_the_commands_text() -> Result<()> {
    let description = Description::read(data("types.json"))?;
    let types = description.types();
    let with = |options: Options| emit::opencl_with(types, &options);
    assert_emitted("types.cl", &with(Options::default())?);
    assert_emitted("explicit.cl", &with(Options::default().padding(Padding::Explicit))?);
    assert_emitted("portable.cl", &with(Options::default().portable_halves())?);
    assert_emitted("each.py.txt", &emit::python_each(types)?);
    Ok(())
}

#[test]
fn constants_keep_their_text() -> Result<()> {
    let options = Options::default()
        .constant("A_CHAR", -1_i8)
        .constant("A_UCHAR", u8::MAX)
        .constant("A_SHORT", i16::MIN)
        .constant("A_USHORT", u16::MAX)
        .constant("AN_INT", i32::MIN)
        .constant("A_UINT", u32::MAX)
        .constant("A_LONG", i64::MIN)
        .constant("A_ULONG", u64::MAX)
        .constant("A_FLOAT", 0.1_f32)
        .constant("A_DOUBLE", -1e300_f64)
        .constant("NO_NUMBER", f32::NAN)
        .constant("NO_END", f64::NEG_INFINITY)
        .constant("A_LENGTH", 12_usize)
        .constant("A_FLAG", Constant::from(true))
        .constant("CHARS", [-1_i8; 2])
        .constant("UCHARS", [1_u8; 16])
        .constant("SHORTS", [1_i16; 8])
        .constant("USHORTS", [1_u16; 4])
        .constant("INTS", [1_i32; 3])
        .constant("UINTS", [1_u32; 2])
        .constant("LONGS", [1_i64; 2])
        .constant("ULONGS", [1_u64; 2])
        .constant("FLOATS", [0.0_f32, -9.81, 1.0])
        .constant("DOUBLES", [1.0_f64; 2]);
    let description = Description::read(data("project/tally.json"))?;
    assert_emitted("constants.cl", &emit::opencl_with(description.types(), &options)?);
    Ok(())
}

//! The table of cases: a grade, the host's type, the kernel's, and maybe the kernel's code.
//!
//! The grades come from docs/verdicts.md, and never from what the code does. Each host type is
//! `repr(C)`, and an enum is a `u32` unless it says otherwise. The code reaches its record as `c`.
//!
//! Many rows share one program. So no two of them share the name of a type or a constant, and a
//! member that one row's code reads is in no other row.

use cl_layout::{Float2, Float3, Float4};

table! {
    // Offsets and sizes.
    None {
        struct Same { id: u32, mass: f32, total: i64 }
        "typedef struct { uint id; float mass; long total; } Same;"
    }
    None {
        struct Holes { tag: u8, total: u64, count: u16 }
        "typedef struct { uchar tag; ulong total; ushort count; } Holes;"
    }
    Error {
        struct Swapped { width: u32, height: u32 }
        "typedef struct { uint height, width; } Swapped;"
    }
    Error {
        struct Shorter { id: u32 }
        "typedef struct { uint id; float mass; } Shorter;"
    }
    Error {
        struct Longer { id: u32, mass: f32 }
        "typedef struct { uint id; } Longer;"
    }
    Error {
        struct Inserted { id: u32, age: u32, mass: f32 }
        "typedef struct { uint id; float mass; uint age; } Inserted;"
    }

    // Kinds of number.
    Error {
        struct FloatForInt { count: f32 }
        "typedef struct { int count; } FloatForInt;"
    }
    Error {
        struct IntForFloat { mass: i32 }
        "typedef struct { float mass; } IntForFloat;"
    }
    Error {
        struct Narrower { id: u32, count: i16 }
        "typedef struct { uint id; int count; } Narrower;"
    }
    Error {
        struct Wider { total: u64, count: u64 }
        "typedef struct { ulong total; uint count; } Wider;"
    }
    None {
        struct Flag { is_on: bool, id: u32 }
        "typedef struct { uchar is_on; uint id; } Flag;"
    }
    Warning(Signedness) [OtherType] {
        struct Signed { count: i32 }
        "typedef struct { uint count; } Signed;"
    }
    Warning(Signedness) [OtherType] {
        struct UnsignedItems { counts: [u16; 4] }
        "typedef struct { short counts[4]; } UnsignedItems;"
    }
    Warning(Pointer) [OtherType, NoValue, OpenCl] {
        struct Address { next: u64 }
        "typedef struct { global float *next; } Address;"
    }
    None [OtherType, Cuda] {
        struct AddressInCuda { next: u64 }
        "typedef struct { float *next; } AddressInCuda;"
    }
    Warning(RawBytes) [OtherType] {
        struct HostBytes { id: u32, weights: [u8; 8] }
        "typedef struct { uint id; float weights[2]; } HostBytes;"
    }
    Warning(RawBytes) [OtherType] {
        struct KernelBytes { id: u32, weight: f32 }
        "typedef struct { uint id; uchar weight[4]; } KernelBytes;"
    }

    // Arrays.
    None {
        struct Grid { cells: [[f32; 3]; 2] }
        "typedef struct { float cells[2][3]; } Grid;"
    }
    Error {
        struct Transposed { cells: [[f32; 3]; 2] }
        "typedef struct { float cells[3][2]; } Transposed;"
    }
    Error {
        struct FewerItems { total: u64, cells: [u16; 3] }
        "typedef struct { ulong total; ushort cells[4]; } FewerItems;"
    }
    None [OtherType] {
        struct Flat { cells: [f32; 6] }
        "typedef struct { float cells[2][3]; } Flat;"
    }
    Error {
        struct FlatInts { cells: [i32; 6] }
        "typedef struct { float cells[2][3]; } FlatInts;"
    }

    // Packing and alignment.
    None {
        #[repr(packed)] #[cl(packed)]
        struct Packed { tag: u8, count: u32 }
        "typedef struct __attribute__((packed)) { uchar tag; uint count; } Packed;"
    }
    Error {
        #[repr(packed)] #[cl(packed)]
        struct HostPacked { tag: u8, count: u32 }
        "typedef struct { uchar tag; uint count; } HostPacked;"
    }
    Error {
        struct KernelPacked { tag: u8, count: u32 }
        "typedef struct __attribute__((packed)) { uchar tag; uint count; } KernelPacked;"
    }
    Error {
        struct AlignedLarger { id: u32 }
        "typedef struct __attribute__((aligned(8))) { uint id; } AlignedLarger;"
    }
    None {
        struct AlignedAlike { id: u32, age: u32 }
        "typedef struct __attribute__((aligned(8))) { uint id, age; } AlignedAlike;"
    }

    // Vectors.
    None {
        struct Vector { id: u32, at: Float4 }
        "typedef struct { uint id; float4 at; } Vector;"
    }
    None [OtherType] {
        struct ArrayForVector { at: [f32; 4] }
        "typedef struct { float4 at; } ArrayForVector;"
    }
    Error {
        struct VectorMoved { id: u32, at: [f32; 4] }
        "typedef struct { uint id; float4 at; } VectorMoved;"
    }
    Error {
        struct IntLanes { at: Float2 }
        "typedef struct { int2 at; } IntLanes;"
    }
    Error {
        struct ShortRows { rows: [[f32; 2]; 4] }
        "typedef struct { float4 rows[2]; } ShortRows;"
    }
    None [OpenCl] {
        struct ThreeLanes { at: Float3, mass: f32 }
        "typedef struct { float3 at; float mass; } ThreeLanes;"
    }
    Error [OpenCl] {
        struct ThreeFloats { at: [f32; 3], mass: f32 }
        "typedef struct { float3 at; float mass; } ThreeFloats;"
    }
    None [OtherType, Cuda] {
        struct ThreeInCuda { at: [f32; 3], mass: f32 }
        "typedef struct { float3 at; float mass; } ThreeInCuda;"
    }
    None [OtherType] {
        struct NamedLanes { at: LanesInOrder }
        struct LanesInOrder { x: f32, y: f32 }
        "typedef struct { float2 at; } NamedLanes;"
    }
    Unproven(LaneOrder) [OtherType] {
        struct Quaternion { turn: ScalarFirst }
        struct ScalarFirst { w: f32, x: f32, y: f32, z: f32 }
        "typedef struct { float4 turn; } Quaternion;"
    }
    None {
        struct Camera { eye_x: f32, eye_y: f32, up_x: f32, up_y: f32 }
        "typedef struct { float2 eye, up; } Camera;"
    }
    Error {
        struct CameraSwapped { up_x: f32, up_y: f32, eye_x: f32, eye_y: f32 }
        "typedef struct { float2 eye, up; } CameraSwapped;"
    }
    Unproven(LaneOrder) {
        struct CameraTurned { eye_y: f32, eye_x: f32 }
        "typedef struct { float2 eye; } CameraTurned;"
    }
    Unproven(Name) {
        struct NoLanes { mass: f32, charge: f32 }
        "typedef struct { float2 velocity; } NoLanes;"
    }
    Unproven(LaneOrder) [OtherType] {
        struct InnerTurned { look: TurnedEye }
        struct TurnedEye { eye_y: f32, eye_x: f32 }
        "typedef struct { float2 look; } InnerTurned;"
    }
    None {
        struct Digits { pos: [f32; 2], vel: [f32; 2] }
        "typedef struct { float pos0, pos1, velx, vely; } Digits;"
    }
    Unproven(Name) {
        struct DigitsSwapped { pos: [f32; 2], vel: [f32; 2] }
        "typedef struct { float vel0, vel1, pos0, pos1; } DigitsSwapped;"
    }
    Unproven(Name) {
        struct Columns { x: [f32; 2], y: [f32; 2] }
        "typedef struct { struct { float x, y; } points[2]; } Columns;"
    }

    // Inner types.
    None {
        struct Nested { id: u32, spans: [Span; 2] }
        struct Span { low: f32, high: f32 }
        "typedef struct { float low, high; } Span;
         typedef struct { uint id; Span spans[2]; } Nested;"
    }
    None {
        struct InnerRenamed { range: HostRange }
        struct HostRange { low: f32, high: f32 }
        "typedef struct { float low, high; } KernelRange;
         typedef struct { KernelRange range; } InnerRenamed;"
    }
    Error {
        struct InnerSwapped { limits: Limits }
        struct Limits { low: f32, high: f32 }
        "typedef struct { float high, low; } Limits;
         typedef struct { Limits limits; } InnerSwapped;"
    }
    Error {
        struct OtherStride { cells: [Cell; 2], _pad: [u32; 2] }
        struct Cell { heat: f32 }
        "typedef struct { float heat; uint _pad; } Cell;
         typedef struct { Cell cells[2]; } OtherStride;"
    }
    None {
        struct Grouped { size: Extent }
        struct Extent { width: u32, height: u32 }
        "typedef struct { uint width, height; } Grouped;"
    }
    Error {
        struct DeepSwapped { width: u32, height: u32 }
        "typedef struct { struct { struct { uint height, width; } size; } frame; } DeepSwapped;"
    }
    Unproven(Name) {
        struct ItemsSwapped { sizes: [Sides; 1] }
        struct Sides { width: u32, height: u32 }
        "typedef struct { uint height, width; } ItemsSwapped;"
    }

    // Unions.
    Unproven(Name) {
        struct RenamedInUnion { mass: f32 }
        "typedef struct { union { float charge; int code; }; } RenamedInUnion;"
    }
    Error {
        struct ViewInPadding { tag: u8, id: u32 }
        "typedef struct { uchar tag; union { uchar first_view, second_view; }; uint id; } ViewInPadding;",
        "*out = c->second_view;"
    }
    None {
        struct Tagged { tag: u32, data: Payload }
        union Payload { weight: f32, bits: u32 }
        "typedef union { float weight; uint bits; } Payload;
         typedef struct { uint tag; Payload data; } Tagged;"
    }
    None {
        struct FurtherView { data: Views }
        union Views { weight: f32, bits: u32 }
        "typedef union { float weight; uint bits; uchar octets[4]; } Views;
         typedef struct { Views data; } FurtherView;"
    }
    Error {
        struct LargerUnion { data: Small }
        union Small { weight: f32, bits: u32 }
        "typedef union { float weight; uint bits; ulong total; } Small;
         typedef struct { Small data; } LargerUnion;"
    }
    Error {
        struct VariantSwapped { shape: Shape }
        union Shape { ball: Ball, sides: [f32; 2] }
        struct Ball { radius: f32, mass: f32 }
        "typedef struct { float mass, radius; } Ball;
         typedef union { Ball ball; float sides[2]; } Shape;
         typedef struct { Shape shape; } VariantSwapped;"
    }

    // Names.
    None {
        struct Styles { time_step: f32, max_speed: f32 }
        "typedef struct { float timeStep, MAX_SPEED; } Styles;"
    }
    None {
        struct Prefixed { m_depth: f32 }
        "typedef struct { float depth; } Prefixed;"
    }
    Error {
        struct StylesSwapped { time_step: f32, max_speed: f32 }
        "typedef struct { float maxSpeed, timeStep; } StylesSwapped;"
    }
    Unproven(Name) {
        struct OtherNames { q: f32, m: f32 }
        "typedef struct { float mass, charge; } OtherNames;"
    }
    Unproven(Name) {
        struct Abbreviated { width: u32, height: u32 }
        "typedef struct { uint h, w; } Abbreviated;"
    }
    Unproven(Name) {
        struct OtherNameRead { id: u32, power: f32 }
        "typedef struct { uint id; float watts; } OtherNameRead;",
        "*out = c->watts;"
    }
    Unproven(Name) {
        struct InnerNames { bounds: Bounds }
        struct Bounds { low: f32, high: f32 }
        "typedef struct { float least, most; } Bounds;
         typedef struct { Bounds bounds; } InnerNames;"
    }
    Error {
        struct OtherNameAndKind { id: u32, power: f32 }
        "typedef struct { uint id; int level; } OtherNameAndKind;"
    }
    Unproven(Overlap) {
        struct Straddling { head: [f32; 2], tail: [f32; 4] }
        "typedef struct { float first[4], second[2]; } Straddling;"
    }
    Error {
        struct StraddlingKinds { head: [f32; 2], tail: [i32; 4] }
        "typedef struct { float first[4]; int second[2]; } StraddlingKinds;"
    }

    // Members that one side lacks.
    Unproven(ExtraMember) {
        struct KernelOnly { tag: u8, id: u32 }
        "typedef struct { uchar tag, layer; uint id; } KernelOnly;"
    }
    Unproven(ExtraMember) {
        struct KernelOnlyLast { total: u64, id: u32 }
        "typedef struct { ulong total; uint id, age; } KernelOnlyLast;"
    }
    Unproven(ExtraMember) {
        struct OverHostPadding { id: u32, _pad: u32 }
        "typedef struct { uint id, flags; } OverHostPadding;"
    }
    Error {
        struct KernelOnlyRead { tag: u8, id: u32 }
        "typedef struct { uchar tag, shade; uint id; } KernelOnlyRead;",
        "*out = c->shade;"
    }
    Error {
        struct OverHostPaddingRead { id: u32, _pad: u32 }
        "typedef struct { uint id, seed; } OverHostPaddingRead;",
        "*out = c->seed;"
    }
    Warning(ExtraMember) {
        struct HostOnly { tag: u8, layer: u8, id: u32 }
        "typedef struct { uchar tag; uint id; } HostOnly;"
    }
    Warning(ExtraMember) {
        struct OverKernelPadding { id: u32, age: u32 }
        "typedef struct { uint id, _pad; } OverKernelPadding;"
    }

    // Members that are named like padding.
    None {
        struct KernelPads { tag: u8, id: u32 }
        "typedef struct { uchar tag, _pad0[3]; uint id; } KernelPads;"
    }
    None {
        struct HostPads { tag: u8, _pad0: [u8; 3], id: u32 }
        "typedef struct { uchar tag; uint id; } HostPads;"
    }
    None {
        struct BothPad { id: u32, pad: [u8; 4] }
        "typedef struct { uint id; float reserved; } BothPad;"
    }
    None {
        struct Numbered { stride: i32, padding2: i32 }
        "typedef struct { int stride; float padding2; } Numbered;"
    }
    Error {
        struct NoPadding { stride: i32, pad_left: i32 }
        "typedef struct { int stride; float pad_left; } NoPadding;"
    }
    None {
        struct ReadAlike { stride: i32, row_pad: i32 }
        "typedef struct { int stride, row_pad; } ReadAlike;",
        "*out = c->row_pad;"
    }
    Error {
        struct ReadWithSpaces { stride: i32, padding: i32 }
        "typedef struct { int stride; float padding; } ReadWithSpaces;",
        "*out = c -> padding;"
    }
    Error {
        struct ReadByDot { tag: u8, id: u32 }
        "typedef struct { uchar tag, spare; uint id; } ReadByDot;",
        "*out = (*c). /* the margin */ spare;"
    }
    Error {
        struct Compared { stride: i32, top_pad: i32 }
        "typedef struct { int stride; float top_pad; } Compared;",
        "*out = c->top_pad == 1;"
    }
    Error {
        struct AddedTo { stride: i32, side_pad: i32 }
        "typedef struct { int stride; float side_pad; } AddedTo;",
        "*out = c->side_pad += 1;"
    }
    Error {
        struct ReadInMacro { stride: i32, edge_pad: i32 }
        "typedef struct { int stride; float edge_pad; } ReadInMacro;
         #define EDGE_OF(record) ((record)->edge_pad)",
        "*out = EDGE_OF(c);"
    }
    Error {
        struct NamedToMacro { stride: i32, tail_pad: i32 }
        "typedef struct { int stride; float tail_pad; } NamedToMacro;
         #define MEMBER_OF(record, name) ((record)->name)",
        "*out = MEMBER_OF(c, tail_pad);"
    }
    Error {
        struct PassedOn { stride: i32, back_pad: i32 }
        "typedef struct { int stride; float back_pad; } PassedOn;
         #define PART_OF(record, name) ((record)->name)
         #define TWICE(name, record) (2 * PART_OF(record, name))",
        "*out = TWICE(back_pad, c);"
    }
    None {
        struct InComments { stride: i32, unused: i32 }
        "typedef struct { int stride; float unused; } InComments;",
        "*out = 0 /* c->unused */; // c->unused"
    }
    None {
        struct InString { stride: i32, dummy: i32 }
        "typedef struct { int stride; float dummy; } InString;",
        "*out = sizeof(\"c->dummy\");"
    }
    None {
        struct OnlyAssigned { stride: i32, end_pad: i32 }
        "typedef struct { int stride; float end_pad; } OnlyAssigned;",
        "c->end_pad = 0;"
    }
    Unproven(NotCompared) {
        struct Output { stride: i32, seats_reserved: i32 }
        "typedef struct { int stride; float seats_reserved; } Output;",
        "c->seats_reserved = 3;"
    }
    None {
        struct OnlyItsSize { stride: i32, size_pad: i32 }
        "typedef struct { int stride; float size_pad; } OnlyItsSize;",
        "*out = sizeof(c->size_pad);"
    }
    Error {
        struct Redeclared { stride: i32, next_pad: i32 }
        "typedef struct { int stride; float next_pad; } Redeclared;",
        "{ float4 q; q.x = 0; *out = q.x; } { Redeclared p = *c, q = p; *out = q.next_pad; }"
    }
    None {
        struct LongerNameRead { filler: i32, filler2: f32 }
        "typedef struct { float filler, filler2; } LongerNameRead;",
        "*out = c->filler2;"
    }

    // Enums.
    None {
        struct SameEnum { phase: Phase }
        enum Phase { Solid, Liquid }
        "typedef enum { Phase_Solid, Phase_Liquid } Phase;
         typedef struct { Phase phase; } SameEnum;"
    }
    Error {
        struct OtherValue { side: Side }
        enum Side { Front, Back }
        "typedef enum { SIDE_FRONT, SIDE_BACK = 2 } Side;
         typedef struct { Side side; } OtherValue;"
    }
    None {
        struct OtherPrefix { finish: Finish }
        enum Finish { Glass, Metal }
        "typedef enum { FIN_GLASS, FIN_METAL } Finish;
         typedef struct { Finish finish; } OtherPrefix;"
    }
    Error {
        struct OtherPrefixSwapped { lamp: Lamp }
        enum Lamp { Spot, Area }
        "typedef enum { LT_AREA, LT_SPOT } Lamp;
         typedef struct { Lamp lamp; } OtherPrefixSwapped;"
    }
    None {
        struct HostK { wrap: Wrap }
        enum Wrap { #[cl(rename = "kClamp")] Clamp, #[cl(rename = "kMirrorOnce")] MirrorOnce }
        "typedef enum { WRAP_CLAMP, WRAP_MIRROR_ONCE } Wrap;
         typedef struct { Wrap wrap; } HostK;"
    }
    Error {
        struct KernelKSwapped { filter: Filter }
        enum Filter { Nearest, Linear }
        "typedef enum { kLinear, kNearest } Filter;
         typedef struct { Filter filter; } KernelKSwapped;"
    }
    None {
        struct Macros { blend: Blend }
        enum Blend { Add, Over }
        "#define BLEND_ADD 0
         #define BLEND_OVER 1
         typedef struct { uint blend; } Macros;"
    }
    Error {
        struct MacrosSwapped { cull: Cull }
        enum Cull { Inner, Outer }
        "#define CULL_OUTER 0
         #define CULL_INNER 1
         typedef struct { uint cull; } MacrosSwapped;"
    }
    Warning(MissingConstant) {
        struct KernelLacks { season: Season }
        enum Season { Spring, Summer, Autumn }
        "typedef enum { SEASON_SPRING, SEASON_SUMMER } Season;
         typedef struct { Season season; } KernelLacks;"
    }
    Warning(MissingConstant) {
        struct HostLacks { heading: Heading }
        enum Heading { North, East }
        "typedef enum { HEADING_NORTH, HEADING_EAST, HEADING_SOUTH } Heading;
         typedef struct { Heading heading; } HostLacks;"
    }
    Unproven(NotCompared) {
        struct NothingInCommon { speed: Speed }
        enum Speed { Slow, Fast }
        "typedef enum { WALKING, RUNNING } Speed;
         typedef struct { Speed speed; } NothingInCommon;"
    }
    None [OtherType] {
        struct EnumForInteger { suit: Suit }
        enum Suit { Hearts, Spades }
        "typedef struct { uint suit; } EnumForInteger;"
    }
    None {
        struct IntegerForEnum { rank: u32 }
        "typedef enum { RANK_JACK, RANK_QUEEN } Rank;
         typedef struct { Rank rank; } IntegerForEnum;"
    }
    Error {
        struct SmallEnum { id: u32, tide: Tide }
        #[repr(u8)]
        enum Tide { Ebb, Flood }
        "typedef enum { TIDE_EBB, TIDE_FLOOD } Tide;
         typedef struct { uint id; Tide tide; } SmallEnum;"
    }
}

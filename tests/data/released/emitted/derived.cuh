#ifndef CL_LAYOUT_ASSERT
#define CL_LAYOUT_ASSERT(claim) static_assert(claim, #claim)
#endif
#ifndef CL_LAYOUT_OFFSETOF
#ifdef __CUDACC_RTC__
#define CL_LAYOUT_OFFSETOF(type, member) __INTADDR__(&((type *)0)->member)
#else
#include <stddef.h>
#include <vector_types.h>
#define CL_LAYOUT_OFFSETOF offsetof
#endif
#endif

#ifndef CL_LAYOUT_Solid_tag_E134AB71
#define CL_LAYOUT_Solid_tag_E134AB71
typedef unsigned char Solid_tag;
enum : Solid_tag {
    /* Nothing. */
    Solid_empty_space = 0,
    Solid_sphere = 4,
    Solid_slab = 5,
    Solid_mesh = 6,
};
CL_LAYOUT_ASSERT(sizeof(Solid_tag) == 1);
#endif

#ifndef CL_LAYOUT_Solid_sphere_fields_799AB66A
#define CL_LAYOUT_Solid_sphere_fields_799AB66A
struct Solid_sphere_fields {
    float _0;
};
CL_LAYOUT_ASSERT(sizeof(Solid_sphere_fields) == 4);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid_sphere_fields, _0) == 0);
#endif

#ifndef CL_LAYOUT_Option_ushort_6CC8A43F
#define CL_LAYOUT_Option_ushort_6CC8A43F
struct Option_ushort {
    bool is_some;
    unsigned short value;
};
CL_LAYOUT_ASSERT(sizeof(Option_ushort) == 4);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Option_ushort, is_some) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Option_ushort, value) == 2);
#endif

#ifndef CL_LAYOUT_Solid_slab_fields_69D28482
#define CL_LAYOUT_Solid_slab_fields_69D28482
struct Solid_slab_fields {
    /* From the centre. */
    float3 halfSize;
    alignas(8) Option_ushort coat;
};
CL_LAYOUT_ASSERT(sizeof(Solid_slab_fields) == 24);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid_slab_fields, halfSize) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid_slab_fields, coat) == 16);
#endif

#ifndef CL_LAYOUT_Solid_mesh_fields_2F97D00E
#define CL_LAYOUT_Solid_mesh_fields_2F97D00E
struct Solid_mesh_fields {
    unsigned int FIRST;
    unsigned char _pad0[4];
    unsigned short COUNT;
    float4 TINT;
    struct {
        short low;
        short high;
    };
};
CL_LAYOUT_ASSERT(sizeof(Solid_mesh_fields) == 48);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid_mesh_fields, FIRST) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid_mesh_fields, COUNT) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid_mesh_fields, TINT) == 16);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid_mesh_fields, low) == 32);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid_mesh_fields, high) == 34);
#endif

#ifndef CL_LAYOUT_Solid_65322258
#define CL_LAYOUT_Solid_65322258
/* What a ray can hit. */
struct Solid {
    Solid_tag tag;
    union {
        Solid_sphere_fields sphere;
        Solid_slab_fields slab;
        Solid_mesh_fields mesh;
    };
};
CL_LAYOUT_ASSERT(sizeof(Solid) == 64);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid, tag) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid, sphere) == 16);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid, slab) == 16);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Solid, mesh) == 16);
#endif

#ifndef CL_LAYOUT_Edge_827D09B0
#define CL_LAYOUT_Edge_827D09B0
/* How an edge is treated. */
typedef unsigned int Edge;
enum : Edge {
    /* The last value goes on. */
    Edge_CLAMP_TO_EDGE = 0,
    Edge_MIRROR = 1,
};
CL_LAYOUT_ASSERT(sizeof(Edge) == 4);
#endif

#ifndef CL_LAYOUT_Tuple_float_uchar_598B6268
#define CL_LAYOUT_Tuple_float_uchar_598B6268
struct Tuple_float_uchar {
    float _0;
    unsigned char _1;
};
CL_LAYOUT_ASSERT(sizeof(Tuple_float_uchar) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Tuple_float_uchar, _0) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Tuple_float_uchar, _1) == 4);
#endif

#ifndef CL_LAYOUT_Either_uchar_Option_float_tag_0A6F25E3
#define CL_LAYOUT_Either_uchar_Option_float_tag_0A6F25E3
typedef unsigned int Either_uchar_Option_float_tag;
enum : Either_uchar_Option_float_tag {
    Either_uchar_Option_float_Left = 0,
    Either_uchar_Option_float_Right = 1,
};
CL_LAYOUT_ASSERT(sizeof(Either_uchar_Option_float_tag) == 4);
#endif

#ifndef CL_LAYOUT_Either_uchar_Option_float_Left_fields_7C617D30
#define CL_LAYOUT_Either_uchar_Option_float_Left_fields_7C617D30
struct Either_uchar_Option_float_Left_fields {
    unsigned char _0;
};
CL_LAYOUT_ASSERT(sizeof(Either_uchar_Option_float_Left_fields) == 1);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Either_uchar_Option_float_Left_fields, _0) == 0);
#endif

#ifndef CL_LAYOUT_Option_float_B6C1836D
#define CL_LAYOUT_Option_float_B6C1836D
struct Option_float {
    bool is_some;
    float value;
};
CL_LAYOUT_ASSERT(sizeof(Option_float) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Option_float, is_some) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Option_float, value) == 4);
#endif

#ifndef CL_LAYOUT_Either_uchar_Option_float_Right_fields_9E08FF16
#define CL_LAYOUT_Either_uchar_Option_float_Right_fields_9E08FF16
struct Either_uchar_Option_float_Right_fields {
    Option_float _0;
};
CL_LAYOUT_ASSERT(sizeof(Either_uchar_Option_float_Right_fields) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Either_uchar_Option_float_Right_fields, _0) == 0);
#endif

#ifndef CL_LAYOUT_Either_uchar_Option_float_85824111
#define CL_LAYOUT_Either_uchar_Option_float_85824111
struct Either_uchar_Option_float {
    Either_uchar_Option_float_tag tag;
    union {
        Either_uchar_Option_float_Left_fields Left;
        Either_uchar_Option_float_Right_fields Right;
    };
};
CL_LAYOUT_ASSERT(sizeof(Either_uchar_Option_float) == 12);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Either_uchar_Option_float, tag) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Either_uchar_Option_float, Left) == 4);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Either_uchar_Option_float, Right) == 4);
#endif

#ifndef CL_LAYOUT_Samples_float_3_9DA5B6C2
#define CL_LAYOUT_Samples_float_3_9DA5B6C2
struct Samples_float_3 {
    float _0[3];
};
CL_LAYOUT_ASSERT(sizeof(Samples_float_3) == 12);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Samples_float_3, _0) == 0);
#endif

#ifndef CL_LAYOUT_Direction_FD0B606B
#define CL_LAYOUT_Direction_FD0B606B
typedef float3 Direction;
CL_LAYOUT_ASSERT(sizeof(Direction) == 12);
#endif

#ifndef CL_LAYOUT_Thing_EDE8145D
#define CL_LAYOUT_Thing_EDE8145D
/* One of everything. */
struct alignas(32) Thing {
    /* Its geometry. */
    Solid mainShape;
    Edge edge;
    unsigned int id;
    Tuple_float_uchar pair;
    Either_uchar_Option_float choice;
    Samples_float_3 samples;
    Direction facing;
    unsigned int parent;
    unsigned int isLit;
    unsigned int letter;
    float3 position;
    float3 velocity;
    float3 frame[3];
    float2 corner;
};
CL_LAYOUT_ASSERT(sizeof(Thing) == 224);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, mainShape) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, edge) == 64);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, id) == 68);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, pair) == 72);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, choice) == 80);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, samples) == 92);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, facing) == 104);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, parent) == 116);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, isLit) == 120);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, letter) == 124);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, position) == 128);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, velocity) == 140);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, frame) == 152);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Thing, corner) == 192);
#endif

#ifndef CL_LAYOUT_Padded_5FB93BAA
#define CL_LAYOUT_Padded_5FB93BAA
struct Padded {
    float at[3];
};
CL_LAYOUT_ASSERT(sizeof(Padded) == 12);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Padded, at) == 0);
#endif

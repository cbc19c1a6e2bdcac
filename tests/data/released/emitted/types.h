#include <stddef.h>
#include <stdint.h>

#ifndef CL_LAYOUT_ASSERT
#ifdef __cplusplus
#define CL_LAYOUT_ASSERT(claim) static_assert(claim, #claim)
#else
#define CL_LAYOUT_ASSERT(claim) _Static_assert(claim, #claim)
#endif
#endif

#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wpacked-not-aligned"
#endif

#ifndef CL_LAYOUT_cfloat_94E0028E
#define CL_LAYOUT_cfloat_94E0028E
typedef struct cfloat {
    float re;
    float im;
} __attribute__((aligned(4))) cfloat;
CL_LAYOUT_ASSERT(sizeof(cfloat) == 8);
CL_LAYOUT_ASSERT(offsetof(cfloat, re) == 0);
CL_LAYOUT_ASSERT(offsetof(cfloat, im) == 4);
#endif

#ifndef CL_LAYOUT_Mode_E7A3B6CC
#define CL_LAYOUT_Mode_E7A3B6CC
/* How it runs. */
typedef int32_t Mode;
enum {
    Mode_OFF = 0,
    /* It runs. */
    ON = 1,
    BROKEN = -1,
};
CL_LAYOUT_ASSERT(sizeof(Mode) == 4);
#endif

#ifndef CL_LAYOUT_Edge_4EE665E6
#define CL_LAYOUT_Edge_4EE665E6
typedef uint8_t Edge;
enum {
    Edge_OFF = 0,
    WRAP = 200,
};
CL_LAYOUT_ASSERT(sizeof(Edge) == 1);
#endif

#ifndef CL_LAYOUT_Shape_tag_1C7F4CCB
#define CL_LAYOUT_Shape_tag_1C7F4CCB
typedef uint16_t Shape_tag;
enum {
    /* Nothing. */
    Shape_Empty = 0,
    Shape_Ball = 5,
    Shape_Slab = 6,
};
CL_LAYOUT_ASSERT(sizeof(Shape_tag) == 2);
#endif

#ifndef CL_LAYOUT_Option_ushort_381305A0
#define CL_LAYOUT_Option_ushort_381305A0
typedef struct Option_ushort {
    uint8_t is_some;
    uint8_t _pad0[1];
    uint16_t value;
} __attribute__((aligned(2))) Option_ushort;
CL_LAYOUT_ASSERT(sizeof(Option_ushort) == 4);
CL_LAYOUT_ASSERT(offsetof(Option_ushort, is_some) == 0);
CL_LAYOUT_ASSERT(offsetof(Option_ushort, value) == 2);
#endif

#ifndef CL_LAYOUT_Shape_Ball_fields_A3F764D3
#define CL_LAYOUT_Shape_Ball_fields_A3F764D3
typedef struct Shape_Ball_fields {
    float radius;
    Option_ushort skin;
} __attribute__((aligned(4))) Shape_Ball_fields;
CL_LAYOUT_ASSERT(sizeof(Shape_Ball_fields) == 8);
CL_LAYOUT_ASSERT(offsetof(Shape_Ball_fields, radius) == 0);
CL_LAYOUT_ASSERT(offsetof(Shape_Ball_fields, skin) == 4);
#endif

#ifndef CL_LAYOUT_Option_float2_x2_AC85B8FA
#define CL_LAYOUT_Option_float2_x2_AC85B8FA
typedef struct Option_float2_x2 {
    uint8_t is_some;
    uint8_t _pad0[7];
    float value[2][2];
} __attribute__((aligned(8))) Option_float2_x2;
CL_LAYOUT_ASSERT(sizeof(Option_float2_x2) == 24);
CL_LAYOUT_ASSERT(offsetof(Option_float2_x2, is_some) == 0);
CL_LAYOUT_ASSERT(offsetof(Option_float2_x2, value) == 8);
#endif

#ifndef CL_LAYOUT_Corners_5461988A
#define CL_LAYOUT_Corners_5461988A
typedef Option_float2_x2 Corners;
CL_LAYOUT_ASSERT(sizeof(Corners) == 24);
#endif

#ifndef CL_LAYOUT_Shape_Slab_fields_5F3F6F4E
#define CL_LAYOUT_Shape_Slab_fields_5F3F6F4E
typedef struct Shape_Slab_fields {
    Corners corners;
} __attribute__((aligned(8))) Shape_Slab_fields;
CL_LAYOUT_ASSERT(sizeof(Shape_Slab_fields) == 24);
CL_LAYOUT_ASSERT(offsetof(Shape_Slab_fields, corners) == 0);
#endif

#ifndef CL_LAYOUT_Shape_364421EB
#define CL_LAYOUT_Shape_364421EB
/* What a ray can hit. */
typedef struct Shape {
    Shape_tag tag;
    uint8_t _pad0[6];
    union {
        Shape_Ball_fields Ball;
        Shape_Slab_fields Slab;
    } __attribute__((aligned(8)));
} __attribute__((aligned(8))) Shape;
CL_LAYOUT_ASSERT(sizeof(Shape) == 32);
CL_LAYOUT_ASSERT(offsetof(Shape, tag) == 0);
CL_LAYOUT_ASSERT(offsetof(Shape, Ball) == 8);
CL_LAYOUT_ASSERT(offsetof(Shape, Slab) == 8);
#endif

#ifndef CL_LAYOUT_Row_0A019DB4
#define CL_LAYOUT_Row_0A019DB4
typedef int64_t Row[3];
CL_LAYOUT_ASSERT(sizeof(Row) == 24);
#endif

#ifndef CL_LAYOUT_Word_115A2795
#define CL_LAYOUT_Word_115A2795
typedef union Word {
    uint32_t whole;
    uint8_t parts[4];
    uint8_t _pad0[8];
} __attribute__((aligned(8))) Word;
CL_LAYOUT_ASSERT(sizeof(Word) == 8);
CL_LAYOUT_ASSERT(offsetof(Word, whole) == 0);
CL_LAYOUT_ASSERT(offsetof(Word, parts) == 0);
#endif

#ifndef CL_LAYOUT_Head_8BF83636
#define CL_LAYOUT_Head_8BF83636
typedef struct Head {
    uint8_t _pad0[1];
    uint16_t tag;
    uint8_t _pad1[5];
} __attribute__((packed)) Head;
CL_LAYOUT_ASSERT(sizeof(Head) == 8);
CL_LAYOUT_ASSERT(offsetof(Head, tag) == 1);
#endif

#ifndef CL_LAYOUT_Cell_inner_3B04CDA0
#define CL_LAYOUT_Cell_inner_3B04CDA0
typedef struct Cell_inner {
    double depth;
} __attribute__((aligned(8))) Cell_inner;
CL_LAYOUT_ASSERT(sizeof(Cell_inner) == 8);
CL_LAYOUT_ASSERT(offsetof(Cell_inner, depth) == 0);
#endif

#ifndef CL_LAYOUT_Cell_70FC0BDE
#define CL_LAYOUT_Cell_70FC0BDE
/* One of everything. */
typedef struct Cell {
    /* Whether it counts. */
    uint8_t alive;
    uint8_t _pad0[3];
    uint32_t ids[2][3];
    uint8_t _pad1[4];
    float pos[2][4] __attribute__((aligned(32)));
    uint16_t gain;
    uint8_t _pad2[6];
    uint16_t tint[4];
    uint16_t normal[4];
    uint64_t local_;
    cfloat wave;
    Mode mode;
    Edge edge;
    uint8_t _pad3[3];
    Shape shape;
    Row row;
    Word word;
    Head head;
    Cell_inner inner;
    union {
        float weight;
        uint32_t bits;
    } __attribute__((aligned(4)));
    uint8_t _pad4[28];
} __attribute__((aligned(32))) Cell;
CL_LAYOUT_ASSERT(sizeof(Cell) == 224);
CL_LAYOUT_ASSERT(offsetof(Cell, alive) == 0);
CL_LAYOUT_ASSERT(offsetof(Cell, ids) == 4);
CL_LAYOUT_ASSERT(offsetof(Cell, pos) == 32);
CL_LAYOUT_ASSERT(offsetof(Cell, gain) == 64);
CL_LAYOUT_ASSERT(offsetof(Cell, tint) == 72);
CL_LAYOUT_ASSERT(offsetof(Cell, normal) == 80);
CL_LAYOUT_ASSERT(offsetof(Cell, local_) == 88);
CL_LAYOUT_ASSERT(offsetof(Cell, wave) == 96);
CL_LAYOUT_ASSERT(offsetof(Cell, mode) == 104);
CL_LAYOUT_ASSERT(offsetof(Cell, edge) == 108);
CL_LAYOUT_ASSERT(offsetof(Cell, shape) == 112);
CL_LAYOUT_ASSERT(offsetof(Cell, row) == 144);
CL_LAYOUT_ASSERT(offsetof(Cell, word) == 168);
CL_LAYOUT_ASSERT(offsetof(Cell, head) == 176);
CL_LAYOUT_ASSERT(offsetof(Cell, inner) == 184);
CL_LAYOUT_ASSERT(offsetof(Cell, weight) == 192);
CL_LAYOUT_ASSERT(offsetof(Cell, bits) == 192);
#endif

#ifndef CL_LAYOUT_Pixel_CAFF4E9D
#define CL_LAYOUT_Pixel_CAFF4E9D
typedef struct Pixel {
    uint8_t on;
    uint8_t _pad0[3];
    uint16_t colour[2];
} __attribute__((aligned(4))) Pixel;
CL_LAYOUT_ASSERT(sizeof(Pixel) == 8);
CL_LAYOUT_ASSERT(offsetof(Pixel, on) == 0);
CL_LAYOUT_ASSERT(offsetof(Pixel, colour) == 4);
#endif

#pragma GCC diagnostic pop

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

#include <cuda_fp16.h>

#ifndef CL_LAYOUT_HALF2
#define CL_LAYOUT_HALF2
/* A __half2 that can be in a union. */
struct alignas(4) cl_layout_half2 {
    __half x, y;
    __host__ __device__ operator __half2() const { return __half2(x, y); }
    __host__ __device__ void operator=(const __half2 &value) { x = value.x; y = value.y; }
};
#endif

#ifndef CL_LAYOUT_LOOSE
#define CL_LAYOUT_LOOSE(op) __host__ __device__ T operator op##=(T by) { return *this = T(T(*this) op by); }
/* A number that can be at any address. */
template <class T> class cl_layout_loose {
    unsigned char bytes[sizeof(T)];
public:
    __host__ __device__ operator T() const {
        T value;
        for (unsigned at = 0; at < sizeof(T); at++)
            ((unsigned char *)&value)[at] = sizeof(T) < 8 ? bytes[at] : +((const volatile unsigned char *)bytes)[at];
        return value;
    }
    __host__ __device__ T operator=(T value) {
        for (unsigned at = 0; at < sizeof(T); at++) bytes[at] = ((unsigned char *)&value)[at];
        return value;
    }
    CL_LAYOUT_LOOSE(+) CL_LAYOUT_LOOSE(-) CL_LAYOUT_LOOSE(*) CL_LAYOUT_LOOSE(/)
    CL_LAYOUT_LOOSE(&) CL_LAYOUT_LOOSE(|) CL_LAYOUT_LOOSE(^)
};
#endif

#ifndef CL_LAYOUT_cfloat_A71AB749
#define CL_LAYOUT_cfloat_A71AB749
struct alignas(8) cfloat {
    float re;
    float im;
};
CL_LAYOUT_ASSERT(sizeof(cfloat) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(cfloat, re) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(cfloat, im) == 4);
#endif

#ifndef CL_LAYOUT_Mode_CB6EB055
#define CL_LAYOUT_Mode_CB6EB055
/* How it runs. */
typedef int Mode;
enum : Mode {
    Mode_OFF = 0,
    /* It runs. */
    ON = 1,
    BROKEN = -1,
};
CL_LAYOUT_ASSERT(sizeof(Mode) == 4);
#endif

#ifndef CL_LAYOUT_Edge_1CF9C3AF
#define CL_LAYOUT_Edge_1CF9C3AF
typedef unsigned char Edge;
enum : Edge {
    Edge_OFF = 0,
    WRAP = 200,
};
CL_LAYOUT_ASSERT(sizeof(Edge) == 1);
#endif

#ifndef CL_LAYOUT_Shape_tag_9E4A1670
#define CL_LAYOUT_Shape_tag_9E4A1670
typedef unsigned short Shape_tag;
enum : Shape_tag {
    /* Nothing. */
    Shape_Empty = 0,
    Shape_Ball = 5,
    Shape_Slab = 6,
};
CL_LAYOUT_ASSERT(sizeof(Shape_tag) == 2);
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

#ifndef CL_LAYOUT_Shape_Ball_fields_42762B06
#define CL_LAYOUT_Shape_Ball_fields_42762B06
struct Shape_Ball_fields {
    float radius;
    Option_ushort skin;
};
CL_LAYOUT_ASSERT(sizeof(Shape_Ball_fields) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Shape_Ball_fields, radius) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Shape_Ball_fields, skin) == 4);
#endif

#ifndef CL_LAYOUT_Option_float2_x2_91248D72
#define CL_LAYOUT_Option_float2_x2_91248D72
struct Option_float2_x2 {
    bool is_some;
    float2 value[2];
};
CL_LAYOUT_ASSERT(sizeof(Option_float2_x2) == 24);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Option_float2_x2, is_some) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Option_float2_x2, value) == 8);
#endif

#ifndef CL_LAYOUT_Corners_5461988A
#define CL_LAYOUT_Corners_5461988A
typedef Option_float2_x2 Corners;
CL_LAYOUT_ASSERT(sizeof(Corners) == 24);
#endif

#ifndef CL_LAYOUT_Shape_Slab_fields_4477950E
#define CL_LAYOUT_Shape_Slab_fields_4477950E
struct Shape_Slab_fields {
    Corners corners;
};
CL_LAYOUT_ASSERT(sizeof(Shape_Slab_fields) == 24);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Shape_Slab_fields, corners) == 0);
#endif

#ifndef CL_LAYOUT_Shape_BB234A11
#define CL_LAYOUT_Shape_BB234A11
/* What a ray can hit. */
struct Shape {
    Shape_tag tag;
    union {
        Shape_Ball_fields Ball;
        Shape_Slab_fields Slab;
    };
};
CL_LAYOUT_ASSERT(sizeof(Shape) == 32);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Shape, tag) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Shape, Ball) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Shape, Slab) == 8);
#endif

#ifndef CL_LAYOUT_Row_B1729B88
#define CL_LAYOUT_Row_B1729B88
typedef long long Row[3];
CL_LAYOUT_ASSERT(sizeof(Row) == 24);
#endif

#ifndef CL_LAYOUT_Word_243F5593
#define CL_LAYOUT_Word_243F5593
union alignas(8) Word {
    unsigned int whole;
    uchar4 parts;
};
CL_LAYOUT_ASSERT(sizeof(Word) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Word, whole) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Word, parts) == 0);
#endif

#ifndef CL_LAYOUT_Head_CB0D3FCC
#define CL_LAYOUT_Head_CB0D3FCC
#pragma pack(push, 1)
struct Head {
    unsigned char _pad0[1];
    unsigned short tag;
    unsigned char _pad1[5];
};
#pragma pack(pop)
CL_LAYOUT_ASSERT(sizeof(Head) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Head, tag) == 1);
#endif

#ifndef CL_LAYOUT_Cell_inner_E6895DD1
#define CL_LAYOUT_Cell_inner_E6895DD1
struct Cell_inner {
    double depth;
};
CL_LAYOUT_ASSERT(sizeof(Cell_inner) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell_inner, depth) == 0);
#endif

#ifndef CL_LAYOUT_Cell_4658CDAE
#define CL_LAYOUT_Cell_4658CDAE
/* One of everything. */
#pragma pack(push, 1)
struct alignas(32) Cell {
    /* Whether it counts. */
    bool alive;
    unsigned char _pad0[3];
    unsigned int ids[2][3];
    unsigned char _pad1[4];
    float3 pos[2];
    __half gain;
    __half tint[4];
    __half normal[3];
    size_t local_;
    cfloat wave;
    Mode mode;
    Edge edge;
    unsigned char _pad2[3];
    Shape shape;
    Row row;
    Word word;
    struct {
        unsigned char _pad0[1];
        cl_layout_loose<unsigned short> tag;
        unsigned char _pad1[5];
    } head;
    Cell_inner inner;
    union {
        float weight;
        unsigned int bits;
    };
    unsigned char _pad3[12];
};
#pragma pack(pop)
CL_LAYOUT_ASSERT(sizeof(Cell) == 192);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, alive) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, ids) == 4);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, pos) == 32);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, gain) == 56);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, tint) == 58);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, normal) == 66);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, local_) == 72);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, wave) == 80);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, mode) == 88);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, edge) == 92);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, shape) == 96);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, row) == 128);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, word) == 152);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, head) == 160);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, inner) == 168);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, weight) == 176);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Cell, bits) == 176);
#endif

#ifndef CL_LAYOUT_Pixel_0A35152B
#define CL_LAYOUT_Pixel_0A35152B
struct Pixel {
    unsigned char on;
    cl_layout_half2 colour;
};
CL_LAYOUT_ASSERT(sizeof(Pixel) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Pixel, on) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Pixel, colour) == 4);
#endif

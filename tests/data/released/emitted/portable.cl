#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#elif !defined(CL_LAYOUT_HALF_VECTORS)
#define CL_LAYOUT_HALF_VECTORS
#define half2 cl_layout_vector_half2
typedef half half2 __attribute__((ext_vector_type(2)));
#define half3 cl_layout_vector_half3
typedef half half3 __attribute__((ext_vector_type(3)));
#define half4 cl_layout_vector_half4
typedef half half4 __attribute__((ext_vector_type(4)));
#define half8 cl_layout_vector_half8
typedef half half8 __attribute__((ext_vector_type(8)));
#define half16 cl_layout_vector_half16
typedef half half16 __attribute__((ext_vector_type(16)));
#endif

#ifndef CL_LAYOUT_cfloat_46808EBD
#define CL_LAYOUT_cfloat_46808EBD
typedef struct cfloat {
    float re;
    float im;
} cfloat;
#endif

#ifndef CL_LAYOUT_Mode_D3783E02
#define CL_LAYOUT_Mode_D3783E02
/* How it runs. */
typedef int Mode;
enum {
    Mode_OFF = 0,
    /* It runs. */
    ON = 1,
    BROKEN = -1,
};
#endif

#ifndef CL_LAYOUT_Edge_DB15ADA2
#define CL_LAYOUT_Edge_DB15ADA2
typedef uchar Edge;
enum {
    Edge_OFF = 0,
    WRAP = 200,
};
#endif

#ifndef CL_LAYOUT_Shape_tag_B62AEFB6
#define CL_LAYOUT_Shape_tag_B62AEFB6
typedef ushort Shape_tag;
enum {
    /* Nothing. */
    Shape_Empty = 0,
    Shape_Ball = 5,
    Shape_Slab = 6,
};
#endif

#ifndef CL_LAYOUT_Option_ushort_C340B08A
#define CL_LAYOUT_Option_ushort_C340B08A
typedef struct Option_ushort {
    uchar is_some;
    ushort value;
} Option_ushort;
#endif

#ifndef CL_LAYOUT_Shape_Ball_fields_29B643DA
#define CL_LAYOUT_Shape_Ball_fields_29B643DA
typedef struct Shape_Ball_fields {
    float radius;
    Option_ushort skin;
} Shape_Ball_fields;
#endif

#ifndef CL_LAYOUT_Option_float2_x2_85A3F7F5
#define CL_LAYOUT_Option_float2_x2_85A3F7F5
typedef struct Option_float2_x2 {
    uchar is_some;
    float2 value[2];
} Option_float2_x2;
#endif

#ifndef CL_LAYOUT_Corners_5461988A
#define CL_LAYOUT_Corners_5461988A
typedef Option_float2_x2 Corners;
#endif

#ifndef CL_LAYOUT_Shape_Slab_fields_8C793733
#define CL_LAYOUT_Shape_Slab_fields_8C793733
typedef struct Shape_Slab_fields {
    Corners corners;
} Shape_Slab_fields;
#endif

#ifndef CL_LAYOUT_Shape_ED818521
#define CL_LAYOUT_Shape_ED818521
/* What a ray can hit. */
typedef struct Shape {
    Shape_tag tag;
    union {
        Shape_Ball_fields Ball;
        Shape_Slab_fields Slab;
    };
} Shape;
#endif

#ifndef CL_LAYOUT_Row_D65F5842
#define CL_LAYOUT_Row_D65F5842
typedef long Row[3];
#endif

#ifndef CL_LAYOUT_Word_B4433CE9
#define CL_LAYOUT_Word_B4433CE9
typedef union Word {
    uint whole;
    uchar4 parts;
} __attribute__((aligned(8))) Word;
#endif

#ifndef CL_LAYOUT_Head_36A158CD
#define CL_LAYOUT_Head_36A158CD
typedef struct Head {
    uchar _pad0[1];
    ushort tag;
    uchar _pad1[5];
} __attribute__((packed)) Head;
#endif

#ifndef CL_LAYOUT_Cell_inner_327D3357
#define CL_LAYOUT_Cell_inner_327D3357
typedef struct Cell_inner {
    double depth;
} Cell_inner;
#endif

#ifndef CL_LAYOUT_Cell_F7F534D1
#define CL_LAYOUT_Cell_F7F534D1
/* One of everything. */
typedef struct Cell {
    /* Whether it counts. */
    uchar alive;
    uint ids[2][3];
    float3 pos[2] __attribute__((aligned(32)));
    half gain;
    half4 tint;
    half3 normal;
    size_t local_;
    cfloat wave;
    Mode mode;
    Edge edge;
    Shape shape;
    Row row;
    Word word;
    Head head;
    Cell_inner inner;
    union {
        float weight;
        uint bits;
    };
} Cell;
#endif

#ifndef CL_LAYOUT_Pixel_7274314D
#define CL_LAYOUT_Pixel_7274314D
typedef struct Pixel {
    uchar on;
    half2 colour;
} Pixel;
#endif

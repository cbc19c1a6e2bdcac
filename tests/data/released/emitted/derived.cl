#ifndef CL_LAYOUT_Solid_tag_67839135
#define CL_LAYOUT_Solid_tag_67839135
typedef uchar Solid_tag;
enum {
    /* Nothing. */
    Solid_empty_space = 0,
    Solid_sphere = 4,
    Solid_slab = 5,
    Solid_mesh = 6,
};
#endif

#ifndef CL_LAYOUT_Solid_sphere_fields_A9136960
#define CL_LAYOUT_Solid_sphere_fields_A9136960
typedef struct Solid_sphere_fields {
    float _0;
} Solid_sphere_fields;
#endif

#ifndef CL_LAYOUT_Option_ushort_C340B08A
#define CL_LAYOUT_Option_ushort_C340B08A
typedef struct Option_ushort {
    uchar is_some;
    ushort value;
} Option_ushort;
#endif

#ifndef CL_LAYOUT_Solid_slab_fields_EBAEFD3C
#define CL_LAYOUT_Solid_slab_fields_EBAEFD3C
typedef struct Solid_slab_fields {
    /* From the centre. */
    float3 halfSize;
    Option_ushort coat __attribute__((aligned(8)));
} Solid_slab_fields;
#endif

#ifndef CL_LAYOUT_Solid_mesh_fields_FF3167D6
#define CL_LAYOUT_Solid_mesh_fields_FF3167D6
typedef struct Solid_mesh_fields {
    uint FIRST;
    uchar _pad0[4];
    ushort COUNT;
    float4 TINT;
    struct {
        short low;
        short high;
    };
} Solid_mesh_fields;
#endif

#ifndef CL_LAYOUT_Solid_658DFB42
#define CL_LAYOUT_Solid_658DFB42
/* What a ray can hit. */
typedef struct Solid {
    Solid_tag tag;
    union {
        Solid_sphere_fields sphere;
        Solid_slab_fields slab;
        Solid_mesh_fields mesh;
    };
} Solid;
#endif

#ifndef CL_LAYOUT_Edge_ACE0FA55
#define CL_LAYOUT_Edge_ACE0FA55
/* How an edge is treated. */
typedef uint Edge;
enum {
    /* The last value goes on. */
    Edge_CLAMP_TO_EDGE = 0,
    Edge_MIRROR = 1,
};
#endif

#ifndef CL_LAYOUT_Tuple_float_uchar_BF9D8150
#define CL_LAYOUT_Tuple_float_uchar_BF9D8150
typedef struct Tuple_float_uchar {
    float _0;
    uchar _1;
} Tuple_float_uchar;
#endif

#ifndef CL_LAYOUT_Either_uchar_Option_float_tag_3095F808
#define CL_LAYOUT_Either_uchar_Option_float_tag_3095F808
typedef uint Either_uchar_Option_float_tag;
enum {
    Either_uchar_Option_float_Left = 0,
    Either_uchar_Option_float_Right = 1,
};
#endif

#ifndef CL_LAYOUT_Either_uchar_Option_float_Left_fields_A31F2075
#define CL_LAYOUT_Either_uchar_Option_float_Left_fields_A31F2075
typedef struct Either_uchar_Option_float_Left_fields {
    uchar _0;
} Either_uchar_Option_float_Left_fields;
#endif

#ifndef CL_LAYOUT_Option_float_EEE617EF
#define CL_LAYOUT_Option_float_EEE617EF
typedef struct Option_float {
    uchar is_some;
    float value;
} Option_float;
#endif

#ifndef CL_LAYOUT_Either_uchar_Option_float_Right_fields_E0C03C76
#define CL_LAYOUT_Either_uchar_Option_float_Right_fields_E0C03C76
typedef struct Either_uchar_Option_float_Right_fields {
    Option_float _0;
} Either_uchar_Option_float_Right_fields;
#endif

#ifndef CL_LAYOUT_Either_uchar_Option_float_9F0E72B2
#define CL_LAYOUT_Either_uchar_Option_float_9F0E72B2
typedef struct Either_uchar_Option_float {
    Either_uchar_Option_float_tag tag;
    union {
        Either_uchar_Option_float_Left_fields Left;
        Either_uchar_Option_float_Right_fields Right;
    };
} Either_uchar_Option_float;
#endif

#ifndef CL_LAYOUT_Samples_float_3_F692B7CD
#define CL_LAYOUT_Samples_float_3_F692B7CD
typedef struct Samples_float_3 {
    float _0[3];
} Samples_float_3;
#endif

#ifndef CL_LAYOUT_Direction_FD0B606B
#define CL_LAYOUT_Direction_FD0B606B
typedef float3 Direction;
#endif

#ifndef CL_LAYOUT_Thing_EB550B83
#define CL_LAYOUT_Thing_EB550B83
/* One of everything. */
typedef struct Thing {
    /* Its geometry. */
    Solid mainShape;
    Edge edge;
    uint id;
    Tuple_float_uchar pair;
    Either_uchar_Option_float choice;
    Samples_float_3 samples;
    Direction facing;
    uint parent;
    uint isLit;
    uint letter;
    float3 position;
    float3 velocity;
    float3 frame[3];
    float2 corner;
} __attribute__((aligned(32))) Thing;
#endif

#ifndef CL_LAYOUT_Padded_FE240109
#define CL_LAYOUT_Padded_FE240109
typedef struct Padded {
    float at[3];
} Padded;
#endif

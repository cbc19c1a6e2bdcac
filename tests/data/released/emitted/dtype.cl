#ifndef CL_LAYOUT_cfloat_46808EBD
#define CL_LAYOUT_cfloat_46808EBD
typedef struct cfloat {
    float re;
    float im;
} cfloat;
#endif

#ifndef CL_LAYOUT_Nested_inner_38D08B0B
#define CL_LAYOUT_Nested_inner_38D08B0B
typedef struct Nested_inner {
    uchar a;
    long b[2][3];
} __attribute__((packed)) Nested_inner;
#endif

#ifndef CL_LAYOUT_Nested_3E19D3D6
#define CL_LAYOUT_Nested_3E19D3D6
typedef struct Nested {
    half local_;
    cfloat wave;
    Nested_inner inner;
    char tag[3];
} __attribute__((packed)) Nested;
#endif
